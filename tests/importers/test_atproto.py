import gzip
import json
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.command import attempt, uth
from tests.importers.atproto_records import AUTHOR, BORN, KEY, LABELER, URI, capture, events, label, ozone, retraction
from tests.importers.records import dataset, iso, save, written
from uth_idl.days import DAY_MS
from uth_idl.ids import parse_id
from uth_idl.settings import AtprotoSettings, load_settings
from uth_importers.atproto.importer import AtprotoImporter
from uth_importers.atproto.timeline import Act, joined
from uth_importers.ledger import open_ledger
from uth_importers.output import event


def test_a_label_gives_an_event_with_no_source_and_a_post_dated_by_its_key(take, out):
    assert "only labelled posts are known" in take(label(5))["warnings"][0]
    assert dataset(out, "completeness") == [{"isComplete": False}]
    assert dataset(out, "posts") == [
        {"tweetId": str(parse_id(URI)), "userId": str(parse_id(AUTHOR)), "createdAtMsec": BORN}
    ]
    assert events(out) == [(5, "Applied", None)]
    assert dataset(out, "post_links")[0]["url"] == f"https://bsky.app/profile/{AUTHOR}/post/{KEY}"


def test_captures_of_both_versions_give_true_denominators_and_two_authors_may_share_a_key(take, out):
    second = {"payload": {"did": "did:web:b.example", "time": iso(BORN - 9)} | capture()["commit"]}
    found = take(label(5), capture(), second, capture("own-key", seconds=7), capture("gone", operation="delete"))
    assert sorted(row["createdAtMsec"] - BORN for row in dataset(out, "posts")) == [-9, 0, 7000]
    assert (found["warnings"], found["skipped"][0]["count"]) == ([], 1)


def test_all_posts_are_known_on_the_days_that_a_capture_saw_whatever_its_keys_say(take, out):
    day, midnight = 86_400, BORN // DAY_MS * DAY_MS
    found = take(label(5), *(capture("3jzfcijpj2z2a", seconds=days * day) for days in (0, 1, 3)))
    spans = [(row["fromMs"] - midnight, row["untilMs"] - midnight) for row in dataset(out, "completeness")[1:]]
    assert spans == [(0, 2 * DAY_MS), (3 * DAY_MS, 4 * DAY_MS)]
    assert found["warnings"] == ["the capture lacks 1 labelled post, so percentages may be too high"]


def test_a_post_is_dated_no_later_than_its_first_label_and_the_import_says_how_many_moved(take, out):
    on_time, keyless = URI.replace(AUTHOR, "did:plc:other"), URI.replace(KEY, "own-key")
    found = take(label(-5), label(-7200, val="spam"), label(0, on_time), label(9, keyless))
    assert sorted(row["createdAtMsec"] - BORN for row in dataset(out, "posts")) == [-7_200_000, 0, 9000]
    assert list(found["adjusted"].values()) == [2]


def test_a_captures_time_may_be_a_whole_float(take, out):
    take(capture("own-key") | {"time_us": BORN * 1000.0})
    assert [row["createdAtMsec"] for row in dataset(out, "posts")] == [BORN]


def test_what_is_skipped_is_counted_with_its_reason_and_place(take):
    by_handle, chat = "at://author.test/app.bsky.actor.profile/self", {"did": AUTHOR, "messageId": "1"}
    wrong = [
        label(1, by_handle),
        label(1, cts="soon"),
        label(1, val=["x"]),
        label(1, neg="no"),
        ozone(1, subject=chat),
        7,
        {},
    ]
    found = take({"cursor": "1", "labels": [label(1)]}, *wrong)
    assert found["read"] == {"labels": 1}
    assert [skip["at"][0].rpartition(":")[2] for skip in found["skipped"]] == list("2345678")


@pytest.mark.parametrize(
    ("path", "kind", "url"),
    [
        ("app.bsky.actor.profile/self", "profile", f"https://bsky.app/profile/{AUTHOR}"),
        (f"app.bsky.graph.list/{KEY}", "list", f"https://bsky.app/profile/{AUTHOR}/lists/{KEY}"),
        ("app.bsky.feed.generator/cats", "feed", f"https://bsky.app/profile/{AUTHOR}/feed/cats"),
        ("app.bsky.actor.profile/other", "record", f"at://{AUTHOR}/app.bsky.actor.profile/other"),
    ],
)
def test_another_record_is_a_subject_of_its_own_kind_and_no_post(take, out, path, kind, url):
    uri, appeal = f"at://{AUTHOR}/{path}", {"reportType": "com.atproto.moderation.defs#reasonAppeal"}
    take(label(1, uri), ozone(2, "modEventReport", {"uri": uri}, **appeal))
    (event,), (opened,), (link,) = (dataset(out, name) for name in ("label_events", "appeal_events", "post_links"))
    assert {(row["tweetId"], row["postKind"]) for row in (event, opened, link)} == {(str(parse_id(uri)), kind)}
    assert (event["postAuthorId"], link["url"], dataset(out, "posts")) == (str(parse_id(AUTHOR)), url, [])


