"""What the released code stored, opened by this code; and the other way round."""

import json
import os
import shutil

import pytest

from bench import release
from tests import scenario
from tests.command import attempt, uth
from tests.nightly import FIRST, KEPT, LAST, OLD, Platform
from tests.nightly import SETTINGS as WITH_DECISIONS
from tests.processes import QUICK_SPARK, in_process_of_its_own
from tests.scenario import DAYS, ERASED, SERVED, SETTINGS, result_of
from tests.world import at

pytestmark = pytest.mark.released


def commands_of(commit, folder, **variables):
    """Gives a function that runs a command of that release."""
    env = {name: os.environ[name] for name in ("PATH", "HOME", "JAVA_HOME") if name in os.environ}
    env |= {"PYTHONPATH": release.python_path(release.unpacked(folder, commit))} | variables
    return lambda *words, **options: in_process_of_its_own(*words, env=env, **options)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return commands_of(release.FIRST, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def written(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format 1")
    conf = "".join(f'"{key}" = "{value}"\n' for key, value in QUICK_SPARK.items())
    house = scenario.prepare(
        folder, f'{SETTINGS}sections = ["post_ids"]\n[store]\nurl = "own.sqlite"\n[spark.conf]\n{conf}'
    )
    released("run", input=folder / "input", **house, **DAYS).require_success()
    released("suspend", user=2, **house).require_success()
    shutil.copytree(folder, folder.with_name("format 1 kept"))
    return folder, house, released("export", **house, **SERVED).out


@pytest.fixture
def house(spark, written):
    """In the same place for each test, since format 1 knew its store by an absolute path."""
    shutil.rmtree(written[0])
    shutil.copytree(written[0].with_name("format 1 kept"), written[0])
    return written[1]


def test_reading_changes_nothing_so_the_old_release_goes_on_serving(house, written, released):
    assert uth("export", **house, **SERVED).out == written[2] != ""
    assert uth("status", json=True, **house).json["months"][0]["published"]["served"]
    assert released("export", **house, **SERVED).out == written[2]


def test_the_first_write_migrates_and_the_old_release_then_refuses(house, written, released):
    before = result_of(house)
    assert "post_ids, [store] url" in attempt("publish", month="2026-07", warehouse=house["warehouse"]).refusal()
    uth("run", input=written[0] / "input", date="2026-07-30", **house)
    assert result_of(house) == before
    assert "has format 3" in released("report", user=1, **house, **SERVED).refusal()
    assert "has format 3" in released("suspend", user=1, **house | {"warehouse": "elsewhere"}).refusal()
    (written[0] / "own.sqlite").unlink()
    uth("publish", month="2026-07", **house)
    assert result_of(house) == before  # with user 2 still suspended


def test_an_erase_reaches_the_store_that_the_old_release_published_to(house, written):
    (written[0] / "other.toml").write_text(SETTINGS)
    uth("erase", user=ERASED, warehouse=house["warehouse"], config=written[0] / "other.toml")
    assert [json.loads(line)["userId"] for line in uth("export", **house, **SERVED).out.splitlines()] == ["1"]


@pytest.mark.parametrize("done", ["half a manifest", "the manifest", "the store"])
def test_a_migration_that_was_cut_short_is_finished_by_the_next_write(house, written, done):
    old_manifest, store = (house["warehouse"] / "manifest.json").read_text(), (written[0] / "own.sqlite").read_bytes()
    uth("users", input=written[0] / "input", **house)
    if done != "the manifest":
        (house["warehouse"] / "manifest.json").write_text(old_manifest)
        (house["warehouse"] / "manifest.json.new").write_text('{"days": {')
    if done != "the store":
        (written[0] / "own.sqlite").write_bytes(store)
    assert uth("export", **house, **SERVED).out == written[2]
    uth("publish", month="2026-07", **house)
    assert (uth("export", **house, **SERVED).out, uth("stores", **house).out) == (
        written[2],
        f"{written[0]}/own.sqlite\n",
    )


def with_keys_of(old, new):
    """`new` without the keys that later releases have added."""
    if isinstance(old, dict):
        return {key: with_keys_of(value, new[key]) for key, value in old.items()}
    return [with_keys_of(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def test_format_2_keeps_its_standing_through_an_upgrade_and_then_takes_in_late_input(spark, tmp_path):
    released = commands_of(release.LAST, tmp_path / "release", UTH_ENGINE="sail")
    platform = Platform(tmp_path)
    platform.house["config"].write_text(WITH_DECISIONS)
    night = {"input": platform.world.write(tmp_path / "input"), "catch_up": True, "to": LAST} | platform.house
    released("run", from_=FIRST, **night).require_success()
    standing, report = released("standing", user=1, **platform.house).json, platform.report()
    assert with_keys_of(standing, platform.standing()) == standing

    del platform.world.rows["posts"][0], platform.world.rows["label_events"][0]  # purged before the upgrade
    platform.catch_up()
    assert (with_keys_of(standing, platform.standing()), platform.report()) == (standing, report)
    assert "has format 3" in released("standing", user=1, **platform.house).refusal()

    platform.world.remove(KEPT, at(31))
    platform.catch_up()
    assert platform.in_force() == {("NSFW_TEXT", OLD)}
