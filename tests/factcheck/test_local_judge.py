"""The local judge's rule with given probabilities, and, under the marker `models`, with its real model."""

import gzip
import importlib.util
import json
from pathlib import Path

import pytest

from tests.command import attempt, uth
from tests.factcheck.scripts import (
    BLOG,
    CHECKS,
    CLAIM,
    COUNCIL,
    NEWS,
    NEWS_AGAIN,
    SAYS,
    WIRE,
    draft,
    failure,
    finding,
    review,
)
from uth_factcheck.budget import Budget
from uth_factcheck.case import Case, PostId
from uth_factcheck.checker import Checker
from uth_factcheck.demo import CLAIMS, demo_settings
from uth_factcheck.evaluation import LabelledClaim, evaluate
from uth_factcheck.evidence.folder import Folder
from uth_factcheck.evidence.research import Library
from uth_factcheck.evidence.tiers import Tiers
from uth_factcheck.frozen import Verdicts
from uth_factcheck.judges.local import Stance
from uth_idl.settings import load_settings
from uth_idl.settings.factcheck import FactcheckSettings

REAL_CLAIMS = Path(__file__).parents[3] / "shared" / "data" / "claims.jsonl.gz"
FOR, AGAINST, UNSURE = Stance(0.95, 0.01), Stance(0.01, 0.95), Stance(0.01, 0.45)
LEANING = Stance(0.01, 0.9)


class Given:
    name = "given"

    def __init__(self, by_sentence):
        self.stances = lambda claim, sentences: list(map(by_sentence, sentences))


def labelled(urls, label="refuted"):
    return {"claim": CLAIM, "label": label, "evidence": [{"url": url, "text": SAYS[url]} for url in urls]}


@pytest.mark.parametrize(
    ("stances", "ours"),
    [
        ({NEWS: AGAINST, COUNCIL: AGAINST}, "refuted"),
        ({NEWS: AGAINST, COUNCIL: AGAINST, WIRE: FOR}, "refuted"),
        ({NEWS: AGAINST, COUNCIL: AGAINST, WIRE: FOR, CHECKS: FOR}, "conflicting"),
        ({WIRE: FOR, CHECKS: FOR}, "supported"),
        ({NEWS: AGAINST, COUNCIL: AGAINST, WIRE: UNSURE, CHECKS: UNSURE}, "not_enough_evidence"),
        ({NEWS: AGAINST, COUNCIL: LEANING}, "not_enough_evidence"),
        ({NEWS: AGAINST, NEWS_AGAIN: AGAINST, COUNCIL: LEANING}, "not_enough_evidence"),
        ({NEWS: AGAINST, COUNCIL: AGAINST, WIRE: LEANING, CHECKS: UNSURE}, "refuted"),
        ({NEWS: AGAINST, COUNCIL: UNSURE}, "not_enough_evidence"),
        ({NEWS: AGAINST, NEWS_AGAIN: AGAINST, BLOG: AGAINST}, "not_enough_evidence"),
        ({}, "not_enough_evidence"),
    ],
)
def test_most_sentences_decide_if_they_are_of_two_reliable_domains(world, stances, ours):
    scorer = Given({SAYS[url]: stance for url, stance in stances.items()}.get)
    scores = evaluate(scorer, load_settings(world.config).factcheck, [LabelledClaim(**labelled(stances))])
    assert (scores.counts, scores.no_result) == ({("refuted", ours): 1}, 0)


@pytest.mark.parametrize(
    ("start", "stance", "ours"),
    [
        ("A viral post claims: ", FOR, "not_enough_evidence"),
        ("Is it so? ", FOR, "not_enough_evidence"),
        ("The rumour is false. ", AGAINST, "refuted"),
        ("Myth: ", AGAINST, "not_enough_evidence"),
        ("| False | ", AGAINST, "not_enough_evidence"),
    ],
)
def test_words_that_a_page_only_repeats_are_not_its_view(world, start, stance, ours):
    evidence = [{"url": url, "text": start + SAYS[url]} for url in (NEWS, COUNCIL)]
    claims = [LabelledClaim(claim=CLAIM, label="refuted", evidence=evidence)]
    assert evaluate(Given(lambda _: stance), load_settings(world.config).factcheck, claims).counts == {
        ("refuted", ours): 1
    }


