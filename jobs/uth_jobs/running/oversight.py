"""Looks for drift, and makes the operator's page."""

import logging
from collections.abc import Sequence
from datetime import date, timedelta

from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, Days, today
from uth_idl.text import printable
from uth_jobs.columns.times import ms_within
from uth_jobs.planning.serving import oversight_shape
from uth_jobs.running import decisions
from uth_jobs.running.audits import stored_audits
from uth_jobs.running.decision_figures import daily_figures, figures, with_appeals
from uth_jobs.running.records import new_build
from uth_jobs.warehouse import Warehouse
from uth_reporting.oversight import served_page
from uth_reporting.oversight.attention import Attention
from uth_reporting.oversight.audits import newest_of
from uth_reporting.oversight.drift import Drift, days_to_look_at, find_drift
from uth_reporting.store import NothingPublished, open_store

log = logging.getLogger(__name__)


def _kept(warehouse: Warehouse, first: date, last: date) -> Days:
    """Without the days whose decisions retention has thinned, but for the last."""
    return Days(min(max(first, warehouse.manifest.actions_expired_through() + timedelta(1)), last), last)


def _days_for_drift(warehouse: Warehouse, last: date = date.max) -> Days:
    """A day that is not over would look like a fall."""
    known = decisions.known_through(warehouse)
    wanted = days_to_look_at(min(last, known, today() - timedelta(1)))
    return _kept(warehouse, wanted.first, wanted.last)


def drift(warehouse: Warehouse, last: date = date.max) -> tuple[list[Drift], date]:
    """Also gives the day as of which it is."""
    days = _days_for_drift(warehouse, last)
    with with_appeals(warehouse, days) as (found, _, _):
        return find_drift(daily_figures(found), days), days.last


def page(warehouse: Warehouse, days: Days, by: Sequence[str], *, with_names: bool = True) -> tuple[str, Attention]:
    """Its drift is as of the end of the days."""
    from uth_reporting.decisions import overview  # it needs Jinja, which a job under spark-submit may lack

    for_drift, audits = _days_for_drift(warehouse, days.last), newest_of(stored_audits(warehouse), days)
    decisions.require_started_in(warehouse, days)
    first = min(days.first, for_drift.first, *(audit.days.first for audit in audits))
    last = max([days.last, *(audit.days.last for audit in audits)])
    with with_appeals(warehouse, _kept(warehouse, first, last)) as (found, appealed, as_of):
        daily, is_of_days = daily_figures(found), ms_within(F.col("startedMs"), days)
        attention = Attention(daily, find_drift(daily, for_drift), for_drift.last, audits)
        groupings = [tuple(by), *overview.GROUPINGS]
        counted = {keys: figures(found.where(is_of_days), appealed.where(is_of_days), keys) for keys in set(groupings)}
    rows, by_source, by_day, by_label = (counted[keys] for keys in groupings)
    shown = attention if with_names else attention.without_names()
    return overview.as_html(days, as_of, rows, by_source, by_day, by_label, shown), attention


def publish_page(warehouse: Warehouse) -> Attention | None:
    """Takes it out of the store if it is not to be served."""
    settings, text, attention = warehouse.settings.oversight, None, None
    if settings.serve_days:
        last = decisions.known_through(warehouse)
        days = _kept(warehouse, last - timedelta(settings.serve_days - 1), last)
        text, attention = page(warehouse, days, ("label", "source"), with_names=settings.serve_detectors)
    try:
        with open_store(warehouse.location, warehouse.settings.store) as store:
            served_page.write(settings, store, text)
            shape = oversight_shape(warehouse.settings, store.identity())
    except NothingPublished:
        shape = oversight_shape(warehouse.settings, None)
    warehouse.manifest.oversight = shape and new_build(warehouse.manifest, shape)
    return attention


def oversee(warehouse: Warehouse) -> None:
    manifest = warehouse.manifest
    if (manifest.actions_known_through() or BEGINNING) <= manifest.actions_expired_through():
        return
    attention = publish_page(warehouse)
    if warehouse.settings.warns_of_drift:
        for one in attention.drift if attention else drift(warehouse)[0]:
            log.warning("%s", printable(str(one)))
    warehouse.save_manifest()
