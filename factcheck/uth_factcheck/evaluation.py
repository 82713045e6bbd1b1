"""`uth factcheck eval`: a judge, the gate and the audit, on claims whose evidence and truth are given."""

import datetime
import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from uth_factcheck.budget import Budget, NoResult, Outage
from uth_factcheck.case import Case
from uth_factcheck.checker import Judge
from uth_factcheck.evidence.pages import Page
from uth_factcheck.evidence.research import Evidence
from uth_factcheck.evidence.tiers import Tiers
from uth_factcheck.judges import local, staged
from uth_factcheck.judges.drafting import Drafting
from uth_factcheck.models import LanguageModel
from uth_factcheck.records import Outcome, Verdict
from uth_idl.errors import Refused
from uth_idl.settings.factcheck import LOCAL, STAGED, FactcheckSettings
from uth_importers import fields, files
from uth_importers.verdicts.urls import canonical_url

log = logging.getLogger(__name__)

Label = Literal["refuted", "supported", "conflicting", "not_enough_evidence"]
LABELS: tuple[Label, ...] = get_args(Label)
_LABEL_OF: dict[Outcome, Label] = {
    Outcome.REFUTED: "refuted",
    Outcome.SUPPORTED: "supported",
    Outcome.CONFLICTING: "conflicting",
    Outcome.NOT_ENOUGH_EVIDENCE: "not_enough_evidence",
}
_PROGRESS_EVERY = 25


class Sentence(BaseModel):
    url: str
    text: str


class LabelledClaim(BaseModel):
    claim: str
    date: datetime.date | None = None
    label: Label
    evidence: list[Sentence]


def read_claims(file: Path) -> list[LabelledClaim]:
    claims = []
    for place, value in files.values(file):
        try:
            claims.append(LabelledClaim.model_validate(fields.as_object(value)))
        except fields.Skip as error:
            raise Refused(f"{place}: {error}") from error
        except ValidationError as error:
            fault = error.errors()[0]
            raise Refused(f"{place}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    if not claims:
        raise Refused(f"{file} holds no claim")
    return claims


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


@dataclass
class Scores:
    counts: Counter[tuple[Label, Label]] = field(default_factory=Counter)
    """By the true label and ours."""
    no_result: int = 0
    """These are also counted as not_enough_evidence."""

    def confusion(self) -> dict[Label, dict[Label, int]]:
        return {truth: {ours: self.counts[truth, ours] for ours in LABELS} for truth in LABELS}

    @property
    def true_claims(self) -> int:
        return sum(self.counts["supported", ours] for ours in LABELS)

    @property
    def refutations(self) -> int:
        return sum(self.counts[truth, "refuted"] for truth in LABELS)

    def as_json(self) -> dict[str, object]:
        return {
            "claims": self.counts.total(),
            "confusion": self.confusion(),
            "no_result": self.no_result,
            "refutations": self.refutations,
            "share_of_refutations_right": _share(self.counts["refuted", "refuted"], self.refutations),
            "share_of_true_claims_refuted": _share(self.counts["supported", "refuted"], self.true_claims),
        }

    def as_text(self) -> str:
        rows = [("truth \\ ours", *LABELS), *((truth, *row.values()) for truth, row in self.confusion().items())]
        lines = [f"{name:<20}" + "".join(f"{cell:>21}" for cell in cells) for name, *cells in rows]
        lines.append(f"Refutations that are right: {self.counts['refuted', 'refuted']:,} of {self.refutations:,}")
        lines.append(f"True claims called refuted: {self.counts['supported', 'refuted']:,} of {self.true_claims:,}")
        lines.append(f"Checks with no result: {self.no_result:,} of {self.counts.total():,}")
        return "\n".join(lines)


def _pages(sentences: list[Sentence]) -> dict[str, Page]:
    """By canonical URL. A page's text is the sentences that are given from it."""
    by_url = defaultdict(list)
    for sentence in sentences:
        by_url[canonical_url(sentence.url)].append(sentence)
    return {url: Page(own[0].url, "\n".join(sentence.text for sentence in own)) for url, own in by_url.items()}


def _verdict(judge: Judge, budget: Budget, tiers: Tiers, given: LabelledClaim, bar: local.Bar) -> Verdict:
    case, pages = Case(given.claim, cutoff=given.date), _pages(given.evidence)
    evidence, reading = Evidence(tiers, pages.values()), local.as_one_claim(given.claim, "It was given.")
    if isinstance(judge, LanguageModel):
        return staged.reconcile(judge, budget, Drafting(case, evidence, STAGED, judge.name), reading)
    passages = [local.Passage(pages[canonical_url(sentence.url)], sentence.text) for sentence in given.evidence]
    return local.weigh(judge, Drafting(case, evidence, LOCAL, judge.name), reading, passages, bar)


def evaluate(
    judge: Judge, settings: FactcheckSettings, claims: list[LabelledClaim], bar: local.Bar = local.BAR
) -> Scores:
    """Nothing is searched, fetched or frozen. The bar is the local judge's."""
    scores, tiers = Scores(), Tiers(settings.domains)
    for number, given in enumerate(claims, 1):
        try:
            outcome = _verdict(judge, Budget(settings), tiers, given, bar).action_outcome
        except Outage:  # it says nothing about the judge
            raise
        except (NoResult, Refused) as error:
            log.warning("claim %d: %s", number, error)
            outcome = Outcome.NOT_ENOUGH_EVIDENCE
            scores.no_result += 1
        scores.counts[given.label, _LABEL_OF[outcome]] += 1
        if number % _PROGRESS_EVERY == 0:
            log.info("judged %d of %d claims", number, len(claims))
    return scores
