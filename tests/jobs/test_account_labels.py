import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.plans import daily_rows
from tests.world import PERSON, RULE, World, at, july


@pytest.fixture(scope="module")
def active(spark, tmp_path_factory):
    world = World()
    world.account(1, at(2), RULE)
    world.account(1, at(4), action="Removed")
    world.account(2, at(2, 0, 1), RULE, expires=at(5))
    world.account(3, at(2), action="Removed")
    world.account(3, at(2), RULE, expires=at(3))
    world.account(3, at(2), RULE, expires=at(4))
    world.account(4, at(1), RULE)
    world.account(5, at(1), RULE)
    world.account(5, at(7), PERSON)
    world.account_snapshot(5, at(1), taken=at(5, 12))
    world.account_snapshot(6, at(-50), taken=at(5, 12))
    world.account(6, at(7, 1), action="Removed")
    rows = daily_rows(spark, world.write(tmp_path_factory.mktemp("accounts")), july(1, 8))["daily_account_labels"]
    return lambda user: {row.dayYyyymmdd % 100: row.source for row in rows if row.userId == user}


def test_an_action_at_midnight_decides_that_day(active):
    assert set(active(1)) == {2, 3}


def test_an_apply_just_after_midnight_waits_a_day_and_an_expiry_at_midnight_ends_it(active):
    assert set(active(2)) == {3, 4}


def test_at_one_millisecond_an_apply_and_then_the_later_expiry_wins(active):
    assert set(active(3)) == {2, 3}


def test_a_snapshot_is_the_whole_state_from_its_time_on(active):
    assert (set(active(4)), active(6)) == ({1, 2, 3, 4, 5}, {6: None, 7: None})


def test_a_snapshot_keeps_the_source_of_the_latest_apply_event(active):
    assert active(5) == dict.fromkeys(range(1, 7), "automated") | {7: "manual", 8: "manual"}


def test_each_date_folder_of_undated_snapshot_rows_is_a_snapshot_of_its_own(spark, tmp_path):
    for user, day in ((1, 1), (2, 3)):
        folder = tmp_path / "account_label_snapshot" / f"date=2026-07-0{day}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({"userId": [user], "label": ["A"], "createdAtMsec": [at(day)]}), folder / "0.parquet")
    rows = daily_rows(spark, World().write(tmp_path), july(1, 3))["daily_account_labels"]
    assert sorted((row.dayYyyymmdd % 100, row.userId) for row in rows) == [(1, 1), (2, 1), (3, 2)]
