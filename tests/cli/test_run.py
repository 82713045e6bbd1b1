"""Whole runs, through the command."""

import csv
import json
import subprocess
import sys
from collections import Counter

import pytest
from deltalake import DeltaTable, write_deltalake

from tests.command import attempt, contents, table, uth
from tests.scenario import ERASED, SERVED, SETTINGS, july_world, result_of
from tests.stored import SCHEMA
from tests.world import PRIVATE, RULE, World, at
from uth_idl.days import iso_seconds


def test_label_events_go_in_and_a_report_with_sources_comes_out(first_run):
    report = uth("report", user=1, **first_run[1], **SERVED).json
    SCHEMA.validate(report)
    assert [(row["source"], row["percentageOfPosts"]) for row in report["postLabels"]] == [
        (source, "25.00%") for source in ("automated", "llm", "manual", "unknown")
    ]
    assert [(row["days"], row["daysInPeriod"]) for row in report["accountLabels"]] == [("3", 4)]


def test_no_private_value_reaches_a_file_or_the_output(first_run):
    _, house, printed = first_run
    for text in [printed.out + printed.err, *contents(house["warehouse"])]:
        assert not [word for word in PRIVATE if word in text.lower()]


def test_every_input_row_is_accounted_for_in_print_and_in_the_runs_table(first_run):
    _, house, printed = first_run
    runs, fates = table(house["warehouse"], "runs"), Counter()
    for row in runs:
        fates[row["dataset"]] += row["rows"]
        fates[row["fate"]] += row["rows"] * (row["dataset"] == "label_events")
    assert all(fates[name] == len(rows) for name, rows in july_world().rows.items())
    names = ("counted", "before_post", "after_window", "post_not_eligible_or_not_found", "other_action")
    assert [fates[name] for name in names] == [14, 1, 1, 1, 1]
    assert "automated 30.76%, llm 23.07%, manual 23.07%, unknown 23.07%" in printed.out
    assert "events with an unmapped union member: 3" in printed.out


def test_status_shows_days_final_months_and_what_is_published(first_run):
    found = uth("status", json=True, **first_run[1]).json
    assert (found["daysRun"], found["gaps"]) == ([{"from": "2026-07-28", "to": "2026-08-07"}], [])
    assert [(m["month"], m["final"], m["published"]["served"]) for m in found["months"]] == [
        ("2026-07", True, True),
        ("2026-08", False, False),
    ]
    assert "published as of 2026-08-07 for 3 users, served" in uth("status", **first_run[1]).out


def test_a_user_without_a_report_exits_3_with_the_reason(first_run):
    assert "needs: 1 or more posts" in attempt("report", user=3, **first_run[1], **SERVED).refusal(3)
    assert "not final" in attempt("report", user=1, month="2026-08", **first_run[1]).refusal(3)


def test_report_loads_neither_spark_nor_the_web_stack(first_run):
    script = "import sys; from uth_cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    words = ["report", "--user=1", "--month=2026-07", *(f"--{name}={value}" for name, value in first_run[1].items())]
    report, modules = subprocess.check_output([sys.executable, "-c", script, *words], text=True).splitlines()
    assert json.loads(report)["postCount"] == "4"
    assert not {"pyspark", "py4j", "fastapi", "pydantic", "psycopg"} & set(modules.split())


def test_a_day_run_again_is_replaced_exactly_also_when_it_is_now_empty_and_a_gap_is_named(house, tmp_path):
    before, empty = result_of(house), World().write(tmp_path / "empty")
    uth("daily", input=empty, date="2026-07-31", allow_empty=True, **house)
    days = {
        "daily_eligible_posts": "authoredYyyymmdd",
        "daily_post_labels": "asOfYyyymmdd",
        "daily_account_labels": "dayYyyymmdd",
    }
    for name, day in days.items():
        assert table(house["warehouse"], name) == [row for row in before[name] if row[day] != 20260731] != before[name]
    uth("daily", input=empty, date="2026-08-10", allow_empty=True, **house)
    status = uth("status", json=True, **house).json
    assert (status["gaps"], status["months"][0]["stale"]) == ([{"from": "2026-08-08", "to": "2026-08-09"}], True)
    assert (
        "have not run: 2026-08-08 to 2026-08-09"
        in attempt("monthly", month="2026-08", as_of="2026-08-10", **house).refusal()
    )


def test_late_input_is_taken_in_by_running_its_days_again_and_the_month_stays_final(house, tmp_path):
    world = july_world()
    world.apply(world.rows["posts"][0]["tweetId"], at(35, 1), RULE, "PDNA")
    uth("run", input=world.write(tmp_path / "input"), date="2026-08-04", **house)
    assert uth("report", user=1, **house, **SERVED).json["postLabels"][0]["label"] == "PDNA"


def test_the_table_of_reports_holds_what_export_prints(house):
    uth("suspend", user=2, **house)
    uth("export", to_table=True, **house, **SERVED)
    printed = [json.loads(line) for line in uth("export", **house, **SERVED).out.splitlines()]
    assert [
        {"userId": str(r["userId"]), "reportJson": r["reportJson"]} for r in table(house["warehouse"], "reports")
    ] == printed
    assert [row["userId"] for row in printed] == ["1", str(ERASED)]


def test_new_users_take_effect_without_publishing_a_month_again(house, tmp_path):
    world = World()
    world.user(1, suspended=True)
    uth("users", input=world.write(tmp_path / "new"), **house)
    world.rows["users"] = []
    assert "users is missing or empty" in attempt("users", input=world.write(tmp_path / "new"), **house).err
    assert "suspended" in attempt("report", user=1, **house, **SERVED).refusal(3)


