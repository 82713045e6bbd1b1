"""What a publish changes is seen before it is served."""

import pytest

from tests.command import attempt, table, uth
from tests.scenario import DAYS, ERASED, SERVED, SETTINGS, july_world, result_of
from tests.world import PERSON, World, at

JULY = {"month": "2026-07"}


def figures(printed):
    lines = (line.replace("->", "").rsplit(None, 2) for line in printed.splitlines() if " -> " in line)
    return {title.strip(): (int(before), int(after)) for title, before, after in lines}


def rebuild(house, tmp_path):
    """User 1 gets another source on a post, user 2 loses every post, and user 3 gains one."""
    world = july_world()
    world.apply(world.rows["posts"][0]["tweetId"], at(33), PERSON)
    world.rows["posts"] = [row for row in world.rows["posts"] if row["userId"] != 2]
    world.post(3, at(29))
    uth("daily", input=world.write(tmp_path / "input"), **DAYS, **house)
    uth("monthly", as_of=DAYS["to"], **JULY, **house)


def test_a_first_publish_counts_its_reports_and_an_unfinished_month_changes_none(first_run):
    printed = first_run[2].out
    assert "2026-07: 3 reports, 3 added, 0 lost, 0 changed" in printed
    assert "2026-08: not final, so no report changes" in printed
    assert figures(printed)["post labels, automated"] == (0, 3)


def test_a_dry_run_prints_what_the_publish_then_does_and_changes_nothing(house, tmp_path):
    rebuild(house, tmp_path)
    before, status, users = result_of(house), uth("status", json=True, **house).json, table(house["warehouse"], "runs")
    dry = uth("publish", dry_run=True, input=tmp_path / "input", **JULY, **house).out
    assert dry.startswith("2026-07: 3 reports, 1 added, 1 lost, 1 changed\n")
    assert figures(dry) == {
        "posts": (12, 9),
        "post labels, automated": (3, 1),
        "post labels, llm": (3, 2),
        "post labels, manual": (3, 3),
        "post labels, unknown": (3, 2),
        "days with an account label": (9, 9),
    }
    assert (result_of(house), uth("status", json=True, **house).json, table(house["warehouse"], "runs")) == (
        before,
        status,
        users,
    )
    assert uth("publish", input=tmp_path / "input", **JULY, **house).out.startswith(dry)


def test_a_dry_run_makes_no_store(house):
    (house["warehouse"] / "serving.sqlite").unlink()
    assert "3 added" in uth("publish", dry_run=True, **JULY, **house).out
    assert not (house["warehouse"] / "serving.sqlite").exists()


def test_a_later_as_of_day_alone_changes_no_report(house, tmp_path):
    house["config"].write_text(SETTINGS + "[publish]\nmax_change = 0")
    uth("monthly", as_of="2026-08-20", **JULY, **house)
    assert "3 reports, 0 added, 0 lost, 0 changed" in uth("publish", **JULY, **house).out


def test_a_large_change_is_held_back_until_it_is_accepted(house, tmp_path):
    served = result_of(house)["export"]
    rebuild(house, tmp_path)
    house["config"].write_text(SETTINGS + "[publish]\nmax_change = 0.5")
    assert "2026-07 would change by 75.00%" in attempt("publish", **JULY, **house).refusal()
    assert "held back" in attempt("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house).refusal()
    assert result_of(house)["export"] == served
    uth("publish", accept=True, **JULY, **house)
    assert result_of(house)["export"] != served


def test_a_cut_off_users_dataset_is_held_back_and_does_not_replace_the_table(house, tmp_path):
    world, users = World(), table(house["warehouse"], "users")
    world.user(1)
    house["config"].write_text(SETTINGS + "[publish]\nmax_change = 0.5")
    result = attempt("publish", input=world.write(tmp_path / "cut"), **JULY, **house)
    assert "1 report, 0 added, 2 lost" in result.out and "users: 1, 0 added, 3 lost" in result.out
    assert "users would change by 75.00%" in attempt("users", input=tmp_path / "cut", **house).refusal()
    assert table(house["warehouse"], "users") == users


@pytest.mark.parametrize("settings", ["min_posts = 0", "min_posts = 5", "min_posts = 0\nmin_account_age_days = 0"])
def test_the_reports_that_a_publish_counts_are_those_that_export_gives(house, tmp_path, settings):
    world = World()
    world.user(1, suspended=True)
    world.user(2, createdAtMsec=at(31) + 10**13)
    world.user(3)
    house["config"].write_text(f"[report]\n{settings}")
    printed = uth("publish", input=world.write(tmp_path / "users"), **JULY, **house).out
    assert printed.startswith(f"2026-07: {len(uth('export', **JULY, **house).out.splitlines())} report")


def test_neither_a_publish_nor_a_rollback_takes_a_final_month_out_of_service_unasked(house):
    served = result_of(house)["export"]
    uth("monthly", as_of="2026-08-02", **JULY, **house)
    assert "this build of it is not final" in attempt("publish", **JULY, **house).refusal()
    uth("publish", accept=True, **JULY, **house)
    uth("monthly", as_of=DAYS["to"], **JULY, **house)
    uth("publish", **JULY, **house)
    assert "previous version of 2026-07 is not final" in attempt("publish", rollback=True, **JULY, **house).refusal()
    assert result_of(house)["export"] == served


def test_a_rollback_shows_in_status_and_its_version_is_neither_exported_nor_caught_up(house, tmp_path):
    served = result_of(house)["export"]
    rebuild(house, tmp_path)
    uth("publish", **JULY, **house)
    uth("publish", rollback=True, **JULY, **house)
    uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house)
    uth("erase", user=ERASED + 1, **house)
    assert result_of(house)["export"] == served and "rolled back" in uth("status", **house).out
    assert "withdrawn by a rollback" in attempt("export", to_table=True, **house, **SERVED).refusal()
    uth("publish", **JULY, **house)
    assert "rolled back" not in uth("status", **house).out


def test_a_build_that_was_rolled_back_is_not_served_again_when_the_store_is_lost(house, tmp_path):
    uth("publish", **JULY, **house)
    uth("publish", rollback=True, **JULY, **house)
    (house["warehouse"] / "serving.sqlite").unlink()
    assert "was rolled back" in uth("run", catch_up=True, to=DAYS["to"], input=tmp_path / "input", **house).err
    assert "not published" in attempt("report", user=1, **house, **SERVED).refusal(3)


def test_forgetting_the_settings_does_not_turn_the_guard_off(house):
    house["config"].write_text(SETTINGS + "[publish]\nmax_change = 0.5")
    uth("publish", **JULY, **house)
    assert "[publish] max_change" in attempt("publish", warehouse=house["warehouse"], **JULY).refusal()
