"""The mechanical audit, in which every judge ends."""

from uth_factcheck import records
from uth_factcheck.outcomes import ROUTES, as_json
from uth_factcheck.records import Action, Verdict
from uth_importers.verdicts import gate

_NEED_A_STATEMENT = (records.Refuted, records.Context, records.Counterpoint, records.Perspective)


def _placement(verdict: Verdict) -> str | None:
    kinds = {type(finding) for finding in verdict.consolidated_findings.central()}
    if verdict.action is Action.DECLINE:
        return "it declines, and yet has findings" if any(verdict.consolidated_findings.every()) else None
    if len(kinds) != 1:
        return "the central claim must have findings of exactly one kind"
    route = ROUTES.get(kinds.pop())
    if route and route.action is not verdict.action:
        return f"the finding about the central claim does not fit the action {verdict.action}"
    return None


def _citations(verdict: Verdict) -> str | None:
    findings = verdict.consolidated_findings.every()
    sources = [source for finding in findings for side in finding.sides for source in side]
    cited = as_json([*sources, *verdict.presentation_payload.primary_sources_to_cite])
    is_rated = gate.are_rated(cited, as_json(verdict.source_quality_table))
    return None if is_rated else gate.NOT_RATED


def _statements(verdict: Verdict) -> str | None:
    for finding in verdict.consolidated_findings.every():
        if isinstance(finding, _NEED_A_STATEMENT) and not finding.statement:
            return "a refutation, context, counterpoint or perspective has no statement"
    return None


def _as_a_label(verdict: Verdict) -> str | None:
    """What `uth import verdicts` would hold against it."""
    finding, written = gate.FINDINGS.get(verdict.action_outcome), verdict.model_dump(mode="json")
    return (gate.audit(written, finding) or gate.gate(written, finding)) if finding else None


def audit(verdict: Verdict) -> str | None:
    """Why the verdict does not hold together, if it does not."""
    return _placement(verdict) or _citations(verdict) or _statements(verdict) or _as_a_label(verdict)
