"""`uth refresh`, on a platform whose input runs up to this moment."""

import os
import shutil
import threading
import time
from datetime import timedelta

import filelock
import pytest

from tests.command import attempt, contents, table, uth
from tests.live import POST, LivePlatform, set_clock
from tests.processes import in_process_of_its_own
from tests.world import PERSON, RULE
from uth_cli.rounds import DAY, HOUR, Task
from uth_idl.days import DAY_MS, iso_seconds, now_ms, start_ms, today


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    platform = LivePlatform(tmp_path_factory.mktemp("live"))
    platform.attempt("run", catch_up=True, from_=today() - timedelta(2)).require_success()
    assert (platform.in_force(1), platform.in_force(2)) == ({("SPAM", POST)}, set())
    return platform.folder


@pytest.fixture
def platform(first_night, tmp_path):
    return LivePlatform(shutil.copytree(first_night, tmp_path, dirs_exist_ok=True))


def history(platform, user):
    return uth("history", user=user, **platform.house).json["decisions"]


@pytest.mark.on_spark
def test_a_refresh_gives_what_the_days_run_gives_later_but_nothing_that_is_yet_to_happen(platform):
    now, world = now_ms(), platform.world
    new = world.post(2, now - 3)
    world.apply(new, now - 2, RULE, publicReason="Too many links")
    world.appeal(now - 1, tweetId=new)
    world.remove(POST, now - 1)
    world.account(1, now + DAY_MS, PERSON)
    platform.refresh()
    assert (platform.in_force(1), platform.in_force(2)) == (set(), {("SPAM", new)})
    told = history(platform, 1), history(platform, 2)
    assert (told[0][0]["state"], told[1][0]["appeal"]["state"]) == ("lifted", "open")
    platform.attempt("run", date=today()).require_success()
    assert (history(platform, 1), history(platform, 2)) == told
    assert table(platform.house["warehouse"], "recent_actions") == []


def test_a_late_action_of_a_day_that_has_run_is_taken_in_too(platform):
    platform.world.remove(POST, now_ms() - DAY_MS)
    platform.refresh()
    assert platform.in_force(1) == set()


def test_an_action_that_a_refresh_saw_stays_when_the_platform_purges_it(platform):
    new = platform.world.post(2, now_ms() - 2)
    platform.world.apply(new, now_ms() - 1, RULE)
    platform.refresh()
    del platform.world.rows["posts"][-1], platform.world.rows["label_events"][-1]
    assert f"no longer gives some actions of {today()}" in platform.refresh().err
    assert platform.in_force(2) == {("SPAM", new)}
    platform.attempt("run", catch_up=True, to=today()).require_success()
    assert platform.in_force(2) == {("SPAM", new)}


def test_an_action_that_was_deleted_on_purpose_goes_when_its_day_first_runs_by_name(platform):
    platform.world.remove(POST, now_ms() - 1)
    platform.refresh()
    del platform.world.rows["label_events"][-1]
    platform.attempt("run", date=today()).require_success()
    assert platform.in_force(1) == {("SPAM", POST)}


@pytest.mark.parametrize("step", [1, -1])
def test_a_time_that_is_corrected_across_the_last_midnight_leaves_one_action(platform, step):
    wrong, right = (start_ms(today()) - 1, start_ms(today()))[::step]
    platform.world.account(2, wrong, PERSON)
    platform.refresh()
    platform.world.rows["account_label_events"][-1]["timestampMs"] = right
    platform.refresh()
    assert [(one["since"], one["isConfirmed"]) for one in history(platform, 2)] == [(iso_seconds(right), False)]


@pytest.mark.parametrize("ahead", [3_600_000, DAY_MS])
def test_an_action_that_is_dated_in_the_future_is_warned_of_and_takes_the_all_clear_away(platform, ahead):
    platform.world.account(2, now_ms() + ahead, PERSON)
    assert "dated in the future" in platform.refresh().err
    assert platform.in_force(2) == set() and "ahead" in platform.standing(2)["caveats"]


@pytest.mark.parametrize("then", ["refresh", "run"])
def test_a_day_that_runs_before_its_end_lets_later_actions_wait_for_their_time(platform, then, monkeypatch):
    noon, hour = start_ms(today()) + DAY_MS // 2, 3_600_000
    platform.world.remove(POST, noon + hour)
    platform.world.account(2, noon + hour, PERSON)
    set_clock(monkeypatch, noon)
    assert "dated in the future" in platform.attempt("run", date=today()).require_success().err
    set_clock(monkeypatch, noon + 2 * hour)
    uth("publish", standing=True, **platform.house)  # it reads no input, and so knows nothing newer
    assert (platform.in_force(1), platform.in_force(2)) == ({("SPAM", POST)}, set())
    assert "ahead" in platform.standing(2)["caveats"] and platform.standing()["asOfTime"] == iso_seconds(noon)
    options = {"catch_up": True, "to": today()} if then == "run" else {}
    platform.attempt(then, **options).require_success()
    assert (platform.in_force(1), platform.in_force(2)) == (set(), {"ReadOnly"})
    assert "ahead" not in platform.standing(2)["caveats"]


