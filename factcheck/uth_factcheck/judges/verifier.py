"""A second look, by a model that has seen nothing of how the findings were reached."""

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.judges import prompts
from uth_factcheck.judges.answers import Review
from uth_factcheck.judges.drafting import Drafting
from uth_factcheck.models import LanguageModel, opening
from uth_factcheck.records import Verdict, VerifierReport


def review(model: LanguageModel, budget: Budget, drafting: Drafting, verdict: Verdict) -> Review:
    """It is shown only reliable pages, so that orders on any other cannot reach both models."""
    evidence, findings = drafting.evidence, verdict.consolidated_findings
    quotes = [source.quote for finding in findings.every() for side in finding.sides for source in side]
    question = " ".join([*(proposition.text for proposition in verdict.propositions), *quotes])
    unreliable = {page.url for page in evidence.pages if not evidence.is_reliable(page)}
    data = drafting.case_as_data() | {
        "action": verdict.action,
        "findings": [
            {
                "kind": type(finding).__name__.lower(),
                "claim": finding.proposition,
                "statement": finding.statement,
                "quotes_by_side": [
                    [source.model_dump() for source in side if source.url not in unreliable] for side in finding.sides
                ],
            }
            for finding in findings.every()
        ],
        "pages": [evidence.shown(page, question) for page in evidence.pages if page.url not in unreliable],
    }
    return model.ask(budget, opening(prompts.VERIFY, data, drafting.case.images), Review)


def upheld(verdict: Verdict, last_review: Review, *, revised: bool = False) -> Verdict:
    if not last_review.passed:
        raise NoResult("the verifier failed the findings")
    report = VerifierReport(passed=True, notes=last_review.notes, revised=revised)
    return verdict.model_copy(update={"verifier_report": report})
