"""Input that comes late, is corrected or stalls, with no command but the nightly catch-up."""

import os
import shutil
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.command import attempt, table, uth
from tests.nightly import EDIT, FIRST, KEPT, LAST, LIFTED, OLD, SETTINGS, Platform
from tests.processes import in_process_of_its_own
from tests.site import bearer, in_process
from tests.stored import JULY
from tests.world import PERSON, RULE, at, july
from uth_idl.settings import StoreSettings
from uth_reporting.store import open_store

NOT_TAKEN_IN = "are not taken into account here"


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    platform = Platform(tmp_path_factory.mktemp("first night"))
    platform.house["config"].write_text(SETTINGS)
    platform.catch_up(from_=FIRST)
    assert (platform.in_force(1), platform.in_force(2)) == ({("SPAM", KEPT), ("NSFW_TEXT", OLD)}, {"ReadOnly"})
    return platform.folder


@pytest.fixture
def platform(first_night, tmp_path):
    return Platform(shutil.copytree(first_night, tmp_path, dirs_exist_ok=True))


def test_late_posts_and_labels_reach_the_final_report_and_the_standing(platform):
    late = [platform.world.post(2, at(30, hour)) for hour in (1, 2, 3)]
    platform.world.apply(late[0], at(30, 5), PERSON)
    platform.world.account(1, at(30), RULE)
    platform.world.remove(KEPT, at(32, 12))
    platform.catch_up()
    (row,) = platform.report(2)["postLabels"]
    assert (row["posts"], row["totalPostsInMonth"], row["source"]) == ("1", "4", "manual")
    assert [row["days"] for row in platform.report(1)["accountLabels"]] == ["2"]
    assert platform.in_force(1) == {("NSFW_TEXT", OLD), "ReadOnly"}
    assert platform.in_force(2) == {("SPAM", late[0]), "ReadOnly"}


def test_a_corrected_author_link_of_an_edit_and_snapshot_take_effect(platform):
    rows = platform.world.rows
    rows["posts"][1]["userId"] = 2
    rows["posts"] = [row | {"initialTweetId": OLD if row["tweetId"] == EDIT else None} for row in rows["posts"]]
    rows["account_label_snapshot"][0]["expiresAtMsec"] = at(31)
    platform.catch_up()
    assert (platform.in_force(1), platform.in_force(2)) == ({("SPAM", KEPT)}, set())
    assert [row["source"] for row in platform.report(2)["postLabels"]] == ["llm"]


def test_a_snapshot_whose_time_is_corrected_to_an_earlier_one_no_longer_ends_a_label(platform):
    platform.world.account(1, at(29, 12), PERSON)
    platform.catch_up()
    assert "ReadOnly" not in platform.in_force(1)
    platform.world.rows["account_label_snapshot"][0]["snapshotAtMsec"] = at(29, 1)
    platform.catch_up()
    assert "ReadOnly" in platform.in_force(1)


def test_the_state_of_a_listed_post_follows_its_corrected_author(platform):
    platform.house["config"].write_text(SETTINGS.replace('"decisions"', '"decisions", "post_ids"'))
    platform.catch_up()
    platform.world.rows["posts"][1]["userId"] = 2
    platform.catch_up()
    with open_store(str(platform.house["warehouse"]), StoreSettings()) as store:
        held = [store.read(user, with_decisions=True).post_states[JULY].value for user in (1, 2)]
    assert [struct.pack(">q", LIFTED) in value for value in held] == [False, True]


def test_users_that_is_emptied_is_warned_of_and_suspends_whom_it_did(platform):
    platform.world.rows["users"][0]["suspended"] = True
    platform.catch_up()
    file = platform.folder / "input" / "users" / "0.parquet"
    pq.write_table(pq.read_table(file).slice(0, 0), file)
    assert "no row of users" in uth("run", catch_up=True, to=LAST, input=file.parents[1], **platform.house).err
    assert "suspended" in attempt("standing", user=1, **platform.house).refusal(3)


def test_a_decision_whose_rows_vanish_stays_until_its_day_runs_by_name(platform):
    del platform.world.rows["posts"][0], platform.world.rows["label_events"][0]
    assert "has lost rows of 2026-07-30" in platform.catch_up(to="2026-08-03").err
    assert ("SPAM", KEPT) in platform.in_force() and platform.report()["postCount"] == "2"
    assert uth("status", json=True, **platform.house).json["lost"] == [{"from": "2026-07-30", "to": "2026-07-30"}]
    platform.attempt("run", date="2026-07-30").require_success()
    assert ("SPAM", KEPT) not in platform.in_force() and platform.report()["postCount"] == "1"


def test_the_actions_on_a_post_whose_day_ran_without_it_are_left_out_under_one_reason(platform):
    platform.world.appeal(at(32), tweetId=LIFTED)
    platform.catch_up()
    before = uth("status", json=True, **platform.house).json["leftOut"]
    del platform.world.rows["posts"][1]
    platform.attempt("run", date="2026-07-31").require_success()
    assert uth("status", json=True, **platform.house).json["leftOut"] == before | {"unplaced": 3}


