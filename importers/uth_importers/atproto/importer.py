"""`uth import atproto`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from uth_idl.errors import Refused
from uth_idl.settings import AtprotoSettings
from uth_idl.text import counted
from uth_importers import catalogs, dataset_files, fields
from uth_importers.atproto import (
    appeals,
    completeness,
    definitions,
    events,
    labelers,
    lines,
    records,
    schema,
    starter,
    timeline,
)
from uth_importers.atproto.intake import TOUCHED_LABELS, Intake
from uth_importers.fields import Object, Skip
from uth_importers.ledger import Ledger
from uth_importers.output import Importer, Row

_REDATED = "posts dated at their first label, since their key gives a later time or none"


def _is_page(record: Object) -> bool:
    return ("labels" in record or "events" in record) and not definitions.declarations(record)


def _require_named_labelers(ledger: Ledger) -> None:
    dids = {did for (did,) in ledger.sql("SELECT labeler FROM atproto_uses")}
    if timeline.UNNAMED in dids and len(dids - {timeline.UNNAMED}) > 1:
        raise Refused("with several labelers, Ozone's events must say whose they are; import them with --labeler DID")


class AtprotoImporter(Importer):
    name = schema.IMPORTER
    datasets = ("posts", "label_events", "account_label_events", "post_links", appeals.DATASET, completeness.DATASET)
    writes_by_day = True

    def __init__(self, paths: Sequence[Path], settings: AtprotoSettings, ozone_labeler: str | None = None) -> None:
        super().__init__()
        self.paths, self.settings, self.ozone_labeler = paths, settings, ozone_labeler or timeline.UNNAMED
        self._declared: dict[str, set[str]] = defaultdict(set)

    def _add(self, ledger: Ledger, intake: Intake, place: str, record: Object) -> str:
        """Gives the kind of the record."""
        if "val" in record:
            intake.add_action(records.label_action(record), is_from_ozone=False)
            return "labels"
        if "event" in record:
            if appeal := appeals.appeal_event(record):
                appeals.add(ledger, appeal)
                return "Ozone events of appeals"
            for action in records.ozone_actions(record, self.ozone_labeler):
                intake.add_action(action, is_from_ozone=True)
            return "Ozone events"
        if record.keys() & {"time_us", "payload"}:
            intake.add_capture(*records.captured_post(record))
            return "captured posts"
        if not (declarations := definitions.declarations(record)):
            raise Skip(f"{fields.UNREADABLE} not a label, an Ozone event, a Jetstream event or a labeler's definitions")
        for labeler, declared in declarations:
            self._add_declaration(ledger, place, labeler or self.ozone_labeler, declared)
        return "labeler definitions"

    def _add_declaration(self, ledger: Ledger, place: str, labeler: str, declared: list[Object]) -> None:
        """Those of one import add up, since nothing tells which of them is the newest."""
        for definition in declared:
            with self.outcome.reading(place):  # or those after a faulty one would be said to have no effect
                self._declared[labeler].add(fields.label_name(definition.get("identifier")))
                if label := definitions.add(ledger, definition):
                    self.outcome.warnings.append(f"{label} had another definition; the new one holds for every labeler")
        labelers.note_declaration(ledger, labeler, self._declared[labeler])

    def _add_value(self, ledger: Ledger, intake: Intake, place: str, value: Object) -> None:
        """A record, or a page of them."""
        if not _is_page(value):
            self.outcome.taken[self._add(ledger, intake, place, value)] += 1
            return
        for record in fields.items(value, "labels" if "labels" in value else "events"):
            try:
                self.outcome.taken[self._add(ledger, intake, place, fields.as_object(record))] += 1
            except Skip as reason:
                self.outcome.skip(place, str(reason))

    @contextmanager
    def _batch(self, ledger: Ledger) -> Iterator[Intake]:
        """When the block ends, all that it added is merged, and the ledger may be committed."""
        intake = Intake(ledger, self.settings.sources, self.ozone_labeler)
        yield intake
        intake.merge()
        _require_named_labelers(ledger)
        events.refresh(ledger, TOUCHED_LABELS)
        completeness.mark_recounted_months(ledger)
        schema.mark_stale_files(ledger, self.settings.post_url)

    def _gather(self, ledger: Ledger) -> None:
        with self._batch(ledger) as intake:
            for path in self.paths:
                self._read_file(path, partial(self._add_value, ledger, intake))

    def read(self, ledger: Ledger) -> None:
        if schema.prepare(ledger):
            events.refresh(ledger, "atproto_acts")
        self._gather(ledger)
        self.outcome.adjusted[_REDATED] = schema.redated_posts(ledger)
        self.outcome.warnings += completeness.warnings(ledger)
        if unknown := definitions.without_behaviour(ledger):
            self.outcome.warnings.append(
                f"the effect of {counted(unknown, 'label')} is not known until their definitions are imported again"
            )

    def delays_ms(self, ledger: Ledger) -> Iterable[int]:
        return events.delays_ms(ledger)

    def lines(self, ledger: Ledger, dataset: str, day: int) -> Iterable[str]:
        if dataset == appeals.DATASET:
            return appeals.lines(ledger, day)
        if dataset == completeness.DATASET:
            return completeness.lines(ledger, day)
        return lines.of_day(ledger, dataset, day, self.settings.post_url)

    def rows(self, ledger: Ledger, dataset: str) -> Iterator[Row]:
        absent = dict.fromkeys(lines.OPTIONAL_FIELDS.get(dataset, ()))
        for day in dataset_files.recorded_sizes(ledger, self.name, dataset):
            for row in map(json.loads, self.lines(ledger, dataset, day)):
                yield absent | {name: int(value) if name.endswith("Id") else value for name, value in row.items()}

    def entries(self, ledger: Ledger) -> Iterable[catalogs.Entry]:
        return list(definitions.entries(ledger))

    def labeler_names(self, ledger: Ledger) -> Iterable[str]:
        return labelers.names(ledger)

    def starter_settings(self) -> str:
        return starter.for_import()
