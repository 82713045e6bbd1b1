from datetime import date

from uth_idl.manifest import DayEntry, Manifest, MonthEntry
from uth_idl.retention import first_month_kept, last_month_of_daily_rows_to_delete

from uth_idl.days import Days, Month
from uth_idl.settings import RetentionSettings


def warehouse(*final):
    manifest = Manifest(7)
    manifest.record_days(Days(date(2026, 1, 1), date(2026, 5, 20)), DayEntry(True, "run"))
    manifest.months = {f"2026-0{month}": MonthEntry(f"2026-0{month + 1}-09") for month in final}
    return manifest


def test_by_default_nothing_is_deleted():
    manifest, settings = warehouse(1, 2, 3, 4), RetentionSettings()
    assert (first_month_kept(manifest, settings), last_month_of_daily_rows_to_delete(manifest, settings)) == (
        None,
        None,
    )


def test_daily_rows_go_by_whole_months_counted_from_the_last_day_run():
    assert last_month_of_daily_rows_to_delete(warehouse(1, 2, 3, 4), RetentionSettings(daily_days=60)) == Month(2026, 2)


def test_daily_rows_stay_while_their_month_is_unbuilt_or_stale():
    settings, rerun = RetentionSettings(daily_days=1), warehouse(1, 2, 3, 4)
    rerun.record_days(Days(date(2026, 3, 15), date(2026, 3, 15)), DayEntry(True, "again"))
    assert last_month_of_daily_rows_to_delete(warehouse(1, 3, 4), settings) == Month(2026, 1)
    assert last_month_of_daily_rows_to_delete(rerun, settings) == Month(2026, 2)


def test_the_newest_final_months_are_kept():
    assert first_month_kept(warehouse(1, 2, 3, 4), RetentionSettings(months=2)) == Month(2026, 3)


def test_a_month_has_expired_also_if_only_the_window_after_it_has():
    manifest = warehouse(1)
    manifest.days["2026-02-07"].expired = True
    assert [manifest.has_expired(Month(2026, number)) for number in (1, 2, 3)] == [True, True, False]
