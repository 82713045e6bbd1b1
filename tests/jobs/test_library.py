"""The library, and the examples of the manual."""

import json
import re
from pathlib import Path

import pytest

from tests.plans import columns, daily_rows
from tests.scenario import july_world
from tests.world import july
from uth_idl.errors import Refused
from uth_jobs import library

MANUAL = (Path(__file__).parents[2] / "docs" / "library.md").read_text()


def test_the_examples_of_the_manual_run_and_give_what_it_says(spark):
    names = {"spark": spark}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, names)
    (row,) = json.loads(names["report"])["postLabels"]
    assert (row["label"], row["source"], row["percentageOfPosts"]) == ("SPAM", "manual", "50.00%")


def test_the_manual_lists_every_public_name():
    assert [name for name in library.__all__ if not re.search(rf"^\| `{name}\b", MANUAL, re.MULTILINE)] == []


def test_frames_give_the_rows_that_their_files_give(spark, tmp_path):
    folder = july_world().write(tmp_path)
    frames = {path.name: spark.read.parquet(str(path / "0.parquet")) for path in folder.iterdir()}
    found = library.daily_tables(frames, "2026-08-01", "2026-08-02").tables["daily_post_labels"].collect()
    names = "userId authoredYyyymmdd asOfYyyymmdd label source carried removed"
    assert found and columns(found, names) == columns(
        daily_rows(spark, folder, july(32, 33))["daily_post_labels"], names
    )


def test_frames_get_the_checks_of_files(spark):
    posts = spark.sql("SELECT '41' AS tweet_id, 7 AS user_id, 1783069200 AS created_at_msec")
    events = spark.sql(
        "SELECT 41 AS tweetId, 'SPAM' AS labelType, 'Applied' AS actionType, 1783069260000 AS timestampMs"
    )
    for frames, cause in [
        ({"posts": posts}, "label_events is missing"),
        ({"post": posts}, "no dataset named 'post'"),
        ({"posts": posts.drop("user_id"), "label_events": events}, "posts lacks the column userId"),
        ({"posts": posts, "label_events": events}, "posts: in 1 row, createdAtMsec is too small"),
    ]:
        with pytest.raises(Refused, match=cause):
            library.daily_tables(frames, "2026-07-03", "2026-07-03")
