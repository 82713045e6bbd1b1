"""CSV and TSV. Each file's header names its columns and shows its separator."""

import re
from collections import defaultdict
from typing import NamedTuple

from pyspark import cloudpickle
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from uth_idl.errors import Objections, Refused
from uth_jobs.columns.faults import FAULT, FOUND, MAX_LINE_BYTES, fault
from uth_jobs.engine import engine_of
from uth_jobs.engine.files import Files
from uth_jobs.inputs import csv_records
from uth_jobs.inputs.layout import LATER_HEADER, OPEN_QUOTE, TOO_LONG, UNCLEAR_QUOTES, WHOLE_ROW, name_key
from uth_jobs.inputs.source import Named, Source, Wanted

cloudpickle.register_pickle_by_value(csv_records)

_SEPARATORS = ",;\t|"
_MAX_HEADER_BYTES = 1 << 16
_MOST_TITLE_LINES = 10


class _Header(NamedTuple):
    separator: str
    names: tuple[str, ...]
    line_end: str
    """With CRLF this is LF, and the CR is trimmed, so a file may mix the two."""


def _first_lines(head: bytes, path: str) -> list[str]:
    lines = [line for raw in head.splitlines() if (line := raw.decode("utf-8-sig", "replace")).strip()]
    if lines and re.search("[\0\ufffd]", lines[0]):
        raise Refused(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    return lines[: _MOST_TITLE_LINES + 1]


def _header_and_titles(files: Files, path: str, wanted: Wanted) -> tuple[_Header, list[str]] | None:
    """The header is the line that names the most columns that are wanted, or that of an earlier page."""
    head = files.head(path, _MAX_HEADER_BYTES)
    lines = _first_lines(head, path)
    declared = re.fullmatch(r'"?sep=(.)"?\W*', lines[0], re.IGNORECASE) if lines else None
    if len(lines) <= bool(declared):
        return None

    def as_header(line: str) -> _Header:
        separator = declared[1] if declared else max(_SEPARATORS, key=line.count)
        names = csv_records.cells_of_line(line, separator) or [line]
        return _Header(separator, tuple(names), "\n" if b"\n" in head else "\r")

    def fitness(header: _Header) -> tuple[int, bool]:
        return sum(map(wanted, set(header.names))), len(list(filter(None, header.names))) > 1

    candidates = list(map(as_header, lines))
    best = max(candidates, key=fitness)
    header = next(one for one in candidates if one is best or csv_records.is_header_like(one.names, best.names))
    if not fitness(header)[0] and any(name[:1].isdigit() for name in header.names):  # data, which must not be quoted
        raise Refused(f"{path} has no header: its first line must name the columns")
    # A line above it that is as wide and as full as a row is one, so it is not passed over.
    above = zip(lines, candidates[: candidates.index(header)], strict=False)
    return header, [line for line, cells in above if len(cells.names) < len(header.names) or not fitness(cells)[1]]


def _read_alike(
    spark: SparkSession,
    paths: list[str],
    header: _Header,
    titles: set[str],
    wanted: Wanted,
    quotes: str | None,
    fields: frozenset[str],
) -> Source:
    used = {f"_{place}": place for place, name in enumerate(header.names) if wanted(name)}
    lacking = fields - set(map(name_key, header.names))
    parser = csv_records.Parser(
        header.separator, header.names, frozenset(titles), quotes, tuple(used.values()), MAX_LINE_BYTES, lacking
    )
    reasons = {
        csv_records.OPEN: OPEN_QUOTE,
        csv_records.UNCLEAR: UNCLEAR_QUOTES,
        csv_records.NEW_FIELD: LATER_HEADER,
        csv_records.LONG: TOO_LONG,
        csv_records.RAGGED: f"does not have the header's {len(header.names)} cells",
    }
    faults = F.coalesce(*(fault(F.col(FAULT) == verdict, WHOLE_ROW, reason) for verdict, reason in reasons.items()))
    rows = engine_of(spark).scans.parsed(paths, header.line_end, parser, [*used, FAULT])
    return Source(
        rows.withColumns({FAULT: faults, FOUND: F.lit(None).cast("array<string>")}),
        [Named(header.names[place], F.col(cell)) for cell, place in used.items()],
        list(header.names),
        f"the header of {paths[0]}",
        is_costly=True,
    )


def sources(
    spark: SparkSession,
    paths: list[str],
    wanted: Wanted,
    quotes: str | None = None,
    fields: frozenset[str] = frozenset(),
) -> list[Source]:
    """One for each header that the files have. `fields` are the keys of the columns that are found by name."""
    files, objections = engine_of(spark).files, Objections()
    alike: dict[_Header, list[str]] = defaultdict(list)
    titles: set[str] = set()
    for path in paths:
        with objections.noted():
            if found := _header_and_titles(files, path, wanted):
                alike[found[0]].append(path)
                titles.update(found[1])
    objections.refuse()
    return [_read_alike(spark, group, header, titles, wanted, quotes, fields) for header, group in alike.items()]