def test_one_labelers_retraction_does_not_undo_anothers_label(take, out):
    take(label(1), label(2, src="did:plc:other"), label(3, neg=True), label(9, src="did:plc:other", neg=True))
    assert events(out) == [(1, "Applied", None), (2, "Applied", None), (9, "Removed", None)]


ACTS = st.builds(
    Act, st.integers(1, 12), st.booleans(), st.none() | st.integers(1, 14), st.none(), st.sampled_from("ab")
)


@given(st.lists(ACTS, max_size=7, unique_by=lambda act: act.time_ms))
def test_the_joined_label_is_in_force_exactly_while_some_labeler_holds_it(acts):
    def holds(own, now):
        last = max((act for act in own if act.time_ms <= now), key=lambda act: act[:2], default=None)
        return bool(last and last.is_apply and (last.expires_ms or 99) > now)

    found = list(joined(sorted(acts, key=lambda act: act.time_ms)))
    for now in range(16):
        assert holds(found, now) == any(holds([act for act in acts if act.labeler == one], now) for one in "ab")


def test_a_dump_does_not_wipe_the_source_of_the_ozone_event_that_it_repeats(take, out):
    take(label(6), label(501, neg=True), {"events": [retraction(500), ozone(5, tool="automod")]})
    assert events(out) == [(5, "Applied", "automated"), (500, "Removed", "manual")]


def test_a_retraction_has_its_source_only_if_it_ends_the_label(take, out):
    take(ozone(1), label(2, src="did:plc:other", exp=iso(BORN + 9000)), ozone(3), retraction(4), labeler=LABELER)
    take(retraction(5, subject={"did": AUTHOR}), labeler=LABELER)
    assert events(out)[-1] == (9, "Removed", None)
    assert events(out, "account_label_events") == [(5, "Removed", "manual")]


def test_among_several_labelers_ozones_events_need_one_and_naming_it_later_doubles_nothing(take, out, tmp_path):
    take(ozone(5), label(500, neg=True))
    other = save(tmp_path / "other.jsonl", [label(1, AUTHOR, src="did:plc:other")])
    assert "import them with --labeler" in attempt("import", "atproto", other, out=out).refusal()
    take(ozone(5), labeler=LABELER)
    uth("import", "atproto", other, out=out)
    assert events(out) == [(5, "Applied", "manual"), (500, "Removed", None)]


def takedown(seconds, **event):
    return ozone(seconds, "modEventTakedown", {"did": AUTHOR}, **{"createLabelVals": []} | event)


def on_account(out):
    return [(row["label"], row["actionType"], row.get("expiresAtMsec")) for row in dataset(out, "account_label_events")]


def test_a_scheduled_takedown_for_a_time_is_no_suspension_and_mends_one_that_was_taken_for_it(take, out):
    take(takedown(1, durationInHours=1), label(2, AUTHOR, "!takedown"))
    take(takedown(1, durationInHours=1, comment="[SCHEDULED_ACTION] as planned"))
    assert on_account(out) == [("!takedown", "Applied", BORN + 3_601_000)]


def test_older_events_of_other_kinds_carry_labels_which_a_takedowns_duration_does_not_end(take, out):
    take(
        ozone(1, "modEventEscalate", {"did": AUTHOR}),
        ozone(2, "modEventAcknowledge", {"did": AUTHOR}, createLabelVals=[], negateLabelVals=["rude"]),
        takedown(3, durationInHours=1, createLabelVals=["spam"]),
    )
    assert on_account(out) == [
        ("!suspend", "Applied", BORN + 3_603_000),
        ("rude", "Applied", None),
        ("rude", "Removed", None),
        ("spam", "Applied", None),
    ]


def test_takedowns_imply_labels_and_a_duration_of_zero_is_no_expiry(take, out):
    account = {"did": AUTHOR}
    take(
        *(takedown(n, durationInHours=hours) for n, hours in [(1, 0), (2, "24")]),
        ozone(3, "modEventReverseTakedown", account),
    )
    assert on_account(out) == [
        ("!suspend", "Applied", BORN + 86_402_000),
        ("!suspend", "Removed", None),
        ("!takedown", "Applied", None),
        ("!takedown", "Removed", None),
    ]


@pytest.mark.parametrize(("no", "yes"), [(0, 1), ("0", "1"), ("f", "t"), ("false", "TRUE"), (None, 1.0), ("", True)])
def test_neg_may_be_written_as_databases_do(take, out, no, yes):
    take([label(1, neg=no, cid=None, exp=None), label(2, neg=yes)])
    assert events(out) == [(1, "Applied", None), (2, "Removed", None)]


def test_a_label_whose_first_apply_is_past_the_window_is_warned_of(take, tmp_path):
    week = 7 * 86_400
    in_time = [label(week - 1), label(week + 9), label(week, val="gone", neg=True), label(week, AUTHOR)]
    assert take(capture(), *in_time)["warnings"] == []
    assert "at 7 days or more after the post: 1 label." in take(label(week, val="late"))["warnings"][0]
    (tmp_path / "uth.toml").write_text("[posts]\nobservation_days = 8")
    assert take(label(week, val="late"), config=tmp_path / "uth.toml")["warnings"] == []


