from datetime import date

import pytest

from tests.planning.pipeline import Pipeline, day, days, ran
from uth_idl.days import BEGINNING, Days
from uth_jobs.planning.feeds import REST, Feed, Fingerprint, Part
from uth_jobs.planning.reach import EVERY_DAY, Reach, Stamps, reaches, to_read
from uth_jobs.planning.request import Request
from uth_jobs.tables.daily import RECIPES

REACH = Reach(days("06-20", "07-31"), first_read=day("07-01"))


def reach_of(pipeline, through, since=None):
    return reaches(pipeline.manifest, Request(since and day(since), day(through)), pipeline.settings, RECIPES)


def folders(stamps):
    return Stamps("rest", {day(on): stamp for on, stamp in stamps.items()})


def feed_of(stamps):
    parts = {str(day(on)): Part(stamp, {str(day(on)): Fingerprint(5, 1)}) for on, stamp in stamps.items()}
    return Feed({REST: Part("rest")} | parts)


def test_a_first_run_reaches_as_far_back_as_each_dataset_bears_on_its_first_day():
    found = reach_of(Pipeline(), "07-31", since="07-20")
    assert found["label_events"] == Reach(days("07-12", "07-31"), day("07-12"))
    assert (found["posts"].first_read, found["account_label_events"].first_read) == (day("07-20"), day("06-22"))
    assert found["account_label_events"].days == Days(BEGINNING, day("07-31"))
    assert found["account_label_snapshot"].days == Days(BEGINNING, date.max)


def test_a_night_reaches_back_from_the_first_of_the_45_days_that_it_rechecks():
    found = reach_of(ran("05-01", "08-13"), "08-14")
    assert found["label_events"] == Reach(days("06-23", "08-14"), day("06-23"))
    assert found["posts"].first_read == day("07-01")


def test_an_older_day_that_must_run_widens_the_reach():
    pipeline = ran("05-01", "08-13")
    pipeline.cut_short("05-20")
    assert reach_of(pipeline, "08-14")["posts"].first_read == day("05-20")


def test_a_request_for_early_days_still_reaches_the_last_day_that_has_run():
    assert reach_of(ran("07-01", "07-31"), "07-10")["posts"].days.last == day("07-31")


@pytest.mark.parametrize(("section", "dataset"), [("decisions", "appeal_events"), ("takedowns", "takedown_events")])
def test_a_dataset_is_surveyed_only_while_its_section_is_on(section, dataset):
    assert dataset in reach_of(Pipeline(section), "07-31", since="07-01")
    assert dataset not in reach_of(Pipeline(), "07-31", since="07-01")


def test_decisions_reach_through_all_history_only_at_first_or_when_asked():
    assert reach_of(Pipeline("decisions"), "07-31", since="07-01")["posts"].days.first == BEGINNING
    pipeline = ran("07-01", "07-31", "decisions")
    assert reach_of(pipeline, "08-01")["posts"].days.first > BEGINNING
    assert reach_of(pipeline, "08-01", since="07-01")["posts"].days.first == BEGINNING


def test_no_folder_is_read_while_its_stamp_is_the_same():
    feed = feed_of({"07-01": "a", "07-02": "b"})
    assert to_read(feed, folders({"07-01": "a", "07-02": "b"}), REACH) == (feed.parts, [])


def test_a_changed_or_new_folder_is_read_and_a_deleted_one_is_left_out():
    feed = feed_of({"07-01": "a", "07-02": "b", "07-03": "c"})
    reading = to_read(feed, folders({"07-02": "b", "07-03": "other", "07-04": "d"}), REACH)
    assert (set(reading.parts), reading.ranges) == ({REST, "2025-07-02"}, [days("07-03", "07-04")])


def test_one_old_folder_that_has_changed_does_not_cost_the_reading_of_all_since():
    reading = to_read(feed_of({"02-01": "a"}), folders({"02-01": "other", "07-31": "b"}), REACH)
    assert reading.ranges == [days("02-01"), days("07-31")]


def test_an_old_folder_that_was_never_read_is_known_by_its_stamp():
    first, other = (to_read(feed_of({}), folders({"02-01": stamp}), REACH) for stamp in "ab")
    assert first.ranges == other.ranges == []
    assert first.parts["2025-02-01"].days != other.parts["2025-02-01"].days


def test_a_folder_after_the_last_day_waits_for_its_day():
    feed = feed_of({"08-01": "a"})
    assert to_read(feed, folders({"08-01": "other", "08-02": "b"}), REACH) == (feed.parts, [])


def test_a_changed_file_beside_the_folders_is_read_without_them():
    reading = to_read(feed_of({"07-01": "a"}), Stamps("other", {day("07-01"): "a"}), REACH)
    assert (set(reading.parts), reading.ranges) == ({"2025-07-01"}, [Days(BEGINNING, BEGINNING)])


@pytest.mark.parametrize(
    ("before", "now", "ranges"), [("a", "a", []), ("a", "other", [EVERY_DAY]), (None, None, [EVERY_DAY])]
)
def test_a_plain_file_is_read_whole_if_it_has_changed_and_a_query_always(before, now, ranges):
    feed = Feed({REST: Part(before)}, days_read=(str(BEGINNING), str(date.max)))
    assert to_read(feed, Stamps(now), REACH).ranges == ranges


def test_a_partitioned_table_is_read_for_the_days_in_reach_and_keeps_what_is_known_of_the_others():
    reading = to_read(feed_of({"02-01": None, "07-01": None}), Stamps(None, is_read_by_day=True), REACH)
    assert (set(reading.parts), reading.ranges) == ({"2025-02-01"}, [REACH.days])


@pytest.mark.parametrize(
    ("first", "last", "is_read"), [("06-20", "07-31", False), ("06-21", "07-31", True), ("06-20", "07-30", True)]
)
def test_an_unchanged_partitioned_table_is_read_again_for_days_that_were_not_read(first, last, is_read):
    feed = Feed({REST: Part("a")}, days_read=(str(day(first)), str(day(last))))
    assert to_read(feed, Stamps("a", is_read_by_day=True), REACH).ranges == [REACH.days] * is_read
