import json
from dataclasses import replace

import pytest

from tests.planning.pipeline import (
    ACTIONS,
    AUGUST,
    COUNTS,
    ELIGIBLE,
    JULY,
    JUNE,
    LATE_LABELS,
    Pipeline,
    day,
    days,
    days_built,
    ran,
    steps_of,
)
from uth_idl.errors import NewerFormat, Refused, UthError
from uth_idl.ids import erasure_digest
from uth_idl.settings import InputSettings, PostSettings, Settings
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.manifest import Manifest, State, StoreEntry
from uth_jobs.planning.serving import needs_replay
from uth_jobs.planning.steps import BuildDays, Plan


def old_days(first, last=None, **entry):
    return {str(one): {"complete": True, "run_id": "r"} | entry for one in days(first, last)}


def days_with_decisions(first, last):
    return old_days(first, last, sections=["decisions"]) | old_days(first, sections=["decisions"], opening=True)


def migrated(version, **values):
    return Manifest.parse(json.dumps({"format_version": version, "observation_days": 7} | values), "house")


def upgraded(*sections, **values):
    """A warehouse of format 2 for 05-01 to 08-14, and its input."""
    pipeline = Pipeline(*sections)
    pipeline.arrive("05-01", "08-14")
    pipeline.manifest = migrated(2, **{"days": days_with_decisions("05-01", "08-14")} | values)
    return pipeline


def test_a_manifest_is_read_as_it_was_written():
    pipeline = ran("06-20", "08-14", "decisions", "late_labels", daily_days=30)
    pipeline.maintain()
    pipeline.gain("posts", "01-05")
    pipeline.lose("label_events", "07-20")
    pipeline.catch_up("08-14")
    pipeline.roll_back(JULY)
    pipeline.cut_short("08-14")
    manifest = replace(pipeline.manifest, erased=[erasure_digest(1)], stores=[StoreEntry("db", None)], text_ids=True)
    manifest.feeds["posts"].days_read = ("2025-06-01", "2025-08-14")
    again = Manifest.parse(manifest.to_json(), "house")
    assert (again, again.to_json()) == (manifest, manifest.to_json())
    assert again.month_builds["2025-07"].state is State.WHOLE
    assert again.is_withdrawn(JULY)


def test_a_new_manifest_states_its_format():
    assert json.loads(Manifest(7).to_json()) == {"format_version": 3, "observation_days": 7}


def test_a_newer_format_is_refused():
    with pytest.raises(NewerFormat, match="upgrade uth"):
        migrated(4)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"observation_days": 7}',
        '{"format_version": 3}',
        '{"format_version": 3, "observation_days": 7, "standing": {"state": "fine"}}',
        '{"format_version": 2, "observation_days": 7, "days": {"2025-07-01": {}}}',
    ],
)
def test_a_damaged_manifest_is_named(text):
    with pytest.raises(UthError, match="in house is damaged"):
        Manifest.parse(text, "house")


@pytest.mark.parametrize(
    "settings", [Settings(posts=PostSettings(observation_days=8)), Settings(inputs=InputSettings(text_ids=True))]
)
def test_the_window_and_the_kind_of_ids_are_fixed(settings):
    with pytest.raises(Refused, match="house"):
        Manifest(7).require_window(settings, "house")


@pytest.mark.parametrize("version", [1, 2])
def test_an_empty_old_manifest_becomes_an_empty_one(version):
    manifest = migrated(version)
    assert (manifest.format_version, manifest.span, manifest.actions, manifest.replay) == (3, None, {}, None)


def test_format_1_keeps_its_days_its_months_and_the_erased():
    entries = old_days("07-01", "08-07", sections=["post_ids"], input="/in") | old_days("07-05", complete=False)
    manifest = migrated(1, days=entries, months={"2025-07": {"as_of": "2025-08-07"}}, erased=["digest"])
    assert manifest.gaps(days("07-01", "08-07")) == [days("07-05")]
    assert (manifest.final_months(), manifest.is_published(JULY)) == ([JULY], True)
    assert (manifest.erased, manifest.users_folder) == (["digest"], "/in")
    assert manifest.settings_used == {"daily": ["the section post_ids"]}
    assert Manifest.parse(manifest.to_json(), "house") == manifest


@pytest.mark.parametrize(("store", "address"), [("/data/serving.db", "/data/serving.db"), ("postgresql://db/u", None)])
def test_format_1_remembers_its_last_store(store, address):
    manifest = migrated(1, store=store)
    assert (manifest.stores, manifest.settings_used["publish"]) == ([StoreEntry(store, address)], ["[store] url"])


