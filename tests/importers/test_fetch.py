"""A fetch from servers that limit, fail or lie. tests/bluesky fetches from the real ones."""

import re
import time
from email.utils import formatdate

import pytest

from tests.command import attempt
from tests.importers.atproto_records import BORN, KEY, label, ozone
from tests.importers.records import dataset, in_ledger, iso, let_a_day_pass, written
from tests.scripted import Reply, scripted
from uth_idl.days import now_ms
from uth_idl.ids import parse_id
from uth_importers.atproto.fetch import deletions, label_stream, listing, patience
from uth_importers.atproto.fetch.state import MOST_FAILURES

LABELER, ANN, BEN = (f"did:plc:{letter * 24}" for letter in "lab")
LABELS, EVENTS = "/xrpc/com.atproto.label.queryLabels", "/xrpc/tools.ozone.moderation.queryEvents"
RECORDS, SESSION = "/xrpc/com.atproto.repo.listRecords", "/xrpc/com.atproto.server.createSession"
PROOF = "/xrpc/com.atproto.sync.getRecord"
OLD_KEY = "3jzfcijpj2z2a"


def uri(did, key=KEY):
    return f"at://{did}/app.bsky.feed.post/{key}"


def records(did, *keys, **more):
    return {"records": [{"uri": uri(did, key), "value": {"createdAt": iso(BORN)}} for key in keys]} | more


def document(did, url):
    return {
        "id": did,
        "service": [{"id": name, "serviceEndpoint": url} for name in ("#atproto_pds", "#atproto_labeler")],
    }


def in_turn(*replies):
    """The last one is repeated."""
    left = list(replies)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]


def calls(server, path):
    return [asked.query for asked in server.asked if asked.path == path]


def totals(out):
    return {row["userId"]: row["posts"] for row in dataset(out, "completeness") if row.get("fromMs", BORN) < BORN}


def only(did, posts):
    return {str(parse_id(did)): posts}


@pytest.fixture
def waits(monkeypatch):
    """The seconds that were to be waited. None is."""
    found = []
    monkeypatch.setattr(patience.PatientWeb, "_sleep", lambda web, seconds: seconds > 0 and found.append(seconds))
    return found


@pytest.fixture
def server(waits):
    """The directory, everyone's PDS, and a labeler with no stream. Its two pages label a post of Ann and one of Ben."""
    with scripted() as found:
        pages = {
            None: {"labels": [label(1, uri(ANN), src=LABELER)], "cursor": "1"},
            "1": {"labels": [label(2, uri(BEN), src=LABELER)], "cursor": "2"},
            "2": {"labels": [], "cursor": "0"},
        }
        found.routes = {f"/{did}": document(did, found.url) for did in (LABELER, ANN, BEN)}
        found.routes[LABELS] = lambda asked: pages[asked.query.get("cursor")]
        found.routes[RECORDS] = lambda asked: records(asked.query["repo"], KEY, "own-key")
        yield found


@pytest.fixture
def fetch(server, out, tmp_path, monkeypatch):
    for name in ("UTH_ATPROTO_PASSWORD", "UTH_ATPROTO_MODERATOR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "uth.toml").write_text(f'[atproto]\nplc_url = "{server.url}"\nallow_loopback = true')
    usual = {"labeler": LABELER, "out": out, "config": tmp_path / "uth.toml", "since": "2024-09", "json": True}
    return lambda **options: attempt("fetch", "atproto", **usual | options)


def test_a_fetch_that_failed_goes_on_from_its_cursor_and_ends_like_one_that_did_not(fetch, server, out, tmp_path):
    pages = server.routes[LABELS]
    server.routes[LABELS] = lambda asked: Reply(status=502) if "cursor" in asked.query else pages(asked)
    assert "answered with status 502" in fetch().refusal(1)
    server.routes[LABELS], server.asked = pages, []
    assert fetch().json["read"] == {"labels": 1, "authors": 2, "listed posts": 4}
    again = fetch().json
    assert again["read"] == {} and any("from queryLabels" in warning for warning in again["warnings"])
    assert [query["cursor"] for query in calls(server, LABELS)] == ["1", "2", "2"]
    fetch(out=tmp_path / "whole").require_success()
    assert written(out) == written(tmp_path / "whole")


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, lambda: {"Retry-After": 60}),
        (429, lambda: {"Retry-After": formatdate(time.time() + 60, usegmt=True)}),
        (429, lambda: {"RateLimit-Reset": int(time.time()) + 60}),
        (200, lambda: {"RateLimit-Reset": 60, "RateLimit-Remaining": 0}),
    ],
    ids=["seconds", "a date", "as Bluesky", "before it is hit"],
)
def test_a_rate_limit_is_waited_out(fetch, server, waits, status, headers):
    server.routes[LABELS] = in_turn(Reply({"labels": []}, status, headers()), {"labels": []})
    server.routes[f"/{LABELER}"] = in_turn(
        Reply(document(LABELER, server.url), status, headers()), document(LABELER, server.url)
    )
    assert "for the rate limit of 127.0.0.1" in fetch().require_success().err
    assert 30 < waits[0] <= 61


