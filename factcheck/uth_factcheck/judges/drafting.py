"""From a judge's answers to a verdict: citations are checked, the outcome is derived, and the whole is audited."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from uth_factcheck import clock
from uth_factcheck.audit import audit
from uth_factcheck.budget import NoResult
from uth_factcheck.case import Case
from uth_factcheck.evidence.research import Evidence
from uth_factcheck.frozen import new_id
from uth_factcheck.judges.answers import Citation, Draft, DraftFinding, Kind, Reading
from uth_factcheck.models import Unusable
from uth_factcheck.numerals import numerals
from uth_factcheck.outcomes import derived_outcome, presentation_of
from uth_factcheck.records import Action, Findings, Outcome, Proposition, Source, Verdict

_LISTS: dict[Kind, str] = {
    "supported": "verified_propositions",
    "refuted": "refuted_propositions",
    "disputed": "disputed_propositions",
    "unsettled": "unaddressed_propositions",
    "context": "contextual_findings",
    "counterpoint": "challenged_propositions",
    "perspective": "perspectives",
}
_NOTHING_FOUND = DraftFinding(claim_number=1, kind="unsettled", statement="", sources=[], sources_against=[])
NO_DRAFT = Draft(reasoning="", findings=[])


@dataclass(frozen=True)
class Drafting:
    case: Case
    evidence: Evidence
    engine: str
    model: str

    def case_as_data(self) -> dict[str, object]:
        case = self.case
        return {
            "post": case.text,
            "posted": case.post.created_at.date() if case.post else None,
            "not_shown": case.not_shown,
            "thread": case.thread,
            "quoted": case.quoted,
            "images_are_from": ["post"] * (len(case.images) - case.quoted_images) + ["quoted"] * case.quoted_images,
            "request": case.request,
            "today": case.cutoff or clock.now().date(),
        }

    def _sources(self, citations: list[Citation]) -> list[Source]:
        found = (self.evidence.source(citation.url, citation.quote) for citation in citations)
        return list(dict.fromkeys(filter(None, found)))

    def _require_sound(self, finding: DraftFinding, reading: Reading) -> None:
        if finding.claim_number > len(reading.claims):
            raise Unusable(f"there is no claim number {finding.claim_number}")
        if finding.kind != "disputed" and self._sources(finding.sources_against):
            raise Unusable("a finding with sources against it must be of the kind disputed")
        reliable = (f"{page.text} {page.published}" for page in self.evidence.pages if self.evidence.is_reliable(page))
        if invented := numerals(finding.statement) - numerals(" ".join([self.case.text, reading.images, *reliable])):
            raise Unusable(f"the number {min(invented)} stands neither in the post nor on a reliable page")

    def _findings(self, reading: Reading, drafted: list[DraftFinding]) -> Findings:
        if reading.action is not Action.DECLINE and not any(finding.claim_number == 1 for finding in drafted):
            drafted = [_NOTHING_FOUND, *drafted]
        lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for finding in drafted:
            self._require_sound(finding, reading)
            lists[_LISTS[finding.kind]].append(
                {
                    "proposition": reading.claims[finding.claim_number - 1],
                    "is_central": finding.claim_number == 1,
                    "statement": " ".join(finding.statement.split()),
                    "sources": self._sources(finding.sources),
                    "sources_against": self._sources(finding.sources_against),
                }
            )
        return Findings.model_validate(lists)

    def _discarded(self, draft: Draft) -> int:
        cited = [citation for finding in draft.findings for citation in (*finding.sources, *finding.sources_against)]
        return sum(self.evidence.source(citation.url, citation.quote) is None for citation in cited)

    def verdict(self, reading: Reading, draft: Draft) -> Verdict:
        """Raises `Unusable` if it fails the audit."""
        if self.evidence.unread and not self.evidence.pages:  # "too little evidence" would not be the truth
            raise NoResult("none of the pages that were found could be read")
        case, table, findings = self.case, self.evidence.table(), self._findings(reading, draft.findings)
        outcome = derived_outcome(reading.action, findings, table)
        requested = reading.requested_action if case.request.strip() else None
        verdict = Verdict(
            invocation_id=new_id(),
            invocation_time=clock.now(),
            target_tweet_id=case.post_id.text,
            id_kind=case.post_id.kind,
            checked_post=case.post,
            text=case.text,
            request=case.request,
            images=reading.images if case.images else "",
            cutoff=case.cutoff,
            propositions=tuple(Proposition(text=text, is_central=at == 0) for at, text in enumerate(reading.claims)),
            requested_action=requested,
            action=reading.action,
            action_overridden=requested not in (None, reading.action),
            action_reason=reading.action_reason,
            action_outcome=outcome,
            reasoning=draft.reasoning,
            searches=tuple(self.evidence.searches),
            source_quality_table=table,
            unread_pages=tuple(sorted(self.evidence.unread)),
            consolidated_findings=findings,
            discarded_citations=self._discarded(draft),
            presentation_payload=presentation_of(outcome, findings, table),
            engine=self.engine,
            model=self.model,
            keeps_labels=outcome is not Outcome.SUPPORTED,
            author_in_id=case.post_id.author,
            asked_by=case.asked_by,
        )
        if fault := audit(verdict):
            raise Unusable(fault)
        return verdict
