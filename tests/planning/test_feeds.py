import pytest

from tests.planning.pipeline import day, days
from uth_jobs.planning.feeds import REST, UNDATED, Feed, Fingerprint, Part

RECHECKED = days("07-01", "07-31")
OLD, RECENT, NOT_RUN = "2025-06-10", "2025-07-10", "2025-08-01"


def holding(on, rows, digest=1):
    return {REST: Part("stamp", {on: Fingerprint(rows, digest)} if rows else {})}


def feed_that_held(on, rows):
    feed = Feed()
    feed.take_in(holding(on, rows), 1, RECHECKED)
    return feed


def test_the_same_rows_change_nothing():
    feed = feed_that_held(RECENT, 5)
    assert not feed.take_in(holding(RECENT, 5), 2, RECHECKED)
    assert (feed.changed, feed.lost) == ({RECENT: 1}, {})


def test_rows_that_move_between_files_change_nothing():
    feed = feed_that_held(RECENT, 5)
    parts = {RECENT: Part("a", {RECENT: Fingerprint(2, 8)}), NOT_RUN: Part("b", {RECENT: Fingerprint(3, -7)})}
    assert not feed.take_in(parts, 2, RECHECKED)
    assert feed.parts == parts


@pytest.mark.parametrize("on", [OLD, RECENT, UNDATED])
@pytest.mark.parametrize("rows", [5, 6])
def test_a_correction_or_a_gain_is_a_change(on, rows):
    feed = feed_that_held(on, 5)
    assert feed.take_in(holding(on, rows, digest=2), 2, RECHECKED)
    assert (feed.changed, feed.lost) == ({on: 2}, {})


def test_a_late_row_changes_its_own_day_and_not_that_of_its_folder():
    feed = Feed()
    feed.take_in({NOT_RUN: Part("a", {RECENT: Fingerprint(1, 1)})}, 1, RECHECKED)
    assert feed.changed == {RECENT: 1}
    assert feed.last_folder_with(day(RECENT)) == day(NOT_RUN)
    assert feed.last_folder_with(day(OLD)) == day(OLD)


@pytest.mark.parametrize(
    ("on", "rows", "serial"),
    [(RECENT, 0, 1), (OLD, 0, 1), (OLD, 3, 1), (RECENT, 3, 2), (UNDATED, 3, 2)],
)
def test_fewer_rows_are_a_loss_and_may_hide_a_gain_where_a_run_rechecks(on, rows, serial):
    feed = feed_that_held(on, 5)
    assert feed.take_in(holding(on, rows), 2, RECHECKED)
    assert (feed.changed, feed.lost) == ({on: serial}, {on: 5})


def test_a_day_that_has_not_run_cannot_lose_rows():
    feed = feed_that_held(NOT_RUN, 5)
    feed.take_in(holding(NOT_RUN, 3), 2, RECHECKED)
    assert (feed.changed, feed.lost) == ({NOT_RUN: 2}, {})


def test_a_loss_lasts_until_the_day_has_as_many_rows_as_it_once_had():
    feed = feed_that_held(OLD, 5)
    feed.take_in(holding(OLD, 2), 2, RECHECKED)
    feed.take_in(holding(OLD, 4), 3, RECHECKED)
    assert (feed.changed, feed.lost) == ({OLD: 3}, {OLD: 5})
    feed.take_in(holding(OLD, 5), 4, RECHECKED)
    assert (feed.changed, feed.lost) == ({OLD: 4}, {})


@pytest.mark.parametrize(("rows", "changed", "lost"), [(3, {RECENT: 2}, {}), (0, {RECENT: 1}, {RECENT: 5})])
def test_a_smaller_snapshot_is_a_correction_and_none_is_a_loss(rows, changed, lost):
    feed = feed_that_held(RECENT, 5)
    feed.take_in(holding(RECENT, rows), 2, RECHECKED, is_state=True)
    assert (feed.changed, feed.lost) == (changed, lost)


def test_an_accepted_loss_becomes_a_change():
    feed = Feed(lost={OLD: 5, RECENT: 5})
    feed.accept_losses(RECHECKED, 9)
    assert (feed.changed, feed.lost) == ({RECENT: 9}, {OLD: 5})


def test_undated_rows_count_for_no_day():
    feed = feed_that_held(UNDATED, 5)
    assert (feed.has_rows, feed.rows_by_day()) == (True, {})
    assert not feed_that_held(RECENT, 0).has_rows


@pytest.mark.parametrize(("timeless", "lost"), [(7, {}), (8, {RECENT: 1})], ids=["the same row", "another row"])
def test_a_row_whose_time_is_corrected_across_midnight_is_not_lost(timeless, lost):
    feed = Feed()
    feed.take_in({REST: Part("a", {RECENT: Fingerprint(1, 1, 7)})}, 1, RECHECKED)
    feed.take_in({REST: Part("b", {"2025-07-11": Fingerprint(1, 2, timeless)})}, 2, RECHECKED)
    assert (feed.changed, feed.lost) == ({RECENT: 2, "2025-07-11": 2}, lost)