def test_an_authors_server_that_asks_for_a_long_wait_is_left_for_the_next_day(fetch, server, out, waits):
    with scripted() as busy:
        busy.routes[RECORDS] = in_turn(Reply(status=429, headers={"Retry-After": 86_400}), records(BEN, KEY))
        server.routes[f"/{BEN}"] = document(BEN, busy.url)
        assert "takes no more requests" in fetch().json["skipped"][0]["reason"]
        assert (totals(out), waits) == (only(ANN, 2), [])
        assert "authors" not in fetch().json["read"]
        let_a_day_pass(out)
        fetch().require_success()
    assert totals(out) == only(ANN, 2) | only(BEN, 1)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply({"error": "RepoTakendown"}, 400), "the account is gone"),
        (Reply({"error": "InvalidRequest", "message": f"Could not find repo: {BEN}"}, 400), "the account is gone"),
        (Reply({"error": "InvalidRequest", "message": "Malformed cursor"}, 400), "(400 InvalidRequest)"),
        (Reply(b"<html>", 400), "listRecords (400)"),
        (Reply(status=500), "status 500"),
        (Reply(b"<html>"), "not a JSON object"),
        ({}, "no list of records"),
        (records(ANN, "stolen"), "not a post of this author"),
        (records(BEN, "again", cursor="1"), "go round in a circle"),
    ],
)
def test_an_author_who_cannot_be_listed_has_no_total_and_the_rest_do(fetch, server, out, reply, cause):
    server.routes[RECORDS] = lambda asked: reply if asked.query["repo"] == BEN else records(ANN, KEY)
    (skipped,) = fetch().json["skipped"]
    assert (cause in skipped["reason"], skipped["at"]) == (True, [BEN])
    assert (totals(out), len(dataset(out, "posts"))) == (only(ANN, 1), 2)


def test_a_server_that_is_not_public_is_never_asked(fetch, server, out):
    with scripted("127.0.0.2") as inner:
        server.routes[f"/{BEN}"] = document(BEN, inner.url)
        assert "public address" in fetch().json["skipped"][0]["reason"]
        assert "public address" in fetch(labeler=BEN).refusal(1)
    assert (inner.asked, totals(out)) == ([], only(ANN, 2))


def test_after_their_month_a_gone_account_is_asked_for_once_and_a_failing_one_on_a_few_days(
    fetch, server, out, monkeypatch
):
    monkeypatch.setattr(deletions, "RECORDS_IN_A_FETCH", 0)
    server.routes[f"/{ANN}"], server.routes[RECORDS] = Reply(status=410), Reply(status=403)
    for _ in range(MOST_FAILURES + 1):
        fetch().require_success()
        let_a_day_pass(out)
    assert (len(calls(server, f"/{ANN}")), len(calls(server, RECORDS))) == (1, MOST_FAILURES)


def test_a_directory_that_is_down_stops_the_fetch_and_costs_no_author_their_total(fetch, server, out):
    server.routes[f"/{BEN}"] = in_turn(*[Reply(status=503)] * 3, document(BEN, server.url))
    assert "the directory of accounts has failed" in fetch().refusal(1)
    fetch().require_success()
    assert totals(out) == only(ANN, 2) | only(BEN, 2)


@pytest.mark.parametrize(("keys", "pages"), [((KEY, OLD_KEY), 1), ((OLD_KEY, KEY), 2)], ids=["newest first", "not"])
def test_a_listing_stops_at_old_posts_only_if_they_come_in_order(fetch, server, out, keys, pages):
    server.routes[RECORDS] = lambda asked: (
        {"records": []} if "cursor" in asked.query else records(asked.query["repo"], *keys, cursor="next")
    )
    fetch().require_success()
    assert (len(calls(server, RECORDS)), len(dataset(out, "posts"))) == (2 * pages, 2)


@pytest.mark.parametrize(("limit", "value"), [("MOST_POSTS", 3), ("MOST_SECONDS", 0)])
def test_a_listing_without_end_is_given_up(fetch, server, out, monkeypatch, limit, value):
    monkeypatch.setattr(listing, limit, value)
    server.routes[RECORDS] = lambda asked: records(asked.query["repo"], KEY, cursor=asked.query.get("cursor", "") + "1")
    assert "takes more than" in fetch().json["skipped"][0]["reason"]
    assert totals(out) == {}


def test_authors_are_listed_only_from_the_month_that_was_asked_for(fetch, server, out):
    assert "authors" not in fetch(since="2024-10").json["read"]
    assert fetch().json["read"]["authors"] == 2


