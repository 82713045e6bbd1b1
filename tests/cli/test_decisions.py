"""Decisions as a platform meets them: late rows, short exports, old posts, erasure and retention."""

import copy
import csv
import io
import json
import shutil
from datetime import UTC, datetime

import pytest

from tests.command import attempt, contents, table, uth
from tests.scenario import ERASED
from tests.world import HOUR, MODEL, PERSON, RULE, World, at
from uth_idl.days import Month
from uth_idl.settings import load_settings
from uth_reporting.decisions.post_states import post_states
from uth_reporting.serving import Reporter
from uth_reporting.store import open_store
from uth_reporting.store.released import STANDING, post_states_bucket

SETTINGS = """
[posts]
observation_days = 1
[report]
min_posts = 3
catalog = "catalog.toml"
sections = ["decisions", "post_ids", "late_labels"]
"""
CATALOG = """
include = ["default"]
[statements.all]
category = "OTHER_VIOLATION_TC"
decision_ground = "INCOMPATIBLE_CONTENT"
incompatible_content_ground = "Terms, 4"
incompatible_content_explanation = "No spam."
decision_facts = "It looked like spam."
content_type = ["TEXT"]
source_type = "VOLUNTARY"
territorial_scope = ["EEA"]
[statements.post_labels.SPAM]
decision_visibility = ["CONTENT_DISABLED"]
[statements.account_labels.ReadOnly]
decision_provision = "PARTIAL_SUSPENSION"
"""
JULY = {"from_": "2026-07-01", "to": "2026-07-31"}

WORLD = World()
OLD, LIFTED, EXPIRED, HOLDS = (WORLD.post(1, time) for time in (at(-20), at(29), at(30), at(31)))
LATE, EDIT = WORLD.post(1, at(10)), WORLD.post(1, at(-20, 1), initialTweetId=OLD)
OF_THE_ERASED = WORLD.post(ERASED, at(30))
for person in (1, 2, ERASED):
    WORLD.user(person)
WORLD.user(3, createdAtMsec=at(0))
WORLD.apply(OLD, at(-20, 2), MODEL, "=1+1")
WORLD.apply(OLD, at(-20, 2), MODEL, "NSFW_TEXT")
WORLD.apply(LIFTED, at(29, 1), MODEL)
WORLD.apply(LIFTED, at(29, 5), PERSON)
WORLD.remove(LIFTED, at(31, 1))
WORLD.appeal(at(30), tweetId=LIFTED)
WORLD.appeal(at(31, 1, -60_000), "Resolved", tweetId=LIFTED)
WORLD.apply(EXPIRED, at(30, 2), RULE, expires=at(31, 12))
WORLD.apply(HOLDS, at(31, 4), RULE, expires=at(60))
WORLD.apply(LATE, at(30), PERSON, "NSFW_TEXT")
WORLD.apply(OF_THE_ERASED, at(30, 1), RULE)
WORLD.appeal(at(30, 2), tweetId=OF_THE_ERASED)
WORLD.account(2, at(-40), RULE)
WORLD.add("post_links", tweetId=LATE, userId=1, url="https://social.example/late")


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("decided")
    (folder / "uth.toml").write_text(SETTINGS)
    (folder / "catalog.toml").write_text(CATALOG)
    house = {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}
    uth("run", input=WORLD.write(folder / "input"), from_="2026-07-29", to="2026-08-01", **house)
    return house


@pytest.fixture
def house(built, tmp_path):
    shutil.copytree(built["config"].parent, tmp_path, dirs_exist_ok=True)
    return {"warehouse": tmp_path / "warehouse", "config": tmp_path / "uth.toml"}


def in_force(house, user=1):
    rows = uth("standing", user=user, **house).json["postLabels"]
    return {row["label"]: [int(post["id"]) for post in row["posts"]] for row in rows}


def states(house):
    settings = load_settings(house["config"])
    reporter = Reporter(settings.report)
    with open_store(str(house["warehouse"]), settings.store) as store:
        holdings = store.read(1, with_decisions=True)
    answer = reporter.answer(holdings, datetime(2026, 8, 15, tzinfo=UTC), Month(2026, 7))
    return post_states(holdings, reporter, answer).as_json()


def next_day(house, world, day="2026-08-02"):
    uth("daily", input=world.write(house["config"].parent / "input"), date=day, **house)
    uth("publish", standing=True, **house)


