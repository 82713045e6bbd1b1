"""One set of label events, saved in many ways. The files of one format lie in one folder and are read together."""

import gzip
import json
from datetime import UTC, datetime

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
    "cr.csv": f"{HEADER}\r{ROW}\r",
    "tabs.tsv": f"{HEADER.replace(',', chr(9))}\n{ID}\tSPAM, é\tApplied\t{MS}\t{MS + 1}\tmanual\n",
    "member-column.csv": f"{HEADER.replace('source', 'label.safetyLabelSource.toolAction.actorLdap')}\n{ROW}\n",
}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {"plain.thrift": len(RECORD).to_bytes(4) + RECORD}
FILES |= {f"{name}.gz": gzip.compress(FILES[name]) for name in ("plain.jsonl", "plain.csv", "plain.thrift")}
TABLES = {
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
    (folder / "empty.csv").touch()
    (folder / "date=2026-06-01").mkdir()
    (folder / "date=2026-06-01" / "never-read.csv").write_text("wrong")
    rows = read(spark, folder)
    assert len(rows) == len(FILES)
    return {list(FILES)[int(row["_file"].split("/")[-2])]: values(row) for row in rows}


@pytest.mark.parametrize("name", FILES)
def test_a_text_or_thrift_file_gives_the_same_event(by_file, name):
    assert by_file[name] == EXPECTED


@pytest.mark.parametrize("name", TABLES)
def test_a_parquet_file_gives_the_same_event(spark, tmp_path, name):
    pq.write_table(pa.Table.from_pylist([TABLES[name]]), tmp_path / "events.parquet")
    assert list(map(values, read(spark, tmp_path / "events.parquet"))) == [EXPECTED]


def test_a_delta_table_is_read_at_its_newest_version_and_pruned_by_date(spark, tmp_path):
    days = [EVENT | {"date": day} for day in ("2026-07-01", "2026-07-02")]
    for rows in (days * 2, days):
        write_deltalake(tmp_path, pa.Table.from_pylist(rows), partition_by=["date"], mode="overwrite")
    assert list(map(values, read(spark, tmp_path))) == [EXPECTED]


def test_booleans_are_read_in_any_letter_case(spark, tmp_path):
    (tmp_path / "p.csv").write_text("tweetId,userId,nullcast\n1,1,TRUE\n2,1,False\n3,1,1\n4,1,\n5,1,maybe\n")
    found = [(row.nullcast, row["_fault"]) for row in sorted(read(spark, tmp_path, datasets.POSTS))]
    assert found == [(True, None), (False, None), (True, None), (None, None), (None, "nullcast: is not true or false")]
