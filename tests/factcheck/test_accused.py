"""What someone whose post was checked can count on: a way to object, a retraction, an opt-out and an erasure."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.command import contents, uth
from tests.factcheck.scripted_x import ANN, BEN, STRANGER
from tests.factcheck.scripts import CHECKS, CLAIM, COUNTER_FACT, WIRE, cite, finding, reading, review, staged
from tests.factcheck.world import DOSSIERS
from tests.importers.records import dataset
from tests.scripted import Reply
from uth_factcheck.erasure import erase
from uth_factcheck.frozen import Verdicts
from uth_factcheck.retractions import post_at
from uth_idl.dossiers import CONTEXT_LABEL, REFUTED_LABEL
from uth_idl.ids import stable_id
from uth_importers.verdicts.digests import digest_of

REFUTED, TOO_LITTLE = [*staged([finding()]), review()], staged([])
SUPPORTED = [*staged([finding("supported", cite(WIRE, CHECKS))]), review()]
CONTEXT = [*staged([finding("context")], reading("provide_context")), review()]
DID = f"did:plc:{'b' * 24}"
URI = f"at://{DID}/app.bsky.feed.post/key"
ADDRESS = f"https://bsky.app/profile/{DID}/post/key"
APPLIED, LIFTED_BY_A_PERSON = (REFUTED_LABEL, "Applied", "llm"), (REFUTED_LABEL, "Removed", "manual")


def events(world):
    world.imported()
    rows = dataset(world.folder / "in", "label_events")
    return [(row["labelType"], row["actionType"], row.get("source")) for row in rows]


def page_of(site, verdict):
    return site.get(f"/verdicts/{verdict['invocation_id']}").text


def rewrite(file, change):
    content = change(json.loads(file.read_text()))
    file.unlink()
    file.write_text(json.dumps(content))


def as_released(content):
    del content["keeps_labels"], content["author_in_id"], content["asked_by"]
    return content | {"digest": digest_of(content)}


def erased(world, *user_ids):
    return erase(Verdicts(world.folder / "verdicts"), user_ids, set())


def all_that_is_kept(world):
    return " ".join(contents(world.folder / "verdicts"))


@pytest.fixture
def answered(world, x):
    """Ann has asked about Ben's post 50, and the bot has refuted it in its reply 900."""
    x.mention()
    x.listen(REFUTED, live=True).require_success()
    x.routes["/2/tweets/900"] = {"data": {"deleted": True}}
    return json.loads(world.frozen[0].read_text())


def deletions(world):
    return [asked.path for asked in world.server.asked if asked.method == "DELETE"]


@pytest.mark.parametrize(("appeal", "contact"), [(None, "stop"), ("Write to https://checks.example/wrong", "wrong")])
def test_each_page_and_the_catalog_say_what_to_do_if_a_check_is_wrong(world, request, appeal, contact):
    world.settings |= {"appeal": appeal} if appeal else {}
    site, verdict = request.getfixturevalue("site"), world.verdict(REFUTED, post=7)
    world.imported()
    catalog = (world.folder / "in" / "catalog.imported.toml").read_text()
    for text in (page_of(site, verdict), site.get("/").text, site.get("/labels/none").text, catalog):
        assert f"checks.example/{contact}" in text.partition("Tell Wexmere Checks which check is wrong")[2]


def test_only_a_check_that_supports_the_post_lifts_a_label(world, site):
    first = world.verdict(REFUTED, post=7)
    for answers in (TOO_LITTLE, CONTEXT, staged([], reading("challenge_opinion"))):
        world.verdict(answers, post=7)
    held = [APPLIED, (CONTEXT_LABEL, "Applied", "llm")]
    assert events(world) == held and "no longer stands" not in page_of(site, first)
    support = world.verdict(SUPPORTED, post=7)
    world.verdict(TOO_LITTLE, post=7)
    assert events(world) == [*held, (CONTEXT_LABEL, "Removed", None), (REFUTED_LABEL, "Removed", None)]
    assert "<h1>This fact check no longer stands" in page_of(site, first)
    assert f'<a href="{support["invocation_id"]}">A later check' in page_of(site, first)