def test_the_standing_has_what_was_applied_before_the_first_day_and_needs_no_posts(built):
    assert in_force(built) == {"NSFW_TEXT": [LATE, OLD], "SPAM": [HOLDS]}
    (held,) = uth("standing", user=2, **built).json["accountLabels"]
    assert (held["label"], held["source"], held["since"]) == ("ReadOnly", "automated", "2026-05-21T00:00:00Z")
    assert "decisions   as of 2026-08-01" in uth("status", **built).out
    text = uth("standing", user=1, format="text", **built).out
    assert f"{HOLDS}  since 2026-07-31 04:00, until 2026-08-29 00:00; applied by a rule" in text
    assert "https://social.example/late  since 2026-07-30 00:00, with no end set; applied by a person" in text


@pytest.mark.postgres
def test_postgresql_serves_the_same(built, house, postgres_url):
    house["config"].write_text(f'{SETTINGS}[store]\nurl = "{postgres_url}"')
    uth("publish", month="2026-07", **house)
    assert (in_force(house), states(house)) == (in_force(built), states(built))


def test_a_young_or_suspended_account_gets_no_standing(house):
    assert "1 year old" in attempt("standing", user=3, now="2026-08-02", **house).refusal(3)
    uth("suspend", user=1, **house)
    assert "suspended" in attempt("standing", user=1, **house).refusal(3)


def test_each_listed_post_has_its_date_and_state_and_a_late_label_names_its_posts(built):
    found = states(built)
    (spam,), (late,) = found["postLabels"], found["lateLabels"]
    assert [(int(post["id"]), post["date"], post["state"]) for post in spam["posts"]] == [
        (HOLDS, "2026-07-31", "holds"),
        (EXPIRED, "2026-07-30", "expired"),
        (LIFTED, "2026-07-29", "lifted"),
    ]
    assert [(post["date"], post["url"]) for post in late["posts"]] == [("2026-07-10", "https://social.example/late")]


def test_a_month_is_loaded_again_only_when_a_decision_on_its_posts_has_changed(house):
    def times_published():
        with open_store(str(house["warehouse"]), load_settings().store) as store:
            assert store.size(store.served_version(STANDING)) == 3  # of four users
            query = "SELECT published_at_ms FROM uth_versions WHERE version = ?"
            slots = STANDING, post_states_bucket(Month(2026, 7))
            return [store._sql(query, store.served_version(slot)) for slot in slots]

    before = times_published()
    uth("publish", standing=True, **house)
    assert times_published()[0] > before[0] and times_published()[1] == before[1]


def test_a_short_export_still_ends_old_decisions_and_a_row_that_came_late_still_counts(house):
    world = World()
    world.rows["posts"] = [row for row in WORLD.rows["posts"] if row["tweetId"] in (HOLDS, LATE)]
    world.apply(LATE, at(32, 23), RULE)
    world.remove(EDIT, at(33, 1), "NSFW_TEXT")
    world.remove(HOLDS, at(32, 23))
    next_day(house, world)
    assert in_force(house) == {"NSFW_TEXT": [LATE], "SPAM": [LATE]}
    assert states(house)["postLabels"][0]["posts"][0]["ended"] == "2026-08-01T23:00:00Z"


def test_a_nightly_snapshot_from_after_midnight_ends_a_label_that_only_an_earlier_one_had(house):
    for day, user in ((2, 1), (3, 2), (4, 2)):
        world = copy.deepcopy(WORLD)
        world.account_snapshot(user, at(33), taken=at(32 + day, 2))
        uth("daily", input=world.write(house["config"].parent / "input"), date=f"2026-08-0{day}", **house)
    (row,) = uth("decisions", date="2026-08-02", format="json", **house).json
    assert (row["source"], row["removedOtherwise"]) == ("unknown", 1)


def test_running_the_first_day_again_corrects_what_came_before_it(house):
    world = copy.deepcopy(WORLD)
    world.rows["label_events"] = [row for row in world.rows["label_events"] if row["tweetId"] != OLD]
    world.write(house["config"].parent / "input")
    said = uth("run", input=house["config"].parent / "input", from_="2026-07-29", to="2026-08-01", **house).err
    assert "label_events has lost rows of 2026-06-10; the named days follow the input" in said and in_force(house) == {
        "NSFW_TEXT": [LATE],
        "SPAM": [HOLDS],
    }