def test_a_purged_decision_stays_though_a_label_of_the_same_batch_arrives_late(platform):
    del platform.world.rows["posts"][0], platform.world.rows["label_events"][0]
    other = platform.world.rows["posts"][-1]["tweetId"]
    platform.world.apply(other, at(30, 1), RULE)
    assert "now names another" not in platform.catch_up().err
    assert ("SPAM", KEPT) in platform.in_force(1) and ("SPAM", other) in platform.in_force(2)


def test_an_event_that_named_the_wrong_post_moves_with_its_correction(platform):
    other = platform.world.rows["label_events"][0]["tweetId"] = platform.world.rows["posts"][-1]["tweetId"]
    assert "an action of 2026-07-30 now names another post or account" in platform.catch_up().err
    assert ("SPAM", KEPT) not in platform.in_force(1) and ("SPAM", other) in platform.in_force(2)


def test_account_days_go_by_the_events_that_were_purged_and_by_corrected_times(platform):
    events = platform.world.rows["account_label_events"]
    platform.world.account(1, at(29, 23, 1), RULE)
    platform.world.account(2, at(29, 23, 1), RULE, "Compromised")
    platform.catch_up()
    events[0]["timestampMs"] = at(30, 1)
    assert "lost" not in platform.catch_up().err
    assert [row["days"] for row in platform.report(1)["accountLabels"]] == ["1"]
    del events[1]
    platform.catch_up(to="2026-08-03")
    new_day = [
        row for row in table(platform.house["warehouse"], "daily_account_labels") if row["dayYyyymmdd"] == 20260803
    ]
    assert {(row["userId"], row["label"]) for row in new_day} == {(1, "ReadOnly"), (2, "ReadOnly"), (2, "Compromised")}


def page_of(platform, user=1):
    return " ".join(uth("report", user=user, month="2026-07", format="text", **platform.house).out.split())


def served_report(platform):
    client = in_process(("--warehouse", platform.house["warehouse"], "--config", platform.house["config"]))
    return client.get("/v1/me/report?month=2026-07", headers=bearer(1)).json()


def test_the_page_says_that_a_month_counts_lost_posts_until_their_day_runs_by_name(platform):
    platform.world.rows["posts"][0]["createdAtMsec"] = at(29, 23)
    platform.world.post(2, at(29, 1))
    platform.catch_up()
    assert platform.report()["postCount"] == "3" and "may be counted twice" in page_of(platform)
    platform.attempt("run", date="2026-07-30").require_success()
    assert platform.report()["postCount"] == "2" and "may be counted twice" not in page_of(platform)


def test_a_month_that_was_counted_without_purged_account_events_gives_no_all_clear(spark, tmp_path):
    platform = Platform(tmp_path)
    platform.house["config"].write_text(SETTINGS.replace('"decisions"', ""))
    platform.world.rows.pop("account_label_snapshot")
    platform.world.account(2, at(29, 1), RULE)
    platform.world.account(1, at(31, 1), RULE)
    platform.catch_up(from_=FIRST, to=FIRST)
    del platform.world.rows["account_label_events"][0]
    assert "no decision recalls them" in platform.catch_up().err
    page = page_of(platform, 2)
    assert "This report lists no labels" in page and "such a label may be missing here" in page


def test_a_change_before_the_days_that_are_rechecked_gives_the_command_that_takes_it_in(platform):
    platform.house["config"].write_text(SETTINGS + "[inputs]\nrecheck_days = 1")
    platform.world.account(1, at(30), RULE)
    assert "`uth run --catch-up --from 2026-07-30` takes it in" in platform.catch_up().err
    assert "behind" in platform.standing()["caveats"] and NOT_TAKEN_IN in page_of(platform)
    assert served_report(platform)["caveats"] == ["behind"]
    platform.catch_up(from_="2026-07-30")
    assert set(served_report(platform)) == {"reportJson", "reportInfo"}
    assert "ReadOnly" in platform.in_force()
    assert "behind" not in platform.standing()["caveats"] and NOT_TAKEN_IN not in page_of(platform)


def test_a_label_whose_end_is_on_record_has_ended_though_the_standing_is_behind(platform):
    settings, post = SETTINGS.replace('"decisions"', '"decisions", "post_ids"'), platform.world.post(2, at(30, 1))
    platform.house["config"].write_text(settings)
    platform.world.apply(post, at(30, 2), RULE)
    platform.world.remove(post, at(33))
    platform.world.account(2, at(33), PERSON, action="Removed")
    platform.catch_up(from_=FIRST)
    platform.house["config"].write_text(settings + "[inputs]\nrecheck_days = 1")
    platform.world.post(1, at(29, 1))
    platform.catch_up()
    page = page_of(platform, 2)
    assert "have on record limited you" in page and "may still" not in page.lower()


