"""The manifest's counts of the actions that are in no decision."""

from collections.abc import Mapping
from datetime import date, timedelta

from uth_idl.days import Days, parse_day
from uth_idl.decisions import LeftOut
from uth_jobs.planning.manifest import Manifest

WHY = {
    LeftOut.BAD_ROW: "bad rows",
    LeftOut.OTHER_AUTHOR: "postAuthorId is not the author that posts has, or that an earlier event named",
    LeftOut.OTHER_ACTION: "the actionType is not understood",
    LeftOut.BEFORE_POST: "earlier than the post by more than [posts] early_label_seconds",
    LeftOut.UNPLACED: "unplaced, since the post's author is not known; give postAuthorId, or add the post",
    LeftOut.NO_EFFECT: "a remove or a confirmation with no label in force, or an apply that had already expired",
    LeftOut.UNMATCHED_APPEAL: "an appeal, or the answer to one, that matches no decision",
}


def of_days(counts: Mapping[str, int], days: Days) -> dict[str, int]:
    return {day: count for day, count in counts.items() if str(days.first) <= day <= str(days.last)}


def totals(manifest: Manifest, days: Days) -> dict[LeftOut, int]:
    found = {reason: sum(of_days(manifest.left_out.get(reason, {}), days).values()) for reason in LeftOut}
    return {reason: count for reason, count in found.items() if count}


def first_day_that_waits_for_a_post(manifest: Manifest, day: date) -> date | None:
    """Of those before `day` with an unplaced action, which may precede its post by up to the window."""
    window = Days(day - timedelta(manifest.observation_days), day - timedelta(1))
    return min(map(parse_day, of_days(manifest.left_out.get(LeftOut.UNPLACED, {}), window)), default=None)


def forget(manifest: Manifest, days: Days) -> None:
    for counts in manifest.left_out.values():
        for day in of_days(counts, days):
            del counts[day]