def test_the_figures_follow_the_first_source_past_the_window_while_the_summary_gives_the_last_its_own_delay(built):
    rows = {row["source"]: row for row in uth("decisions", format="json", **JULY, **built).json}
    model = {name: value for name, value in rows["llm"].items() if value}
    assert model == {
        **{"source": "llm", "decisions": 1, "removedByPerson": 1, "confirmedByPerson": 1, "overturned": 1},
        **{"appeals": 1, "appealsGranted": 1, "medianSecondsToAnswer": 25 * 3600 - 60},
        **{"medianSecondsToDecision": 3600, "medianSecondsToReversal": 48 * 3600},
        **{"reversedShareFloor": 1, "reversedShareLow95": 0.2065, "reversedShareHigh95": 1},
    }
    (manual,) = (row for row in uth("summary", month="2026-07", json=True, **built).json if row["source"] == "manual")
    assert manual["medianDelaySeconds"] == 5 * HOUR / 1000


def test_a_label_stays_text_in_a_spreadsheet_and_the_page_holds_no_id(built):
    days = {"from_": "2026-06-01", "to": "2026-07-31", "by": "label,month"}
    first = next(csv.DictReader(io.StringIO(uth("decisions", format="csv", **days, **built).out)))
    assert (first["label"], first["month"]) == ("'=1+1", "2026-06")
    page = uth("decisions", format="html", **days, **built).out
    assert "is a floor" in page and [one for one in (OLD, LIFTED, HOLDS, ERASED) if str(one) in page] == []


def test_statements_are_the_same_each_time_and_name_nobody(built, tmp_path, monkeypatch):
    monkeypatch.setenv("UTH_STATEMENT_KEY", "k" * 32)
    said = uth("statements", from_="2026-05-01", to="2026-07-31", out=tmp_path, **built).out
    assert "wrote 5 statements" in said and "left out 3 decisions" in said
    (on_account,) = json.loads((tmp_path / "statements-2026-05-21-000001.json").read_text())["statements"]
    assert (on_account["content_date"], on_account["application_date"]) == ("2023-10-04", "2026-05-21")
    (on_post,) = json.loads((tmp_path / "statements-2026-07-31-000001.json").read_text())["statements"]
    assert on_post["end_date_visibility_restriction"] == "2026-08-29"
    assert [one for one in (OLD, LIFTED, HOLDS, ERASED) if str(one) in "".join(contents(tmp_path))] == []
    found = uth("statements", find=on_post["puid"], **built).json
    assert (found["userId"], found["postId"], found["label"]) == ("1", str(HOLDS), "SPAM")


def test_erasing_reaches_the_actions_the_decisions_and_the_standing(house):
    uth("erase", user=ERASED, **house)
    everything = "".join(contents(house["warehouse"]))
    assert str(HOLDS) in everything and str(ERASED) not in everything and str(OF_THE_ERASED) not in everything
    assert at(30, 2) not in [
        row["timeMs"] for row in table(house["warehouse"], "daily_actions") if row["action"] == "opened"
    ]
    with open_store(str(house["warehouse"]), load_settings().store) as store:
        assert store.read(ERASED, with_decisions=True).standing.value is None


def test_retention_deletes_what_has_ended_and_keeps_what_is_in_force(house):
    house["config"].write_text(SETTINGS + "[retention]\ndaily_days = 1")
    assert "daily rows are deleted through 2026-07-31" in uth("maintain", **house).out
    assert {row["endedAs"] for row in table(house["warehouse"], "decisions")} == {None}
    assert [row["action"] for row in table(house["warehouse"], "daily_actions")] == ["opened"]  # of one in force
    assert "retention has deleted" in attempt("decisions", **JULY, **house).refusal()
    world = copy.deepcopy(WORLD)
    world.remove(EDIT, at(33), "NSFW_TEXT")
    next_day(house, world)
    assert in_force(house) == {"NSFW_TEXT": [LATE], "SPAM": [HOLDS]}


def test_the_section_off_changes_no_report_and_once_on_again_it_catches_up_even_past_retention(house):
    report, folder = uth("report", user=1, month="2026-07", **house).out, house["config"].parent / "input"
    house["config"].write_text(SETTINGS.replace('"decisions", ', "") + "[retention]\ndaily_days = 1")
    uth("run", input=folder, from_="2026-07-31", to="2026-08-01", **house)
    assert uth("report", user=1, month="2026-07", **house).out == report
    assert "none is published" in attempt("standing", user=1, **house).refusal(3)
    uth("maintain", **house)
    house["config"].write_text(SETTINGS)
    uth("run", catch_up=True, to="2026-08-01", input=folder, **house)
    assert in_force(house) == {"NSFW_TEXT": [LATE, OLD], "SPAM": [HOLDS]}
