import pytest

from tests.command import uth
from tests.importers.records import dataset, inferred, save, thread, tweet, written
from tests.world import at
from uth_idl.ids import parse_id


@pytest.fixture
def take(tmp_path):
    def run(*records, name="replies.jsonl", out="out", **options):
        return uth("import", "replies", save(tmp_path / name, records), out=tmp_path / out, json=True, **options).json

    return run


@pytest.fixture
def events(tmp_path):
    return lambda: [
        (row["labelType"], row["timestampMs"], row["source"]) for row in dataset(tmp_path / "out", "label_events")
    ]


def test_a_label_past_the_window_is_warned_of_by_the_import_that_brings_it(take):
    assert "after the post: 1 label." in take(inferred(1), by_collection=True)["warnings"][-1]
    assert not [warning for warning in take(thread(2))["warnings"] if "too late" in warning]


def test_a_tagged_reply_is_a_manual_event_at_the_evidence_time_for_each_full_label(take, events, tmp_path):
    take(thread(labels=["ai_generated_reply", "topic_crypto"]))
    assert events() == [("ai_generated_reply", at(1, 2), "manual"), ("topic_crypto", at(1, 2), "manual")]
    assert dataset(tmp_path / "out", "posts")[1]["userId"] == str(parse_id("@author"))
    assert not [file for file in (tmp_path / "out").rglob("*") if file.is_file() and b"secret" in file.read_bytes()]


def test_each_reply_takes_the_evidence_that_answers_it_and_a_missing_parent_loses_nothing(take, events):
    answer = tweet(at(1, 5), "evidence", in_reply_to_status_id=tweet(at(1, 1), "")["status_id"])
    take(
        thread(
            tweets=[
                tweet(at(1, 1), "ai_reply", at(0)),
                tweet(at(1, 2), "ai_reply"),
                tweet(at(1, 3), "evidence", at(1, 2)),
                answer,
            ]
        )
    )
    assert [time for _, time, _ in events()] == [at(1, 5), at(1, 3)]


def test_a_reply_in_both_files_counts_once_as_ground_truth_in_either_order(take, events, tmp_path):
    for out, step in (("out", 1), ("other", -1)):
        for records in [[thread(1), thread(1, id="again"), thread(3, labels=["clean"])], map(inferred, (1, 2, 3))][
            ::step
        ]:
            take(*records, out=out)
    assert events() == [("ai_generated_reply", at(1, 2), "manual"), ("ai_generated_reply", at(2, 1), "automated")]
    assert written(tmp_path / "out") == written(tmp_path / "other")


def test_a_corrected_sample_replaces_its_labels(take, events):
    take(thread(labels=["spam", "bot"]))
    take(thread(labels=["bot"]))
    assert [label for label, _, _ in events()] == ["bot"]


def test_threads_are_inferred_by_the_option_or_the_files_name(take, events, tmp_path):
    take(thread(1), name="replies_inferred.jsonl", inferred=save(tmp_path / "guesses.jsonl", [thread(2)]))
    assert [source for _, _, source in events()] == ["automated"] * 2


def test_without_evidence_the_time_of_collection_can_be_used(take, events):
    take(inferred(1), by_collection=True)
    assert events()[0][1] == at(100)


def test_a_known_user_id_stands_for_its_handle_everywhere(take, tmp_path):
    take(inferred(2), thread(tweets=[tweet(at(1, 1), "ai_reply", user_id="42")]))
    assert {row["userId"] for row in dataset(tmp_path / "out", "posts")} == {"42"}


def test_listed_accounts_become_events_where_they_have_a_day(take, tmp_path):
    rows = [
        {"flagged_date": "Jul 2, 2026", "tagger": "secret"},
        {"flagged_date": "2026-07-03", "label": "bot"},
        {"flagged_date": "Jul 2026"},
        {},
    ]
    skipped = take(*(row | {"handle": "author"} for row in rows))["skipped"]
    found = [
        (row["label"], row["timestampMs"], row.get("source"))
        for row in dataset(tmp_path / "out", "account_label_events")
    ]
    assert found == [("ai_reply_bot", at(2), "manual"), ("bot", at(3), None)]
    assert [skip["reason"] for skip in skipped] == [
        "the account's flagged_date names no day",
        "the account has no flagged_date",
    ]