@pytest.mark.parametrize(
    ("entry", "state"),
    [
        ({}, State.WHOLE),
        ({"complete": False}, State.UNFINISHED),
        ({"stale": True}, State.UNFINISHED),
        ({"expired": True, "stale": True}, State.EXPIRED),
    ],
)
def test_the_flags_of_a_day_of_format_2_become_the_state_of_its_tables(entry, state):
    run = migrated(2, days=old_days("07-01", sections=["late_labels"], early=True, **entry)).day_runs["2025-07-01"]
    assert {table: build.state for table, build in run.tables.items()} == dict.fromkeys([*COUNTS, LATE_LABELS], state)
    assert run.is_early


def test_the_flags_of_a_month_of_format_2_keep_their_meaning():
    months = {
        "2025-06": {"as_of": "2025-07-07", "published": True, "withdrawn": True},
        "2025-07": {"as_of": "2025-08-07", "published": True, "stale": True},
        "2025-08": {"as_of": "2025-08-07"},
    }
    manifest = migrated(2, days=old_days("06-20", "08-07"), months=months)
    assert list(filter(manifest.is_published, [JUNE, JULY, AUGUST])) == [JUNE, JULY]
    assert list(filter(manifest.is_withdrawn, [JUNE, JULY, AUGUST])) == [JUNE]
    assert list(filter(Freshness(manifest).is_month_stale, [JUNE, JULY, AUGUST])) == [JULY]


@pytest.mark.parametrize(
    ("entries", "known"),
    [
        (old_days("07-01", "07-10"), None),
        (days_with_decisions("07-01", "07-10"), "07-10"),
        (days_with_decisions("07-01", "07-10") | old_days("07-06"), "07-05"),
        (days_with_decisions("07-01", "07-10") | days_with_decisions("07-20", "07-20"), "07-10"),
        (days_with_decisions("07-01", "07-10") | days_with_decisions("07-20", "07-21"), "07-21"),
    ],
)
def test_format_2_knows_the_actions_through_its_last_unbroken_run_of_days(entries, known):
    assert migrated(2, days=entries).actions_known_through() == (known and day(known))


@pytest.mark.parametrize("sound_through", [None, "2025-07-08"])
def test_the_decisions_of_format_2_stay_as_right_and_as_deleted_as_they_were(sound_through):
    decisions = {"as_of": "2025-07-10", "sound_through": sound_through, "settled_through": "2025-06-30"}
    manifest = migrated(2, days=days_with_decisions("06-20", "07-10"), decisions=decisions)
    assert (manifest.actions_expired_through(), needs_replay(manifest)) == (day("06-30"), bool(sound_through))


def test_the_first_catch_up_after_an_upgrade_rechecks_45_days_and_loses_no_row():
    pipeline = upgraded("decisions")
    plan = pipeline.catch_up("08-14")
    (step,) = steps_of(plan, BuildDays)
    assert (step.days, step.tables, plan.warnings) == (days("07-01", "08-14"), (*COUNTS, ACTIONS), [])
    assert set(step.keeping) == set(step.tables)
    assert pipeline.catch_up("08-14") == Plan()


def test_an_upgrade_with_text_ids_keeps_the_texts_of_lost_rows_too():
    pipeline = upgraded(text_ids=True)
    pipeline.settings = Settings(inputs=InputSettings(text_ids=True))
    plan = pipeline.catch_up("08-14")
    assert (set(plan.steps[0].keeping), plan.warnings) == ({*COUNTS, "daily_id_texts"}, [])


def test_an_old_day_that_format_2_knew_as_stale_gets_its_actions_anew_too():
    entries = days_with_decisions("05-01", "08-14") | old_days("05-20", sections=["decisions"], stale=True)
    plan = upgraded("decisions", days=entries).catch_up("08-14")
    assert days_built(plan, ELIGIBLE)[0] == days("05-20")
    assert days_built(plan, ACTIONS) == [days("05-20", "08-14")]


def test_late_rows_for_an_old_day_of_format_2_are_warned_of():
    pipeline = upgraded("decisions")
    pipeline.catch_up("08-14")
    pipeline.gain("label_events", "05-20")
    (warning,) = pipeline.catch_up("08-14").warnings
    assert "`uth run --catch-up --from 2025-05-20`" in warning
    assert days_built(pipeline.catch_up("08-14", since="05-20"), ELIGIBLE) == [days("05-20", "06-30")]
    assert pipeline.catch_up("08-14") == Plan()


def test_late_rows_for_a_day_that_format_2_had_deleted_fail_the_run():
    pipeline = upgraded(days=old_days("05-01", "07-31", expired=True) | old_days("08-01", "08-14"))
    assert pipeline.catch_up("08-14").failure is None
    pipeline.gain("label_events", "07-10")
    assert "retention has deleted" in pipeline.catch_up("08-14").failure
