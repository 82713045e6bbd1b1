from datetime import date

import pytest

from tests.stored import JULY, JUNE, month_record, publish, publish_users
from uth_idl import codec
from uth_idl.days import Days, Month, parse_moment, to_ms
from uth_idl.finality import final_on
from uth_idl.settings import ReportSettings
from uth_reporting.month_choice import choose_month, expected_month
from uth_reporting.serving import Reporter, State
from uth_reporting.store import Holdings, StoredMonth
from uth_reporting.store.sqlite import SqliteStore

NOW = parse_moment("2026-08-15")
YEAR_AGO = to_ms(parse_moment("2025-08-15"))


@pytest.mark.parametrize(
    ("now", "final", "chosen"),
    [
        ("2026-08-10T00:00:00Z", [6, 7], JULY),
        ("2026-08-09T23:59:59.999Z", [6, 7], JUNE),
        ("2026-08-10T01:00:00+02:00", [6, 7], JUNE),
        ("2026-08-15", [5, 6], JUNE),
        ("2026-08-15", [5], None),
        ("2027-01-10", [12], Month(2026, 12)),
    ],
)
def test_the_month_is_the_newest_that_is_due_or_the_one_before(now, final, chosen):
    assert choose_month(parse_moment(now), lambda month: month.number in final) == chosen


@pytest.fixture
def store(tmp_path):
    with SqliteStore(tmp_path / "s.sqlite", create=True) as store:
        publish(store, {user: month_record(10) for user in (1, 3, 4, 5)} | {2: month_record(9)})
        publish(store, {1: month_record(month=Month(2026, 8), final=False)}, Month(2026, 8), final=False)
        users = {
            1: {"createdAtMsec": YEAR_AGO - 1},
            2: {},
            3: {"createdAtMsec": YEAR_AGO},
            5: {"suspended": True},
            6: {},
        }
        publish_users(store, users)
        yield store


@pytest.mark.parametrize(
    ("user", "checks"),
    [(1, [True, True]), (2, [False, True]), (3, [True, False]), (4, [True, False]), (6, [False, True])],
)
def test_a_report_needs_both_checks_and_everyone_gets_report_info(store, user, checks):
    answer = Reporter(ReportSettings()).answer(store.read(user), NOW)
    names = ["10 or more posts in the prior month", "Account at least 1 year old"]
    assert answer.report_info == {
        "reportPeriod": "July 2026",
        "eligibilityChecks": dict(zip(names, checks, strict=True)),
    }
    assert (answer.report_json is not None) == all(checks)


def test_a_suspended_user_gets_nothing(store):
    answer = Reporter(ReportSettings()).answer(store.read(5), NOW)
    assert (answer.state, answer.report_info, answer.report_json) == (State.SUSPENDED, None, None)


def test_a_month_asked_for_by_name_must_still_be_final(store):
    assert Reporter(ReportSettings()).answer(store.read(1), NOW, Month(2026, 8)).state is State.PENDING


def test_the_keys_follow_the_thresholds_and_an_age_of_zero_turns_its_check_off(store):
    def checks(**settings):
        return Reporter(ReportSettings(**settings)).answer(store.read(4), NOW).checks

    assert checks(min_posts=3, min_account_age_days=0) == {"3 or more posts in the prior month": True}
    assert "Account at least 30 days old" in checks(min_account_age_days=30)


def test_export_gives_the_eligible_in_order_of_id_also_those_with_no_row(store):
    assert [user for user, _ in Reporter(ReportSettings(min_posts=0)).export(store, JULY, NOW)] == [1, 2, 6]


@pytest.mark.parametrize("window", [1, 7, 20, 45, 365])
def test_whatever_the_window_every_day_of_the_year_has_a_default_month(window):
    for today in Days(date(2026, 1, 1), date(2026, 12, 31)):

        def final(month, today=today):  # the newest day that can have run is yesterday
            return final_on(month, window) < today

        now = parse_moment(str(today))
        assert choose_month(now, final, window) >= expected_month(now, window)


def test_the_window_is_taken_from_the_store(tmp_path):
    may, record = Month(2026, 5), month_record(0, month=Month(2026, 5))
    record.daysIncluded.postObservationDays = 45
    answer = Reporter(ReportSettings()).answer(Holdings({may: StoredMonth(codec.encode(record), None)}), NOW)
    assert (answer.month, answer.state) == (may, State.NOT_ELIGIBLE)
