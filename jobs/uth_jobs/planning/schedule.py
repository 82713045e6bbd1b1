"""Which days look mistyped, and so must not decide anything for the others."""

from collections.abc import Collection
from datetime import date, timedelta

from uth_idl.days import Days, stretches
from uth_jobs.planning.manifest import Manifest

FAR_DAYS = 31
"""A day that lies further than this from all others is more likely a slip than a pause."""


def is_far(manifest: Manifest, days: Days) -> bool:
    """Whether other days have run, and none near these."""
    near = Days(days.first - timedelta(FAR_DAYS), days.last + timedelta(FAR_DAYS))
    return bool(manifest.day_runs) and not any(day in near for day in manifest.runs())


def strays(manifest: Manifest) -> list[Days]:
    """Groups of days that lie far from the largest group, and have no final month of their own."""
    groups: list[Days] = []
    for stretch in stretches(manifest.runs()):
        is_near = groups and (stretch.first - groups[-1].last).days <= FAR_DAYS
        groups.append(Days(groups.pop().first, stretch.last) if is_near else stretch)
    ends = [month.last for month in manifest.final_months()]
    largest = max(reversed(groups), key=len, default=None)
    return [group for group in groups if group != largest and not any(end in group for end in ends)]


def first_trusted_day(manifest: Manifest) -> date | None:
    far = strays(manifest)
    return min((day for day in manifest.runs() if not any(day in group for group in far)), default=None)


def day_to_judge(days_run: Collection[date]) -> date:
    """The day as of which decisions should be. A lone day after a gap may be mistyped, and is not that."""
    found = stretches(days_run)
    return max(days.last for days in found if len(days) > 1 or days == found[0])
