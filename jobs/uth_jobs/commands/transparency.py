"""`uth transparency`: the yearly report, from the decisions, the appeals, the audits, the notices and the orders."""

from datetime import timedelta
from pathlib import Path

from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, from_ms, parse_day, today
from uth_idl.decisions import LeftOut
from uth_idl.errors import Refused
from uth_jobs.columns.times import ms_within
from uth_jobs.inputs import Inputs
from uth_jobs.planning import left_out
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Manifest, State
from uth_jobs.running import decisions
from uth_jobs.running.audits import stored_audits
from uth_jobs.staging.causes import read_causes
from uth_jobs.transforms.appeals import appeals
from uth_jobs.transforms.decision_totals import as_decided
from uth_jobs.warehouse import Warehouse
from uth_reporting.catalog import load_catalog
from uth_reporting.oversight.audits import newest_of
from uth_reporting.statements.batches import Omission
from uth_reporting.statements.measures import Decided, Measures
from uth_reporting.transparency.facts import FILE_NAME, Facts
from uth_reporting.transparency.tally import Appeal, Tally
from uth_reporting.transparency.writing import Unfinished, write_report


def _days_of_service(warehouse: Warehouse, period: Days, facts: Facts) -> Days:
    """Refuses unless each of them has run, with its input as it is now known."""
    known, manifest = decisions.require_known(warehouse), warehouse.manifest
    first_run = min(manifest.action_days())
    days = Days(min(max(period.first, parse_day(facts.service_began or str(BEGINNING))), period.last), period.last)
    if days.first < first_run:
        raise Refused(
            f"the warehouse begins on {first_run}, after {days.first}; run the days before it, "
            f"or if the service began later, give service_began in {FILE_NAME}"
        )
    if days.last > min(known, today() - timedelta(1)):
        raise Refused(
            f"whole days have run only through {min(known, today() - timedelta(1))}, and not through {days.last}"
        )
    freshness = Freshness(manifest)
    if stale := [day for day in freshness.stale_among(freshness.action_intervals(), State.WHOLE) if day in days]:
        raise Refused(f"the input of {stale[0]} has changed; `uth run --catch-up --from {stale[0]}` takes it in")
    decisions.require_started_in(warehouse, days)
    return days


def _unread_actions(manifest: Manifest, days: Days) -> list[tuple[str, Omission]]:
    """Each may be a measure or a complaint."""
    return [
        (day, Omission("", "", "", f"an action is in no decision: {left_out.WHY[reason]}"))
        for reason in LeftOut
        if reason is not LeftOut.NO_EFFECT
        for day, count in sorted(left_out.of_days(manifest.left_out.get(reason, {}), days).items())
        for _ in range(count)
    ]


def write_transparency(
    warehouse: Warehouse, input_folder: str | None, period: Days, facts: Facts, folder: Path
) -> Unfinished:
    """An appeal that was opened in the period counts, however old its decision is."""
    manifest, settings, days = warehouse.manifest, warehouse.settings, _days_of_service(warehouse, period, facts)
    with Inputs(warehouse.spark, input_folder, settings.inputs) as inputs:
        measures = Measures(load_catalog(settings.report.catalog), read_causes(inputs))
    tally = Tally(measures, facts, has_erased=bool(manifest.erased))
    with decisions.present(warehouse) as found:
        started = found.where(ms_within(F.col("startedMs"), days)).orderBy("startedMs").select(*as_decided())
        tally.add_decisions(Decided(*row) for row in started.toLocalIterator())
        as_of = from_ms(decisions.judged_at(manifest)).date()
        appealed = appeals(found, decisions.actions_since(warehouse, days.first), as_of)
        rows = appealed.select(*as_decided(), "openedMs", "closedMs", "isGranted")
        opened = rows.where(ms_within(F.col("openedMs"), days)).collect()
    tally.add_appeals(Appeal(Decided(*row[:-3]), *row[-3:]) for row in opened)
    tally.left_out += _unread_actions(manifest, days)
    within = [one for one in stored_audits(warehouse) if one.days.first in period and one.days.last in period]
    return write_report(folder, tally, newest_of(within, period), period)
