"""The staged engine: read the post, search a few times, and reconcile what was found."""

from uth_factcheck.budget import Budget
from uth_factcheck.evidence.research import Research
from uth_factcheck.judges import prompts, verifier
from uth_factcheck.judges.answers import Draft, NextSearch, Reading
from uth_factcheck.judges.drafting import NO_DRAFT, Drafting
from uth_factcheck.models import LanguageModel, opening
from uth_factcheck.outcomes import is_established
from uth_factcheck.records import Action, Verdict

MOST_SEARCHES, HITS = 5, 3
_GLANCE_LENGTH = 600


def _claims_as_data(drafting: Drafting, reading: Reading) -> dict[str, object]:
    claims = dict(enumerate(reading.claims, 1))
    return drafting.case_as_data() | {"images": reading.images, "claims": claims, "action": reading.action}


def _search(model: LanguageModel, budget: Budget, drafting: Drafting, reading: Reading, research: Research) -> None:
    evidence = drafting.evidence
    for _ in range(MOST_SEARCHES):
        pages = [evidence.shown(page, reading.central_claim, _GLANCE_LENGTH) for page in evidence.pages]
        data = _claims_as_data(drafting, reading) | {"searches_so_far": evidence.searches, "pages": pages}
        query = model.ask(budget, opening(prompts.NEXT_SEARCH, data), NextSearch).query
        if not query and not evidence.searches:  # "I found nothing" is only true after looking
            query = reading.central_claim
        if not query or query in evidence.searches:
            return
        research.gather(research.search(query, HITS))


def reconcile(model: LanguageModel, budget: Budget, drafting: Drafting, reading: Reading) -> Verdict:
    """From the evidence in hand. Whatever passes the gate is shown to people, so it must also pass the verifier."""
    evidence = drafting.evidence
    if not evidence.pages:
        return drafting.verdict(reading, NO_DRAFT)
    question = " ".join([*reading.claims, *evidence.searches])
    data = _claims_as_data(drafting, reading) | {"pages": [evidence.shown(page, question) for page in evidence.pages]}
    draft = model.ask(budget, opening(prompts.RECONCILE, data), Draft, lambda draft: drafting.verdict(reading, draft))
    verdict = drafting.verdict(reading, draft)
    if any(is_established(finding, verdict.source_quality_table) for finding in verdict.consolidated_findings.every()):
        return verifier.upheld(verdict, verifier.review(model, budget, drafting, verdict))
    return verdict


def check(model: LanguageModel, budget: Budget, drafting: Drafting, research: Research) -> Verdict:
    reading = model.ask(budget, opening(prompts.READ, drafting.case_as_data(), drafting.case.images), Reading)
    if reading.action is not Action.DECLINE:
        _search(model, budget, drafting, reading, research)
    return reconcile(model, budget, drafting, reading)
