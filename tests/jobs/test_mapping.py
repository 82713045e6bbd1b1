"""A platform's own table, under `[inputs.label_events]`."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from tests.world import at, july
from uth_idl import ids
from uth_idl.errors import Refusals, Refused
from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.columns.ids import stable_id
from uth_jobs.engine.failures import explained
from uth_jobs.inputs import Inputs, datasets


def action(day, post_id, verb="ADD", by="bot", target="post"):
    time = datetime(2026, 7, day, tzinfo=UTC)
    row = {"post": {"id": post_id}, "label": "spam", "verb": verb, "at": time, "by": by, "target": target}
    return row | {"dt": date(2026, 7, day)}


LOG = [action(1, 1), action(2, 2), action(2, 3, "undo", "Human"), action(2, 4, by="llm"), action(2, 5, target="user")]
MAPPED = DatasetSettings(
    where="target = 'post'",
    partition="dt",
    columns={"tweetId": "post.id", "label_type": "label", "actionType": "verb", "timestampMs": "at", "source": "by"},
    values={"actionType": {"add": "Applied", "Undo": "Removed"}, "source": {"bot": "automated", "human": "manual"}},
)
EXPECTED = [(2, "spam", True, at(2), "automated"), (3, "spam", False, at(2), "manual"), (4, "spam", True, at(2), "llm")]


def events(spark, settings=MAPPED, **changes):
    with explained(), Inputs(spark, None, InputSettings(label_events=replace(settings, **changes))) as inputs:
        rows = inputs.read(datasets.LABEL_EVENTS, july(2)).valid.collect()
    return sorted((row.tweetId, row.labelType, row.isApply, row.timestampMs, row.source) for row in rows)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    file = tmp_path_factory.mktemp("log") / "log.parquet"
    pq.write_table(pa.Table.from_pylist(LOG), file)
    return str(file)


def test_where_partition_columns_and_values_give_our_rows(spark, log):
    assert events(spark, path=log) == EXPECTED


def test_the_same_holds_for_json_in_day_folders_with_a_key_that_only_other_days_have(spark, tmp_path):
    for number, row in enumerate(LOG):
        (tmp_path / f"dt={row['dt']:%Y%m%d}").mkdir(exist_ok=True)
        line = {key: value for key, value in row.items() if key != "dt"} | ({} if number else {"until": at(9)})
        (tmp_path / f"dt={row['dt']:%Y%m%d}" / f"{number}.jsonl").write_text(json.dumps(line, default=str))
    assert events(spark, path=str(tmp_path), columns=MAPPED.columns | {"expiresAtMsec": "until"}) == EXPECTED


def test_a_format_goes_to_the_engines_own_reader_with_its_options(spark, log):
    assert events(spark, path=log, format="parquet", options={"mergeSchema": False}) == EXPECTED


def test_a_catalogs_table_a_view_a_query_and_orc_give_the_same(classic, log, tmp_path):
    classic.read.parquet(log).write.partitionBy("dt").saveAsTable("actions", "orc", path=str(tmp_path))
    classic.table("actions").createOrReplaceTempView("seen")
    try:
        assert events(classic, table="spark_catalog.default.actions") == EXPECTED
        assert events(classic, table="seen") == EXPECTED
        assert events(classic, query="SELECT * FROM actions") == EXPECTED
        assert events(classic, path=str(tmp_path), format="orc") == EXPECTED
        with pytest.raises(Refused, match=r"\[inputs.label_events\] cannot be read: .*`absent` cannot be found"):
            events(classic, table="absent")
    finally:
        classic.sql("DROP TABLE actions")


def test_each_wrong_expression_gets_one_line_with_the_dataset_the_field_and_the_columns(spark, log):
    wrong = {"tweetId": "post_id", "labelType": "label label label", "source": "nosuch(by)"}
    with pytest.raises(Refusals) as caught:
        events(spark, path=log, columns=MAPPED.columns | {"tweetId": "post_id"}, where="verb")
    columns = "(the columns are: post, label, verb, at, by, target, dt)"
    assert caught.value.messages == [
        f"[inputs.label_events.columns] tweetId = 'post_id' names a column that does not exist {columns}",
        f"[inputs.label_events] where = 'verb' is not true or false {columns}",
    ]
    with pytest.raises(Refusals) as caught:
        events(spark, path=log, columns=wrong)
    assert "is not an expression of Spark SQL" in caught.value.messages[1]
    assert "names a function that does not exist" in caught.value.messages[2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"columns": {"tweetID_": "1", "twetId": "1"}}, r"has no field twetId \(did you mean tweetId\?\)"),
        ({"partition": "day"}, "partition = 'day' is no column and no folder key"),
        ({"columns": MAPPED.columns | {"tweetId": "CAST(by AS BIGINT)"}}, "^an expression under .* try_ functions$"),
    ],
)
def test_other_slips_are_named_and_quote_no_value(spark, log, changes, message):
    with pytest.raises(Refused, match=message):
        events(spark, path=log, **changes)


def test_an_engine_and_python_give_a_text_the_same_id(spark):
    texts = ["0", "007", "@Ada", "é/ü ?", *(str(uuid.UUID(int=7919**n % 2**128)) for n in range(40))]
    found = spark.range(1).select(*(stable_id(F.lit(text)) for text in texts)).collect()[0]
    assert list(found) == list(map(ids.stable_id, texts))


def test_a_uuid_column_is_read_as_its_text_and_the_nil_uuid_as_none(spark, tmp_path):
    post, nil = (pa.array([value.bytes], pa.uuid()) for value in (uuid.UUID(int=2**127 + 5), uuid.UUID(int=0)))
    columns = {"tweetId": post, "userId": [7], "shareSourceTweetId": nil, "createdAtMsec": [at(1)]}
    pq.write_table(pa.table(columns), tmp_path / "posts.parquet")
    with Inputs(spark, str(tmp_path), InputSettings(text_ids=True)) as inputs:
        (row,) = inputs.read(datasets.POSTS).valid.collect()
    assert (row.tweetIdText, row.shareSourceTweetId) == ("80000000-0000-0000-0000-000000000005", None)
    assert (row.userId, row.userIdText) == (ids.stable_id("7"), "7")


def test_a_float_or_a_flag_is_not_taken_for_a_text_id(spark, tmp_path):
    rows = "".join(f"{ids},{at(1)}\n" for ids in ("a,u,0.0", "b,u,False", "41.0,u,"))
    (tmp_path / "posts.csv").write_text(f"tweetId,userId,shareSourceTweetId,createdAtMsec\n{rows}")
    with Inputs(spark, str(tmp_path), InputSettings(text_ids=True)) as inputs:
        found = {row.tweetIdText: row for row in inputs.read(datasets.POSTS).rows.collect()}
    assert (found["a"].shareSourceTweetId, found["a"]["_fault"]) == (None, None)
    assert "isRepost" in found["b"]["_fault"] and "written like 41.0" in found["41.0"]["_fault"]
