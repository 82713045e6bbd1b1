"""Counts the actions that are in no decision, and warns of them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from pyspark.sql import Row
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, from_yyyymmdd
from uth_idl.decisions import LeftOut
from uth_idl.errors import Objections
from uth_idl.text import counted
from uth_jobs.inputs import Inputs, datasets
from uth_jobs.inputs.rejects import admit
from uth_jobs.planning.left_out import WHY, of_days
from uth_jobs.planning.manifest import Manifest
from uth_jobs.staging.action_reading import OTHER_AUTHOR, Found
from uth_jobs.tables.actions import ActionRows
from uth_jobs.transforms.daily_actions import left_out_counts

log = logging.getLogger(__name__)

BY_THE_REPLAY = (LeftOut.NO_EFFECT, LeftOut.UNMATCHED_APPEAL)
ON_READING = tuple(reason for reason in LeftOut if reason not in BY_THE_REPLAY)


def counted_and_admitted(inputs: Inputs, found: Found, new: ActionRows) -> list[Row]:
    """The `left_out_counts` of the new rows. Refuses an input that has too many bad ones."""
    counts, bad = left_out_counts(new.own).collect(), Counter[str]()
    for row in counts:
        bad[row.dataset] += row["count"] * (row.leftOut in (LeftOut.BAD_ROW, LeftOut.OTHER_AUTHOR))
    if any(row.leftOut == LeftOut.OTHER_AUTHOR for row in counts):
        wrong = new.own.where(F.col("leftOut") == LeftOut.OTHER_AUTHOR.value)
        inputs.reject(
            datasets.LABEL_EVENTS, wrong.select("tweetId", F.col("userId").alias("postAuthorId")), OTHER_AUTHOR
        )
    objections = Objections()
    for dataset, days in found.read.items():
        with objections.noted():
            if bad[dataset.name]:
                source = inputs.read(dataset, days)
                admit(source, bad[dataset.name], source.size, inputs.settings.max_reject_share)
    objections.refuse()
    return counts


def record(manifest: Manifest, days: Days, reasons: Collection[LeftOut], counts: Iterable[Row]) -> None:
    """Replaces the counts of those reasons on those days, and warns of the ones that have changed."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for row in counts:
        day = from_yyyymmdd(row.dayYyyymmdd)
        found[row.leftOut][str(day if day in days or day == BEGINNING else days.last)] += row["count"]
    for reason in reasons:
        held, new = manifest.left_out.pop(reason, {}), found[reason]
        replaced = of_days(held, days).keys() | ({str(BEGINNING)} if reason is LeftOut.BAD_ROW else set())
        if now := {day: count for day, count in held.items() if day not in replaced} | new:
            manifest.left_out[reason.value] = now
        if changed := sorted(day for day, count in new.items() if count != held.get(day)):
            actions = counted(sum(new[day] for day in changed), "action")
            log.warning("left out of the decisions: %s%s: %s", actions, _when(changed), WHY[reason])


def _when(days: list[str]) -> str:
    dated = [date.fromisoformat(day) for day in days if day != str(BEGINNING)]
    return f" of {Days(dated[0], dated[-1])}" if dated else ""
