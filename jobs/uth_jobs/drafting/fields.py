"""Guesses which column of a table is which field, and what its words and times mean."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from uth_idl.action_words import ACTION_WORD
from uth_idl.days import EARLIEST_MS, LATEST_MS
from uth_idl.labels import is_valid_label
from uth_idl.settings.datasets import ACTIONS, APPEAL_ACTIONS, APPLIED, CONFIRMED, NOTED, REMOVED, DateOrder
from uth_idl.sources import REPORTED, ROLE
from uth_jobs.drafting import vocabulary
from uth_jobs.drafting.tables import MOST_VALUES, FoundTable
from uth_jobs.inputs import Dataset, datasets
from uth_jobs.inputs.layout import Leaf, leaves, name_key
from uth_jobs.inputs.written_times import EITHER_ORDER, HAS_ZONE

_DAY_KEYS = ("dt", "day", "ds")
_FLAGS = ("suspended", "deactivated")
_KEYWORDS = ("when", "end", "from", "user", "case", "not", "null")
_OUR_ACTIONS = frozenset(map(str.lower, (*ACTIONS, CONFIRMED, NOTED, *APPEAL_ACTIONS)))
_USUAL_ACTIONS = dict.fromkeys(vocabulary.APPLIES, APPLIED) | dict.fromkeys(vocabulary.REMOVES, REMOVED)
_ONLY_IN_THIS_ORDER = {
    DateOrder.DAY_FIRST: r"(1[3-9]|[23]\d)[/-]\d\d?[/-]\d{4}",
    DateOrder.MONTH_FIRST: r"\d\d?[/-](1[3-9]|[23]\d)[/-]\d{4}",
}


@dataclass
class Guess:
    """One part of a dataset."""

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
    doubt: str | None = None
    """Why it is only offered, and takes no row until a person agrees."""
    found: dict[str, str] = field(default_factory=dict)
    """The column of each field that has one."""
    hidden_actions: int = 0
    unknown_action_rows: int = 0
    label_words: dict[str, str] = field(default_factory=dict)
    """Where the action names the label, that of each word."""
    has_local_times: bool = False
    date_orders: list[str] = field(default_factory=list)
    """Where a date could be read in two ways, those that the others allow."""


@dataclass(frozen=True)
class Reading:
    """What is already known of some rows of a table."""

    conditions: tuple[str, ...] = ()
    chosen: Mapping[str, str | None] = field(default_factory=dict)
    """The column of a field, whatever others are named."""
    constants: Mapping[str, str | None] = field(default_factory=dict)
    actions: Mapping[str, str] | None = None
    """What their words mean, if not the usual."""
    label_words: Mapping[str, str] = field(default_factory=dict)
    doubt: str | None = None

    def with_subject(self, subject: "Reading") -> "Reading":
        return replace(
            self,
            conditions=(*subject.conditions, *self.conditions),
            chosen={**subject.chosen, **self.chosen},
            constants={**subject.constants, **self.constants},
            doubt=subject.doubt or self.doubt,
        )


def in_sql(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in _KEYWORDS
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def _literal(text: str | None) -> str:
    return "NULL" if text is None else "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def _time_in_ms(table: FoundTable, column: str) -> str:
    numbers = [float(text) for text in table.sample(column) if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", text)]
    if numbers and EARLIEST_MS // 1000 <= max(numbers) < EARLIEST_MS:
        return f"CAST({in_sql(column)} AS DOUBLE) * 1000"
    if numbers and min(numbers) >= 10 * LATEST_MS:
        return f"CAST({in_sql(column)} AS BIGINT) div {1000 if min(numbers) < 1000 * LATEST_MS else 1_000_000}"
    return in_sql(column)


def _expression(table: FoundTable, leaf: Leaf, column: str) -> str:
    name, key = in_sql(column), name_key(column)
    if leaf.is_time:
        return _time_in_ms(table, column)
    if leaf.name == "isRepost" and key == vocabulary.REFERENCES:
        return f"CAST({name} AS STRING) LIKE '%retweeted%'"
    holds_the_original = leaf.name == "isRepost" and any(text.startswith("{") for text in table.sample(column))
    return f"{name} IS NOT NULL" if holds_the_original or (leaf.name in _FLAGS and key.endswith("at")) else name


def _guess_column(guess: Guess, rows: FoundTable, leaf: Leaf, column: str) -> None:
    guess.found[leaf.name] = column
    if not leaf.is_union and (expression := _expression(rows, leaf, column)) != in_sql(column):
        guess.columns[leaf.name] = expression
    elif name_key(column) not in leaf.spellings:
        guess.columns[leaf.name] = in_sql(column)
    if leaf.name in ("tweetId", "userId"):
        guess.has_text_ids |= not all(re.fullmatch(r"-?[0-9]{1,19}(\.0+)?", text) for text in rows.sample(column))


def _guess_actions(guess: Guess, rows: FoundTable, reading: Reading) -> None:
    words = rows.lowered_words(guess.found["actionType"])
    if reading.actions is None:
        meanings = {word: ours for word, ours in _USUAL_ACTIONS.items() if word in words}
    else:  # without the words of labels that only the table's other rows have
        own_labels = {None, *map(reading.label_words.get, words)}
        meanings = {word: ours for word, ours in reading.actions.items() if reading.label_words.get(word) in own_labels}
    unknown = sorted(words.keys() - meanings.keys() - _OUR_ACTIONS)
    shown = [word for word in unknown if re.match(ACTION_WORD, word)]
    guess.actions = {**meanings, **dict.fromkeys(shown)}
    guess.hidden_actions, guess.unknown_action_rows = len(unknown) - len(shown), sum(words[word] for word in unknown)


def _guess_sources(guess: Guess, rows: FoundTable) -> None:
    words = set(rows.lowered_words(guess.found["source"])) - set(REPORTED)
    guess.source_words = sorted(word for word in words if re.match(ROLE, word))
    guess.hidden_source_words = len(words) - len(guess.source_words)


def _guess_labels(guess: Guess, rows: FoundTable, reading: Reading, name: str) -> None:
    """None are listed for a column of free text."""
    if label := reading.constants.get(name):
        guess.labels[label] = 1
    elif reading.label_words:
        guess.label_words = {word: reading.label_words[word] for word in guess.actions if word in reading.label_words}
        guess.labels = Counter(guess.label_words.values())
    elif name in guess.found and len(words := rows.words(guess.found[name])) <= MOST_VALUES:
        guess.labels = Counter({word: count for word, count in words.items() if is_valid_label(word)})


def _guess_clock(guess: Guess, rows: FoundTable) -> None:
    times = [
        guess.found[leaf.name] for leaf in leaves(guess.dataset.struct) if leaf.is_time and leaf.name in guess.found
    ]
    texts = [text for column in times for text in rows.sample(column)]
    if not texts and (created := guess.table.column(vocabulary.EVENT_FIELDS["timestampMs"])):
        texts = guess.table.sample(created)  # the rows to come will be written alike
    guess.has_local_times = any(":" in text and not re.search(HAS_ZONE, text) for text in texts)
    if any(re.match(EITHER_ORDER, text) for text in texts):
        shown = [order for order, form in _ONLY_IN_THIS_ORDER.items() if any(re.match(form, text) for text in texts)]
        guess.date_orders = [order.value for order in shown or DateOrder]


def _partition(guess: Guess) -> str | None:
    """A database is then asked only for the days that a run needs."""
    time = guess.found.get("createdAtMsec" if guess.dataset is datasets.POSTS else "timestampMs")
    if time in guess.table.time_columns:
        return time
    return next((key for key in sorted(guess.table.folder_keys) if key.lower() in _DAY_KEYS), None)


def has_our_label(guess: Guess) -> bool:
    """X's object `label`, which may hold the time."""
    return guess.table.column(["label"]) not in (None, guess.found.get("labelType"), guess.found.get("label"))


