"""`uth import verdicts`."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from uth_idl.dossiers import ERASED_FOLDER
from uth_idl.errors import Refused
from uth_idl.sources import LLM, MANUAL
from uth_importers import catalogs, fields, files
from uth_importers.fields import Object, Skip
from uth_importers.ledger import Ledger
from uth_importers.output import Importer, Row, event
from uth_importers.verdicts import checked_posts, post_ids
from uth_importers.verdicts.digests import CHECKER, is_altered
from uth_importers.verdicts.gate import CONTEXT, FINDINGS, REFUTED, audit, gate, outcome_of
from uth_importers.verdicts.runs import RETRACTED, Run, changes

_CLAIMANT = (
    "That is the claim of an AI fact-checker, and not a finding of the platform. "
    "If it is wrong, ask whoever runs the fact-checker to withdraw it."
)
_ABOUT = {
    REFUTED.label: f"A fact check found the post's central claim to be false. {_CLAIMANT}",
    CONTEXT.label: f"A fact check found that the post lacks context. {_CLAIMANT}",
}
_ENDINGS = tuple(f"{ending}{packing}" for ending in (".json", ".jsonl", ".ndjson") for packing in ("", ".gz"))


def _no_label(run: Run) -> str:
    return f"{run.outcome} gives no label" + ", and removes one that an earlier run gave" * run.lifts_other_labels


def _prepare(ledger: Ledger) -> None:
    ledger.sql(
        """CREATE TABLE IF NOT EXISTS verdicts (post INTEGER, time_ms INTEGER, run TEXT, outcome TEXT,
            has_passed INTEGER, PRIMARY KEY (post, time_ms, run))"""
    )
    if not ledger.has_column("verdicts", "keeps_labels"):
        ledger.sql("ALTER TABLE verdicts ADD keeps_labels INTEGER DEFAULT false")  # since format 3
    ledger.create_tables(checked_posts.TABLE, post_ids.TABLE)


def _record(ledger: Ledger, post: int, run_id: str, run: Run) -> None:
    columns = f"post, run, {', '.join(Run._fields)}"
    ledger.sql(f"INSERT OR REPLACE INTO verdicts ({columns}) VALUES (?, ?, ?, ?, ?, ?)", post, run_id, *run)


class VerdictsImporter(Importer):
    name = "verdicts"

    def __init__(self, folder: Path, how_to_appeal: str | None = None) -> None:
        super().__init__()
        self._how_to_appeal = how_to_appeal
        self.folder, self.outcome.places_kept = folder, None
        self._labelled: dict[int, int | None] = {}
        """The posts that this import gave a label, with the time at which each was written, if that is known."""

    @cached_property
    def datasets(self) -> tuple[str, ...]:  # type: ignore[override]
        """Verdicts that bring no post leave the folder's `posts` alone, which may then be a single file."""
        if any(checked_posts.is_in(value) for _, value in self._values()):
            return ("label_events", *checked_posts.DATASETS)
        return ("label_events",)

    def _values(self) -> Iterator[tuple[str, object]]:
        """Each with its place."""
        found = sorted(path for path in self.folder.rglob("[!.]*") if path.name.lower().endswith(_ENDINGS))
        if not found and not (self.folder / ERASED_FOLDER).is_dir():
            raise Refused(f"{self.folder} holds no .json or .jsonl file, gzipped or not")
        for path in found:
            values = list(files.items_of(files.document(path)))
            for number, value in enumerate(values, 1):
                yield f"{path}, value {number}" if len(values) > 1 else str(path), value

    def _add(self, ledger: Ledger, record: Object) -> None:
        """A retraction holds even if its file was edited, as it does for the dossier."""
        if record.get("checker") == CHECKER and "retracted_at" in record:
            run = Run(fields.time_ms(record, "retracted_at"), RETRACTED, has_passed=False)
            _record(ledger, post_ids.number_of(ledger, record), RETRACTED, run)
            self.outcome.taken["retractions"] += 1
        elif is_altered(record):
            raise Skip("it was changed after it was frozen")
        else:
            self._add_verdict(ledger, record)

    def _add_verdict(self, ledger: Ledger, verdict: Object) -> None:
        if fields.boolean(verdict, "advisory") is not False:
            raise Skip("it is advisory: from a dry run, or from the local judge without [factcheck] trust_local_judge")
        if (outcome := outcome_of(verdict)) is None:
            raise Skip("it has no known action_outcome or verdict_label")
        post, time = post_ids.number_of(ledger, verdict), fields.time_ms(verdict, "invocation_time")
        has_post = checked_posts.is_in(verdict)
        created_ms = checked_posts.add(ledger, post, verdict) if has_post else post_ids.created_ms(post, verdict)
        finding = FINDINGS.get(outcome)
        run = Run(time, outcome, has_passed=False, keeps_labels=verdict.get("keeps_labels") is True)
        objection = (audit(verdict, finding) or gate(verdict, finding)) if finding else _no_label(run)
        _record(ledger, post, fields.optional_text(verdict, "invocation_id"), run._replace(has_passed=not objection))
        self.outcome.taken["verdicts"] += 1
        if objection:
            raise Skip(objection)
        self._labelled[post] = created_ms

    def read(self, ledger: Ledger) -> None:
        _prepare(ledger)
        with self.outcome.one_file(self.folder):
            for place, value in self._values():
                with self.outcome.reading(place):
                    self._add(ledger, fields.as_object(value))

    def delays_ms(self, ledger: Ledger) -> Iterator[int]:
        for post, first in ledger.sql(
            "SELECT post, min(time_ms) FROM verdicts WHERE has_passed GROUP BY post, outcome"
        ):
            if created_ms := self._labelled.get(post):
                yield first - created_ms

    def rows(self, ledger: Ledger, dataset: str) -> Iterator[Row]:
        return self._events(ledger) if dataset == "label_events" else checked_posts.rows(ledger, dataset)

    def _events(self, ledger: Ledger) -> Iterator[Row]:
        found = ledger.sql(f"SELECT post, {', '.join(Run._fields)} FROM verdicts ORDER BY post, time_ms, run")
        for post, rows in itertools.groupby(found, key=lambda row: row[0]):
            runs = [Run(*row[1:]) for row in rows]
            lifters = {run.time_ms: MANUAL for run in runs if run.outcome == RETRACTED}
            for time, label, is_apply in changes(runs):
                yield {
                    "tweetId": post_ids.as_written(ledger, post),
                    "labelType": label,
                    **event(time, is_apply=is_apply, source=LLM if is_apply else lifters.get(time)),
                }

    def entries(self, ledger: Ledger) -> list[catalogs.Entry]:
        """An import whose settings name no contact keeps the last one."""
        appeal = self._how_to_appeal or catalogs.recorded_appeal(ledger, self.name)
        return [
            catalogs.Entry(catalogs.POSTS, label, about, catalogs.NO_EFFECT, limits=False, how_to_appeal=appeal)
            for label, about in _ABOUT.items()
        ]
