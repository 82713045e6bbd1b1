"""A bad row never becomes a silent null, and no message quotes it."""

import gzip
import json
from datetime import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.command import attempt, table, uth
from tests.world import PERSON, PRIVATE, RULE, World, at
from uth_idl.settings import InputSettings
from uth_jobs.inputs import Inputs, datasets

GOOD = {
    "tweetId": 1,
    "labelType": "SPAM",
    "actionType": "Applied",
    "timestampMs": at(1),
    "label": {"safetyLabelSource": PERSON},
}
HEADER = "tweetId,labelType,actionType,timestampMs\n"


def line(**changes):
    return json.dumps(GOOD | changes)


BAD = {
    "spreadsheet.csv": (f"{HEADER}1.5E+18,SPAM,Applied,{at(1)}", "tweetId: is written like 1.5E+18"),
    "float.jsonl": (line(tweetId=1.5e18), "tweetId: is written like 1.5E+18"),
    "huge.jsonl": (line(tweetId=2**63), "tweetId: is not a whole number of at most 64 bits"),
    "word.jsonl": (line(tweetId="secret"), "tweetId: is not a whole number"),
    "seconds.jsonl": (
        line(timestampMs=at(1) // 1000),
        "timestampMs: is too small for epoch milliseconds; is it in seconds?",
    ),
    "fraction.jsonl": (line(timestampMs=at(1) / 1000 + 0.25), "timestampMs: is too small for epoch milliseconds"),
    "micros.jsonl": (line(timestampMs=at(1) * 1000), "timestampMs: is too large"),
    "micro-expiry.jsonl": (
        line(expiresAtMsec=at(2) * 1000),
        "label.expiresAtMsec: is too large for epoch milliseconds; is it in microseconds?",
    ),
    "nano-expiry.jsonl": (
        line(expiresAtMsec=at(2) * 10**6),
        "label.expiresAtMsec: is too large for epoch milliseconds; is it in nanoseconds?",
    ),
    "rounded-time.csv": (f"{HEADER}1,SPAM,Applied,1.78307E+12", "timestampMs: is written like 1.5E+18"),
    "wrapped-source.jsonl": (line(label=None, source={"string": "manual"}), "source: is an object or a list"),
    "wrapped-label.jsonl": (line(label={"x.SafetyLabel": GOOD["label"]}), "label: is wrapped"),
    "wrapped-union.jsonl": (
        line(label={"safetyLabelSource": {"x.SafetyLabelSource": PERSON}}),
        "label.safetyLabelSource: is wrapped",
    ),
    "one-key-twice.jsonl": (line().replace("{", '{"tweetId": 2, ', 1), "tweetId: is given twice"),
    "long-line.jsonl.gz": (gzip.compress(line(extra="x" * 2**20).encode()), "the row: is longer than 1,048,576 bytes"),
    "local-date.csv": (
        f"{HEADER}1,SPAM,Applied,01/07/2026",
        "timestampMs: could have its day or its month first; set date_order",
    ),
    "no-time.jsonl": (line(timestampMs=None), "timestampMs: is missing, and so is label.createdAtMsec"),
    "no-label.jsonl": (line(labelType=" "), "labelType: is missing"),
    "long-label.jsonl": (line(labelType="x" * 257), "labelType: is longer than 256 characters"),
    "long-line.jsonl": (line(extra="x" * 2**20), "the row: is longer than 1,048,576 bytes"),
    "two-members.jsonl": (
        line(label={"safetyLabelSource": PERSON | RULE}),
        "label.safetyLabelSource: has more than one member",
    ),
    "two-spellings.jsonl": (line(tweet_id=2), "tweetId: is given twice"),
    "run-on.jsonl": (
        line(label=None, label_safety_label_source_tool_action_id=1),
        "label.safetyLabelSource: is spread",
    ),
    "list.jsonl": (f"[{line()}]", "the row: is a JSON list"),
    "pages.csv": (f"{HEADER}{HEADER.strip()},Expires_At_Msec", "the row: is another header, with a field that"),
    "cut-list.json": (f"[{line()},", "the row: is not valid JSON, so the rest"),
    "serial.csv": (f"{HEADER}1,SPAM,Applied,46233.375", "timestampMs: is a spreadsheet's count of days"),
    "serial-day.csv": (f"{HEADER}1,SPAM,Applied,46233", "timestampMs: is a spreadsheet's count of days"),
    "no-date.csv": (f"{HEADER}1,SPAM,Applied,31.02.2026", "timestampMs: is not epoch milliseconds or an ISO 8601"),
    "cut.jsonl": (line()[:-9], "the row: is not one whole JSON object"),
    "joined.jsonl": (line() + line(), "the row: is not one whole JSON object"),
    "latin.jsonl": (line().encode().replace(b"SPAM", b"\xe9"), "the row: is not UTF-8 text"),
    "ragged.csv": (f"{HEADER}1,SPAM,Applied", "the row: does not have the header's 4 cells"),
    "quote.csv": (
        f'{HEADER}1,"SPAM,Applied,{at(1)}\n2,SPAM,Applied,{at(1)}\n',
        "the row: has a quote that is never closed",
    ),
    "cut.thrift": (b"\0\0\0\x09\x0a", "the row: is cut off"),
}


@pytest.fixture(scope="module")
def faults(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    for name, (data, _) in BAD.items():
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    with Inputs(spark, None, InputSettings(label_events=str(folder))) as inputs:
        rows = inputs.read(datasets.LABEL_EVENTS).bad.select("_file", "_fault").collect()
    return {file.rpartition("/")[2]: fault for file, fault in rows}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_row_is_marked_with_its_field_and_cause(faults, name):
    assert faults[name].startswith(BAD[name][1])


@pytest.fixture
def daily(spark, tmp_path):
    world = World()
    world.apply(world.post(1, at(1)), at(1, 1), RULE)
    world.write(tmp_path / "in")
    return {"input": tmp_path / "in", "warehouse": tmp_path / "house", "date": "2026-07-01"}


def add_bad_events(daily):
    rows = [GOOD | {"timestampMs": 1_782_864_000}] * 2
    pq.write_table(pa.Table.from_pylist(rows), daily["input"] / "label_events" / "0.parquet")
    pq.write_table(pa.Table.from_pylist([GOOD] * 2), daily["input"] / "label_events" / "1.parquet")


def test_by_default_the_run_fails_naming_file_field_and_count_and_commits_nothing(daily):
    add_bad_events(daily)
    assert "label_events/0.parquet: in 2 rows, timestampMs is too small" in attempt("daily", **daily).refusal()
    assert [path.name for path in daily["warehouse"].iterdir() if path.suffix != ".lock"] == []


def test_an_allowed_share_goes_to_rejects_with_its_reason_and_no_private_value(daily, tmp_path):
    add_bad_events(daily)
    (tmp_path / "uth.toml").write_text("[inputs]\nmax_reject_share = 0.5\n")
    (daily["input"] / "posts" / "date=2026-06-01").mkdir()
    _, printed, warned = uth("daily", config=tmp_path / "uth.toml", **daily)
    assert "posts has no date= folder for 2026-07-01" in warned
    (reject,) = table(daily["warehouse"], "rejects")
    assert (reject["file"], reject["field"], reject["rows"]) == ("label_events/0.parquet", "timestampMs", 2)
    assert not any(word in f"{printed}{reject}".lower() for word in PRIVATE)


def parquet_of(**columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("users.jsonl.gz", gzip.compress(b"x" * 2**25), "users.jsonl.gz: a line is longer than 1,048,576 bytes"),
        (
            "users.parquet",
            parquet_of(userId=[1], createdAtMsec=[time(1)]),
            "users.parquet: the column createdAtMsec has a type that cannot be read",
        ),
        ("users.csv", b"id,createdAtMsec\n", "lacks the column userId (found: id, createdAtMsec)"),
        ("users.csv", b"id,safety_label_source_secret_action\n", "(found: id, safety_label_source)"),
        ("users/part/_delta_log/0.json", b"", "is a Delta table, so it must be the whole dataset"),
        ("users.csv", b'userId,createdAtMsec\n1,"0\n2,0\n', "never closed. No share of rejects allows for that"),
        ("users.csv", b"1,1782864000000\n", "has no header"),
        ("users.csv", "userId,createdAtMsec\n".encode("utf-16"), "is not UTF-8 text"),
        ("users.jsonl", b'{"id": 1, "createdAtMsec": 0}\n' * 2, "userId is missing (found: id, createdAtMsec)"),
        ("users.xlsx", b"PK", "cannot tell the format"),
        ("users.parquet", b"PAR1 cut off", "it is damaged, cut off, or not what its name says"),
        ("users.jsonl.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xab", "it is damaged, cut off, or not what its name says"),
        ("users.csv.gz", b"not gzip", "it is damaged, cut off, or not what its name says"),
        ("posts.csv", b"", "posts is there twice"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value[:30],
)
def test_a_wrong_file_is_refused_with_its_cause_whatever_share_is_allowed(daily, tmp_path, name, data, cause):
    (daily["input"] / name).parent.mkdir(parents=True, exist_ok=True)
    (daily["input"] / name).write_bytes(data)
    (tmp_path / "uth.toml").write_text("[inputs]\nmax_reject_share = 1")
    assert cause in attempt("run", config=tmp_path / "uth.toml", **daily).refusal()
    assert not (daily["warehouse"] / "manifest.json").exists()


def test_a_missing_dataset_is_named(daily):
    (daily["input"] / "label_events").rename(daily["input"] / "events")
    assert "the dataset label_events is missing" in attempt("daily", **daily).refusal()
