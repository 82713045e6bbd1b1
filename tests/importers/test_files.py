import gzip
import json

import pytest

from uth_idl.errors import Refused
from uth_importers.files import Unreadable, values

RECORDS = [{"n": n, "text": "é\u2028}{[" * (n % 40), "list": [{"a": n}]} for n in range(900)]
"""Enough to span several chunks."""
PAGES = [RECORDS[start : start + 300] for start in range(0, 900, 300)]


def joined(parts, separator, **style):
    return separator.join(json.dumps(part, ensure_ascii=False, **style) for part in parts)


LAYOUTS = {
    "lines": joined(RECORDS, "\n"),
    "windows": "\ufeff" + joined(RECORDS, "\r\n\r\n"),
    "one list": json.dumps(RECORDS),
    "indented list": json.dumps(RECORDS, indent=2),
    "slurped lists": json.dumps(PAGES),
    "jq": joined(RECORDS, "\n", indent=2),
    "jq --seq": "\x1e" + joined(RECORDS, "\n\x1e"),
    "not indented": joined(RECORDS, "\n", indent=0),
    "no separator": joined(RECORDS, ""),
    "lists with no separator": joined(PAGES, ""),
    "joined files with a BOM each": joined(PAGES, "\ufeff", indent=2),
    "a comma after each line": joined(RECORDS, ",\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(data, name="f.json"):
        (tmp_path / name).write_bytes(data)
        return [(int(place.rpartition(":")[2]), value) for place, value in values(tmp_path / name)]

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records_gzipped_or_not(read, layout):
    data = LAYOUTS[layout].encode()
    assert [value for _, value in read(data)] == RECORDS
    assert read(gzip.compress(data[:999]) + gzip.compress(data[999:]), "f.json.gz") == read(data)


def test_a_place_is_the_line_on_which_the_value_starts(read):
    assert [line for line, _ in read(LAYOUTS["windows"].encode())] == list(range(1, 1800, 2))
    assert [line for line, _ in read(LAYOUTS["jq"].encode())] == list(range(1, 8100, 9))


def test_the_limit_is_for_one_value_and_not_for_a_line(read):
    assert len(read(json.dumps({"text": "x" * 2**20}).encode() * 17)) == 17


@pytest.mark.parametrize("bad", [b'{"a":', b'{"a": "b', b'{"a": 1', b"[INFO] began", b"2026-07-01 began", b"[" * 9999])
def test_a_broken_line_costs_only_itself(read, bad):
    broken = Unreadable("not valid JSON")
    assert read(b"\n".join([b"{}", bad, b"{}", b"{}", bad])) == [(1, {}), (2, broken), (3, {}), (4, {}), (5, broken)]


def test_so_does_a_line_that_is_not_utf_8(read):
    assert read(b'{"a": "\xe9"}\n{}\n') == [(1, Unreadable("not UTF-8 text")), (2, {})]


@pytest.mark.parametrize(
    "data", [b'{}\n{\n  "a": 1,\n{\n  "a": 2\n}', b'{}\n[{"a": 1},\n{"a": 2},\n{"a"', b'\n{}{"a{}{}']
)
def test_damage_that_may_hide_many_records_is_refused(read, data):
    with pytest.raises(Refused, match="starts on line 2 is not valid JSON, or is cut off"):
        read(data)
