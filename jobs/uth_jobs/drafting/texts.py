"""The drafts as TOML, with comments that say what is left to a person."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomli_w

from uth_idl import starters
from uth_idl.labels import match_key
from uth_idl.places import local_path
from uth_idl.sections import Section
from uth_idl.settings.datasets import APPEAL_ACTIONS, PASSWORD_VARIABLE, REMOVED
from uth_idl.text import counted, printable
from uth_jobs.drafting import vocabulary
from uth_jobs.drafting.fields import Guess, has_our_label
from uth_jobs.drafting.tables import FoundTable
from uth_jobs.inputs import datasets
from uth_jobs.inputs.layout import UNION_NAME, list_names, name_key

SETTINGS_FILE, CATALOG_FILE = "uth.toml", "catalog.toml"
GUESS, TODO = "GUESS", "TODO"

_SECTIONS = [section for section in Section if section not in (Section.PEERS, Section.TAKEDOWNS)]
_ACTIONS = "Applied, Removed, Confirmed (a person agreed) or Noted (a warning)"
_WITH_SOURCES = (datasets.LABEL_EVENTS, datasets.ACCOUNT_LABEL_EVENTS)
_CATALOG_TABLES = {
    "post_labels": ("post", (datasets.LABEL_EVENTS, datasets.LABEL_SNAPSHOT)),
    "account_labels": ("account", (datasets.ACCOUNT_LABEL_EVENTS, datasets.ACCOUNT_LABEL_SNAPSHOT)),
}


def _pair(key: str, value: object, comment: str = "") -> str:
    return tomli_w.dumps({key: value}).strip() + (f"  # {comment}" if comment else "")


def _to_do(key: str, comment: str = "") -> str:
    return "# " + _pair(key, "", f"{TODO}: {comment}" if comment else TODO)


def _not_listed(count: int) -> Iterator[str]:
    if count:
        yield f"# {TODO}: not listed, since they may be names: {counted(count, 'other value')}."


def _values(guess: Guess) -> Iterator[str]:
    name = guess.dataset.name
    if guess.actions or guess.hidden_actions:
        known = ", ".join(APPEAL_ACTIONS) if guess.dataset is datasets.APPEAL_EVENTS else _ACTIONS
        yield from ("", f"[inputs.{name}.values.actionType]")
        yield from (_pair(word, ours, GUESS) if ours else _to_do(word, known) for word, ours in guess.actions.items())
        yield from _not_listed(guess.hidden_actions)
    if guess.label_words:
        yield from ("", f"[inputs.{name}.values.{'labelType' if 'labelType' in guess.found else 'label'}]")
        yield "# The action names the label. One that undoes another must get that one's."
        yield from (_pair(word, ours, GUESS) for word, ours in guess.label_words.items())
    if guess.source_words or guess.hidden_source_words:
        yield from ("", f"[inputs.{name}.values.source]")
        yield "# Only you can know these: automated is a rule, manual a person, and llm a language model."
        yield "# Until a word is set, people are told that the source is not recorded."
        yield from map(_to_do, guess.source_words)
        yield from _not_listed(guess.hidden_source_words)


def _open_fields(guess: Guess) -> Iterator[str]:
    given, table = {*guess.found, *guess.columns}, guess.table
    yield from (_to_do(key, "it is needed, and no column seems to hold it") for key in guess.unfound)
    if not table.names:
        return
    if guess.dataset is datasets.POSTS and given.isdisjoint(("isRepost", "shareSourceTweetId", "postKind")):
        yield _to_do("isRepost", "no sign of reposts was found, so every row counts as its author's own post")
    if guess.dataset is datasets.POSTS and (flag := table.column(vocabulary.FLAGS)):
        yield f"# {TODO}: {printable(flag)} may mark a limit. People are told only of those that label_events has."
    subject = guess.found.get("userId", "")
    if guess.dataset is datasets.ACCOUNT_LABEL_EVENTS and name_key(subject) in vocabulary.ANY_ACCOUNT_ID:
        yield f"# {TODO}: make sure that {printable(subject)} is the account that was limited, and not its moderator."
    is_apply = guess.dataset in _WITH_SOURCES and guess.columns.get("actionType") != f"'{REMOVED}'"
    has_source = given & {"source", "safetyLabelSource"} or re.search(UNION_NAME, " ".join(table.names), re.IGNORECASE)
    if is_apply and not (has_source or has_our_label(guess)):
        yield _to_do("source", "nothing seems to say who decided; it must give 'automated', 'manual' or 'llm'")


def _clock(guess: Guess) -> Iterator[str]:
    if guess.has_local_times:
        yield _to_do("time_zone", 'its times name no zone; unless they are UTC, give one like "Europe/Berlin"')
    if len(guess.date_orders) == 1:
        yield _pair("date_order", guess.date_orders[0], GUESS)
    elif guess.date_orders:
        yield _to_do("date_order", " or ".join(guess.date_orders))


def _place(table: FoundTable, folder: Path) -> tuple[str, object]:
    if table.in_database:
        return "table", table.in_database.table
    path = local_path(table.root.location)
    return "path", os.path.relpath(path, folder.resolve()) if path else table.root.location


def _part(guess: Guess, folder: Path, *, is_alone: bool) -> Iterator[str]:
    name, table = guess.dataset.name, guess.table
    yield from (f"[inputs.{name}]" if is_alone else f"[[inputs.{name}]]", f"# Its columns: {list_names(table.names)}")
    yield _pair(*_place(table, folder), "" if table.stem == name else GUESS)
    yield from (
        _pair(key, value, GUESS) for key, value in (("where", guess.where), ("partition", guess.partition)) if value
    )
    yield from _clock(guess)
    if columns := [*(_pair(key, value, GUESS) for key, value in guess.columns.items()), *_open_fields(guess)]:
        yield from ("", f"[inputs.{name}.columns]", *columns)
    yield from _values(guess)


def _parts(guesses: Sequence[Guess], folder: Path) -> Iterator[str]:
    """One that is in doubt is written as a comment."""
    for guess in guesses:
        lines = _part(guess, folder, is_alone=sum(other.dataset is guess.dataset for other in guesses) == 1)
        if guess.doubt:
            yield from (
                "",
                f"# {TODO}: this is left out, since {guess.doubt}. To use it, take out the first # of each line.",
            )
            yield from (f"# {line}".rstrip() for line in lines)
        else:
            yield from ("", *lines)


def _for_all_inputs(used: Sequence[Guess]) -> Iterator[str]:
    if database := next((guess.table.in_database for guess in used), None):
        yield _pair("url", database.url, f"its password comes from {PASSWORD_VARIABLE}")
    if any(guess.has_text_ids for guess in used):
        yield _pair("text_ids", True, f"{GUESS}: ids are text, or posts of several kinds. Fixed once a day has run")


def settings_text(guesses: Sequence[Guess], folder: Path) -> str:
    """`folder` is where the file will lie."""
    used = [guess for guess in guesses if not guess.doubt]
    found = [guess.dataset for guess in used]
    sections = [*_SECTIONS, *([Section.TAKEDOWNS] if datasets.TAKEDOWN_EVENTS in found else [])]
    lines = [
        f"# A draft by `uth init`. Confirm each {GUESS} and settle each {TODO}; `uth check` shows what they give.",
        *("", "[report]", _pair("catalog", CATALOG_FILE)),
        *starters.report_lines(sections),
        _pair("post_url", "", f'{TODO}: a link to a post, like "https://social.example/posts/{{id}}"'),
        _pair("min_posts", 1, "the posts in a month that a report needs"),
        _pair("min_account_age_days", 0),
        *("", "[publish]", _pair("max_change", 0.1, "a publish that changes more of the reports waits for --accept")),
        _pair("wait_until_final", True, "a month is built once it can be served, and not every night"),
    ]
    if shared := list(_for_all_inputs(used or guesses)):
        lines += ["", "[inputs]", *shared]
    lines += _parts(guesses, folder)
    for dataset in datasets.REQUIRED:
        if not any(guess.dataset is dataset for guess in guesses):
            place = "table" if any(guess.table.in_database for guess in guesses) else "path"
            lines += ["", f"# [inputs.{dataset.name}]", _to_do(place, "it is needed, and no table seems to be it")]
    return "\n".join(lines) + "\n"


def _entries(table: str, noun: str, labels: Counter[str]) -> Iterator[str]:
    commonest = {match_key(label): label for label, _ in reversed(labels.most_common())}  # the spellings are one entry
    for label in sorted(commonest.values()):
        yield from ("", tomli_w.dumps({table: {label: {}}}).strip())
        yield _pair("about", f"The label {label} was put on the {noun}.", f"{TODO}: say what it means")
        yield _pair("effect", "What it does has not been described yet.", TODO)


def catalog_text(guesses: Sequence[Guess]) -> str:
    lines = [
        "# A draft by `uth init`, with the labels that it found. People read these texts.",
        starters.UNLISTED,
        _pair("hidden", [], "the labels that nobody is shown. With any, each page says that some are not disclosed"),
        "# " + _pair("how_to_appeal", "", TODO),
    ]
    for table, (noun, of_kind) in _CATALOG_TABLES.items():
        labels = (guess.labels for guess in guesses if guess.dataset in of_kind and not guess.doubt)
        lines += _entries(table, noun, sum(labels, Counter()))
    return "\n".join(lines) + "\n"