def guess_fields(dataset: Dataset, table: FoundTable, likely: Mapping[str, Sequence[str]], reading: Reading) -> Guess:
    guess = Guess(dataset, table, " AND ".join(reading.conditions) or None, doubt=reading.doubt)
    rows = table.only(guess.where)
    for leaf in (leaf for leaf in leaves(dataset.struct) if not leaf.must_be_mapped):
        by_name = table.column([*leaf.spellings, *likely.get(leaf.name, ())])
        if leaf.name in reading.constants:
            if reading.constants[leaf.name] or by_name:
                guess.columns[leaf.name] = _literal(reading.constants[leaf.name])
        elif column := reading.chosen.get(leaf.name, by_name):
            _guess_column(guess, rows, leaf, column)
        elif table.names and (leaf.field.required or (leaf.name == "timestampMs" and not has_our_label(guess))):
            guess.unfound.append(leaf.name)
    guess.has_text_ids |= dataset is datasets.POSTS and "postKind" in guess.columns
    guess.partition = _partition(guess)
    if "actionType" in guess.found:
        _guess_actions(guess, rows, reading)
    if "source" in guess.found:
        _guess_sources(guess, rows)
    _guess_labels(guess, rows, reading, "labelType" if "labelType" in {*guess.found, *guess.columns} else "label")
    _guess_clock(guess, rows)
    return guess
