"""What retention may delete. Age is counted from the warehouse's last day, so a stalled pipeline loses nothing."""

from datetime import timedelta

from uth_idl.days import Month
from uth_idl.manifest import Manifest
from uth_idl.settings import RetentionSettings


def first_month_kept(manifest: Manifest, retention: RetentionSettings) -> Month | None:
    """The oldest of the newest final months, as many as are kept. None if every month stays."""
    final = [month for month in map(Month.parse, sorted(manifest.months)) if manifest.is_final(month)]
    return final[-retention.months] if 0 < retention.months <= len(final) else None


def last_month_of_daily_rows_to_delete(manifest: Manifest, retention: RetentionSettings) -> Month | None:
    """Daily rows go a whole month at a time, and never while a month still has to be built from them."""
    span, kept, found = manifest.span, first_month_kept(manifest, retention), None
    if span is None or not retention.daily_days:
        return None
    for month in span.months():
        is_built = manifest.is_final(month) and not manifest.months[str(month)].stale
        is_unwanted = manifest.has_expired(month) or (kept is not None and month < kept)
        if month.last > span.last - timedelta(retention.daily_days) or not (is_built or is_unwanted):
            break
        found = month
    return found
