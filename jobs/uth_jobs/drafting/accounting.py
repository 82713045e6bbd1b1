"""What a draft makes of every table, and of every row of the tables that it uses."""

from collections.abc import Iterator, Sequence

from uth_idl.text import counted, printable
from uth_jobs.drafting.fields import Guess
from uth_jobs.drafting.subjects import kind_column
from uth_jobs.drafting.tables import FoundTable
from uth_jobs.inputs import replication
from uth_jobs.inputs.mapping import none_of


def _why_unused(table: FoundTable) -> str:
    if not table.names:
        return "it has no column that can be read"
    return "neither its name nor its columns are those of posts, accounts, moderation or appeals"


def _any_of(parts: Sequence[Guess]) -> str:
    return " OR ".join(f"({part.where or 'true'})" for part in parts)


def _in_doubt(part: Guess) -> str:
    return f"left out until a TODO is settled: {part.doubt}"


def _fates(table: FoundTable, parts: Sequence[Guess]) -> Iterator[tuple[str, str]]:
    """Conditions, each with what becomes of the rows that meet it and none before it."""
    used = [part for part in parts if not part.doubt]
    for dataset in dict.fromkeys(part.dataset for part in used):
        yield _any_of([part for part in used if part.dataset is dataset]), f"used for {dataset.name}"
    for part in filter(lambda part: part.doubt, parts):
        yield _any_of([part]), _in_doubt(part)
    for name, is_present in replication.marks_among(table.names).items():
        yield none_of([is_present]), f"left out: {name} marks them as old or deleted"
    if all(part.where for part in parts):
        kind = kind_column(table)
        yield "true", f"left out: {printable(kind)} is no known word for a post or an account" if kind else "left out"


def lines_about(table: FoundTable, guesses: Sequence[Guess]) -> Iterator[str]:
    parts = [guess for guess in guesses if guess.table is table]
    if not parts:
        yield f"{table.name}: not used, since {_why_unused(table)}"
        return
    if not (total := table.size()):  # it is empty, or Thrift, whose records are not opened
        used = dict.fromkeys(part.dataset.name for part in parts if not part.doubt)
        fate = f"used for {' and '.join(used)}" if used else _in_doubt(parts[0])
        yield f"{table.name}: {'no rows yet, ' if table.names else ''}{fate}"
        return
    yield f"{table.name}: {counted(total, 'row')}"
    counts, before = dict[str, int](), list[str]()
    for condition, fate in _fates(table, parts):
        counts[fate] = counts.get(fate, 0) + table.only(f"({condition}) AND {none_of(before) or 'true'}").size()
        before.append(condition)
    counts["cannot be parsed; `uth check` says why"] = total - sum(counts.values())
    yield from (f"  {rows:>{len(f'{total:,}')},}  {fate}" for fate, rows in counts.items() if rows)
    if ignored := sum(part.unknown_action_rows for part in parts if not part.doubt):
        yield f"  of those used, {ignored:,} will be ignored until the TODO of their action is settled"