def test_the_written_settings_reach_an_old_post_and_others_are_said_not_to(take, out, tmp_path):
    old = label(400 * 86_400)
    assert "The section late_labels shows them" in take(old)["warnings"][-1]
    assert load_settings(out / "uth.toml").posts.late_days > 400
    (tmp_path / "uth.toml").touch()
    assert "The section late_labels shows them" in take(old, config=tmp_path / "uth.toml")["warnings"][-1]
    (tmp_path / "uth.toml").write_text("[posts]\nlate_days = 30")
    assert "for any report, at 30 days or more" in take(old, config=tmp_path / "uth.toml")["warnings"][-1]


def test_any_label_and_link_are_written_as_json(take, out, tmp_path):
    (tmp_path / "uth.toml").write_text("[atproto]\npost_url = 'https://a.example/%s\"{key}'")
    take(label(1, val='ü"%d\\'), config=tmp_path / "uth.toml")
    assert dataset(out, "label_events")[0]["labelType"] == 'ü"%d\\'
    assert dataset(out, "post_links")[0]["url"] == f'https://a.example/%s"{KEY}'


def test_a_program_can_read_the_rows_from_the_ledger(tmp_path):
    importer = AtprotoImporter([save(tmp_path / "f.jsonl", [label(1)])], AtprotoSettings())
    with open_ledger(tmp_path) as ledger:
        importer.read(ledger)
        (row,) = importer.rows(ledger, "label_events")
    assert row == {"tweetId": parse_id(URI), "labelType": "rude", **event(BORN + 1000), "label": None}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("f.jsonl.gz", gzip.compress(json.dumps(label(2)).encode() * 9)[:-9], "is cut off"),
        ("f.jsonl", json.dumps(label(2)).encode("utf-16"), "is not UTF-8 text"),
        ("f.json", json.dumps({"events": [ozone(1)]}, indent=2).encode()[:-9], "is not valid JSON"),
        ("f.json", json.dumps([label(2)] * 120_000, indent=2).encode(), "line 1 is longer than 16 MiB"),
        ("f.jsonl", b"x" * (2**24 + 1), "longer than 16 MiB"),
    ],
    ids=["cut off", "utf-16", "cut-off page", "too large", "too long"],
)
def test_a_wrong_file_is_refused_and_loses_nothing(take, out, tmp_path, name, data, cause):
    take(label(1))
    before = written(out)
    (tmp_path / name).write_bytes(data)
    assert cause in attempt("import", "atproto", tmp_path / name, out=out).refusal()
    assert written(out) == before


def test_two_names_with_one_id_stop_the_import(take, out, tmp_path):
    take(label(1))
    with sqlite3.connect(out / "imports.sqlite") as db:  # as if another name had hashed to this id
        db.execute("INSERT INTO ids VALUES (?, x'00')", [parse_id("did:plc:new")])
    file = save(tmp_path / "f.jsonl", [label(2), label(2, "did:plc:new")])
    assert "and so has another name" in attempt("import", "atproto", file, out=out).refusal()
    take(label(1))
    assert len(events(out)) == 1


def test_two_posts_with_one_id_stop_the_import(take, out, tmp_path):
    take(label(1))
    with sqlite3.connect(out / "imports.sqlite") as db:
        db.execute("UPDATE atproto_posts SET key = 'another'")
    file = save(tmp_path / "f.jsonl", [label(2)])
    assert f"has the id {parse_id(URI)}, and so has" in attempt("import", "atproto", file, out=out).refusal()


def test_a_dataset_file_in_the_way_or_a_lost_ledger_is_refused(take, out, tmp_path):
    take(label(1))
    (out / "imports.sqlite").unlink()
    assert "but not its imports.sqlite" in attempt("import", "atproto", tmp_path / "in.jsonl.gz", out=out).refusal()
    (tmp_path / "posts.csv").touch()
    assert "move it into that folder" in attempt("import", "atproto", tmp_path / "in.jsonl.gz", out=tmp_path).refusal()


@pytest.mark.parametrize("lexicon", ["com.atproto.moderation.defs", "tools.ozone.report.defs"])
def test_an_appeal_is_opened_and_resolved_on_its_post_or_its_account(take, out, lexicon):
    def report(seconds, reason, subject=None):
        return ozone(seconds, "modEventReport", subject, createLabelVals=[], reportType=f"{lexicon}#{reason}")

    found = [report(1, "reasonSpam"), report(2, "reasonAppeal"), report(3, "reasonAppeal", {"did": AUTHOR})]
    take(*found)
    take(ozone(90_000, "modEventResolveAppeal", createLabelVals=[]), *found)
    assert dataset(out, "appeal_events") == [
        {"tweetId": str(parse_id(URI)), "actionType": "Opened", "timestampMs": BORN + 2000},
        {"userId": str(parse_id(AUTHOR)), "actionType": "Opened", "timestampMs": BORN + 3000},
        {"tweetId": str(parse_id(URI)), "actionType": "Resolved", "timestampMs": BORN + 90_000_000},
    ]
