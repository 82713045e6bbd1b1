import random
from datetime import timedelta

import pytest

from tests.planning.pipeline import day, days
from uth_idl.days import Days
from uth_jobs.planning.habits import silences

FIRST = day("07-01")
ROWS = {"?": None, ".": 0, "x": 1, "4": 4, "7": 7, "#": 1_000}
MONTH = 28


def found_in(marks, **options):
    """A mark for each day from FIRST on."""
    by_day = {FIRST + timedelta(place): ROWS[mark] for place, mark in enumerate(marks)}
    return list(silences(by_day, max(by_day), **options))


def outages_in(marks, **options):
    """The marks again, with a "!" for each day of an outage."""
    lacking = {(one - FIRST).days for found in found_in(marks, **options) if found.is_outage for one in found.days}
    return "".join("!" if place in lacking else mark for place, mark in enumerate(marks))


@pytest.mark.parametrize(
    ("marks", "since"),
    [
        ("xxxxx", None),
        ("xxxx.", "07-05"),
        ("xxx....", "07-04"),
        ("xxx...x", None),
        (".....", None),
        ("xx...", None),  # too new to have a habit
        ("x.x......", None),
        ("x..x..x.......", None),  # usually has no rows
        ("xxx.xxx.xx.", None),  # one empty day is usual for it
        ("xxx.xxx.xx..", "07-11"),
        ("###...###.", "07-10"),  # an outage is no habit
    ],
)
def test_a_feed_is_silent_if_it_usually_has_rows_and_lately_has_none(marks, since):
    assert [one.days.first for one in found_in(marks) if not one.has_ended] == ([day(since)] if since else [])


@pytest.mark.parametrize(
    "marks",
    [
        "###!#",
        "####x!!x###",  # it stopped and went on in the course of a day
        "####!!!###!##",
        "###" + "!" * 60 + "#",
        "#" * MONTH + "!" * 16 + "#####" + "!" * 29,
        "777!7",
        "x.x.....x....x" + "#" * 14 + "!#",  # it has become busy
        "4" * MONTH + ".4",
        "4" * MONTH + "!!4",
        "x" * MONTH + "..x",
        "x" * MONTH + "!!!x",
        "xxx.xx.xxx.x....x",
        "#..#..#.......#",
    ],
)
def test_the_busier_a_feed_the_fewer_empty_days_are_an_outage(marks):
    assert outages_in(marks.replace("!", ".")) == marks


@pytest.mark.parametrize("pattern", ["#####..", "####.", "#" * 11 + "."])
def test_weekends_and_gaps_that_come_often_become_a_habit_whether_or_not_they_are_listed(pattern):
    marks = pattern * 12 + "#"
    assert outages_in(marks) == pattern.replace(".", "!") * 4 + pattern * 8 + "#"
    assert outages_in(marks, quiet=[Days(FIRST, FIRST + timedelta(len(pattern) * 4))]) == marks


@pytest.mark.parametrize("told", [{"days_of_rest": (5, 6)}, {"quiet": [days("07-01", "07-28")]}])
def test_days_of_rest_are_no_silence_and_do_not_hide_an_outage_on_a_working_day(told):
    weeks = "####..#" * 8  # FIRST is a Tuesday
    assert outages_in(weeks + "#.##..#", **told) == weeks + "#!##..#"
    assert outages_in(weeks[:-1] + "....#..#", **told) == weeks[:-1] + "!!!!#..#"
    assert found_in(weeks + "####..", **told) == []


@pytest.mark.parametrize("holidays", ["..", "...#####.##", "." * 16 + "####"])
def test_holidays_are_no_silence_and_do_not_hide_an_outage_soon_after(holidays):
    before = "#" * MONTH + holidays
    quiet = [Days(FIRST, FIRST + timedelta(len(before) - 1))]
    assert found_in(before, quiet=quiet) == []
    assert outages_in(before + "#.#", quiet=quiet) == before + "#!#"


def test_a_trickle_is_an_outage_until_some_of_it_is_listed_as_quiet():
    marks, listed = "#" * MONTH + "x7" * 5, Days(FIRST + timedelta(MONTH), FIRST + timedelta(MONTH + 2))
    assert outages_in(marks) == "#" * MONTH + "!" * 10
    assert found_in(marks, quiet=[listed]) == found_in("#" * MONTH + "x", is_last_whole=False) == []


def test_days_before_its_first_row_count_against_a_young_feed_alone():
    assert found_in("###....", first=day("05-01")) == []
    assert outages_in("#######..#", first=day("05-01")) == "#######!!#"


def test_folders_that_were_not_opened_are_neither_a_habit_nor_a_gap():
    assert found_in("?" * MONTH + "." * 19) == found_in("####???#") == []


def test_a_day_that_is_not_whole_can_only_end_a_silence():
    assert found_in("####.", is_last_whole=False) == []
    assert found_in("###..", is_last_whole=False) == [(days("07-04"), False, True)]
    assert found_in("###.x", is_last_whole=False) == [(days("07-04"), True, True)]


def test_a_row_dated_in_the_future_does_not_end_a_silence():
    by_day = dict.fromkeys([*days("07-01", "07-10"), day("12-01")], 5)
    assert list(silences(by_day, day("07-11"))) == [(days("07-11"), False, False)]


@pytest.mark.parametrize("seed", range(20))
def test_no_later_day_clears_an_outage(seed):
    marks = "".join(random.Random(seed).choices("#7x.", weights=[20, 2, 1, 3], k=120))
    whole = outages_in(marks)
    assert all(
        whole[place] == "!"
        for end in range(1, 120, 7)
        for place, mark in enumerate(outages_in(marks[:end]))
        if mark == "!"
    )
