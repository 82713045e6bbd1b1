"""Input that was not understood never ends in a quiet all-clear."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.command import attempt, table, uth
from tests.scenario import SETTINGS, july_world, result_of
from tests.world import RULE, World, at

DAY = {"date": "2026-07-01"}


@pytest.fixture
def fresh(spark, tmp_path):
    return {"input": tmp_path / "in", "warehouse": tmp_path / "house"}


def one_post():
    world = World()
    return world, world.post(1, at(1))


def test_a_dataset_with_no_apply_or_remove_is_refused_and_its_words_are_named(fresh):
    world, post = one_post()
    for action in ("add", "add", "remove", "by secret@example.com"):
        world.apply(post, at(1, 1), RULE, action=action)
    world.write(fresh["input"])
    assert (
        "(found: add (2), other text, which may be names (1), remove (1))" in attempt("run", **fresh, **DAY).refusal()
    )
    assert not (fresh["warehouse"] / "manifest.json").exists()
    assert "are ignored: add (2)" in uth("daily", allow_empty=True, **fresh, **DAY).err


def test_account_events_are_held_to_the_same(fresh):
    world, post = one_post()
    world.apply(post, at(1, 1))
    world.account(1, at(0), action="ban")
    world.write(fresh["input"])
    assert "not one event of account_label_events" in attempt("daily", **fresh, **DAY).refusal()


def test_some_other_actions_are_a_warning(first_run):
    assert "neither Applied nor Removed, and are ignored: Reviewed (1)" in first_run[2].err


@pytest.mark.parametrize("dataset", ["posts", "label_events"])
def test_a_required_folder_without_a_data_file_changes_nothing(house, tmp_path, dataset):
    before = result_of(house)
    shutil.rmtree(tmp_path / "input" / dataset)
    (tmp_path / "input" / dataset / "date=2026-07-30").mkdir(parents=True)
    (tmp_path / "input" / dataset / "_SUCCESS").touch()
    assert (
        f"{dataset} has no data file" in attempt("run", input=tmp_path / "input", date="2026-07-30", **house).refusal()
    )
    assert result_of(house) == before


def test_a_file_without_rows_is_an_empty_day_with_a_warning_of_what_is_gone(house, tmp_path):
    warned = uth("daily", input=World().write_json(tmp_path / "empty"), date="2026-07-31", **house).err
    assert "posts has lost rows of 2026-07-31; the named days follow the input" in warned
    assert "no data file of account_label_events, and earlier runs had it" in warned


def test_a_misspelt_dataset_is_named_and_other_files_are_not(fresh):
    world, post = one_post()
    world.apply(post, at(1, 1))
    world.write(fresh["input"])
    for name in ("account_label_event.jsonl", "label_events_2.csv", "README.md", "uth.toml", "users.csv"):
        (fresh["input"] / name).touch()
    assert [line for line in uth("daily", **fresh, **DAY).err.splitlines() if line.startswith("warning")] == [
        "warning: account_label_event.jsonl is not read; did you mean to name it account_label_events?",
        "warning: label_events_2.csv is not read; did you mean to name it label_events?",
    ]


def test_labels_that_the_catalog_lacks_are_counted_unless_it_hides_them(fresh, tmp_path):
    world, post = one_post()
    for labelled in (post, world.post(2, at(1))):
        world.apply(labelled, at(1, 1), label="SPAM_V2")
    world.apply(post, at(2), label="INTERNAL")
    world.apply(post, at(2), label="spam")
    world.account(1, at(0), label="Muted")
    world.write(fresh["input"])
    warned = uth("daily", from_="2026-07-01", to="2026-07-02", **fresh).err
    assert "SPAM_V2 (2), INTERNAL (1)." in warned and "Muted (2)." in warned
    uth("daily", date="2026-07-03", **fresh)
    (tmp_path / "catalog.toml").write_text('include = ["default"]\nhidden = ["internal"]')
    (tmp_path / "uth.toml").write_text('[report]\ncatalog = "catalog.toml"')
    house = {"warehouse": fresh["warehouse"], "config": tmp_path / "uth.toml"}
    assert uth("status", json=True, **house).json["labelsNotInCatalog"] == {
        "post": {"SPAM_V2": 2},
        "account": {"Muted": 3},
    }
    assert "SPAM_V2 (2)" in uth("status", **house).out


TWINS = {
    "another author, on the day": (at(3), {"userId": 2}, False),
    "another author, with an event": (at(1), {"userId": 2}, True),
    "another day": (at(1), {"createdAtMsec": at(3)}, False),
}


@pytest.mark.on_spark
@pytest.mark.parametrize("name", TWINS)
def test_two_rows_of_one_post_that_disagree_are_bad_rows(fresh, name):
    (written, change, has_event), world = TWINS[name], World()
    world.apply(world.post(9, at(3)), at(3, 1))
    post = world.post(1, written, createdAtMsec=written if "createdAtMsec" in change else None)
    world.add("posts", **world.rows["posts"][-1] | change)
    if has_event:
        world.apply(post, at(3, 1))
    world.write(fresh["input"])
    line = attempt("daily", date="2026-07-03", **fresh).refusal()
    assert "posts/0.parquet: in 2 rows, tweetId is in another row too" in line


def test_such_rows_count_for_nobody_when_a_share_of_rejects_is_allowed(house, tmp_path):
    world = july_world()
    world.add("posts", **world.rows["posts"][0] | {"userId": 2})
    house["config"].write_text(SETTINGS + "[inputs]\nmax_reject_share = 0.5")
    uth("daily", input=world.write(tmp_path / "input"), date="2026-07-28", **house)
    counts = {
        row["userId"]: row["count"]
        for row in table(house["warehouse"], "daily_eligible_posts")
        if row["authoredYyyymmdd"] == 20260728
    }
    assert (counts.get(1), counts[2]) == (None, 1)


@pytest.mark.on_spark
def test_a_flipped_bit_in_a_parquet_page_is_refused(fresh):
    author, world = 0x1122334455667788, World()
    world.apply(world.post(author, at(1)), at(1, 1))
    file = world.write(fresh["input"]) / "posts" / "0.parquet"
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.Table.from_pylist(world.rows["posts"]), file, write_page_checksum=True, **plain)
    file.write_bytes(file.read_bytes().replace(author.to_bytes(8, "little"), (author ^ 1).to_bytes(8, "little")))
    assert "it is damaged" in attempt("daily", **fresh, **DAY).refusal()


def test_a_feed_that_has_stalled_is_warned_of_once_the_silence_is_telling(fresh):
    world = World()
    for user in range(1, 11):
        world.apply(world.post(user, at(1)), at(1, 1))
    world.write(fresh["input"])
    assert "warning" not in uth("daily", from_="2026-07-01", to="2026-07-02", **fresh).err
    assert (
        "no post got a label on 2026-07-02 to 2026-07-03, after 10 a day"
        in uth("daily", date="2026-07-03", **fresh).err
    )
    assert "leaves a gap" in uth("daily", date="2026-07-09", **fresh).err


def test_import_daily_and_publish_name_a_misspelt_dataset_too(house, tmp_path):
    world = World()
    world.add("daily_eligible_posts", userId=1, authoredYyyymmdd=20260808, count=9)
    world.add("daily_post_label", userId=1)
    world.add("user", userId=1)
    folder = world.write(tmp_path / "other")
    warned = uth("import", "daily", folder, date="2026-08-08", **house).err
    assert "did you mean to name it daily_post_labels?" in warned and "has no daily_post_labels" in warned
    assert "did you mean to name it users?" in uth("publish", month="2026-07", input=folder, **house).err
