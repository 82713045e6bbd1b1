"""The labels that days have counted and that the catalog lacks, so that no report shows them."""

from collections import Counter
from collections.abc import Iterable

from uth_idl.cohorts import ACCOUNT, POST
from uth_jobs.planning.manifest import DayRun
from uth_reporting.catalog import Catalog

LABEL_COUNTS = {POST: "post labels, by applies", ACCOUNT: "account labels, by account-days"}


def lacking_labels(entries: Iterable[DayRun], catalog: Catalog) -> dict[str, Counter[str]]:
    """For each kind, the labels of these days that the catalog does not know."""
    found: dict[str, Counter[str]] = {kind: Counter() for kind in LABEL_COUNTS}
    for entry in entries:
        for kind, counts in entry.labels.items():
            found[kind] += catalog.lacking(kind, counts)
    return found
