"""Mistyped days, days that run again, and forgotten settings."""

import json
import os

import pytest

from tests import scenario
from tests.command import attempt, table, uth
from tests.processes import in_process_of_its_own
from tests.scenario import DAYS, SERVED, SETTINGS, july_world, result_of
from tests.world import PERSON, RULE, at
from uth_idl.days import today


def status(house):
    return uth("status", json=True, **house).json


def clean_run(world, folder):
    """Always on Sail, where it takes seconds."""
    house, on_sail = scenario.prepare(folder), os.environ | {"UTH_ENGINE": "sail"}
    in_process_of_its_own("run", input=world.write(folder / "input"), env=on_sail, **house, **DAYS).require_success()
    return result_of(house)


@pytest.mark.parametrize(
    "words",
    ["run --date", "daily --date", "import daily in --date", "monthly --month 2026-07 --as-of", "run --catch-up --to"],
)
def test_a_day_that_has_not_begun_is_refused_before_any_write(tmp_path, words):
    assert "2062-08-08 has not begun" in attempt(*words.split(), "2062-08-08", warehouse=tmp_path / "w").refusal()
    assert not list(tmp_path.iterdir())


def test_a_far_day_is_warned_of_drives_no_retention_and_can_be_forgotten(house, tmp_path):
    before, days = result_of(house), status(house)["daysRun"]
    assert (
        "is far from the days that have run" in uth("daily", input=tmp_path / "input", date="2026-11-08", **house).err
    )
    assert status(house)["far"] == [{"from": "2026-11-08", "to": "2026-11-08"}]
    assert "comparing" not in uth("daily", input=tmp_path / "input", date=DAYS["to"], **house).err
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    house["config"].write_text(SETTINGS + "[retention]\ndaily_days = 30")
    assert "daily rows are deleted" not in uth("maintain", **house).out
    uth("forget", date="2026-11-08", **house)
    assert (result_of(house), status(house)["daysRun"]) == (before, days)


def test_forgetting_a_mistyped_first_day_gives_the_first_day_back(house, tmp_path):
    uth("daily", input=tmp_path / "input", date="2025-07-28", **house)
    assert "have not run" in attempt("monthly", month="2026-07", as_of=DAYS["to"], **house).refusal()
    assert "first day is 2026-07-28" in uth("forget", from_="2025-01-01", to="2025-12-31", **house).out
    uth("monthly", month="2026-07", as_of=DAYS["to"], **house)
    assert "has not run" in attempt("forget", date="2025-07-28", **house).refusal()


def test_forgetting_a_day_deletes_the_months_built_from_it_and_catching_up_mends_all(house, tmp_path):
    before = result_of(house)
    assert "2026-07 was built from it" in uth("forget", date="2026-07-30", **house).out
    assert "not published" in attempt("report", user=1, **house, **SERVED).refusal(3)
    assert {row["monthBucket"] for row in table(house["warehouse"], "user_months")} == {202608}
    assert 20260730 not in {row["asOfYyyymmdd"] for row in table(house["warehouse"], "daily_post_labels")}
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    assert result_of(house) == before
    again = uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    assert again.out.endswith("everything is up to date through 2026-08-07\n") and "posts: " not in again.out


def without_a_post(world):
    del world.rows["posts"][1]


def with_an_account_label_from_noon(world):
    world.account(2, at(29, 12), RULE, "Compromised")


def with_an_expiry_that_the_day_does_not_show(world):
    world.account(1, at(29, 12), PERSON, expires=at(31))


@pytest.mark.parametrize(
    "change",
    [
        without_a_post,
        with_an_account_label_from_noon,
        with_an_expiry_that_the_day_does_not_show,
    ],
)
def test_a_changed_day_run_alone_gives_the_result_of_a_clean_run(house, tmp_path, change):
    served, world = result_of(house)["export"], july_world()
    change(world)
    uth("run", input=world.write(tmp_path / "input"), date="2026-07-29", **house)
    assert not status(house)["stale"] and not status(house)["months"][0]["stale"]
    assert result_of(house) == clean_run(world, tmp_path / "clean")
    assert result_of(house)["export"] != served


def test_catching_up_builds_and_serves_the_months_of_days_that_ran_again(house, tmp_path):
    served, world = result_of(house)["export"], july_world()
    without_a_post(world)
    uth("daily", input=world.write(tmp_path / "input"), date="2026-07-29", **house)
    assert status(house)["months"][0]["stale"] and result_of(house)["export"] == served
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    assert result_of(house) == clean_run(world, tmp_path / "clean")