def test_a_word_of_the_claim_itself_marks_no_rumour(world):
    evidence = [{"url": url, "text": "Jobless claims fell in Wexmere last week."} for url in (NEWS, COUNCIL)]
    claims = [LabelledClaim(claim="Jobless claims fell.", label="supported", evidence=evidence)]
    scores = evaluate(Given(lambda _: FOR), load_settings(world.config).factcheck, claims)
    assert scores.counts == {("supported", "supported"): 1}


@pytest.mark.parametrize(("is_trusted", "labels"), [(False, 0), (True, 1)])
def test_its_verdicts_become_labels_only_if_the_operator_trusts_it(world, is_trusted, labels):
    demo, verdicts = demo_settings(FactcheckSettings()), Verdicts(world.folder / "verdicts")
    settings, folder = FactcheckSettings(trust_local_judge=is_trusted), Folder(demo.documents)
    checker = Checker(settings, Given(lambda _: AGAINST), Library(folder, folder), Tiers(demo.domains), verdicts)
    verdicts.prepare()
    assert checker.check(Case(CLAIMS[0], post_id=PostId("7")), Budget(settings)).action_outcome == "verified_refuted"
    assert world.imported()["datasets"] == {"label_events": labels}
    unsettled = checker.check(Case(CLAIMS[2]), Budget(settings))
    assert unsettled.action_outcome == "verified_nei"
    assert "satirical" not in {page.tier for page in unsettled.source_quality_table}


def test_eval_runs_a_language_model_too_and_counts_no_result_as_abstaining(world, tmp_path):
    lines = [labelled([NEWS, COUNCIL]), labelled([NEWS, COUNCIL], "supported")]
    (file := tmp_path / "claims.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    world.model.answers = [draft(finding()), review(), draft(finding()), review(False)]
    found = world.uth("eval", file, json=True).json
    assert (found["claims"], found["no_result"], found["confusion"]["refuted"]["refuted"]) == (2, 1, 1)
    assert found["confusion"]["supported"] == {"refuted": 0, "supported": 0, "conflicting": 0, "not_enough_evidence": 1}
    assert (world.frozen, world.fetched()) == ([], [])
    (file := tmp_path / "claims.jsonl").write_text(json.dumps(labelled([], "wrong")))
    assert "claims.jsonl:1: label: Input should be 'refuted'" in world.uth("eval", file).refusal()
    file.write_text(json.dumps(labelled([]) | {"date": "31-10-2020"}))
    assert "claims.jsonl:1: date: " in world.uth("eval", file).refusal()
    file.write_text(json.dumps(labelled([NEWS])))
    world.model.answers = [failure(401, "authentication_error")]
    assert "does not accept the key" in world.uth("eval", file).refusal(1)


@pytest.mark.skipif(importlib.util.find_spec("torch") is not None, reason="the extra is installed")
def test_without_its_extra_the_demo_says_what_to_install():
    assert "pip install '.[factcheck-local]'" in attempt("factcheck", demo=True).refusal(1)


@pytest.mark.models
def test_the_demo_refutes_supports_and_abstains(tmp_path):
    found = map(json.loads, uth("factcheck", demo=True, json=True, verdicts=tmp_path).out.splitlines())
    assert [(one["outcome"], one["advisory"]) for one in found] == [
        ("verified_refuted", True),
        ("verified_supported", True),
        ("verified_nei", True),
    ]


@pytest.mark.models
@pytest.mark.skipif(not REAL_CLAIMS.exists(), reason="needs the real claims")
def test_it_seldom_refutes_a_true_claim():
    found = uth("factcheck", "eval", REAL_CLAIMS, judge="local", json=True).json
    assert found["share_of_true_claims_refuted"] <= 0.05 and found["share_of_refutations_right"] >= 0.8
    assert found["confusion"]["refuted"]["refuted"] > 25
