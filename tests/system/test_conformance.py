"""What the conformance checker does not cover: its serving cases, and the importers on real data."""

import csv
import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.command import attempt, table, uth
from tests.importers.records import dataset
from uth_idl.days import from_ms
from uth_idl.ids import parse_id
from uth_idl.structs import from_dict, rows
from uth_reporting.catalog import load_catalog
from uth_reporting.report import report_json

pytestmark = pytest.mark.conformance

SHARED = Path(__file__).parents[3] / "shared"
BLUESKY = SHARED / "conformance" / "cases" / "bluesky"
DUMP = SHARED / "data" / "bluesky-labels.jsonl.gz"


def without_prose(text):
    def mask(pairs):
        return {key: "*" if key in ("notes", "about", "effect") and value else value for key, value in pairs}

    return json.dumps(json.loads(text, object_pairs_hook=mask))


def test_every_serving_case_gives_its_report():
    cases = list(map(json.loads, (SHARED / "conformance" / "serving.jsonl").read_text().splitlines()))
    found = [report_json(from_dict(rows.UthUserMonthAggregate, case["userMonth"]), load_catalog()) for case in cases]
    assert cases and list(map(without_prose, found)) == [json.dumps(case["report"]) for case in cases]


def test_the_real_replies_have_the_errors_that_their_own_checker_finds():
    result = attempt("replies", "check", SHARED / "data" / "replies.jsonl.gz", json=True)
    found = json.loads(result.out)
    assert (result.status, found["errors"], found["errorsByKind"]["missing_parent"]) == (1, 271, 268)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    out = tmp_path_factory.mktemp("bluesky")
    assert list(uth("import", "atproto", DUMP, out=out, json=True).json["adjusted"].values()) == [229]
    return out


def test_the_real_dumps_applies_match_the_labelers_published_table(imported):
    events = dataset(imported, "label_events") + dataset(imported, "account_label_events")
    applies = [
        row
        for row in events
        if (row["actionType"], str(from_ms(row["timestampMs"]).date())) == ("Applied", "2025-05-24")
    ]
    published = list(csv.reader((SHARED / "data" / "bluesky-published-counts.csv").read_text().splitlines()))[1:]
    found, table_rows = (
        Counter(row.get("labelType") or row["label"] for row in applies),
        {name: int(n) for name, n in published},
    )
    assert found == table_rows | {"label-n": 1}  # the table leaves out this apply, which the dump has


@pytest.fixture(scope="module")
def warehouse(spark, imported, tmp_path_factory):
    """May 2025, with the settings that the import wrote."""
    house = {"warehouse": tmp_path_factory.mktemp("may"), "config": imported / "uth.toml"}
    uth("run", input=imported, from_="2025-05-01", to="2025-06-07", **house)
    return house


@pytest.fixture(scope="module")
def reports(warehouse):
    lines = map(json.loads, uth("export", month="2025-05", **warehouse).out.splitlines())
    return {int(line["userId"]): json.loads(line["reportJson"]) for line in lines}


def test_every_account_that_the_real_dump_labels_gets_a_report_with_a_label_and_a_way_to_appeal(reports):
    labels = map(json.loads, gzip.decompress(DUMP.read_bytes()).splitlines())
    labelled = {parse_id(label["uri"].removeprefix("at://").split("/")[0]) for label in labels if not label.get("neg")}
    assert (len(reports), set(reports)) == (4019, labelled)
    for report in reports.values():
        shown = report["postLabels"] + report["accountLabels"] + report["lateLabels"]
        assert shown and all(row["howToAppeal"] for row in shown)


def test_no_report_of_the_real_dump_claims_a_share_or_a_comparison(reports):
    assert all(report["onlyLabelledPostsKnown"] for report in reports.values())
    assert not [report for report in reports.values() if re.search("'(percentageOfPosts|peers)'", str(report))]


def test_the_real_dump_gives_the_bluesky_cases_labels_and_those_that_are_older_than_their_key(warehouse, reports):
    lines = gzip.decompress((BLUESKY / "expected" / "reports.jsonl.gz").read_bytes()).splitlines()
    in_case = sum(int(row["posts"]) for line in lines for row in json.loads(line)["report"]["postLabels"])
    assert sum(int(row["posts"]) for report in reports.values() for row in report["postLabels"]) == in_case + 229
    assert not [row for row in table(warehouse["warehouse"], "runs") if row["fate"] == "before_post" and row["rows"]]


def test_the_reference_ozones_appeal_and_retraction_are_imported(tmp_path):
    uth("import", "atproto", SHARED / "data" / "ozone-appeal-events.json", out=tmp_path)
    opened, resolved = dataset(tmp_path, "appeal_events")
    assert (opened["actionType"], resolved["actionType"]) == ("Opened", "Resolved")
    appealed = [row for row in dataset(tmp_path, "label_events") if row["tweetId"] == opened["tweetId"]]
    assert [(row["actionType"], row["source"]) for row in appealed] == [("Applied", "automated"), ("Removed", "manual")]


def export_run(name, warehouse):
    folder = SHARED / "exports" / name
    settings = {"config": folder / "uth.toml"} if (folder / "uth.toml").exists() else {}
    return attempt("daily", input=folder / "in", warehouse=warehouse, date="2026-07-03", **settings)


@pytest.mark.parametrize(
    ("name", "posts", "labels"),
    [
        ("multiline-text", 1, [("manual", 0)]),
        ("spark-csv", 1, [("manual", 0)]),
        ("spark-csv-lost-rows", 5, [("manual", 0)]),
        ("zero-ids", 2, [("manual", 0)]),
        ("parquet-nanos", 1, [("manual", 0)]),
        ("parquet-no-extension", 1, [("manual", 0)]),
        ("parquet-type-drift", 1, [("manual", 0), (None, 0)]),
        ("json-float-time", 1, [(None, 1)]),
    ],
)
def test_an_ordinary_export_gives_its_posts_and_labels(spark, tmp_path, name, posts, labels):
    export_run(name, tmp_path).require_success()
    assert sum(row["count"] for row in table(tmp_path, "daily_eligible_posts")) == posts
    assert Counter((row["source"], row["removed"]) for row in table(tmp_path, "daily_post_labels")) == Counter(labels)


def test_the_other_ordinary_exports_are_read_or_refused_with_their_cause(spark, tmp_path):
    assert "microseconds" in export_run("micro-expiry", tmp_path).refusal()
    assert "source is an object" in export_run("wrapped-source", tmp_path).refusal()
    export_run("zero-expiry", tmp_path).require_success()
    assert [row["userId"] for row in table(tmp_path, "daily_account_labels")] == [7, 8]
    shown = uth("view", SHARED / "exports" / "view-notes" / "report.json").out
    assert "NOTE-ONLY-NEWEST" in shown and "NOTE-WHY-HIDDEN" in shown