def test_a_day_whose_input_came_after_the_later_days_ran_builds_those_again(spark, tmp_path):
    house, world = scenario.prepare(tmp_path), july_world()
    world.rows["posts"] = [row for place, row in enumerate(world.rows["posts"]) if place % 4]
    uth("daily", input=world.write(tmp_path / "late"), from_="2026-07-29", to=DAYS["to"], **house)
    uth("run", input=tmp_path / "input", date="2026-07-28", **house)
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    assert result_of(house) == clean_run(july_world(), tmp_path / "clean")


@pytest.mark.parametrize("kind", ["same", "shuffled and doubled", "cut to its days", "another section"])
def test_an_unchanged_day_runs_again_to_the_same_reports(house, tmp_path, kind):
    before, world = result_of(house)["export"], july_world()
    if kind == "shuffled and doubled":
        world = world.shuffled_and_doubled()
    if kind == "cut to its days":
        world.rows["posts"] = [row for place, row in enumerate(world.rows["posts"]) if place % 4 < 2]
        world.post(2, at(30, 2))  # the export was made that night
        world.rows["label_events"] = [row for row in world.rows["label_events"] if row["timestampMs"] < at(30)]
    if kind == "another section":
        house["config"].write_text(SETTINGS + 'sections = ["post_ids"]')
    uth("run", input=world.write(tmp_path / "input"), date="2026-07-29", **house)
    house["config"].write_text(SETTINGS)
    assert result_of(house)["export"] == before


def test_catching_up_needs_a_first_day_goes_through_yesterday_and_repeats_a_day_that_had_not_ended(spark, tmp_path):
    house = scenario.prepare(tmp_path) | {"input": tmp_path / "input"}
    assert "give --from" in attempt("run", catch_up=True, **house).refusal()
    first = today().fromordinal(today().toordinal() - 2)
    uth("run", catch_up=True, from_=first, **house)
    found = uth("status", json=True, warehouse=house["warehouse"]).json
    assert found["daysRun"] == [{"from": str(first), "to": str(first.fromordinal(first.toordinal() + 1))}]
    assert "has not ended" in uth("daily", date=today(), **house).err
    assert "posts: " in uth("run", catch_up=True, to=today(), **house).out


def test_a_writing_command_without_the_settings_that_built_the_warehouse_is_refused(house, tmp_path, monkeypatch):
    house["config"].write_text(SETTINGS + 'sections = ["late_labels"]')
    day, bare = {"input": tmp_path / "input", "date": DAYS["to"]}, {"warehouse": house["warehouse"]}
    uth("run", **day, **house)
    manifest = (house["warehouse"] / "manifest.json").read_text()
    for words in (
        ["run", "--date=2026-08-07"],
        ["monthly", "--month=2026-07", "--as-of=2026-08-07"],
        ["publish", "--month=2026-07"],
    ):
        assert "was built with the section late_labels" in attempt(*words, **bare).refusal()
    assert (house["warehouse"] / "manifest.json").read_text() == manifest
    uth("suspend", user=2, **bare)  # which no section bears on
    monkeypatch.setenv("UTH_CONFIG", str(house["config"]))
    uth("run", **day, **bare)
    assert "lateLabels" in uth("report", user=1, **bare, **SERVED).json
    house["config"].write_text(SETTINGS)
    assert "the last daily had the section late_labels" in uth("daily", **day, **bare).err
    assert json.loads((house["warehouse"] / "manifest.json").read_text())["settings_used"]["daily"] == []


def test_an_input_that_ends_early_does_not_empty_the_later_days(house, tmp_path):
    served, world = result_of(house)["export"], july_world()
    world.rows["posts"] = [row for place, row in enumerate(world.rows["posts"]) if place % 4 < 2]
    warned = uth("run", input=world.write(tmp_path / "input"), date="2026-07-29", **house).err
    assert "posts has lost rows of 2026-07-30 to 2026-07-31; what was recorded stays" in warned
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    assert result_of(house)["export"] == served
    assert status(house)["lost"] == [{"from": "2026-07-30", "to": "2026-07-31"}]


def test_catching_up_loads_changed_users_though_no_month_is_due(house, tmp_path):
    world = july_world()
    world.rows["users"][0]["suspended"] = True
    for row in world.rows["users"][1:]:
        row["suspended"] = False
    uth("run", catch_up=True, to=DAYS["to"], input=world.write(tmp_path / "input"), **house)
    assert "suspended" in attempt("report", user=1, **house, **SERVED).refusal(3)
