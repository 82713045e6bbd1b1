"""One set of label events, saved in many ways. The files of one format lie in one folder and are read together."""

import bz2
import gzip
import json
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from tests.world import july
from uth_idl import codec
from uth_idl.settings import InputSettings
from uth_idl.structs import from_dict, inputs
from uth_jobs.inputs import Inputs, datasets

ID, MS = 2**62 + 1, 1_782_907_200_123
ISO, MOMENT = "2026-07-01T12:00:00.123Z", datetime(2026, 7, 1, 12, 0, 0, 123_000, UTC)
LABEL = {"expiresAtMsec": MS + 1, "safetyLabelSource": {"toolAction": {"actorLdap": "secret"}}}
EVENT = {"tweetId": ID, "labelType": "SPAM, é", "actionType": "Applied", "timestampMs": MS, "label": LABEL}
EXPECTED = (ID, "SPAM, é", True, MS, MS + 1, "manual", None)

FLAT = {name: value for name, value in (EVENT | LABEL).items() if name != "label"}
LINE = json.dumps(EVENT, ensure_ascii=False)
SNAKE = {"tweet_id": str(ID), "LABEL_TYPE": "SPAM, é", "action_type": "APPLIED", "timestamp_ms": ISO, "more": [1]}
HEADER = "tweetId,labelType,actionType,timestampMs,label.expiresAtMsec,source"
ROW = f'{ID},"SPAM, é",Applied,{MS},{MS + 1},manual'
RECORD = codec.encode(from_dict(inputs.LabelEvent, EVENT))
TEXTS = {
    "plain.jsonl": LINE + "\n",
    "bom-crlf-blank.json": "\ufeff" + "\r\n" + LINE + "\r\n \r\n",
    "names-and-iso.jsonl": json.dumps(
        SNAKE | {"Label": {"expires_at_msec": MS + 1, "safety_label_source": {"tool_action": {}}}}
    ),
    "offset.jsonl": LINE.replace(str(MS), '"2026-07-01 14:00:00.123+02:00"'),
    "time-in-label.jsonl": json.dumps(EVENT | {"timestampMs": None, "label": LABEL | {"createdAtMsec": MS}}),
    "null-members.jsonl": LINE.replace('{"toolAction"', '{"botMakerAction": null, "toolAction"'),
    "flat.jsonl": json.dumps(FLAT),
    "odd name [1]*.jsonl": LINE,
    "plain.csv": f"{HEADER}\n{ROW}\n",
    "bom-crlf-blank.csv": f"\ufeff{HEADER}\r\n\r\n{ROW}\r\n,,,,,\r\n",
    "semicolons.csv": f"Tweet ID;label_type;ACTION_TYPE;timestamp_ms;expires_at_msec;Source;x\n"
    f'"{ID}";SPAM, é;applied;{ISO};{MS + 1};Manual;1',
    "mixed-line-ends.csv": f"{HEADER}\r\n{ROW}\n,,,,,\n",
    "quoted-crlf.csv": f'{HEADER}\r\n{ROW.removesuffix("manual")}"manual"\r\n\r\n',
    "done.csv": f"{HEADER}\n{ROW}",
    "cr.csv": f"{HEADER}\r{ROW}\r",
    "tabs.tsv": f"{HEADER.replace(',', chr(9))}\n{ID}\tSPAM, é\tApplied\t{MS}\t{MS + 1}\tmanual\n",
    "title.csv": f"Label events, July\n,,,,,\n{HEADER}\n{ROW}\n",
    "sep.csv": f"sep=,\r\n{HEADER}\r\n{ROW}\r\n",
    "lines-and-commas.csv": f'{HEADER},note\n{ROW},"To buy:\n\na, b, c, d, e, f, g"\n',
    "backslash.csv": f'{HEADER},note\n{ROW},"she said \\"no\\", and left"\n',
    "nulls.csv": f"{HEADER},createdAtMsec,safetyLabelSource\n{ROW},NA,NaN\n",
    "float-time.jsonl": LINE.replace(str(MS + 1), f"{MS + 1}.0"),
    "zero-time.jsonl": json.dumps(EVENT | {"timestampMs": 0, "label": LABEL | {"createdAtMsec": MS}}),
    "go-zero-time.jsonl": json.dumps(EVENT | {"timestampMs": "0001-01-01T00:00:00Z", "createdAtMsec": MS}),
    "same-key-twice.jsonl": LINE.replace("{", f'{{"tweetId": {ID}, ', 1),
    "member-column.csv": f"{HEADER.replace('source', 'label.safetyLabelSource.toolAction.actorLdap')}\n{ROW}\n",
}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {"plain.thrift": len(RECORD).to_bytes(4) + RECORD}
FILES |= {f"{name}.gz": gzip.compress(FILES[name]) for name in ("plain.jsonl", "plain.csv", "plain.thrift")}
FILES |= {f"{name}.bz2": bz2.compress(FILES[name]) for name in ("plain.jsonl", "plain.csv")}
FILES |= {f"{name}.zst": pa.compress(FILES[name], "zstd", asbytes=True) for name in ("plain.jsonl", "plain.csv")}
UNUSED = {
    "half": pa.scalar(1, pa.uint8()).cast(pa.float16()),
    "clock": time(12),
    "span": timedelta(1),
    "wide": pa.scalar(Decimal(1), pa.decimal256(50)),
    "nanos": pa.scalar(1, pa.timestamp("ns")),
    "nested": [{"clock": time(12)}],
}
TABLES = {
    "any-unused-type": EVENT | UNUSED | {"label": LABEL | {"clock": time(12)}},
    "nanoseconds": EVENT
    | {
        "timestampMs": pa.scalar(MS * 10**6 + 999, pa.timestamp("ns", "UTC")),
        "label": pa.scalar({"expiresAtMsec": (MS + 1) * 10**6}, pa.struct({"expiresAtMsec": pa.timestamp("ns")})),
        "source": "manual",
    },
    "other-exact-types": FLAT
    | {"tweetId": pa.scalar(ID, pa.uint64()), "timestampMs": Decimal(f"{MS}.00"), "labelType": "SPAM, é".encode()},
    "all-null-column": EVENT | {"source": None, "createdAtMsec": pa.scalar(None, pa.float64())},
    "map": EVENT
    | {"label": pa.scalar({"expiresAtMsec": MS + 1}, pa.map_(pa.string(), pa.int64())), "source": "manual"},
    "plain": EVENT,
    "flat": FLAT,
    "names-and-texts": SNAKE | {"source": "manual", "label": {"expires_at_msec": float(MS + 1)}},
    "timestamp": EVENT | {"timestampMs": MOMENT},
    "zoneless": EVENT | {"timestampMs": MOMENT.replace(tzinfo=None)},
    "json-in-a-column": EVENT | {"label": json.dumps(LABEL)},
}


