"""The shapes in which a judge answers. A model sees their docstrings and descriptions. None names an outcome."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from uth_factcheck.records import Action

Kind = Literal["supported", "refuted", "disputed", "unsettled", "context", "counterpoint", "perspective"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1_000)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Reading(BaseModel):
    """What the post claims, and what to do about it."""

    images: Text = Field(description="The text in the images, and what they show. Empty if there are none.")
    central_claim: Line = Field(description="The post's main point, as a sentence that stands alone.")
    other_claims: list[Line] = Field(max_length=5)
    requested_action: Action | None = Field(description="What the request asks for. Null if it asks for none.")
    action_reason: Text = Field(description="What kind of claim it is, and so which action fits.")
    action: Action

    @property
    def claims(self) -> list[str]:
        """The central one first."""
        return [self.central_claim, *self.other_claims]


class Citation(BaseModel):
    url: str
    quote: Text = Field(description="A sentence copied word for word from that page.")


class DraftFinding(BaseModel):
    claim_number: int = Field(ge=1, description="1 is the central claim, 2 the first other claim, and so on.")
    sources: list[Citation] = Field(max_length=6)
    kind: Kind
    statement: Text = Field(description="The counter-fact, context, counterpoint or view, in under 140 characters.")
    sources_against: list[Citation] = Field(max_length=6, description="Only for the kind disputed.")


class Draft(BaseModel):
    """What the evidence shows."""

    reasoning: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1_900)]
    findings: list[DraftFinding] = Field(max_length=10)


class NextSearch(BaseModel):
    """The next search."""

    query: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = Field(
        description="Empty if more searching would change nothing."
    )


class Review(BaseModel):
    """Whether the findings hold."""

    notes: Text = Field(description="Each fault, and how to mend it.")
    derivation_holds: bool
    dates_hold: bool
    numbers_hold: bool
    evidence_is_fairly_used: bool

    @property
    def passed(self) -> bool:
        return self.derivation_holds and self.dates_hold and self.numbers_hold and self.evidence_is_fairly_used
