"""Frozen verdicts, and the pages that show them."""

import json

import pytest

from tests.command import attempt
from tests.factcheck.scripts import BLOG, COUNCIL, COUNTER_FACT, NEWS, SAYS, cite, finding, reading, review, staged
from uth_factcheck.frozen import Verdicts
from uth_idl.dossiers import CONTEXT_LABEL, REFUTED_LABEL, dossier_urls

REFUTED = [*staged([finding()]), review()]


def test_a_dossier_shows_the_request_outcome_reasoning_and_sources_as_text(world, site):
    verdict = world.verdict(REFUTED, claim="<script>alert(1)</script> is shut", ask="true?")
    page = site.get(f"/verdicts/{verdict['invocation_id']}")
    wanted = ["An AI wrote this", "true?", "contradict this claim", COUNTER_FACT, "The post is false.", SAYS[COUNCIL]]
    wanted += [f'href="{NEWS}"', "primary source", f'href="{BLOG}"', "unknown: does not count", "&lt;script&gt;"]
    assert [words for words in wanted if words not in page.text] == [] and "<script" not in page.text
    assert page.headers["referrer-policy"] == "no-referrer"


def test_a_finding_that_failed_the_gate_is_not_shown_as_one(world, site):
    verdict = world.verdict(staged([finding(sources=cite(NEWS))]))
    text = site.get(f"/verdicts/{verdict['invocation_id']}").text
    assert "Not settled" in text and "Contradicted" not in text and COUNTER_FACT not in text


def test_what_no_verifier_saw_is_shown_only_as_notes(world, site):
    verdict = world.verdict([reading("decline", action_reason="Its author is a fraud.")])
    findings, notes = site.get(f"/verdicts/{verdict['invocation_id']}").text.split("They were not reviewed")
    assert "a fraud" in notes and "a fraud" not in findings


def test_a_verdict_without_a_post_gives_no_label(world):
    world.verdict(REFUTED)
    assert "checked without --post" in str(
        attempt("import", "verdicts", world.folder / "verdicts", out=world.folder / "in")
    )


def test_only_the_about_page_is_found_without_an_address(world, site):
    verdict = world.verdict(REFUTED, post=7)
    about = site.get("/").text
    assert "Wexmere Checks" in about and 'href="https://checks.example/stop"' in about
    assert verdict["invocation_id"] not in about
    paths = ["/verdicts", "/verdicts/7", f"/verdicts/{'0' * 32}", "/labels/7", "/docs", "/openapi.json"]
    assert {site.get(path).status_code for path in paths} == {404}


def test_a_label_leads_to_the_verdict_that_gave_it_and_that_to_a_later_one(world, site):
    def follow(post, label=REFUTED_LABEL):
        return site.get(dossier_urls("http://testserver", label, [post])[post])

    assert follow("7").status_code == 404
    first, later = world.verdict(REFUTED, post=7), world.verdict(staged([]), post=7)
    page = follow("7")
    assert page.url.path == f"/verdicts/{first['invocation_id']}" and f'href="{later["invocation_id"]}"' in page.text
    assert (follow("8").status_code, follow("7", CONTEXT_LABEL).status_code) == (404, 404)
    assert dossier_urls("http://testserver", "SPAM", ["7"]) == {}


def test_a_verdict_is_never_overwritten(world):
    world.verdict(REFUTED)
    (file,), verdicts = world.frozen, Verdicts(world.folder / "verdicts")
    before = file.read_bytes()
    with pytest.raises(FileExistsError):
        verdicts.freeze(verdicts.find(file.stem).model_copy(update={"text": "Another."}))
    assert (file.read_bytes(), list(verdicts.folder.iterdir())) == (before, [file])


def test_a_verdict_that_was_changed_is_neither_shown_nor_imported(world, site):
    verdict = world.verdict(REFUTED, post=7)
    (file,) = world.frozen
    file.chmod(0o644)
    file.write_text(json.dumps(verdict, sort_keys=True))
    assert site.get(f"/verdicts/{file.stem}").status_code == 200
    file.write_text(json.dumps(verdict | {"target_tweet_id": "8"}))
    assert site.get(f"/verdicts/{file.stem}").status_code == 500
    assert [skip["reason"] for skip in world.imported()["skipped"]] == ["it was changed after it was frozen"]


def test_the_server_does_not_start_without_an_operator(world):
    del world.settings["operator"]
    assert "set [factcheck] operator and opt_out" in world.uth("serve", port=0).refusal()
