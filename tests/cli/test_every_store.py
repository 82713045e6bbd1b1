"""Erasure and suspension hold in every store that a warehouse has published to."""

import shutil

import pytest

from tests.command import attempt, table, uth
from tests.scenario import ERASED, SERVED, SETTINGS
from tests.world import World
from uth_idl.settings import StoreSettings
from uth_reporting.store import open_store

JULY = {"month": "2026-07"}


def with_store(house, name, url=None):
    config = house["config"].with_name(f"{name}.toml")
    config.write_text(f'{SETTINGS}[store]\nurl = "{url or f"stores/{name}.sqlite"}"')
    return house | {"config": config}


def is_served(house, user):
    return attempt("report", user=user, **house, **SERVED).status == 0


@pytest.fixture
def three(house):
    """The settings of the store in the warehouse, and of two more."""
    houses = [house, with_store(house, "a"), with_store(house, "b")]
    for other in houses[1:]:
        uth("publish", **JULY, **other)
    return houses


def test_erasing_suspending_and_lifting_reach_every_store_whichever_settings_are_given(three):
    uth("erase", user=ERASED, **three[1])
    uth("suspend", user=1, **three[0])
    assert [[is_served(house, user) for user in (1, 2, ERASED)] for house in three] == [[False, True, False]] * 3
    assert uth("suspend", user=1, lift=True, **three[2]).out == "lifted the suspension of 1\n"
    assert all(is_served(house, 1) for house in three)


def test_without_settings_nothing_goes_to_the_wrong_store(three):
    for words in (
        ["publish", "--month=2026-07"],
        ["publish", "--month=2026-07", "--rollback"],
        ["suspend", "--user=1"],
    ):
        assert "[store] url" in attempt(*words, warehouse=three[0]["warehouse"]).refusal()
    uth("publish", **JULY, **three[2])
    assert "the last publish went to" in attempt("publish", rollback=True, **JULY, **three[0]).refusal()
    uth("publish", rollback=True, **JULY, **three[2])


def test_a_store_that_is_gone_refuses_an_erase_with_nothing_changed_until_it_is_dropped(three, tmp_path):
    house, gone = three[2], tmp_path / "stores" / "a.sqlite"
    gone.unlink()
    manifest = (house["warehouse"] / "manifest.json").read_text()
    assert f"uth stores --drop {gone}" in attempt("erase", user=ERASED, **house).refusal()
    assert is_served(house, ERASED) and (house["warehouse"] / "manifest.json").read_text() == manifest
    assert "not suspended everywhere yet" in attempt("suspend", user=1, **house).refusal(1)
    assert not is_served(house, 1)
    uth("stores", drop=gone, **house)
    assert uth("stores", **house).out == f"{tmp_path}/stores/b.sqlite\n"
    uth("erase", user=ERASED, **house)


def test_a_busy_store_refuses_an_erase_with_nothing_changed(three, tmp_path):
    with open_store("", StoreSettings(str(tmp_path / "stores" / "a.sqlite"))) as busy, busy.exclusive():
        assert "another command is writing" in attempt("erase", user=ERASED, **three[2]).refusal(1)
    assert all(is_served(house, ERASED) for house in three)
    assert uth("status", json=True, **three[2]).json["erasedUsers"] == 0


def test_a_moved_folder_and_a_moved_store_are_still_reached(three, tmp_path, tmp_path_factory):
    moved = tmp_path_factory.mktemp("moved") / "all"
    shutil.move(tmp_path, moved)
    (moved / "stores" / "b.sqlite").rename(moved / "stores" / "c.sqlite")
    house = {"warehouse": moved / "warehouse", "config": moved / "uth.toml"}
    uth("erase", user=ERASED, **with_store(house, "c"))
    assert not any(is_served(with_store(house, name), ERASED) for name in "ac")
    uth("publish", **JULY, **with_store(house, "c"))
    assert len(uth("stores", **house).out.splitlines()) == 2


def test_a_suspension_outlives_its_store_and_reaches_a_new_one(house):
    uth("suspend", user=1, **house)
    (house["warehouse"] / "serving.sqlite").unlink()
    for settings in (house, with_store(house, "a")):
        uth("publish", **JULY, **settings)
        assert (is_served(settings, 1), is_served(settings, 2)) == (False, True)


def test_a_lift_says_when_users_still_suspends_and_when_there_was_nothing_to_lift(house, tmp_path):
    world = World()
    world.user(1, suspended=True)
    uth("users", input=world.write(tmp_path / "new"), **house)
    uth("suspend", user=1, **house)
    assert uth("suspend", user=1, lift=True, **house).out.startswith("1 is still suspended, since `users` says so")
    assert uth("suspend", user=2, lift=True, **house).out == "2 was not suspended\n"


@pytest.mark.on_spark
def test_a_file_of_100_000_ids_is_erased_and_stays_so(house, tmp_path):
    ids = tmp_path / "ids.csv"
    ids.write_text("\ufeff" + "\r\n".join(['"2"', "", *map(str, range(10**6, 10**6 + 99_999))]), encoding="utf-8")
    uth("suspend", user=2, **house)
    assert uth("erase", file=ids, **house).out == "erased 100,000 users\n"
    uth("daily", input=tmp_path / "input", date="2026-08-07", **house)
    assert {row["userId"] for row in table(house["warehouse"], "daily_account_labels")} == {1, ERASED}
    assert not list(house["warehouse"].glob("suspensions/*"))


def test_a_file_with_a_line_that_is_no_id_erases_nobody(house, tmp_path):
    (tmp_path / "ids").write_text("1\n1.5E+18\n")
    assert "line 2" in attempt("erase", file=tmp_path / "ids", **house).refusal()
    assert is_served(house, 1)


@pytest.mark.postgres
def test_postgres_is_known_by_its_port_and_reached_without_its_settings(house, postgres_url, tmp_path):
    postgres = with_store(house, "pg", postgres_url)
    uth("publish", **JULY, **postgres)
    assert "3 reports, 0 added, 0 lost, 0 changed" in uth("publish", input=tmp_path / "input", **JULY, **postgres).out
    assert uth("stores", **house).out.strip() == postgres_url.replace("uth:hunter2@", "")
    uth("erase", user=ERASED, **house)
    assert (is_served(postgres, 1), is_served(postgres, ERASED)) == (True, False)


def test_forgetting_a_day_reaches_every_store_but_not_from_a_copy_of_the_warehouse(three, tmp_path):
    copy = shutil.copytree(three[0]["warehouse"], tmp_path / "staging" / "warehouse")
    uth("forget", date="2026-07-30", **three[0] | {"warehouse": copy})
    assert all(is_served(house, 1) for house in three)
    uth("forget", date="2026-07-30", **three[0])
    assert not any(is_served(house, 1) for house in three)