def test_a_verdict_and_a_ledger_from_before_that_rule_keep_their_own(world, site):
    first, later = world.verdict(REFUTED, post=7), world.verdict(TOO_LITTLE, post=7)
    rewrite(world.folder / "verdicts" / f"{later['invocation_id']}.json", as_released)
    lifted = [APPLIED, (REFUTED_LABEL, "Removed", None)]
    assert events(world) == lifted and "no longer stands" in page_of(site, first)
    with closing(sqlite3.connect(world.folder / "in" / "imports.sqlite")) as ledger:
        ledger.execute("ALTER TABLE verdicts DROP keeps_labels")
    for file in world.frozen:
        file.unlink()
    world.verdict(TOO_LITTLE, post=8)
    assert events(world) == lifted


def test_a_retraction_lifts_the_label_and_withdraws_each_dossier_of_the_post(world, site):
    first, second, other = (world.verdict(REFUTED, post=post) for post in (URI, URI, 8))
    for name in (URI, f" {stable_id(URI)} ", ADDRESS, "{id}", DOSSIERS + "verdicts/{id}", "verdicts/{id}.json"):
        assert world.uth("retract", name.format(id=first["invocation_id"])).out == "withdrew 2 checks\n"
    assert events(world) == [APPLIED, APPLIED, APPLIED, LIFTED_BY_A_PERSON]
    for page in (page_of(site, first), page_of(site, second)):
        assert "was withdrawn" in page and not any(words in page for words in (CLAIM, COUNTER_FACT, "contradict"))
    assert COUNTER_FACT in page_of(site, other)


@pytest.mark.parametrize(
    ("address", "post"),
    [
        ("https://bsky.app/profile/ben.test/post/key?ref=share", URI),
        ("https://x.com/ben/status/50?s=20", "50"),
        ("mobile.twitter.com/i/web/status/50/photo/1", "50"),
        ("https://checks.example/ben/status/50", "https://checks.example/ben/status/50"),
    ],
)
def test_a_post_can_be_named_by_the_address_that_its_author_copies(address, post):
    assert post_at(address, {"ben.test": DID}.get) == post


def test_an_import_without_the_checkers_settings_keeps_the_contact_on_the_card(world):
    world.verdict(REFUTED, post=7)
    world.imported()
    uth("import", "verdicts", world.folder / "verdicts", out=world.folder / "in")
    assert "checks.example/stop" in (world.folder / "in" / "catalog.imported.toml").read_text()


def test_a_claim_that_is_no_post_is_retracted_alone_and_a_wrong_name_retracts_nothing(world, site):
    first, other = world.verdict(REFUTED), world.verdict(REFUTED)
    for name in ("", "7", URI, "0" * 32, "../x"):
        assert "holds no check of" in world.uth("retract", name).refusal()
    world.uth("retract", first["invocation_id"]).require_success()
    assert ["was withdrawn" in page_of(site, one) for one in (first, other)] == [True, False] and events(world) == []


def test_the_label_of_a_verdict_that_was_altered_since_can_be_retracted(world):
    world.verdict(REFUTED, post=7)
    world.imported()
    rewrite(world.frozen[0], lambda content: content | {"text": "Corrected."})
    world.uth("retract", 7).require_success()
    assert events(world) == [APPLIED, LIFTED_BY_A_PERSON]


def test_a_retraction_that_was_edited_since_holds_for_the_label_as_for_the_dossier(world, site):
    verdict = world.verdict(REFUTED, post=7)
    world.uth("retract", 7).require_success()
    rewrite(world.folder / "verdicts" / "retractions" / "7.json", lambda content: content | {"why": "It was true."})
    assert events(world) == [APPLIED, LIFTED_BY_A_PERSON] and "was withdrawn" in page_of(site, verdict)


def test_a_retraction_deletes_the_reply_once_and_nobody_can_ask_the_label_back(world, x, answered):
    assert world.uth("retract", "50").out == "withdrew 1 check\ndeleted the reply 900\n"
    assert "warning" not in world.uth("retract", "50").require_success().err and deletions(world) == ["/2/tweets/900"]
    x.mention()
    assert "were retracted" in x.listen(REFUTED, live=True).out
    assert "were retracted" in world.check(REFUTED, post=50).refusal()
    assert (len(x.replies), events(world)) == (1, [APPLIED, LIFTED_BY_A_PERSON])


