"""Guesses which events each row of a table gives: a log has one in a row, and a table of state may have several."""

import re
from collections.abc import Iterable
from dataclasses import replace

from uth_idl.settings.datasets import APPLIED, NOTED, REMOVED
from uth_idl.text import printable
from uth_jobs.drafting import vocabulary
from uth_jobs.drafting.fields import Reading, in_sql
from uth_jobs.drafting.subjects import has_subject
from uth_jobs.drafting.tables import FoundTable
from uth_jobs.inputs import replication
from uth_jobs.inputs.layout import name_key
from uth_jobs.inputs.values import FALSE, TRUE

_LABEL_FIELDS = ("labelType", "label")
_LIMIT = rf"(?P<stem>{'|'.join(vocabulary.LIMITS)})(?:e|es|[nd]?ed|s|als?|ions?|den)?"
_NOUN = "|".join((*vocabulary.POST_WORDS, *vocabulary.ACCOUNT_WORDS, "link", "topic", "thread"))
_ONE_LIMIT = rf"(?P<before>(?:(?:{_NOUN})[ ._-]?)?)(?P<un>un)?(?P<after>{_LIMIT}(?:[ ._-]?(?:{_NOUN}))?)"
"""Nothing but what it is done to stands beside it, since `remove_ban` is no removal."""
_LIFTS = {REMOVED.lower(), *vocabulary.REMOVES}
_NO_END = "no column says when a label was lifted, so each would hold for ever; if rows are deleted, it is a snapshot"


def present_rows(table: FoundTable, but: tuple[str, ...] = ()) -> Reading:
    """Those that no replication tool has marked as old or deleted."""
    return Reading(tuple(test for name, test in replication.marks_among(table.names).items() if name not in but))


def action_column(table: FoundTable) -> str | None:
    return table.column(("actiontype", *vocabulary.EVENT_FIELDS["actionType"]))


def _named_by_action(table: FoundTable, action: str, words: Iterable[str]) -> list[Reading]:
    """For words like `ban`. Each comes with its undoing, which the log may not have yet."""
    meanings, labels = dict[str, str](), dict[str, str]()
    for parts in filter(None, (re.fullmatch(_ONE_LIMIT, word) for word in words)):
        label, undoing = (parts["before"] + prefix + parts["after"] for prefix in ("", "un"))
        meanings |= {label: APPLIED, undoing: REMOVED}
        labels |= {label: label, undoing: label}
    chosen = dict.fromkeys(_LABEL_FIELDS, action)
    return [replace(present_rows(table), chosen=chosen, actions=meanings, label_words=labels)] if labels else []


def _of_a_log(table: FoundTable, action: str) -> list[Reading]:
    """Beside a word like `add`, `remove` lifts a label. With none, it removes the post."""
    words = set(table.lowered_words(action))
    has_add = not words.isdisjoint({APPLIED.lower(), *vocabulary.APPLIES})
    plain = [present_rows(table)] if table.column(vocabulary.LABEL) else []
    if table.column(vocabulary.SURE_LABEL) or (has_add and plain):
        return plain
    doubt = f"it has no column for a label, and no word of {printable(action)} is known to be a limit"
    unknown = replace(present_rows(table), chosen=dict.fromkeys(_LABEL_FIELDS, action), actions={}, doubt=doubt)
    return _named_by_action(table, action, sorted(words - _LIFTS if has_add else words)) or plain or [unknown]


def _by_flag(table: FoundTable, limit: str) -> Reading | None:
    """For one like `removed` in the table `mod_remove_post`. Each word comes with its opposite."""
    column = table.column(key for key in vocabulary.FLAGS if key.removeprefix("is").startswith(limit))
    if not column or not (words := set(table.lowered_words(column)) or {TRUE[0]}) <= {*TRUE, *FALSE}:
        return None
    pairs = [pair for pair in zip(TRUE, FALSE, strict=True) if words.intersection(pair)]
    meanings = {word: ours for pair in pairs for word, ours in zip(pair, (APPLIED, REMOVED), strict=True)}
    return replace(present_rows(table), chosen={"actionType": column}, actions=meanings)


def _at(column: str, action: str, of_the_row: Reading) -> Reading:
    """The event of the rows that have a time in that column."""
    return replace(
        of_the_row,
        conditions=(*of_the_row.conditions, f"{in_sql(column)} IS NOT NULL"),
        chosen={"timestampMs": column},
        constants={**of_the_row.constants, "actionType": action},
    )


def _of_state(table: FoundTable, label: dict[str, str]) -> list[Reading]:
    """The row's source is that of the apply. Who lifted the label is not known."""
    ends = tuple(
        name
        for name in table.names
        if name_key(name) in vocabulary.LIFTED or name.lower() in replication.DELETION_TIMES
    )
    rows = replace(present_rows(table, but=ends), constants=label | {"actionType": APPLIED})
    lifted = replace(rows, constants={**label, "source": None, "safetyLabelSource": None, "expiresAtMsec": None})
    return [rows, *(_at(end, REMOVED, lifted) for end in ends)] if ends else [replace(rows, doubt=_NO_END)]


def label_events(table: FoundTable) -> list[Reading]:
    """None if the table does not look like moderation."""
    if action := action_column(table):
        return _of_a_log(table, action)
    if re.search(vocabulary.WARNING, table.stem) and has_subject(table):
        noted = dict.fromkeys(_LABEL_FIELDS, table.stem) | {"actionType": NOTED}
        return [replace(present_rows(table), constants=noted, doubt="a row may be a warning, or a limit that lasts")]
    limit = re.search(rf"(?<![a-z]){_LIMIT}(?![a-z])", table.stem)
    has_label = table.column(vocabulary.SURE_LABEL)
    if not (limit or has_label) or not has_subject(table):
        return []
    label = {} if has_label else dict.fromkeys(_LABEL_FIELDS, table.stem.removeprefix("mod_"))
    if limit and (flagged := _by_flag(table, limit["stem"])):
        return [replace(flagged, constants=label)]
    return _of_state(table, label)


def appeal_events(table: FoundTable) -> list[Reading]:
    rows = present_rows(table)
    if action_column(table):
        return [replace(rows, actions={})]
    closings = {action: column for action, keys in vocabulary.CLOSINGS.items() if (column := table.column(keys))}
    if len(closings) > 2:  # the outcomes have times of their own
        del closings["Resolved"]
    doubt = None if closings else "no column says when an appeal was closed, so each would stay open"
    opened = replace(rows, constants={"actionType": "Opened"}, doubt=doubt)
    return [opened, *(_at(column, action, rows) for action, column in closings.items())]
