"""The caveats that the manifest calls for."""

from datetime import date

from uth_idl.caveats import Caveat
from uth_idl.days import Days, Month, parse_day, stretches
from uth_jobs.planning.feeds import Feed
from uth_jobs.planning.manifest import Manifest


def lost_days(manifest: Manifest, dataset: str, last: date) -> list[Days]:
    return stretches(day for day in map(parse_day, manifest.feeds.get(dataset, Feed()).lost) if day <= last)


def forgotten_account_days(manifest: Manifest, last: date) -> list[Days]:
    """Those whose account events are lost, where neither `daily_actions` nor a snapshot can stand in for them."""
    lost = lost_days(manifest, "account_label_events", last)
    are_recalled = lost and manifest.actions and lost[0].first > manifest.actions_expired_through()
    return [] if are_recalled or manifest.feeds.get("account_label_snapshot", Feed()).has_rows else lost


def of_month(manifest: Manifest, month: Month) -> list[Caveat]:
    lost = [days for name in ("posts", "label_events") for days in lost_days(manifest, name, month.last)]
    applies = {
        Caveat.LOST_POSTS: any(days.last >= month.first for days in lost),
        Caveat.LOST_ACCOUNT_EVENTS: forgotten_account_days(manifest, month.last),
    }
    return [caveat for caveat, does in applies.items() if does]
