"""The frozen verdict. Its JSON keeps the field names that `uth import verdicts` reads."""

from collections.abc import Iterator
from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

from uth_importers.verdicts.digests import CHECKER
from uth_importers.verdicts.gate import DOMAINS_NEEDED
from uth_importers.verdicts.post_ids import IdKind


class Action(StrEnum):
    VERIFY = "verify"
    PROVIDE_CONTEXT = "provide_context"
    CHALLENGE_OPINION = "challenge_opinion"
    SURFACE_PERSPECTIVES = "surface_perspectives"
    DECLINE = "decline"


class Outcome(StrEnum):
    SUPPORTED = "verified_supported"
    REFUTED = "verified_refuted"
    CONFLICTING = "verified_conflicting"
    NOT_ENOUGH_EVIDENCE = "verified_nei"
    CONTEXT_PROVIDED = "context_provided"
    CONTEXT_UNAVAILABLE = "context_unavailable"
    CHALLENGED = "challenged"
    CHALLENGE_UNAVAILABLE = "challenge_unavailable"
    PERSPECTIVES_SURFACED = "perspectives_surfaced"
    PERSPECTIVES_INSUFFICIENT = "perspectives_insufficient"
    DECLINED = "declined"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class Source(Record):
    """A page that was fetched, with words that stand in it, and what stands around them."""

    url: str
    tier: str
    before: str
    quote: str
    after: str


class Rating(Record):
    url: str
    tier: str
    tier_source: str
    rationale: str
    title: str = ""
    published: date | None = None


class Finding(Record):
    """What was found about one proposition. Each kind has its own names in the JSON."""

    domains_needed: ClassVar[int] = DOMAINS_NEEDED

    proposition: str
    is_central: bool
    statement: str = ""
    sources: tuple[Source, ...] = ()

    @property
    def sides(self) -> tuple[tuple[Source, ...], ...]:
        """Each must have `domains_needed` by itself."""
        return (self.sources,)


class Supported(Finding):
    sources: tuple[Source, ...] = Field(alias="supporting_sources")


class Refuted(Finding):
    statement: str = Field(alias="counter_fact")
    sources: tuple[Source, ...] = Field(alias="refuting_sources")


class Disputed(Finding):
    sources: tuple[Source, ...] = Field(alias="sources_for")
    sources_against: tuple[Source, ...]

    @property
    def sides(self) -> tuple[tuple[Source, ...], ...]:
        return self.sources, self.sources_against


class Unsettled(Finding):
    pass


class Context(Finding):
    proposition: str = Field(alias="topic")
    statement: str = Field(alias="missing_context")
    sources: tuple[Source, ...] = Field(alias="citing_sources")


class Counterpoint(Finding):
    domains_needed: ClassVar[int] = 1

    statement: str = Field(alias="counterpoint")
    sources: tuple[Source, ...] = Field(alias="citing_sources")


class Perspective(Finding):
    domains_needed: ClassVar[int] = 1

    statement: str = Field(alias="view")
    sources: tuple[Source, ...] = Field(alias="citing_sources")


class Findings(Record):
    verified_propositions: tuple[Supported, ...] = ()
    refuted_propositions: tuple[Refuted, ...] = ()
    disputed_propositions: tuple[Disputed, ...] = ()
    unaddressed_propositions: tuple[Unsettled, ...] = ()
    contextual_findings: tuple[Context, ...] = ()
    challenged_propositions: tuple[Counterpoint, ...] = ()
    perspectives: tuple[Perspective, ...] = ()

    def every(self) -> Iterator[Finding]:
        for _, findings in self:
            yield from findings

    def central(self) -> list[Finding]:
        return [finding for finding in self.every() if finding.is_central]


class Proposition(Record):
    text: str
    is_central: bool


class Cited(Record):
    url: str
    display_name: str


class Presentation(Record):
    """All that a reply may be made of. It holds a statement only if that passed the gate."""

    headline_finding: str
    claim: str = ""
    counter_fact: str | None = None
    context_note: str | None = None
    counterpoint: str | None = None
    perspectives: tuple[str, ...] = ()
    primary_sources_to_cite: tuple[Cited, ...] = ()

    @property
    def statements(self) -> list[str]:
        return list(filter(None, [self.counter_fact, self.context_note, self.counterpoint, *self.perspectives]))


class VerifierReport(Record):
    passed: bool
    notes: str
    revised: bool = False


class Usage(Record):
    calls: int = 0
    tokens: int = 0
    searches: int = 0
    fetches: int = 0
    seconds: float = 0


class CheckedPost(Record):
    name: str
    """The platform's own name for it: an at:// URI, or a number."""
    author: str
    created_at: datetime
    url: str


class Verdict(Record):
    checker: str = CHECKER
    invocation_id: str
    """Random, and so also the dossier's address."""
    invocation_time: datetime
    target_tweet_id: str
    id_kind: IdKind
    checked_post: CheckedPost | None
    text: str
    request: str
    images: str
    """What the model read and saw in them."""
    cutoff: date | None
    propositions: tuple[Proposition, ...]
    requested_action: Action | None
    action: Action
    action_overridden: bool
    action_reason: str
    action_outcome: Outcome
    reasoning: str
    searches: tuple[str, ...]
    source_quality_table: tuple[Rating, ...]
    unread_pages: tuple[str, ...]
    """Those that were found and could not be fetched."""
    consolidated_findings: Findings
    discarded_citations: int
    """Those of a page that was not fetched, or of words that it does not have."""
    presentation_payload: Presentation
    engine: str
    model: str
    advisory: bool = True
    """If so, it becomes neither a label nor a posted reply."""
    verifier_report: VerifierReport | None = None
    usage: Usage = Usage()
    keeps_labels: bool = False
    """Whether the labels of earlier checks stay. One that was frozen without this lifts them, unless it declines."""
    author_in_id: str = ""
    """The DID in the post's at:// URI, of which `target_tweet_id` is only a hash."""
    asked_by: str = ""
    """The summoner's account, by which an erasure finds their request."""

    @property
    def author(self) -> str:
        """That of the post, or empty if that is not known."""
        return self.checked_post.author if self.checked_post else self.author_in_id


class Retraction(Record):
    checker: str = CHECKER
    retracted_at: datetime
    target_tweet_id: str
    id_kind: IdKind
