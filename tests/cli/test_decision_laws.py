"""Seeded random input, run in pieces and held against a plain model."""

import shutil
from collections import Counter, defaultdict
from dataclasses import asdict, fields

import pytest

from tests import decision_model
from tests.command import attempt, contents, table, uth
from tests.world import PRIVATE, at, random_world, with_every_kind_of_decision, with_random_appeals
from uth_idl.days import iso_seconds
from uth_idl.labels import FLAG_LABEL, FLAG_LABEL_NAME
from uth_jobs.planning.left_out import WHY

WORLD = with_random_appeals(with_every_kind_of_decision(random_world(seed=5, users=30), seed=5), seed=5)
SETTINGS = """
[posts]
observation_days = 2
late_days = 5
[report]
min_account_age_days = 0
sections = ["decisions"]
"""


def run_days(house, first, last):
    uth("daily", input=house["config"].parent / "input", from_=f"2026-07-{first:02}", to=f"2026-07-{last:02}", **house)
    uth("publish", standing=True, **house)


def prepared(folder, world):
    world.write(folder / "input", files=2)
    (folder / "uth.toml").write_text(SETTINGS)
    return {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    house = prepared(tmp_path_factory.mktemp("decisions"), WORLD)
    for first, last in ((1, 5), (6, 6), (7, 12)):
        run_days(house, first, last)
    return house


@pytest.fixture
def house(built, tmp_path):
    shutil.copytree(built["config"].parent, tmp_path, dirs_exist_ok=True)
    return {"warehouse": tmp_path / "warehouse", "config": tmp_path / "uth.toml"}


def modelled(last_day):
    return decision_model.decisions(WORLD, at(last_day + 1))


def require_as_modelled(house, last_day):
    names = [field.name for field in fields(decision_model.Decision)]
    stored = Counter(tuple(row[name] for name in names) for row in table(house["warehouse"], "decisions"))
    assert stored == Counter(tuple(asdict(decision).values()) for decision in modelled(last_day))


def figures(house):
    rows = uth("decisions", from_="2026-06-01", to="2026-07-12", by="subject,source", format="json", **house).json
    return {(row.pop("subject"), row.pop("source")): row for row in rows}


def test_days_run_in_pieces_give_the_decisions_of_the_model(built):
    endings = Counter((decision.endedAs, decision.postId is None) for decision in modelled(12))
    assert len(endings) == 8 and min(endings.values()) > 2
    require_as_modelled(built, 12)


def test_the_figures_count_those_decisions_and_their_appeals(built):
    expected = defaultdict(Counter)
    for decision in modelled(12):
        removed = "removedByPerson" if decision.endedBy == "manual" else "removedOtherwise"
        counts = expected["post" if decision.postId else "account", decision.source or "unknown"]
        counts.update(
            [
                "decisions",
                {None: "inForce", "expired": "expired", "removed": removed, "noted": "noted"}[decision.endedAs],
            ]
        )
        appeals = list(decision_model.appeals(WORLD, decision, at(13)))
        counts.update(confirmedByPerson=decision.isConfirmed, appeals=len(appeals))
        counts.update(appealsGranted=appeals.count("granted"), appealsOpen=appeals.count("open"))
        counts.update(overturned=decision.endedBy == "manual" or "granted" in appeals)
    total = sum(expected.values(), Counter())
    assert len(total) == 11
    found = {group: {name: row[name] for name in total} for group, row in figures(built).items()}
    assert found == {group: {name: counts[name] for name in total} for group, counts in expected.items()}


def test_each_standing_is_what_the_model_has_in_force(built):
    for user in range(1, 31):
        standing = uth("standing", user=user, **built).json
        held = [(row["label"], "None", row) for row in standing["accountLabels"]]
        held += [(row["label"], post["id"], post) for row in standing["postLabels"] for post in row["posts"]]
        assert standing["asOf"] == "2026-07-12"
        terms = ("scope", "reason", "source", "since", "until")
        assert {(label, post, *map(row.get, terms)) for label, post, row in held} == {
            (
                one.label.replace(FLAG_LABEL, FLAG_LABEL_NAME),
                str(one.postId),
                one.scope,
                one.reason,
                one.source or "unknown",
                iso_seconds(one.startedMs),
                until,
            )
            for one in modelled(12)
            for until in [one.expiresMs and iso_seconds(one.expiresMs)]
            if one.userId == user and one.endedMs is None
        }


def test_each_history_has_every_decision_of_the_model_newest_first(built):
    states = {None: "inForce", "removed": "lifted", "expired": "expired", "noted": "noted"}
    for user in range(1, 31):
        found = uth("history", user=user, **built).json["decisions"]
        terms = ("postId", "scope", "since", "state", "reason", "isConfirmed")
        assert Counter((*map(row.get, terms), "appeal" in row) for row in found) == Counter(
            (post, one.scope, iso_seconds(one.startedMs), states[one.endedAs], one.reason, one.isConfirmed, is_appealed)
            for one in modelled(12)
            if one.userId == user
            for post, is_appealed in [(one.postId and str(one.postId), any(decision_model.appeals(WORLD, one, at(13))))]
        )
        assert [row["since"] for row in found] == sorted((row["since"] for row in found), reverse=True)
        assert len({row["id"] for row in found}) == len(found)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_every_action_is_in_a_decision_or_counted_under_a_reason_that_is_warned_of(house, tmp_path, seed):
    """The first world has run in pieces. By the last day here, every post has been written."""
    world, days = WORLD, {"catch_up": True, "from_": "2026-07-01", "to": "2026-07-15"}
    if seed:
        world = with_every_kind_of_decision(random_world(seed, users=15), seed)
        house = prepared(tmp_path / "new", world)
    warnings = uth("run", input=house["config"].parent / "input", **days, **house).err
    expected, counted = decision_model.left_out(world, at(16)), uth("status", json=True, **house).json["leftOut"]
    assert len(expected) == 4 and {reason: counted[reason] for reason in expected} == expected
    assert seed is None or all(WHY[reason] in warnings for reason in expected)


def test_one_range_of_shuffled_and_doubled_input_gives_the_same_figures_before_any_publish(built, tmp_path):
    house = prepared(tmp_path, WORLD.shuffled_and_doubled())
    uth("daily", input=tmp_path / "input", from_="2026-07-01", to="2026-07-12", **house)
    assert figures(house) == figures(built)
    assert not (house["warehouse"] / "decisions").exists()


def test_running_a_day_again_changes_nothing_and_makes_no_day_stale(house):
    run_days(house, 8, 8)
    require_as_modelled(house, 12)


def test_forgetting_the_last_days_takes_the_decisions_back_and_the_standing_out_of_service(house):
    uth("forget", from_="2026-07-05", to="2026-07-12", **house)
    require_as_modelled(house, 4)
    assert "none is published" in attempt("standing", user=1, **house).refusal(3)
    uth("forget", from_="2026-07-01", to="2026-07-04", **house)
    assert table(house["warehouse"], "decisions") == table(house["warehouse"], "daily_actions") == []


def test_without_its_first_days_a_warehouse_claims_nothing_until_the_next_day_has_read_them_again(house):
    uth("forget", from_="2026-07-01", to="2026-07-06", **house)
    assert "run 2026-07-12 again" in attempt("decisions", date="2026-07-08", **house).refusal()
    run_days(house, 13, 13)
    require_as_modelled(house, 13)


def test_no_table_and_no_store_holds_who_moderated(built):
    everything = "".join(contents(built["warehouse"])).lower()
    assert "manual" in everything and [word for word in PRIVATE if word in everything] == []
