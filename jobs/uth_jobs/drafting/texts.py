"""The drafts as TOML, with comments that say what is left to a person."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomli_w

from uth_idl import starters
from uth_idl.labels import match_key
from uth_idl.places import local_path
from uth_idl.sections import Section
from uth_idl.text import counted
from uth_jobs.drafting.guesses import Guess
from uth_jobs.inputs import datasets
from uth_jobs.inputs.layout import list_names

SETTINGS_FILE, CATALOG_FILE = "uth.toml", "catalog.toml"
GUESS, TODO = "GUESS", "TODO"

_SECTIONS = [section for section in Section if section not in (Section.PEERS, Section.TAKEDOWNS)]
_CATALOG_TABLES = {
    "post_labels": ("post", (datasets.LABEL_EVENTS, datasets.LABEL_SNAPSHOT)),
    "account_labels": ("account", (datasets.ACCOUNT_LABEL_EVENTS, datasets.ACCOUNT_LABEL_SNAPSHOT)),
}


def _pair(key: str, value: object, comment: str = "") -> str:
    return tomli_w.dumps({key: value}).strip() + (f"  # {comment}" if comment else "")


def _values(guess: Guess) -> Iterator[str]:
    name = guess.dataset.name
    if guess.actions:
        yield from ("", f"[inputs.{name}.values.actionType]")
        for word, ours in guess.actions.items():
            yield (
                _pair(word, ours, GUESS)
                if ours
                else "# "
                + _pair(word, "", f"{TODO}: Applied, Removed, Confirmed (a person agreed) or Noted (a warning)")
            )
    if guess.source_words or guess.hidden_source_words:
        yield from ("", f"[inputs.{name}.values.source]")
        yield "# Only you can know these: automated is a rule, manual a person, and llm a language model."
        yield "# Until a word is set, people are told that the source is not recorded."
        yield from ("# " + _pair(word, "", TODO) for word in guess.source_words)
        if guess.hidden_source_words:
            yield f"# {TODO}: not listed, since they may be names: {counted(guess.hidden_source_words, 'other value')}."


def _dataset(guess: Guess, folder: Path) -> Iterator[str]:
    name, table = guess.dataset.name, guess.table
    path = local_path(table.root.location)
    yield from ("", f"[inputs.{name}]", f"# Its columns: {list_names(table.names)}")
    place = os.path.relpath(path, folder.resolve()) if path else table.root.location
    yield _pair("path", place, "" if table.stem == name else GUESS)
    yield from (
        _pair(key, value, GUESS) for key, value in (("where", guess.where), ("partition", guess.partition)) if value
    )
    if guess.columns or guess.unfound:
        yield from ("", f"[inputs.{name}.columns]")
        yield from (_pair(key, expression, GUESS) for key, expression in guess.columns.items())
        yield from (
            "# " + _pair(key, "", f"{TODO}: it is needed, and no column seems to hold it") for key in guess.unfound
        )
    yield from _values(guess)


def settings_text(guesses: Sequence[Guess], folder: Path) -> str:
    """`folder` is where the file will lie."""
    found = [guess.dataset for guess in guesses]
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
    if any(guess.has_text_ids for guess in guesses):
        lines += [
            "",
            "[inputs]",
            _pair("text_ids", True, f"{GUESS}: some ids are not numbers. Fixed once a day has run"),
        ]
    for guess in guesses:
        lines += _dataset(guess, folder)
    for dataset in (dataset for dataset in datasets.REQUIRED if dataset not in found):
        lines += [
            "",
            f"# [inputs.{dataset.name}]",
            "# " + _pair("path", "", f"{TODO}: it is needed, and no table seems to be it"),
        ]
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
        lines += _entries(table, noun, sum((guess.labels for guess in guesses if guess.dataset in of_kind), Counter()))
    return "\n".join(lines) + "\n"