def test_whoever_users_marks_as_erased_is_not_cleared(platform):
    platform.world.user(3, erased=True)
    platform.world.rows["users"][0]["erased"] = True
    platform.catch_up()
    assert "no record" in attempt("standing", user=3, **platform.house).refusal(3)
    assert ("SPAM", KEPT) in platform.in_force(1)


def test_a_change_that_retention_keeps_from_the_standing_fails_and_changes_no_report(platform):
    platform.house["config"].write_text(SETTINGS + "[retention]\ndaily_days = 1")
    assert "daily rows are deleted through 2026-07-31" in uth("maintain", **platform.house).out
    before = platform.report()
    platform.world.remove(KEPT, at(30, 2))
    assert "retention has deleted" in platform.attempt("run", from_=FIRST, to=LAST).refusal()
    caught_up = platform.attempt("run", catch_up=True, to=LAST)
    assert caught_up.status == 1 and "retention has deleted" in caught_up.err
    assert platform.report() == before
    assert "behind" in platform.standing()["caveats"] and NOT_TAKEN_IN in page_of(platform)
    assert uth("status", json=True, **platform.house).json["blocked"]


def test_a_rollback_takes_the_standing_out_of_service_until_the_input_is_corrected(platform):
    platform.world.account(1, at(30), RULE)
    platform.catch_up()
    assert "is out of service" in "".join(uth("publish", rollback=True, month="2026-07", **platform.house)[1:])
    assert "standing is out of service" in platform.catch_up().err
    attempt("standing", user=1, **platform.house).refusal(3)
    platform.world.rows["account_label_events"][0]["userId"] = 2
    platform.catch_up()
    assert "ReadOnly" not in platform.in_force() and not platform.report()["accountLabels"]


def test_publishing_the_standing_alone_does_not_serve_a_person_whom_users_suspends(platform):
    platform.world.rows["users"][0]["suspended"] = True
    platform.world.write(platform.folder / "input")
    uth("publish", standing=True, input=platform.folder / "input", **platform.house)
    assert "suspended" in attempt("standing", user=1, **platform.house).refusal(3)


def test_a_stalled_feed_is_warned_of_and_the_standing_says_so_until_its_days_are_filled_in(platform):
    def label_on(days):
        for day in days:
            for _ in range(10):
                platform.world.apply(platform.world.post(2, at(day)), at(day, 1), RULE)

    label_on(range(20, 34))
    assert "label_events usually has rows, and has had none since 2026-08-03" in platform.catch_up(to="2026-08-05").err
    assert platform.standing()["nothingKnownSince"].startswith("2026-08-03")
    label_on([36])
    assert "has few or none for 2026-08-03 to 2026-08-04" in platform.catch_up(to="2026-08-05").err
    assert "nothingKnownSince" not in platform.standing() and "outage" in platform.standing()["caveats"]
    assert "Our records of some days seem to be missing" in page_of(platform)
    label_on([34, 35])
    platform.catch_up(to="2026-08-05")
    assert "outage" not in platform.standing()["caveats"] and "seem to be missing" not in page_of(platform)


def files_of(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file() and "-" not in file.suffix}


def test_a_plan_gives_each_step_its_reason_and_writes_nothing(platform):
    before = files_of(platform.house["warehouse"])
    platform.world.account(1, at(31), RULE)
    steps = platform.attempt("plan", catch_up=True, to=LAST, json=True).json
    assert (steps[0]["days"], steps[0]["reason"]) == ("2026-07-31 to 2026-08-02", "account_label_events has changed")
    assert [step["step"] for step in steps[-2:]] == ["Replay", "PublishStanding"]
    assert files_of(platform.house["warehouse"]) == before


def test_untouched_input_starts_no_engine_and_input_that_is_written_anew_changes_no_file(platform):
    before = files_of(platform.house["warehouse"])
    no_engine = os.environ | {"UTH_ENGINE": "spark", "JAVA_HOME": "/none"}
    night = {"input": platform.folder / "input", "catch_up": True, "to": LAST} | platform.house
    assert "up to date" in in_process_of_its_own("run", env=no_engine, **night).require_success().out
    assert "up to date" in platform.catch_up().out
    assert files_of(platform.house["warehouse"]) == before


@pytest.mark.on_spark
def test_a_night_runs_behind_a_thousand_folders_of_account_events(spark, tmp_path):
    platform = Platform(tmp_path)
    platform.house["config"].write_text(SETTINGS)
    del platform.world.rows["account_label_snapshot"]
    platform.world.write(platform.folder / "input")
    for number in range(-967, 33):
        folder = platform.folder / "input" / "account_label_events" / f"date={july(number).first}"
        folder.mkdir(parents=True)
        row = {"userId": 1 if number == -967 else 9, "label": "ReadOnly", "actionType": "Applied"}
        pq.write_table(pa.Table.from_pylist([row | {"timestampMs": at(number)}]), folder / "part.parquet")
    uth("run", catch_up=True, from_=LAST, to=LAST, input=platform.folder / "input", **platform.house)
    assert "ReadOnly" in platform.in_force()