def test_a_session_that_expires_is_renewed_and_a_fetch_without_the_password_says_what_it_lacks(
    fetch, server, monkeypatch
):
    server.routes[SESSION] = {"accessJwt": "old", "refreshJwt": "refresh"}
    server.routes["/xrpc/com.atproto.server.refreshSession"] = {"accessJwt": "new", "refreshJwt": "next"}
    server.routes[EVENTS] = lambda asked: (
        {"events": [ozone(1, subject={"uri": uri(ANN)})]}
        if asked.headers["Authorization"] == "Bearer new"
        else Reply({"error": "ExpiredToken"}, 400)
    )
    monkeypatch.setenv("UTH_ATPROTO_PASSWORD", "secret")
    assert fetch().json["read"]["Ozone events"] == 1
    monkeypatch.delenv("UTH_ATPROTO_PASSWORD")
    assert "the sources and appeals of new labels are missing" in fetch().err


def test_a_stream_that_stalls_fails_the_fetch_so_that_no_refresh_follows(fetch, server, monkeypatch):
    def silence(asked):
        yield b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        time.sleep(2)

    monkeypatch.setattr(label_stream, "SHORT_SILENCE", 0.05)
    monkeypatch.setattr(label_stream, "LONG_SILENCE", 0.1)
    server.routes["/xrpc/com.atproto.label.subscribeLabels"] = silence
    assert "labels may be missing" in fetch().refusal(1)


def test_labelled_posts_take_turns_to_be_looked_for_and_no_answer_is_no_deletion(fetch, server, out, monkeypatch):
    monkeypatch.setattr(deletions, "RECORDS_IN_A_FETCH", 1)
    server.routes[PROOF] = in_turn(Reply({"error": "RepoTakendown"}, 400), Reply(b"<html>"))
    for _ in range(3):
        fetch().require_success()
    assert sorted(query["did"] for query in calls(server, PROOF)) == [ANN, BEN]
    assert [row.get("isDeleted") for row in dataset(out, "post_links")] == [None, None]


def test_a_record_that_is_labelled_after_its_deletion_counts_as_there_again(fetch, server, out, monkeypatch):
    def deleted_after(*labels):
        server.routes[LABELS] = {"labels": labels}
        fetch().require_success()
        return [row.get("isDeleted") for row in dataset(out, "post_links")]

    feed, answers = f"at://{ANN}/app.bsky.feed.generator/cats", [True, None]
    monkeypatch.setattr(deletions, "_is_deleted", lambda *asked: answers.pop(0))
    assert deleted_after(label(1, feed)) == [True]
    in_ledger(out, "UPDATE atproto_asked_for SET time_ms = time_ms - 60000")
    assert deleted_after(label(2, feed, val="late")) == [True]
    assert deleted_after(label(1, feed, val="new", cts=iso(now_ms()))) == [None] and answers == []


def test_a_ledger_of_format_3_is_fetched_from_the_start_for_the_profiles_that_it_skipped(fetch, server, out):
    first = {"labels": [label(1, uri(ANN), src=LABELER)], "cursor": "1"}
    server.routes[LABELS] = lambda asked: {"labels": []} if "cursor" in asked.query else first
    fetch().require_success()
    before = dataset(out, "label_events")
    added = ("other_records", "deleted", "handles", "declarations", "asked_for", "tried_authors")
    in_ledger(out, "".join(f"DROP TABLE atproto_{name};" for name in added) + "PRAGMA user_version = 3")
    first["labels"].append(label(2, f"at://{ANN}/app.bsky.actor.profile/self", src=LABELER))
    assert (fetch().json["read"], fetch().json["read"]) == ({"labels": 2}, {})
    assert [row["postKind"] for row in dataset(out, "label_events") if row not in before] == ["profile"]
    assert len(dataset(out, "label_events")) == 2


def test_a_late_label_that_two_pages_hold_is_warned_of_once(fetch, server):
    late = [label(100 * 86_400, uri(ANN), src=LABELER)]
    server.routes[LABELS] = in_turn({"labels": late, "cursor": "1"}, {"labels": late})
    assert "after the post: 1 label. The section late_labels shows them" in fetch().require_success().err


def test_a_fetch_into_a_folder_of_imported_files_says_how_to_do_without_java(fetch, take, tmp_path):
    take(label(1))
    assert 'set [spark] engine = "sail"' in fetch().require_success().err
    assert "Java" not in fetch(out=tmp_path / "new").require_success().err


def test_the_suggested_commands_bring_pages_up_to_today(fetch):
    assert re.findall(r"(?:next|then): uth (\w+)", fetch().err) == ["run", "refresh", "serve"]


def test_a_refused_moderator_or_password_names_its_variable(fetch, server, monkeypatch):
    server.routes[SESSION] = Reply({"error": "AuthenticationRequired"}, 401)
    monkeypatch.setenv("UTH_ATPROTO_PASSWORD", "secret")
    assert "or of the account in UTH_ATPROTO_MODERATOR" in fetch().refusal()
    monkeypatch.setenv("UTH_ATPROTO_MODERATOR", "ann@example.com")
    assert "UTH_ATPROTO_MODERATOR: that is not a handle" in fetch().refusal()