def read(spark, path, dataset=datasets.LABEL_EVENTS):
    with Inputs(spark, None, InputSettings(**{dataset.name: str(path)})) as folder:
        return folder.read(dataset, july(1)).rows.collect()


def values(row):
    return row.tweetId, row.labelType, row.isApply, row.timestampMs, row.expiresAtMsec, row.source, row["_fault"]


@pytest.fixture(scope="module")
def by_file(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    for number, (name, data) in enumerate(FILES.items()):
        (folder / f"{number}").mkdir()
        (folder / f"{number}" / name).write_bytes(data)
    (folder / "_SUCCESS").touch()
    (folder / "manifest.json").write_text('{"entries": []}')
    (folder / "empty.csv").touch()
    (folder / "date=2026-06-01").mkdir()
    (folder / "date=2026-06-01" / "never-read.csv").write_text("wrong")
    rows = read(spark, folder)
    assert len(rows) == len(FILES)
    return {list(FILES)[int(row["_file"].split("/")[-2])]: values(row) for row in rows}


@pytest.mark.parametrize("name", FILES)
def test_a_text_or_thrift_file_gives_the_same_event(by_file, name):
    assert by_file[name] == EXPECTED


@pytest.fixture(scope="module")
def by_table(spark, tmp_path_factory):
    """The files have no ending, as Athena leaves them, and differ in their types."""
    folder = tmp_path_factory.mktemp("tables")
    for name, row in TABLES.items():
        pq.write_table(pa.table({column: pa.array([value]) for column, value in row.items()}), folder / name)
    for marker in ("20260704-manifest.csv", "20260704.metadata", "events_$folder$", "README.md"):
        (folder / marker).write_text("not data")
    return {row["_file"].rpartition("/")[2]: values(row) for row in read(spark, folder)}


@pytest.mark.parametrize("name", TABLES)
def test_a_parquet_file_gives_the_same_event(by_table, name):
    assert by_table[name] == EXPECTED


def test_a_delta_table_is_read_at_its_newest_version_and_pruned_by_date(spark, tmp_path):
    days = [EVENT | {"date": day} for day in ("2026-07-01", "2026-07-02")]
    for rows in (days * 2, days):
        write_deltalake(tmp_path, pa.Table.from_pylist(rows), partition_by=["date"], mode="overwrite")
    assert list(map(values, read(spark, tmp_path))) == [EXPECTED]


def test_the_usual_spellings_of_true_and_of_none_and_a_folders_key_are_read(spark, tmp_path):
    spelt = {"TRUE": True, "t": True, "1.0": True, "Yes": True, "False": False, "0": False, "": None, "NA": None}
    nones = ["0", "-1", "\\N", "None", "nan", "N/A", "<NA>", "null"]
    rows = [f"{n},{word},{none},{none}" for n, (word, none) in enumerate(zip(spelt, nones, strict=True), 1)]
    (tmp_path / "user_id=7").mkdir()
    (tmp_path / "user_id=7" / "p.csv").write_text(
        "\n".join(["tweetId,nullcast,initialTweetId,createdAtMsec", *rows, "9,maybe,,"])
    )
    *good, bad = sorted(read(spark, tmp_path, datasets.POSTS))
    assert [row.nullcast for row in good] == list(spelt.values())
    assert {(row.userId, row.initialTweetId, row.createdAtMsec, row["_fault"]) for row in good} == {
        (7, None, None, None)
    }
    assert bad["_fault"] == "nullcast: is not true or false"
