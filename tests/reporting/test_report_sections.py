import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stored import label, month_record, report_of
from uth_idl.sections import Section
from uth_idl.structs import rows
from uth_reporting.catalog import load_catalog
from uth_reporting.peers import Peers, index_rates

ALL = tuple(Section)


def listed(name, source, day, ids, removed=0):
    return label(name, source, {day: (len(ids), removed)}, postIds=ids, postTimesMs=[day] * len(ids))


LABELS = [
    listed("NSFW_ADMIN", "automated", 1, [12, 11], removed=1),
    listed("NSFW_ADMIN", "manual", 1, [13]),
    listed("NSFW_ADMIN_STAMPED", None, 1, [13, 12, 11]),
    listed("nsfw_admin", "manual", 2, [5]),
    label("LegalRequest", None, {3: 1}, countryCodes=["DE", "FR"]),
    label("LegalRequest", None, {3: 1}, countryCodes=["XX"]),
    label("Dmca", None, {3: 1}, countryCodes=[]),
]
ACCOUNTS = [
    {"label": "ReadOnly", "activeDays": [2, 3, 31], "sourceDays": [{"source": "automated", "days": [2, 3]}]},
    {"label": "READ_ONLY", "activeDays": [3], "sourceDays": [{"source": "manual", "days": [3]}]},
    {"label": "LegalRequest", "activeDays": [4], "countryCodes": ["TR"]},
]
LATE = [
    {"label": name, "source": "manual", "days": [{"dayOfMonth": 4, "count": 2}]} for name in ("SPAM", "spam", "HIDDEN")
]
RECORD = month_record(40, LABELS, ACCOUNTS, lateLabelAgg=LATE)


def row_of(report, name, source=None):
    (row,) = [row for row in report["postLabels"] if (row["label"], row.get("source")) == (name, source)]
    return row


def test_with_no_section_on_the_extra_stored_fields_change_nothing():
    bare = [{key: row[key] for key in ("label", "source", "days")} for row in LABELS[:4]]
    accounts = [{key: row[key] for key in ("label", "activeDays")} for row in ACCOUNTS[:2]]
    assert report_of(RECORD) == report_of(month_record(40, bare, accounts))


def test_ids_are_newest_first_by_time_and_not_by_id():
    row = row_of(report_of(RECORD, sections=["post_ids"]), "NSFW_ADMIN", "manual")
    assert (row["postIds"], row["postIdsComplete"]) == (["5", "13"], True)


def test_ids_stay_bounded_when_aliases_merge_and_the_count_does_not():
    labels = [listed("SPAM", None, 1, list(range(300))), listed("spam", None, 2, list(range(300, 600)))]
    (row,) = report_of(month_record(900, labels), sections=["post_ids"])["postLabels"]
    assert (row["posts"], len(row["postIds"]), row["postIds"][0], row["postIdsComplete"]) == ("600", 500, "599", False)


def test_rows_that_were_stored_without_ids_say_that_they_are_incomplete():
    row = row_of(report_of(RECORD, sections=ALL), "Dmca", "unknown")
    assert (row["postIds"], row["postIdsComplete"]) == ([], False)


def test_a_catalog_entry_can_withhold_ids_and_say_how_to_appeal(tmp_path):
    entry = 'about = "a"\neffect = "e"\nwithhold_ids = true\nhow_to_appeal = "Here."'
    (tmp_path / "c.toml").write_text(
        f'include = ["default"]\nhow_to_appeal = "There."\n[post_labels.NSFW_ADMIN]\n{entry}'
    )
    record = month_record(40, LABELS, ACCOUNTS, postUrls=[{"postId": 13, "url": "https://social.example/13"}])
    report = report_of(record, load_catalog(tmp_path / "c.toml"), sections=ALL, layout="by-label")
    row = row_of(report, "NSFW_ADMIN")
    assert (row["postIds"], row["postIdsComplete"], row["posts"], "13" in str(row)) == ([], False, "4", False)
    assert (row["howToAppeal"], report["accountLabels"][0]["howToAppeal"]) == ("Here.", "There.")


def test_removals_are_counted_beside_the_posts():
    row = row_of(report_of(RECORD, sections=["removals"]), "NSFW_ADMIN", "automated")
    assert (row["posts"], row["postsRemoved"]) == ("2", "1")


def test_account_detail_gives_each_day_one_source():
    (row,) = report_of(RECORD, sections=["account_detail"])["accountLabels"]
    assert (row["firstDate"], row["lastDate"], row["activeAtPeriodEnd"]) == ("2026-07-02", "2026-07-31", True)
    assert row["sources"] == [{"source": source, "days": "1"} for source in ("automated", "manual", "unknown")]


def test_late_labels_are_merged_and_filtered_like_others_and_absent_if_never_computed():
    (row,) = report_of(RECORD, sections=["late_labels"])["lateLabels"]
    assert (list(row), row["label"], row["posts"]) == (["label", "about", "effect", "source", "posts"], "SPAM", "2")
    assert "lateLabels" not in report_of(month_record(), sections=["late_labels"])


def test_takedowns_are_named_by_reason_and_countries():
    report = report_of(RECORD, sections=["takedowns"])
    assert [row["label"] for row in report["postLabels"][:3]] == [
        "Dmca",
        "LegalRequest(DE, FR)",
        "LegalRequest(worldwide)",
    ]
    assert report["accountLabels"][0]["label"] == "LegalRequest(TR)"


def test_by_label_does_not_count_a_post_twice_through_an_alias():
    row = row_of(report_of(RECORD, sections=["post_ids"], layout="by-label"), "NSFW_ADMIN")
    assert (row["posts"], row["percentageOfPosts"], row["postIds"]) == ("4", "10.00%", ["5", "13", "12", "11"])
    assert [(part["source"], part["posts"]) for part in row["sources"]] == [
        ("automated", "2"),
        ("manual", "2"),
        ("unknown", "3"),
    ]


@pytest.mark.parametrize(("followers", "cohort"), [(999, "under 1K"), (1000, "all"), (None, "all")])
def test_peers_are_the_most_alike_cohort_that_is_shown(followers, cohort):
    figures = dict.fromkeys(("mean", "p10", "p25", "p50", "p75", "p90", "p99"), 1205)
    rates = [
        rows.UthPeerRates(kind="post", label="LegalRequest", followers=name, posts=posts, accounts=50, **figures)
        for name, posts in [("under 1K", "over 10"), ("under 1K", "over 100"), ("all", "over 10"), ("all", "all")]
    ]
    report = report_of(RECORD, peers=Peers(index_rates(rates), followers), sections=ALL)
    found = row_of(report, "LegalRequest(DE, FR)", "unknown")["peers"]
    assert (found["followers"], found["posts"], found["rate"], found["p50"]) == (cohort, "over 10", "5.00%", "12.05%")
    assert "peers" not in row_of(report, "Dmca", "unknown")


@given(st.permutations(LABELS * 2), st.permutations(ACCOUNTS * 2), st.sampled_from(["by-source", "by-label"]))
def test_order_and_duplicates_of_stored_rows_change_nothing(labels, accounts, layout):
    other = month_record(40, labels, accounts, lateLabelAgg=LATE[::-1] * 2)
    assert repr(report_of(other, sections=ALL, layout=layout)) == repr(report_of(RECORD, sections=ALL, layout=layout))
