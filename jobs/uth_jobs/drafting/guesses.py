"""Guesses which table is which dataset."""

from collections.abc import Sequence
from dataclasses import replace

from uth_idl.text import printable
from uth_jobs.drafting import row_events, vocabulary
from uth_jobs.drafting.fields import Guess, Reading, guess_fields
from uth_jobs.drafting.subjects import POST_ID, PostKinds, subjects_of
from uth_jobs.drafting.tables import FoundTable
from uth_jobs.inputs import Dataset, datasets, replication
from uth_jobs.inputs.layout import leaves, name_key

__all__ = ["KNOWN_COLUMNS", "Guess", "guesses"]

KNOWN_COLUMNS = vocabulary.COLUMNS.union(
    (key for dataset in datasets.ALL for leaf in leaves(dataset.struct) for key in leaf.spellings),
    map(name_key, replication.MARKS),
)

_OF_AN_EVENT = vocabulary.EVENT_FIELDS | dict.fromkeys(("labelType", "label"), vocabulary.LABEL)
_OF_AN_APPEAL = {name: vocabulary.EVENT_FIELDS[name] for name in ("actionType", "timestampMs")}


def _of_posts(table: FoundTable, word: str, kinds: PostKinds) -> Guess:
    """A post that was deleted still counts, and its versions count once, so no row is left out."""
    likely = vocabulary.POST_FIELDS | {POST_ID: (f"{word}id", *vocabulary.POST_FIELDS[POST_ID])}
    return guess_fields(datasets.POSTS, table, likely, kinds.of_table(table, word))


def _of_moderation(table: FoundTable, events: list[Reading], kinds: PostKinds) -> list[Guess]:
    def guess(reading: Reading) -> Guess:
        dataset = datasets.LABEL_EVENTS if POST_ID in reading.chosen else datasets.ACCOUNT_LABEL_EVENTS
        return guess_fields(dataset, table, _OF_AN_EVENT, reading)

    return [guess(event.with_subject(one)) for one in events and subjects_of(table, kinds) for event in events]


def _of_appeals(table: FoundTable, kinds: PostKinds) -> list[Guess]:
    events, found = row_events.appeal_events(table), []
    for subject in subjects_of(table, kinds):
        if not any(subject.chosen.values()):
            subject = replace(subject, doubt="no column says which post or account an appeal is about")
        found += [
            guess_fields(datasets.APPEAL_EVENTS, table, _OF_AN_APPEAL, one.with_subject(subject)) for one in events
        ]
    return found


def _of_our_name(dataset: Dataset, table: FoundTable, kinds: PostKinds) -> list[Guess]:
    if dataset in (datasets.COMPLETENESS, datasets.APPEAL_EVENTS):  # a table of that name was written for us
        return [Guess(dataset, table)]
    rows = row_events.present_rows(table)
    if dataset is datasets.LABEL_EVENTS:
        return _of_moderation(table, row_events.label_events(table) or [rows], kinds)
    is_on_posts = any(leaf.name == POST_ID for leaf in leaves(dataset.struct))
    subject = {POST_ID: vocabulary.POST_ID} if is_on_posts else {"userId": vocabulary.ACCOUNT_ID}
    guess = guess_fields(dataset, table, _OF_AN_EVENT | subject, rows)
    if dataset in (datasets.NOTICES, datasets.ORDERS):  # a shop has orders too
        guess.doubt = _weakness(guess)
    return [guess]


def _of_a_table(table: FoundTable, kinds: PostKinds) -> list[Guess]:
    if word := vocabulary.word_of_posts(table.stem):
        return [_of_posts(table, word, kinds)]
    if table.stem in vocabulary.USER_TABLES:
        return [guess_fields(datasets.USERS, table, vocabulary.USER_FIELDS, row_events.present_rows(table))]
    if table.stem in datasets.BY_NAME:
        return _of_our_name(datasets.BY_NAME[table.stem], table, kinds)
    if "appeal" in table.stem:
        return _of_appeals(table, kinds)
    return _of_moderation(table, row_events.label_events(table), kinds)


def _weakness(guess: Guess) -> str | None:
    if guess.unfound:
        return f"no column seems to hold its {' or '.join(guess.unfound)}"
    label = guess.found.get("labelType") or guess.found.get("label")
    if label and name_key(label) in set(vocabulary.LABEL) - set(vocabulary.SURE_LABEL):
        return f"its column {printable(label)} may not be a label"
    return None


def _with_doubts(dataset: Dataset, parts: list[Guess]) -> list[Guess]:
    """A weak table is used only if there is no better. Two tables of users would give each user two rows."""
    taken = sorted((part for part in parts if not part.doubt), key=lambda one: (len(one.unfound), bool(_weakness(one))))
    for part in taken:
        if part.table is not taken[0].table:
            part.doubt = f"{taken[0].table.name} holds the users" if dataset is datasets.USERS else _weakness(part)
    return sorted(parts, key=lambda part: (bool(part.doubt), "postKind" in part.columns))


def guesses(tables: Sequence[FoundTable]) -> list[Guess]:
    """The parts of each dataset, in their usual order."""
    tables = [table for table in tables if table.names or not table.in_database]
    kinds = PostKinds(tables)
    every = [guess for table in tables for guess in _of_a_table(table, kinds)]
    rivals = {dataset: [guess for guess in every if guess.dataset is dataset] for dataset in datasets.ALL}
    return [guess for dataset, parts in rivals.items() for guess in _with_doubts(dataset, parts)]