def test_erase_reaches_old_files_and_the_store_and_later_runs_do_not_undo_it(house, tmp_path):
    def traces():
        raw = [str(ERASED), ERASED.to_bytes(8).decode("latin-1")]
        return sum(any(form in text for form in raw) for text in contents(house["warehouse"]))

    others = [line for line in result_of(house)["export"].splitlines() if str(ERASED) not in line]
    uth("daily", input=tmp_path / "input", date="2026-08-07", **house)
    assert traces()
    uth("erase", user=ERASED, **house)
    assert not traces()
    uth("daily", input=tmp_path / "input", date="2026-07-31", **house)
    uth("publish", input=tmp_path / "input", month="2026-07", **house)
    assert (traces(), result_of(house)["export"].splitlines()) == (0, others)


def test_maintain_deletes_what_retention_no_longer_keeps_and_leaves_the_reports(house):
    before = result_of(house)
    house["config"].write_text(SETTINGS + "[retention]\ndaily_days = 7\nmonths = 1\nold_file_hours = 0")
    assert "daily rows are deleted through 2026-07-31" in uth("maintain", **house).out
    assert not list(house["warehouse"].glob("daily_*/*=202607*/*.parquet"))
    assert table(house["warehouse"], "daily_account_labels") and result_of(house)["export"] == before["export"]
    assert "retention has deleted" in attempt("monthly", month="2026-07", as_of="2026-08-07", **house).refusal()


def test_import_daily_takes_rows_with_leftover_sources_and_absent_datasets(spark, tmp_path):
    world, warehouse = World(), tmp_path / "warehouse"
    for source in (" Manual", "other"):
        days = {"authoredYyyymmdd": 20260730, "asOfYyyymmdd": 20260731}
        world.add("daily_post_labels", userId=1, label="SPAM", carried=2, source=source, **days)
    world.add("daily_eligible_posts", userId=1, authoredYyyymmdd=20260730, count=9)
    uth(
        "import",
        "daily",
        world.write(tmp_path / "in"),
        warehouse=f"file:{warehouse}",
        from_="2026-07-30",
        to="2026-07-31",
    )
    found = [
        (row["source"], row["removed"], row["observationAgeDays"]) for row in table(warehouse, "daily_post_labels")
    ]
    assert (found, table(warehouse, "daily_account_labels")) == ([("manual", 0, 1), (None, 0, 1)], [])
    assert uth("status", warehouse=warehouse, json=True).json["daysRun"] == [{"from": "2026-07-30", "to": "2026-07-31"}]


@pytest.mark.parametrize(
    ("month", "as_of", "cause"),
    [
        ("2026-06", "2026-08-07", "ends before the warehouse's first day"),
        ("2026-07", "2026-07-02", "first covered day"),
    ],
)
def test_a_month_that_the_days_cannot_give_is_refused(house, month, as_of, cause):
    assert cause in attempt("monthly", month=month, as_of=as_of, **house).refusal()


def test_a_warehouse_with_another_window_or_a_newer_format_is_refused(house, tmp_path):
    house["config"].write_text("[posts]\nobservation_days = 3")
    assert (
        "built with a window of 7 days"
        in attempt("daily", input=tmp_path / "input", date="2026-08-08", **house).refusal()
    )
    manifest = house["warehouse"] / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 3', '"format_version": 99'))
    for words in (["status"], ["report", "--user=1"], ["maintain"]):
        assert "has format 99" in attempt(*words, **house).refusal()


def test_summary_gives_totals_removal_rates_and_median_delays_and_no_formula(first_run):
    found = list(csv.reader(uth("summary", month="2026-07", format="csv", **first_run[1]).out.splitlines()))
    assert found[:3] == [
        ["label", "source", "accounts", "posts", "removed", "removalRate", "medianDelaySeconds"],
        ["'=1+1", "automated", "1", "1", "0", "0.00%", "43200.0"],
        ["SPAM", "automated", "3", "3", "1", "33.33%", "345600.0"],
    ]


def test_explain_shows_each_action_with_its_fate_and_which_decided_the_source(first_run):
    post = july_world().rows["posts"][8]["tweetId"]
    text = uth("explain", post=post, input=first_run[0] / "input").out
    assert f"by user {ERASED}, created {iso_seconds(at(28, 12))[:-1]}" in text
    assert [" ".join(line.split()[1:]) for line in text.splitlines() if line.startswith("2026")] == [
        "=EARLY apply automated - before its post",
        "=1+1 apply automated - counted, and decided the source",
        "SPAM other - - other action",
        "SPAM apply automated - counted, and decided the source",
        "SPAM remove - - counted",
        "=LATE apply automated - after the window",
    ]
    assert text.split()[-3:] == ["SPAM", "automated", "True"]
    assert not [word for word in PRIVATE if word in text.lower()]


def test_a_table_that_is_older_than_a_field_reads_it_as_null_and_gains_it_with_the_next_write(house, tmp_path):
    before, folder = result_of(house), house["warehouse"] / "daily_account_labels"
    older = DeltaTable(folder).to_pyarrow_table(engine="datafusion").drop_columns("countryCodes")
    write_deltalake(folder, older, mode="overwrite", schema_mode="overwrite", partition_by=["dayYyyymmdd"])
    uth("monthly", month="2026-07", as_of="2026-08-07", **house)
    uth("daily", input=tmp_path / "input", date="2026-08-07", **house)
    uth("monthly", month="2026-07", as_of="2026-08-07", **house)
    assert result_of(house) == before


def test_a_warehouse_elsewhere_with_no_store_is_refused_before_any_job():
    assert "set [store] url" in attempt("run", warehouse="s3a://bucket/uth", date="2026-07-01").refusal()