def test_a_check_that_was_under_way_at_the_retraction_gives_no_label_and_no_reply(world, x, site, answered):
    def retract_meanwhile(asked):
        x.routes["/search"] = search
        world.uth("retract", "50").require_success()
        return search(asked)

    search, x.routes["/search"] = x.routes["/search"], retract_meanwhile
    x.mention()
    assert "were retracted" in x.listen(REFUTED, live=True).out
    assert (len(world.frozen), len(x.replies), events(world)) == (2, 1, [APPLIED, LIFTED_BY_A_PERSON])
    assert all("was withdrawn" in site.get(f"/verdicts/{file.stem}").text for file in world.frozen)


@pytest.mark.parametrize("failure", [Reply(status=402), {"data": {"deleted": False}}])
def test_a_reply_that_cannot_be_deleted_yet_holds_up_nothing_else(world, x, answered, failure):
    working, x.routes["/2/tweets/900"] = x.routes["/2/tweets/900"], failure
    assert "is still posted, so repeat this command" in world.uth("retract", "50").refusal(1)
    assert events(world) == [APPLIED, LIFTED_BY_A_PERSON]
    x.routes["/2/tweets/900"] = working
    assert "deleted the reply" in world.uth("retract", "50").out


def test_a_reply_from_before_their_ids_were_kept_is_left_to_the_operator(world, answered):
    with closing(sqlite3.connect(world.folder / "verdicts" / "bot-x.sqlite")) as memory:
        memory.execute("DROP TABLE replies")
    assert "a reply to 100 is not known" in world.uth("retract", "50").require_success().err


@pytest.mark.parametrize("text_ids", ["false", "true"])
def test_a_check_with_post_heeds_the_opt_out_of_the_author_in_its_uri(world, text_ids):
    world.more_settings = f"[inputs]\ntext_ids = {text_ids}"
    world.uth("enrol", "bluesky", DID, opt_out=True).require_success()
    assert "has opted out" in world.check(REFUTED, post=URI).refusal() and world.model.requests == []
    world.check(REFUTED, post=URI.replace("bbb", "ccc")).require_success()


def test_and_of_an_author_whom_an_earlier_check_names(world, answered):
    world.uth("enrol", "x", BEN, opt_out=True)
    assert "has opted out" in world.check(REFUTED, post=50).refusal()


@pytest.mark.parametrize("user_id", [int(BEN), stable_id(BEN)], ids=["number", "text id"])
def test_erasing_an_author_deletes_each_check_of_their_posts_and_stops_later_ones(world, x, answered, user_id):
    world.verdict(TOO_LITTLE, post=50)
    assert erased(world, user_id) == 2 and erased(world, user_id) == 0
    assert not any(words in all_that_is_kept(world) for words in (CLAIM, COUNTER_FACT, answered["invocation_id"]))
    x.mention()
    assert x.listen(REFUTED, live=True).out == "dropped 101: the post's author was erased\n"
    assert events(world) == []


def test_erasing_reaches_a_post_that_was_named_by_its_uri_and_an_opt_out_still_holds(world):
    world.verdict(REFUTED, post=URI)
    world.uth("retract", URI)
    world.uth("enrol", "bluesky", DID, opt_out=True)
    assert erased(world, stable_id(DID)) == 1
    assert DID not in all_that_is_kept(world) and str(stable_id(URI)) not in all_that_is_kept(world)
    assert "was erased" in world.check(REFUTED, post=URI).refusal()
    assert "was erased" in world.uth("enrol", "bluesky", DID).refusal()


def test_erasing_whoever_asked_takes_their_words_and_leaves_the_evidence(world, x, site, answered):
    rewrite(world.frozen[0], as_released)
    x.mention()
    assert x.listen(TOO_LITTLE).out.startswith("would answer")
    world.uth("enrol", "x", STRANGER, tone="neutral")
    assert "@bot true?" in page_of(site, answered) and erased(world, int(ANN)) == 0
    x.mention()
    assert x.listen(live=True).out == "" and "@bot true?" not in all_that_is_kept(world)
    assert world.uth("enrol", "x").out == f"{STRANGER} neutral\n"
    assert COUNTER_FACT in page_of(site, answered) and events(world) == [APPLIED]
    assert "deleted the reply" in world.uth("retract", "50").out


def test_erasing_needs_no_extra():
    code = "import sys, uth_factcheck.erasure; print({'httpx', 'pydantic_ai', 'regex'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
