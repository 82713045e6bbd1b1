"""Hand-worked daily rows for post ids, late labels and takedowns."""

import pytest

from tests.plans import daily_rows
from tests.world import HOUR, MODEL, PERSON, RULE, World, at, july
from uth_idl.settings import PostSettings, ReportSettings, Settings

WORLD = World()
MANY = [WORLD.post(1, at(1, 0, n)) for n in range(503)]
for post in MANY:
    WORLD.apply(post, at(1, 1), RULE)


def late(user, written, *applies):
    post = WORLD.post(user, written)
    for time, by in applies:
        WORLD.apply(post, time, by)
    return post


late(10, at(-10), (at(2), PERSON), (at(4), MODEL))
late(11, at(-10), (at(-9), RULE), (at(2), PERSON))
late(12, at(-10), (at(-1), PERSON), (at(2), PERSON))
late(13, at(-40), (at(2), PERSON))
late(14, at(1), (at(8), RULE))
WORLD.snapshot(late(15, at(-10), (at(2), PERSON)), None)
late(16, at(2), (at(2, 0, -3000), RULE))
late(17, at(2), (at(2, 0, -3001), RULE))


def withheld(user, *steps):
    post = WORLD.post(user, at(1))
    for day, country, action, *reason in steps:
        WORLD.takedown(at(day) + HOUR, country, *reason, action=action, tweetId=post)


withheld(20, (1, "de", "Applied"), (3, "FR", "Applied"))
withheld(21, (1, "DE", "Applied"), (2, "FR", "Applied"), (3, "DE", "Removed"), (4, "FR", "Removed"))
withheld(22, (1, "DE", "Applied"), (2, "xx", "Applied"), (2, None, "Applied", "dmca"))
WORLD.takedown(at(1, 12), "DE", userId=23)
WORLD.takedown(at(3), "FR", userId=23)
WORLD.takedown(at(3, 1), "DE", action="Removed", userId=23)
WORLD.takedown(at(5), "FR", action="Removed", userId=23)


@pytest.fixture(scope="module")
def rows(spark, tmp_path_factory):
    report = ReportSettings(sections=("post_ids", "late_labels", "takedowns"))
    settings = Settings(report=report, posts=PostSettings(late_days=30, early_label_seconds=3))
    found = daily_rows(spark, WORLD.write(tmp_path_factory.mktemp("sections")), july(1, 9), settings)
    return lambda name, user: [row for row in found[f"daily_{name}"] if row.userId == user]


def takedowns(rows, user, day):
    found = [row for row in rows("post_labels", user) if row.asOfYyyymmdd == 20260700 + day]
    return sorted((row.label, row.countryCodes, row.carried, row.removed) for row in found)


def test_ids_are_the_newest_500_and_the_count_is_not_capped(rows):
    assert {(row.carried, tuple(row.postIds)) for row in rows("post_labels", 1)} == {(503, tuple(MANY[:2:-1]))}


def test_a_label_is_late_once_on_the_day_of_its_first_apply(rows):
    assert [(row.dayYyyymmdd, row.source, row["count"]) for row in rows("late_labels", 10)] == [(20260702, "manual", 1)]


def test_the_first_millisecond_past_the_window_is_late_and_is_not_counted_twice(rows):
    assert (len(rows("late_labels", 14)), rows("post_labels", 14)) == (1, [])


@pytest.mark.parametrize("user", [11, 12, 13, 15], ids=["in window", "last month", "too old", "undated snapshot"])
def test_a_label_that_was_there_before_or_is_on_too_old_a_post_is_not_late(rows, user):
    assert rows("late_labels", user) == []


def test_the_tolerance_admits_labels_slightly_older_than_their_post(rows):
    assert (len(rows("post_labels", 16)), rows("post_labels", 17)) == (8, [])


def test_withheld_in_de_and_later_also_in_fr_is_one_post_in_one_row(rows):
    assert takedowns(rows, 20, 2) == [("LegalRequest", ["DE"], 1, 0)]
    assert takedowns(rows, 20, 8) == [("LegalRequest", ["DE", "FR"], 1, 0)]


def test_a_set_that_ends_empty_is_removed_under_its_last_countries(rows):
    assert takedowns(rows, 21, 8) == [("LegalRequest", ["FR"], 1, 1)]


def test_worldwide_covers_every_country_and_each_reason_counts_apart(rows):
    assert takedowns(rows, 22, 8) == [("Dmca", [], 1, 0), ("LegalRequest", ["XX"], 1, 0)]


def test_a_withheld_account_is_judged_at_midnight(rows):
    found = {row.dayYyyymmdd % 100: row.countryCodes for row in rows("account_labels", 23)}
    assert found == {2: ["DE"], 3: ["DE", "FR"], 4: ["FR"]}
