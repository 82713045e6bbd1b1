import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stored import CATALOG, label, month_record, report_of
from uth_idl.errors import Refused
from uth_reporting.catalog import load_catalog
from uth_reporting.percentages import percentage
from uth_reporting.report import report_json


def post_rows(*labels):
    return [(row["label"], row["source"], row["posts"]) for row in report_of(month_record(labels=labels))["postLabels"]]


def test_the_bytes_are_compact_with_keys_in_order_and_wide_counts_as_strings(tmp_path):
    (tmp_path / "c.toml").write_text(
        '[post_labels.A]\nabout = "é"\neffect = "e"\n[account_labels.B]\nabout = "a"\neffect = "e"', "utf-8"
    )
    record = month_record(982, [label("A", "automated", {20: 16})], [{"label": "B", "activeDays": [1, 2]}])
    assert report_json(record, load_catalog(tmp_path / "c.toml")).partition('","period"')[2] == (
        ':{"startDate":"2026-07-01","endDate":"2026-07-31","timezone":"UTC"},"generatedAt":"2026-08-09T23:59:59Z",'
        '"postCount":"982","postLabels":[{"label":"A","about":"é","effect":"e","source":"automated","posts":"16",'
        '"totalPostsInMonth":"982","percentageOfPosts":"1.62%"}],"accountLabels":[{"label":"B","about":"a",'
        '"effect":"e","days":"2","daysInPeriod":31,"percentageOfDays":"6.45%"}]}'
    )


def test_the_totals_follow_only_empty_lists():
    assert report_json(month_record(), CATALOG).endswith(
        '"accountLabels":[],"totalPostLabels":0,"totalAccountLabels":0}'
    )


@pytest.mark.parametrize(
    ("part", "whole", "text"), [(2, 3, "66.66%"), (29, 100, "29.00%"), (0, 5, "0.00%"), (1, 0, "0%")]
)
def test_percentages_are_cut(part, whole, text):
    assert percentage(part, whole) == text


@given(st.lists(st.none() | st.text(max_size=8) | st.sampled_from(["manual", " LLM", "toolAction"]), max_size=5))
def test_source_is_only_ever_one_of_four_tokens(tokens):
    found = [source for _, source, _ in post_rows(*(label("SPAM", token, {1: 1}) for token in tokens))]
    assert set(found) <= {"automated", "manual", "llm", "unknown"}
    assert found == sorted(set(found))


def test_snapshot_flag_unmapped_and_leftover_rows_become_one_unknown_row_per_label():
    stored = [
        label("NSFW_ADMIN", None, {1: 1}),
        label("NSFW_ADMIN_STAMPED", None, {2: 1}),
        label("NSFW_ADMIN", "other", {3: 1}),
    ]
    assert post_rows(*stored) == [("NSFW_ADMIN", "unknown", "3")]


def test_leftover_days_merge_by_the_greater_count():
    assert post_rows(label("SPAM", None, {1: 2, 2: 1}), label("SPAM", "unavailable", {1: 5})) == [
        ("SPAM", "unknown", "6")
    ]


def test_rows_are_ordered_by_label_and_source_and_only_catalog_labels_are_shown():
    stored = [
        label("SPAM", None, {1: 1}),
        label("SPAM", "manual", {1: 1}),
        label("INTERNAL", None, {1: 1}),
        label("PDNA", "llm", {1: 1}),
    ]
    assert [row[:2] for row in post_rows(*stored)] == [("PDNA", "llm"), ("SPAM", "manual"), ("SPAM", "unknown")]


def test_about_and_effect_are_found_from_the_stored_id():
    (row,), entry = (
        report_of(month_record(labels=[label("NsfwText", None, {1: 1})]))["postLabels"],
        CATALOG.posts.entries["NSFW_TEXT"],
    )
    assert (row["label"], row["about"], row["effect"]) == ("NSFW_TEXT", entry.about, entry.effect)


def test_account_rows_merge_as_a_union_of_days():
    accounts = [{"label": "READ_ONLY", "activeDays": [1, 2]}, {"label": "ReadOnly", "activeDays": [2, 3]}]
    assert [(row["label"], row["days"]) for row in report_of(month_record(accounts=accounts))["accountLabels"]] == [
        ("ReadOnly", "3")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('include = ["default"]\n[post_labels.spam]\nabout = "a"\neffect = "e"', "SPAM and spam both match"),
        ('[post_labels.A]\nabout = "a"', "effect: is missing"),
        ('include = ["c.toml"]', "which includes others"),
        ('include = ["absent.toml"]', "cannot read"),
    ],
)
def test_a_wrong_catalog_is_refused(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(Refused, match=cause):
        load_catalog(tmp_path / "c.toml")
