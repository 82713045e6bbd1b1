"""Guesses which table is which dataset, and which column is which field."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from uth_idl.days import EARLIEST_MS, LATEST_MS
from uth_idl.labels import is_valid_label
from uth_idl.settings.datasets import ACTIONS, APPLIED, CONFIRMED, NOTED, REMOVED
from uth_idl.sources import REPORTED, ROLE
from uth_jobs.drafting import vocabulary
from uth_jobs.drafting.tables import MOST_VALUES, FoundTable
from uth_jobs.inputs import Dataset, datasets
from uth_jobs.inputs.events import ACTION_WORD
from uth_jobs.inputs.layout import Leaf, leaves, name_key

_DAY_KEYS = ("dt", "day", "ds")
_FLAGS = ("suspended", "deactivated")

KNOWN_COLUMNS = frozenset(
    {
        *(key for dataset in datasets.ALL for leaf in leaves(dataset.struct) for key in leaf.spellings),
        *(*vocabulary.TARGET_KIND, *vocabulary.TARGET_ID, *vocabulary.LABEL),
        *(
            key
            for fields in (vocabulary.POST_FIELDS, vocabulary.USER_FIELDS, vocabulary.EVENT_FIELDS)
            for keys in fields.values()
            for key in keys
        ),
    }
)


@dataclass
class Guess:
    dataset: Dataset
    table: FoundTable
    where: str | None = None
    partition: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """An expression for each field that is not found by its own name."""
    unfound: list[str] = field(default_factory=list)
    """The required fields that no column seems to hold."""
    actions: dict[str, str | None] = field(default_factory=dict)
    """Their words that are not ours, each with the one that it seems to mean."""
    source_words: list[str] = field(default_factory=list)
    hidden_source_words: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    has_text_ids: bool = False


def _in_sql(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else "`" + name.replace("`", "``") + "`"


def _time_in_ms(table: FoundTable, column: str) -> str:
    numbers = [float(text) for text in table.sample(column) if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", text)]
    if numbers and max(numbers) < EARLIEST_MS:
        return f"CAST({_in_sql(column)} AS DOUBLE) * 1000"
    if numbers and min(numbers) >= 10 * LATEST_MS:
        return f"CAST({_in_sql(column)} AS BIGINT) div {1000 if min(numbers) < 1000 * LATEST_MS else 1_000_000}"
    return _in_sql(column)


def _expression(table: FoundTable, leaf: Leaf, column: str) -> str:
    if leaf.is_time:
        return _time_in_ms(table, column)
    return (
        f"{_in_sql(column)} IS NOT NULL" if leaf.name in _FLAGS and name_key(column).endswith("at") else _in_sql(column)
    )


def _guess_words(guess: Guess, found: Mapping[str, str]) -> None:
    if "actionType" in found:
        meanings = dict.fromkeys(vocabulary.APPLIES, APPLIED) | dict.fromkeys(vocabulary.REMOVES, REMOVED)
        words = {word.lower() for word in guess.table.words(found["actionType"]) if re.match(ACTION_WORD, word)}
        guess.actions = {
            word: meanings.get(word) for word in sorted(words - set(map(str.lower, (*ACTIONS, CONFIRMED, NOTED))))
        }
    if "source" in found:
        words = set(map(str.lower, guess.table.words(found["source"]))) - set(REPORTED)
        guess.source_words = sorted(word for word in words if re.match(ROLE, word))
        guess.hidden_source_words = len(words) - len(guess.source_words)


def _guess(dataset: Dataset, table: FoundTable, likely: Mapping[str, Sequence[str]], where: str | None = None) -> Guess:
    guess, found = Guess(dataset, table, where), {}
    guess.partition = next((key for key in sorted(table.folder_keys) if key.lower() in _DAY_KEYS), None)
    for leaf in (leaf for leaf in leaves(dataset.struct) if not leaf.must_be_mapped):
        # A log's `user_id` may be the moderator, so what it calls the target comes before our own name.
        likelier = vocabulary.TARGET_ID if set(likely.get(leaf.name, ())) >= set(vocabulary.TARGET_ID) else ()
        column = table.column([*likelier, *leaf.spellings, *likely.get(leaf.name, ())])
        if column is None:
            if table.sources and (leaf.field.required or (leaf.name == "timestampMs" and not table.column(["label"]))):
                guess.unfound.append(leaf.name)
            continue
        found[leaf.name] = column
        if not leaf.is_union and (expression := _expression(table, leaf, column)) != _in_sql(column):
            guess.columns[leaf.name] = expression
        elif name_key(column) not in leaf.spellings:
            guess.columns[leaf.name] = _in_sql(column)
        if leaf.is_id and leaf.field.required:
            guess.has_text_ids |= not all(re.fullmatch(r"-?[0-9]{1,19}(\.0+)?", text) for text in table.sample(column))
    _guess_words(guess, found)
    return guess


def _labels(table: FoundTable, by: str | None) -> Counter[tuple[str | None, ...]]:
    """Each label with the value of the column `by`. None are given for a column of free text."""
    column = table.column(vocabulary.LABEL)
    found = table.combinations(column, by or column) if column else Counter()
    if len(found) > MOST_VALUES:
        return Counter()
    return Counter({pair: rows for pair, rows in found.items() if pair[0] and is_valid_label(pair[0])})


def _events(dataset: Dataset, table: FoundTable, where: str | None = None, *, by_target: bool = False) -> Guess:
    is_on_posts = any(leaf.name == "tweetId" for leaf in leaves(dataset.struct))
    own = vocabulary.POST_ID if is_on_posts else vocabulary.ACCOUNT_ID
    subject = {"tweetId" if is_on_posts else "userId": (*vocabulary.TARGET_ID, *own) if by_target else own}
    likely = vocabulary.EVENT_FIELDS | dict.fromkeys(("labelType", "label"), vocabulary.LABEL) | subject
    return _guess(dataset, table, likely, where)


def _split_by_kind(table: FoundTable, kind: str) -> list[Guess]:
    """For a log whose column `kind` says whether a row is about a post or an account."""
    found, words, labels = [], table.words(kind), _labels(table, kind)
    subjects = {datasets.LABEL_EVENTS: vocabulary.POST_WORDS, datasets.ACCOUNT_LABEL_EVENTS: vocabulary.ACCOUNT_WORDS}
    for dataset, known in subjects.items():
        if own := sorted(word for word in words if word.lower() in known):
            test = f"= '{own[0]}'" if len(own) == 1 else "IN ({})".format(", ".join(f"'{word}'" for word in own))
            guess = _events(dataset, table, f"{_in_sql(kind)} {test}", by_target=True)
            for (label, word), rows in labels.items():
                if label and word in own:
                    guess.labels[label] += rows
            found.append(guess)
    return found


def _with_all_labels(guess: Guess) -> Guess:
    guess.labels = Counter({str(label): rows for (label, _), rows in _labels(guess.table, None).items()})
    return guess


def _of_a_log(table: FoundTable) -> list[Guess]:
    kind, post = table.column(vocabulary.TARGET_KIND), table.column(vocabulary.POST_ID)
    if kind and (found := _split_by_kind(table, kind)):
        return found
    has_accounts = table.column(vocabulary.ACCOUNT_ID)
    if post and has_accounts and table.has_empty_cells(post):
        on_posts = _events(datasets.LABEL_EVENTS, table, f"{_in_sql(post)} IS NOT NULL")
        on_accounts = _events(datasets.ACCOUNT_LABEL_EVENTS, table, f"{_in_sql(post)} IS NULL")
        return [_with_all_labels(on_posts), _with_all_labels(on_accounts)]
    dataset = datasets.ACCOUNT_LABEL_EVENTS if has_accounts and not post else datasets.LABEL_EVENTS
    return [_with_all_labels(_events(dataset, table, by_target=not (post or has_accounts)))]


def _of_a_table(table: FoundTable) -> list[Guess]:
    named = next((dataset for dataset in datasets.ALL if dataset.name == table.stem), None)
    if table.stem in vocabulary.POST_TABLES:
        return [_guess(datasets.POSTS, table, vocabulary.POST_FIELDS)]
    if table.stem in vocabulary.USER_TABLES:
        return [_guess(datasets.USERS, table, vocabulary.USER_FIELDS)]
    if named and named in (datasets.COMPLETENESS, datasets.APPEAL_EVENTS):  # a table of that name was written for us
        return [Guess(named, table)]
    if named and named is not datasets.LABEL_EVENTS:
        guess = _events(named, table)
        return [guess if named in (datasets.TAKEDOWN_EVENTS, datasets.POST_LINKS) else _with_all_labels(guess)]
    actions = ("actiontype", *vocabulary.EVENT_FIELDS["actionType"])
    return _of_a_log(table) if named or (table.column(vocabulary.LABEL) and table.column(actions)) else []


def guesses(tables: Sequence[FoundTable]) -> list[Guess]:
    """At most one for each dataset, in their usual order. Of two, the one that lacks fewer fields is taken."""
    every = [guess for table in tables for guess in _of_a_table(table)]
    rivals = ([guess for guess in every if guess.dataset is dataset] for dataset in datasets.ALL)
    return [min(found, key=lambda guess: len(guess.unfound)) for found in rivals if found]