def test_an_action_that_had_to_wait_is_taken_in_once_its_day_has_ended(platform, monkeypatch):
    noon = start_ms(today()) + DAY_MS // 2
    platform.world.account(2, noon + 1, PERSON)
    set_clock(monkeypatch, noon)
    platform.attempt("run", date=today()).require_success()
    assert platform.in_force(2) == set()
    set_clock(monkeypatch, noon + DAY_MS)
    platform.refresh()
    assert platform.in_force(2) == {"ReadOnly"}


def test_a_first_takedown_takes_the_all_clear_away_at_once_though_its_section_is_off(platform):
    platform.refresh()
    assert "takedowns" not in platform.standing(2)["caveats"]
    platform.world.takedown(now_ms() - 1, "xx", userId=2)
    platform.refresh()
    assert "takedowns" in platform.standing(2)["caveats"]


def test_a_remove_on_a_purged_post_is_neither_lost_nor_unplaced_also_when_its_day_runs_by_name(platform):
    platform.world.post(2, now_ms() - 2)
    del platform.world.rows["posts"][0]
    platform.world.remove(POST, now_ms() - 1)
    assert f"no longer gives some actions of {today()}" not in platform.refresh().err
    assert "unplaced" not in platform.attempt("run", date=today()).require_success().err
    assert history(platform, 1)[0]["state"] == "lifted" and "unplaced" not in platform.standing(2)["caveats"]


def test_a_quiet_round_moves_the_time_on_with_no_engine_and_no_commit(platform):
    def commits():
        return set(platform.house["warehouse"].glob("*/_delta_log/*.json"))

    platform.refresh()
    before, no_engine = (commits(), platform.standing()), os.environ | {"UTH_ENGINE": "spark", "JAVA_HOME": "/none"}
    time.sleep(1)  # times are given to the second
    in_process_of_its_own("refresh", env=no_engine, input=platform.folder / "input", **platform.house).require_success()
    assert commits() == before[0] and platform.standing()["asOfTime"] > before[1]["asOfTime"]


def test_a_refresh_waits_for_a_run_that_is_writing(platform):
    platform.world.remove(POST, now_ms() - 1)
    lock = filelock.FileLock(platform.house["warehouse"] / "writer.lock", thread_local=False)
    lock.acquire()
    threading.Timer(1, lock.release).start()
    assert "waiting for the run" in platform.refresh().err
    assert platform.in_force(1) == set()


@pytest.mark.parametrize("gone", ["", "account_label_events"])
def test_an_input_that_is_away_is_refused_and_the_standing_keeps_its_time(platform, gone):
    platform.refresh()
    before, folder = platform.standing(), platform.folder / "input"
    shutil.rmtree(folder / gone)
    (folder / gone).mkdir()
    attempt("refresh", input=folder, **platform.house).refusal()
    assert platform.standing() == before


def test_after_an_outage_of_the_store_the_next_round_serves_what_it_missed(platform):
    store, away = platform.house["warehouse"] / "serving.sqlite", platform.folder / "away"
    platform.world.remove(POST, now_ms() - 1)
    store.rename(away)
    store.mkdir()
    assert platform.attempt("refresh").status
    store.rmdir()
    away.rename(store)
    platform.refresh()
    assert platform.in_force(1) == set()


def test_erasing_reaches_what_only_a_refresh_has_seen(platform):
    platform.world.account(2, now_ms() - 1, PERSON, publicReason="Threats of violence")
    platform.refresh()
    assert "Threats" in "".join(contents(platform.house["warehouse"]))
    uth("erase", user=2, **platform.house)
    platform.world.account(1, now_ms() - 1, PERSON)
    platform.refresh()
    assert "Threats" not in "".join(contents(platform.house["warehouse"]))


def test_the_actions_on_an_erased_persons_deleted_posts_are_not_unplaced(platform):
    new = platform.world.post(2, now_ms() - 2)
    platform.world.apply(new, now_ms() - 1, RULE)
    platform.refresh()
    uth("erase", user=2, **platform.house)
    del platform.world.rows["posts"][-1]
    assert "unplaced" not in platform.refresh().err and "unplaced" not in platform.standing()["caveats"]


def test_a_task_is_due_by_the_clock_and_after_failures_sooner_but_less_and_less_often():
    task, waits = Task(["maintain"], DAY), []
    for _ in range(8):
        task.ended(10, 20, 60, has_worked=False)
        waits.append(task.due - 20)
    assert waits == [60, 120, 240, 480, 960, 1_920, HOUR, HOUR]
    task.ended(10, 20, 60, has_worked=True)
    assert (task.due, task.failures) == (DAY, 0)
