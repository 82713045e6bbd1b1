import shutil

import pytest

from tests.bluesky.community import BY_HAND, MONTH
from tests.bluesky.network import LABELER, PASSWORD
from tests.command import attempt, contents, uth
from tests.importers.records import dataset, let_a_day_pass
from uth_idl.ids import parse_id

pytestmark = pytest.mark.bluesky


@pytest.fixture
def report_of(guided):
    return lambda account: uth("report", user=account.did, month=MONTH, **guided.house).json


@pytest.fixture
def fetch(network, community, tmp_path, monkeypatch):
    """Into `tmp_path / "in"`, as the moderator whose password is given."""
    (tmp_path / "network.toml").write_text(network.settings())

    def run(moderator="", password="", **options):
        monkeypatch.setenv("UTH_ATPROTO_MODERATOR", moderator)
        monkeypatch.setenv("UTH_ATPROTO_PASSWORD", password)
        usual = {"labeler": LABELER, "out": tmp_path / "in", "config": tmp_path / "network.toml", "json": True}
        return attempt("fetch", "atproto", **usual | options)

    return run


def test_every_page_of_events_and_labels_is_taken(guided):
    assert guided.fetched["read"] == {
        "labeler definitions": 1,
        "Ozone events": 109,
        "Ozone events of appeals": 2,
        "labels": 310,
    }


def test_an_author_has_their_true_total_and_the_source_of_each_label(community, report_of):
    report = report_of(community.alice)
    assert [(row["label"], row["source"], row["posts"], row["percentageOfPosts"]) for row in report["postLabels"]] == [
        ("rude", "manual", "1", "0.83%"),
        ("spam", "automated", "2", "1.66%"),
    ]
    assert (report["postCount"], report["postLabels"][1]["postsRemoved"]) == ("120", "1")
    assert "Unwanted, repeated" in report["postLabels"][1]["about"]


def test_an_account_with_a_label_and_no_post_gets_a_report(community, report_of):
    report = report_of(community.carol)
    (row,) = report["accountLabels"]
    assert (report["postCount"], row["label"], row["days"]) == ("0", "impersonation", "3")
    assert "onlyLabelledPostsKnown" not in report


def test_the_total_of_an_account_that_is_gone_or_was_never_labelled_is_unknown(community, report_of):
    gone, unlabelled = report_of(community.dave), report_of(community.erin)
    assert gone["onlyLabelledPostsKnown"] and unlabelled["onlyLabelledPostsKnown"]
    assert [(row["posts"], row.get("percentageOfPosts")) for row in gone["postLabels"]] == [("1", None)]


def test_a_scheduled_takedown_is_one_label_for_its_time(community, report_of):
    assert [(row["label"], row["days"]) for row in report_of(community.frank)["accountLabels"]] == [("!takedown", "2")]


def test_the_bots_label_that_a_person_retracted_on_appeal_is_counted_so(guided):
    rows = uth("decisions", from_=MONTH.first, to=MONTH.last, format="json", **guided.house).json
    (by_bot,) = [row for row in rows if row["source"] == "automated"]
    assert (by_bot["removedByPerson"], by_bot["appeals"], by_bot["appealsGranted"]) == (1, 1, 1)


def test_no_text_comment_moderator_or_password_is_stored(community, guided):
    private = ("secret", community.bot.did, community.person.did, guided.password)
    stored = "".join(contents(guided.folder)).replace(guided.house["config"].read_text(), "")
    assert community.alice.did in stored
    assert not [word for word in private if word in stored]


def test_a_later_fetch_takes_only_what_is_new(network, community, guided, fetch, tmp_path):
    shutil.copytree(guided.folder / "in", tmp_path / "in")

    def read_now():
        found = fetch(community.person.handle, guided.password, config=tmp_path / "in" / "uth.toml").json["read"]
        return {kind: count for kind, count in found.items() if kind != "labeler definitions"}

    read_now()
    newcomer = network.account("newcomer")
    community.person.label(newcomer.post(3)[0], "rude", tool=BY_HAND)
    assert read_now() == {"Ozone events": 1, "labels": 1, "authors": 1, "listed posts": 3}
    newcomer.post()
    assert read_now() == {}
    let_a_day_pass(tmp_path / "in")
    assert set(read_now()) == {"authors", "listed posts"}
    assert sum(row["userId"] == str(parse_id(newcomer.did)) for row in dataset(tmp_path / "in", "posts")) == 4


def test_anyone_can_fetch_the_labels_and_is_told_what_they_lack(fetch, tmp_path):
    found = fetch().json
    assert "labels that were retracted before this fetch are missing" in found["warnings"][0]
    assert {row.get("source") for row in dataset(tmp_path / "in", "label_events")} == {None}


def test_a_wrong_name_password_or_moderator_is_refused_with_the_cause(fetch, tmp_path):
    assert "no account was found for the handle nobody.test" in fetch(labeler="nobody.test").refusal()
    assert "but not a labeler" in fetch(labeler="alice.test").refusal()
    assert "app password was not accepted" in fetch(password="wrong").refusal()
    assert not (tmp_path / "in").exists()
    assert "a member of this labeler's Ozone?" in fetch("erin.test", PASSWORD).refusal()
