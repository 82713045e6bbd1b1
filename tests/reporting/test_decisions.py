from datetime import UTC, date, datetime

import pytest

from tests.stored import CATALOG
from tests.world import at, july
from uth_idl import codec
from uth_idl.errors import Refused
from uth_idl.settings import ReportSettings
from uth_idl.structs import from_dict, rows
from uth_reporting.decisions import overview
from uth_reporting.decisions.figures import Figures, Share, parse_grouping
from uth_reporting.decisions.standing import standing_of
from uth_reporting.serving import Reporter
from uth_reporting.store import Holdings, StoredMonth


def figures(reversed_, decisions, **group):
    return Figures(group, decisions, reversed_, 0, 0, decisions - reversed_, 0)


def standing(*labels, catalog=None):
    values = ({"asOfYyyymmdd": 20260731}, {"labels": labels})
    stored = StoredMonth(*(codec.encode(from_dict(rows.UthUserDecisions, value)) for value in values))
    reporter = Reporter(ReportSettings(min_account_age_days=0, catalog=catalog))
    return standing_of(Holdings(standing=stored), reporter, datetime.now(UTC))


def on_posts(label, *posts, count=None, **terms):
    decisions = [{"postId": post, "postCreatedMs": at(post), "startedMs": at(20)} | terms for post in posts]
    return {"listing": "posts", "label": label, "count": count or len(posts), "decisions": decisions}


def test_two_spellings_on_one_post_are_one_label_that_lasts_as_long_as_either():
    earlier = on_posts("SPAM", 1, 2, startedMs=at(10), expiresMs=at(40), source="llm")
    (row,) = standing(earlier, on_posts("spam", 2, 3), on_posts("UNLISTED", 4)).as_json()["postLabels"]
    assert (row["label"], row["about"], row["count"]) == ("SPAM", CATALOG.posts.entries["SPAM"].about, 3)
    assert row["posts"] == [
        {"id": "3", "source": "unknown", "since": "2026-07-20T00:00:00Z"},
        {"id": "2", "source": "llm", "since": "2026-07-10T00:00:00Z"},
        {"id": "1", "source": "llm", "since": "2026-07-10T00:00:00Z", "until": "2026-08-09T00:00:00Z"},
    ]


def test_withheld_ids_and_those_past_the_limit_are_counted_and_not_named(tmp_path):
    (tmp_path / "c.toml").write_text('include = ["default"]\n[post_labels.X]\nabout="a"\neffect="e"\nwithhold_ids=true')
    found = standing(on_posts("X", 7), on_posts("SPAM", *range(500), count=612), catalog=str(tmp_path / "c.toml"))
    assert [(row["count"], len(row["posts"])) for row in found.as_json()["postLabels"]] == [(612, 500), (1, 0)]
    assert "Not listed: 112 posts." in found.as_text()


@pytest.mark.parametrize(
    ("part", "whole", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_the_interval_is_wilsons(part, whole, low, high):
    assert Share.of(part, whole) == pytest.approx((part / whole, low, high), abs=5e-5)


@pytest.mark.parametrize(
    ("of_rules", "of_models", "words"),
    [
        ((12, 30), (2, 30), "less often than rules"),
        ((2, 30), (12, 30), "more often than rules"),
        ((2, 5), (0, 5), "may be chance"),
        ((2, 5), None, "models decided nothing"),
    ],
)
def test_the_verdict_claims_a_difference_only_where_chance_does_not_explain_it(of_rules, of_models, words):
    found = [figures(*pair, source=source) for source, pair in (("automated", of_rules), ("llm", of_models)) if pair]
    assert words in overview.verdict(found)


def test_a_label_with_one_decision_does_not_lead_and_a_long_range_is_drawn_by_week():
    few, many = figures(1, 1, label="few"), figures(40, 100, label="many")
    assert overview.most_reversed([few, figures(0, 9, label="none"), many]) == [many, few]
    days = [figures(0, 3, day=day, source="llm") for day in ("2026-07-01", "2026-07-05")]
    unit, periods, top = overview.timeline(days, july(1, 100))
    assert (unit, periods[0], top) == ("week", (date(2026, 6, 29), {"llm": 6}), 6)


def test_the_page_fetches_nothing_and_keeps_a_label_as_text():
    row = figures(1, 2, label="<script>", source="llm", day="2026-07-01")
    page = overview.as_html(july(1), date(2026, 7, 1), *[[row]] * 4)
    assert "&lt;script&gt;" in page and "<script" not in page and "http:" not in page and "https:" not in page
    assert "No decision started" in overview.as_html(july(1), date(2026, 7, 1), [], [], [], [])


def test_a_grouping_is_read_as_people_type_it():
    assert parse_grouping("Label, source,label") == ("label", "source")
    with pytest.raises(Refused, match="known: source, label, month, subject"):
        parse_grouping("user")


@pytest.mark.parametrize(
    ("of_labels", "words"),
    [
        ([((20, 1000), (0, 100)), ((50, 100), (300, 1000))], "less often than rules"),
        ([((100, 1000), (10, 1000)), ((10, 1000), (100, 1000))], "The labels disagree"),
        ([((5, 100), None), (None, (50, 100))], "they decided different labels"),
    ],
)
def test_the_verdict_compares_rules_and_models_on_the_same_labels(of_labels, words):
    found = [
        figures(*counts, label=label, source=source)
        for label, pair in enumerate(of_labels)
        for source, counts in zip(("automated", "llm"), pair, strict=True)
        if counts
    ]
    assert words in overview.verdict(found)


@pytest.mark.parametrize(
    ("part", "whole", "shown"), [(2, 3, "66.6%"), (29, 100, "29.0%"), (3, 70_000, "0.0042%"), (0, 9, "0.0%")]
)
def test_a_floor_is_rounded_down_and_a_small_one_keeps_its_digits(part, whole, shown):
    assert figures(part, whole).for_people()["at least"] == shown


def test_a_few_decisions_do_not_stretch_the_axis_and_a_chart_says_what_it_leaves_out():
    by_source = [figures(30, 1000, source="llm"), figures(2, 3, source="unknown")]
    by_label = [figures(30, 1000, source="llm", label=f"L{number}") for number in range(12)]
    page = overview.as_html(july(1), date(2026, 7, 1), by_source, by_source, [], by_label)
    assert "<span>6%</span>" in page and "<span>100%</span>" not in page and "10 of the 12" in page
