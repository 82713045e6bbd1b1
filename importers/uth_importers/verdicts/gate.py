"""Whether a verdict is sound enough to become a label. These are pure functions of its JSON.

The fact-checker holds its own verdicts to them before it freezes one.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

from publicsuffixlist import PublicSuffixList

from uth_idl.dossiers import CONTEXT_LABEL, REFUTED_LABEL
from uth_importers import fields
from uth_importers.fields import Object
from uth_importers.verdicts.urls import canonical_url, host_of, unwrapped

RELIABLE_TIERS = ("fact-checker", "reputable-news", "primary-source")
DOMAINS_NEEDED = 2
DECLINED = "declined"
NOT_RATED = "it cites a URL that is not in its quality table"


class Finding(NamedTuple):
    """An outcome that gives a label, and where a verdict keeps the grounds for it."""

    label: str
    claims: str
    sources: str
    statement: str


REFUTED = Finding(REFUTED_LABEL, "refuted_propositions", "refuting_sources", "counter_fact")
CONTEXT = Finding(CONTEXT_LABEL, "contextual_findings", "citing_sources", "context_note")
FINDINGS = {"verified_refuted": REFUTED, "context_provided": CONTEXT}

_OF_OLD_LABEL = {
    "Supported": "verified_supported",
    "Refuted": "verified_refuted",
    "Conflicting": "verified_conflicting",
    "NotEnoughEvidence": "verified_nei",
}
OUTCOMES = (
    *FINDINGS, *_OF_OLD_LABEL.values(), DECLINED, "context_unavailable",
    "challenged", "challenge_unavailable", "perspectives_surfaced", "perspectives_insufficient",
)  # fmt: skip


def outcome_of(verdict: Object) -> str | None:
    found = fields.optional_text(verdict, "action_outcome") or _OF_OLD_LABEL.get(
        fields.optional_text(verdict, "verdict_label")
    )
    return found if found in OUTCOMES else None


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def registrable_domain(url: str) -> str | None:
    """`bbc.co.uk` for https://news.bbc.co.uk/a, and for an archive's copy of that. An IP address has none."""
    try:
        host = host_of(unwrapped(url))
    except ValueError:
        return None
    domain: str | None = None if re.fullmatch(r"[0-9.]*|.*:.*", host) else _suffixes().privatesuffix(host)
    return domain


def _urls(sources: Iterable[Object]) -> set[str]:
    return {canonical_url(fields.optional_text(source, "url")) for source in sources}


def _central_sources(verdict: Object, finding: Finding) -> list[list[Object]]:
    claims = fields.parts(fields.part(verdict, "consolidated_findings"), finding.claims)
    return [fields.parts(claim, finding.sources) for claim in claims if fields.boolean(claim, "is_central")]


def is_backed(sources: Iterable[Object], table: list[Object], domains_needed: int = DOMAINS_NEEDED) -> bool:
    """Whether enough reliable domains are among them. A source's tier is that of the table, not its own claim."""
    reliable = _urls(table) - _urls(row for row in table if row.get("tier") not in RELIABLE_TIERS)
    return len(set(map(registrable_domain, _urls(sources) & reliable)) - {None}) >= domains_needed


def are_rated(sources: Iterable[Object], table: list[Object]) -> bool:
    return _urls(sources) <= _urls(table)


def gate(verdict: Object, finding: Finding) -> str | None:
    """Why the sources are too weak, if they are."""
    table = fields.parts(verdict, "source_quality_table")
    if any(is_backed(sources, table) for sources in _central_sources(verdict, finding)):
        return None
    return f"no central claim has reliable sources from {DOMAINS_NEEDED} domains"


def _is_upheld(report: object) -> bool:
    if not isinstance(report, dict):
        return False
    is_downgraded = report.get("downgrade") and fields.boolean(report, "downgrade") is not False
    return bool(fields.boolean(report, "passed")) and not is_downgraded


def audit(verdict: Object, finding: Finding) -> str | None:
    """Why the verdict does not hold together, if it does not."""
    payload, report = fields.part(verdict, "presentation_payload"), verdict.get("verifier_report")
    cited = chain(fields.parts(payload, "primary_sources_to_cite"), *_central_sources(verdict, finding))
    if report and not _is_upheld(report):
        return "its verifier failed it or downgraded it"
    if not are_rated(cited, fields.parts(verdict, "source_quality_table")):
        return NOT_RATED
    return None if fields.optional_text(payload, finding.statement) else f"it has no {finding.statement}"
