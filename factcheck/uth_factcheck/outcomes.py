"""The outcome, which code derives from the findings, and the words in which it is presented."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uth_factcheck import records
from uth_factcheck.records import Action, Cited, Finding, Findings, Outcome, Presentation, Rating, Record
from uth_importers.fields import Object
from uth_importers.verdicts import gate

_MOST_CITED = 3


class Route(NamedTuple):
    """How a kind of finding about the central claim leads to an outcome."""

    action: Action
    outcome: Outcome
    findings_needed: int = 1


ROUTES: dict[type[Finding], Route] = {
    records.Supported: Route(Action.VERIFY, Outcome.SUPPORTED),
    records.Refuted: Route(Action.VERIFY, Outcome.REFUTED),
    records.Disputed: Route(Action.VERIFY, Outcome.CONFLICTING),
    records.Context: Route(Action.PROVIDE_CONTEXT, Outcome.CONTEXT_PROVIDED),
    records.Counterpoint: Route(Action.CHALLENGE_OPINION, Outcome.CHALLENGED),
    records.Perspective: Route(Action.SURFACE_PERSPECTIVES, Outcome.PERSPECTIVES_SURFACED, findings_needed=2),
}
OTHERWISE = {
    Action.VERIFY: Outcome.NOT_ENOUGH_EVIDENCE,
    Action.PROVIDE_CONTEXT: Outcome.CONTEXT_UNAVAILABLE,
    Action.CHALLENGE_OPINION: Outcome.CHALLENGE_UNAVAILABLE,
    Action.SURFACE_PERSPECTIVES: Outcome.PERSPECTIVES_INSUFFICIENT,
    Action.DECLINE: Outcome.DECLINED,
}
HEADLINES = {
    Outcome.SUPPORTED: "Reliable sources support this claim.",
    Outcome.REFUTED: "Reliable sources contradict this claim.",
    Outcome.CONFLICTING: "Reliable sources disagree about this claim.",
    Outcome.NOT_ENOUGH_EVIDENCE: "I found too little reliable evidence to judge this claim either way.",
    Outcome.CONTEXT_PROVIDED: "Reliable sources add context to this.",
    Outcome.CONTEXT_UNAVAILABLE: "I found no well-sourced context to add.",
    Outcome.CHALLENGED: "There is a case against this view.",
    Outcome.CHALLENGE_UNAVAILABLE: "I found no well-sourced case against this view.",
    Outcome.PERSPECTIVES_SURFACED: "Views differ on this.",
    Outcome.PERSPECTIVES_INSUFFICIENT: "I found too few well-sourced views to compare.",
    Outcome.DECLINED: "This is not something that I can check.",
}


def as_json(items: Iterable[Record]) -> list[Object]:
    return [item.model_dump(mode="json") for item in items]


def is_established(finding: Finding, table: Sequence[Rating]) -> bool:
    """Whether it passes the gate."""
    if type(finding) not in ROUTES:
        return False
    return all(gate.is_backed(as_json(side), as_json(table), finding.domains_needed) for side in finding.sides)


def _established(findings: Findings, table: Sequence[Rating]) -> list[Finding]:
    """Those about the central claim. One that is stated twice is one."""
    passed = [finding for finding in findings.central() if is_established(finding, table)]
    return list({(type(finding), finding.statement.casefold()): finding for finding in passed}.values())


def derived_outcome(action: Action, findings: Findings, table: Sequence[Rating]) -> Outcome:
    kinds = [type(finding) for finding in _established(findings, table)]
    for kind, route in ROUTES.items():
        if route.action is action and kinds.count(kind) >= route.findings_needed:
            return route.outcome
    return OTHERWISE[action]


def _cited(findings: list[Finding]) -> tuple[Cited, ...]:
    """A reliable page for each domain, so many from each side."""
    by_domain: dict[str, str] = {}
    for side in (side for finding in findings for side in finding.sides):
        reliable = [source.url for source in side if source.tier in gate.RELIABLE_TIERS]
        domains = {domain: url for url in reliable if (domain := gate.registrable_domain(url))}
        by_domain |= list(domains.items())[:_MOST_CITED]
    return tuple(Cited(url=url, display_name=domain) for domain, url in by_domain.items())


def presentation_of(outcome: Outcome, findings: Findings, table: Sequence[Rating]) -> Presentation:
    """The headline is never the model's, which could accuse where the gate did not."""
    if outcome in OTHERWISE.values():
        return Presentation(headline_finding=HEADLINES[outcome])
    grounds = _established(findings, table)
    first = grounds[0]
    views = tuple(finding.statement for finding in grounds)
    return Presentation(
        headline_finding=HEADLINES[outcome],
        claim=first.proposition,
        counter_fact=first.statement if outcome is Outcome.REFUTED else None,
        context_note=first.statement if outcome is Outcome.CONTEXT_PROVIDED else None,
        counterpoint=first.statement if outcome is Outcome.CHALLENGED else None,
        perspectives=views if outcome is Outcome.PERSPECTIVES_SURFACED else (),
        primary_sources_to_cite=_cited(grounds),
    )
