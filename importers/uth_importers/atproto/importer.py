"""`uth import atproto`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from uth_idl.errors import Refused
from uth_idl.settings import AtprotoSettings
from uth_idl.text import counted
from uth_importers import catalogs, fields
from uth_importers.atproto import definitions, records, timeline
from uth_importers.atproto.attribution import source_of
from uth_importers.atproto.subjects import Subject, tid_ms
from uth_importers.fields import Object, Skip
from uth_importers.ledger import Ledger
from uth_importers.output import Importer, Row, event

_TABLES = (
    """atproto_posts (post INTEGER PRIMARY KEY, author INTEGER, did TEXT, key TEXT, created_ms INTEGER,
        is_captured INTEGER)""",
    """atproto_acts (is_post INTEGER, subject INTEGER, label TEXT, time_ms INTEGER, is_apply INTEGER, labeler TEXT,
        is_from_ozone INTEGER, expires_ms INTEGER, source TEXT,
        PRIMARY KEY (is_post, subject, label, time_ms, is_apply, labeler, is_from_ozone)) WITHOUT ROWID""",
    "atproto_definitions (label TEXT PRIMARY KEY, about TEXT, effect TEXT)",
)
_IS_LABELLED = "post IN (SELECT subject FROM atproto_acts WHERE is_post)"


def _unpaged(record: Object) -> list[object]:
    page = next((key for key in ("labels", "events") if key in record), None)
    return fields.items(record, page) if page and definitions.declared(record) is None else [record]


def _labelers(ledger: Ledger) -> list[str]:
    return [did for (did,) in ledger.sql("SELECT DISTINCT labeler FROM atproto_acts") if did != timeline.UNNAMED]


class AtprotoImporter(Importer):
    name = "atproto"
    datasets = ("posts", "label_events", "account_label_events", "post_links")

    def __init__(self, paths: Sequence[Path], settings: AtprotoSettings, ozone_labeler: str | None = None) -> None:
        super().__init__()
        self.paths, self.settings, self.ozone_labeler = paths, settings, ozone_labeler or timeline.UNNAMED

    def _add_post(self, ledger: Ledger, post: Subject, seen_ms: int | None = None) -> int:
        """A post was not written after it was seen, whatever its key says."""
        number, times = ledger.id_of(post.name), filter(None, (tid_ms(post.key or ""), seen_ms))
        ledger.sql(
            """INSERT INTO atproto_posts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET created_ms = coalesce(min(created_ms, excluded.created_ms), created_ms, excluded.created_ms),
                   is_captured = is_captured OR excluded.is_captured""",
            *(number, ledger.id_of(post.did), post.did, post.key, min(times, default=None), seen_ms is not None),
        )
        return number

    def _add_action(self, ledger: Ledger, action: records.Action, *, is_from_ozone: bool) -> None:
        subject, is_post = action.subject, action.subject.key is not None
        number = self._add_post(ledger, subject) if is_post else ledger.id_of(subject.did)
        source = source_of(action.signs, self.settings.sources) if action.is_apply else None
        key = is_post, number, action.label, action.time_ms, action.is_apply
        if is_from_ozone:  # it may be there under another --labeler, or under none
            same = "(is_post, subject, label, time_ms, is_apply) = (?, ?, ?, ?, ?)"
            ledger.sql(f"DELETE FROM atproto_acts WHERE {same} AND is_from_ozone", *key)
        ledger.sql(
            "INSERT OR REPLACE INTO atproto_acts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(*key, action.signs.labeler, is_from_ozone, action.expires_ms, source),
        )

    def _add(self, ledger: Ledger, record: Object) -> str:
        """Gives the kind of the record."""
        if "val" in record:
            self._add_action(ledger, records.label_action(record), is_from_ozone=False)
            return "labels"
        if "event" in record:
            for action in records.ozone_actions(record, self.ozone_labeler):
                self._add_action(ledger, action, is_from_ozone=True)
            return "Ozone events"
        if record.keys() & {"time_us", "payload"}:
            self._add_post(ledger, *records.captured_post(record))
            return "captured posts"
        if (declared := definitions.declared(record)) is None:
            raise Skip(f"{fields.UNREADABLE} not a label, an Ozone event, a Jetstream event or a labeler's definitions")
        for definition in declared:
            label, texts = fields.label_name(definition.get("identifier")), definitions.texts_of(definition)
            if ledger.sql("SELECT about, effect FROM atproto_definitions WHERE label = ?", label).fetchall() not in (
                [],
                [texts],
            ):
                self.outcome.warnings.append(f"{label} had another definition; the new one holds for every labeler")
            ledger.sql("INSERT OR REPLACE INTO atproto_definitions VALUES (?, ?, ?)", label, *texts)
        return "labeler definitions"

    def _add_page(self, ledger: Ledger, place: str, page: Object) -> None:
        for record in _unpaged(page):
            with self.outcome.reading(place):
                self.outcome.taken[self._add(ledger, fields.as_object(record))] += 1

    def read(self, ledger: Ledger) -> None:
        ledger.create_tables(*_TABLES)
        for path in self.paths:
            self._read_file(path, partial(self._add_page, ledger))
        if (
            ledger.sql("SELECT 1 FROM atproto_acts WHERE labeler = ? LIMIT 1", timeline.UNNAMED).fetchall()
            and len(_labelers(ledger)) > 1
        ):
            raise Refused(
                "with several labelers, Ozone's events must say whose they are; import them with --labeler DID"
            )
        self._warn(ledger)

    def _warn(self, ledger: Ledger) -> None:
        ((captured, derived, undated),) = ledger.sql(
            "SELECT total(is_captured), total(NOT is_captured), total(created_ms IS NULL) FROM atproto_posts"
        )
        if derived and not captured:
            self.outcome.warnings.append("there is no Jetstream capture, so percentages cover labelled posts only")
        elif derived:
            self.outcome.warnings.append(
                f"the capture lacks {counted(int(derived), 'labelled post')}, so percentages may be too high"
            )
        if undated:
            self.outcome.warnings.append(f"with no capture and no TID, left out: {counted(int(undated), 'post')}")

    def _events(self, ledger: Ledger, *, is_post: bool) -> Iterator[tuple[int, str, Row, int | None]]:
        named = _labelers(ledger)
        found = ledger.sql(
            """SELECT subject, label, time_ms, is_apply, expires_ms, source, iif(labeler = ?, ?, labeler), is_from_ozone
               FROM atproto_acts WHERE is_post = ?
               ORDER BY subject, label, time_ms, is_apply, labeler, is_from_ozone""",
            *(timeline.UNNAMED, named[0] if named else timeline.UNNAMED, is_post),
        )
        for (subject, label), group in itertools.groupby(found, key=lambda row: row[:2]):
            for act in timeline.joined(timeline.without_echoes([timeline.Act(*row[2:]) for row in group])):
                yield subject, label, event(act.time_ms, is_apply=act.is_apply, source=act.source), act.expires_ms

    def rows(self, ledger: Ledger, dataset: str) -> Iterator[Row]:
        if dataset == "posts":
            for post, author, created in ledger.sql(
                "SELECT post, author, created_ms FROM atproto_posts WHERE created_ms ORDER BY post"
            ):
                yield {"tweetId": post, "userId": author, "createdAtMsec": created}
        elif dataset == "post_links":
            for post, author, did, key in ledger.sql(
                f"SELECT post, author, did, key FROM atproto_posts WHERE {_IS_LABELLED} ORDER BY post"
            ):
                yield {
                    "tweetId": post,
                    "userId": author,
                    "url": self.settings.post_url.replace("{did}", did).replace("{key}", key),
                }
        elif dataset == "label_events":
            for post, label, shared, expiry in self._events(ledger, is_post=True):
                yield {
                    "tweetId": post,
                    "labelType": label,
                    **shared,
                    "label": {"expiresAtMsec": expiry} if expiry else None,
                }
        else:
            for user, label, shared, expiry in self._events(ledger, is_post=False):
                yield {"userId": user, "label": label, **shared, "expiresAtMsec": expiry}

    def entries(self, ledger: Ledger) -> Iterable[catalogs.Entry]:
        used = {
            label: definitions.GLOBAL.get(label, definitions.UNDECLARED)
            for (label,) in ledger.sql("SELECT DISTINCT label FROM atproto_acts")
        }
        texts = used | {
            label: definitions.Texts(*rest) for label, *rest in ledger.sql("SELECT * FROM atproto_definitions")
        }
        return [
            catalogs.Entry(kind, label, *texts[label])
            for kind in (catalogs.POSTS, catalogs.ACCOUNTS)
            for label in texts
        ]
