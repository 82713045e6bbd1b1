"""What retention may delete. Age is counted in days run, and not by the clock, so a stalled pipeline loses nothing."""

from datetime import date, timedelta

from uth_idl.days import Month, stretches
from uth_idl.settings import RetentionSettings
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Manifest


def first_month_kept(manifest: Manifest, retention: RetentionSettings) -> Month | None:
    """The oldest of the newest final months, as many as are kept. None if every month stays."""
    final = manifest.final_months()
    return final[-retention.months] if 0 < retention.months <= len(final) else None


def _newest_trusted_day(manifest: Manifest) -> date | None:
    """The end of the unbroken run of days through the newest final month. A mistyped day lies beyond a gap."""
    final = manifest.final_months()
    return next((days.last for days in stretches(manifest.runs()) if final and final[-1].last in days), None)


def last_month_of_daily_rows_to_delete(manifest: Manifest, retention: RetentionSettings) -> Month | None:
    """Daily rows go a whole month at a time, and never while a month still has to be built from them."""
    span, kept, found = manifest.span, first_month_kept(manifest, retention), None
    newest = _newest_trusted_day(manifest)
    if span is None or newest is None or not retention.daily_days:
        return None
    freshness = Freshness(manifest)
    for month in span.months():
        is_built = manifest.is_final(month) and not freshness.is_month_stale(month)
        is_unwanted = manifest.has_expired(month) or (kept is not None and month < kept)
        if month.last > newest - timedelta(retention.daily_days) or not (is_built or is_unwanted):
            break
        found = month
    return found
