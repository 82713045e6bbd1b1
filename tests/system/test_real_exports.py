"""The logs in ../shared/exports that each stand for a kind of misreading, from their settings to a history."""

from pathlib import Path

import pytest

from tests.command import table, uth

EXPORTS = Path(__file__).parents[3] / "shared" / "exports"

pytestmark = [
    pytest.mark.conformance,
    pytest.mark.skipif(not EXPORTS.is_dir(), reason="needs ../shared"),
    pytest.mark.usefixtures("spark"),
]


def settings_of(name, folder, *, is_drafted=False):
    if is_drafted or not (EXPORTS / name / "uth.toml").exists():
        uth("init", EXPORTS / name / "dump", out=folder)
        return folder / "uth.toml"
    return EXPORTS / name / "uth.toml"


def run(config, folder, first="2026-07-29", last="2026-08-02"):
    house = {"warehouse": folder / "warehouse", "config": config}
    return house, uth("run", from_=first, to=last, **house).err


def told(house, user):
    decisions = uth("history", user=user, **house).json["decisions"]
    names = ("kind", "postId", "label", "scope", "source", "state")
    return sorted(" ".join(filter(None, map(one.get, names))) for one in decisions)


@pytest.mark.parametrize(
    ("name", "histories"),
    [
        (
            "comment-id-collision",
            {
                7: ["post 1 spam automated inForce"],
                8: ["account limited manual inForce", "comment 1 harassment manual inForce"],
            },
        ),
        ("cdc-history-rows", {"ada": ["post p1 spam automated inForce"], "bo": []}),
        ("one-row-per-label", {"ada": ["post p1 spam automated lifted", "post p2 spam manual inForce"]}),
        (
            "boolean-action",
            {
                1: ["post 11 remove_post unknown inForce", "post 12 remove_post unknown lifted"],
                2: ["account ban_from_community 5 unknown inForce", "account ban_from_community 6 unknown lifted"],
            },
        ),
        ("appended-header", {7: ["post 41 spam automated inForce", "post 42 spam manual inForce"], 8: []}),
    ],
)
def test_each_person_is_told_of_their_own_decisions(tmp_path, name, histories):
    house, _ = run(settings_of(name, tmp_path), tmp_path)
    assert {user: told(house, user) for user in histories} == histories
    if name == "cdc-history-rows":
        assert not any(user["suspended"] for user in table(house["warehouse"], "users"))


def test_a_log_in_local_time_is_warned_of_until_its_zone_is_set(tmp_path):
    config = settings_of("local-time-log", tmp_path)
    assert "2 events of label_events come before their posts" in run(config, tmp_path / "utc")[1]
    config.write_text(config.read_text().replace('# time_zone = ""', 'time_zone = "America/Los_Angeles"'))
    assert told(run(config, tmp_path)[0], "ada") == ["post p1 spam automated inForce", "post p2 spam automated inForce"]


def test_a_row_with_both_times_of_an_appeal_gives_both(tmp_path):
    assert "closes more appeals than it opens" in uth("check", config=settings_of("appeal-one-row", tmp_path)).err
    config = settings_of("appeal-one-row", tmp_path, is_drafted=True)
    config.write_text(config.read_text().replace('# destroy = ""', 'destroy = "Applied"'))
    house, _ = run(config, tmp_path)
    histories = (uth("history", user=110_000_000_000_000_000 + n, **house).json["decisions"] for n in (1, 2))
    assert [{one["appeal"]["state"] for one in found if "appeal" in one} for found in histories] == [
        {"granted"},
        {"denied"},
    ]


def test_a_repost_of_xs_api_is_not_counted(tmp_path):
    house, _ = run(settings_of("x-retweets-counted", tmp_path), tmp_path, "2021-04-08", "2021-04-08")
    assert [row["count"] for row in table(house["warehouse"], "daily_eligible_posts")] == [1]


def test_a_json_list_is_read(tmp_path):
    house, _ = run(settings_of("json-list", tmp_path), tmp_path, "2020-03-01", "2020-03-01")
    assert told(house, "ada") == ["post t1_a removed manual inForce"]


def test_a_row_that_no_dataset_takes_is_told_of(tmp_path):
    assert "1  left out: target_type" in uth("init", EXPORTS / "target-type-dropped" / "dump", out=tmp_path).out
    assert "no dataset's `where` takes 1 row" in uth("check", config=tmp_path / "uth.toml").err
