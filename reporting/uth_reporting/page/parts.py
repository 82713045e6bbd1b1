"""What a page is made of. The web page and the terminal view both show these."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from uth_reporting.page.reading import Row


class Force(StrEnum):
    """Whether a label holds, as far as is known. Cards are in this order."""

    IN_FORCE = "in-force"
    UNKNOWN = "not-known"
    ENDED = "ended"


@dataclass(frozen=True)
class Share:
    source: str
    who: str
    amount: str
    start: float
    width: float
    """With `start`, its part of the bar, in percent."""


@dataclass(frozen=True)
class Post:
    id: str
    """Never shown, since it may be a hash of ours."""
    url: str | None
    who: str | None
    name: str = "A post"
    force: Force = Force.UNKNOWN
    state: str | None = None
    dossier_url: str | None = None
    """The evidence for a fact-check label."""
    reason: str | None = None


@dataclass(frozen=True)
class Reason:
    """Both are users' text."""

    text: str
    scope: str | None = None


@dataclass
class Card:
    """One label, on the account or on posts."""

    row: Row
    figure: str
    shares: list[Share]
    """Empty where the report does not deal in sources."""
    facts: list[str] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    posts_note: str | None = None
    calendar: dict[date, bool] = field(default_factory=dict)
    """Each day of the period, and whether the label was in force."""
    comparison: str | None = None
    title: str = ""
    extent: str = ""
    """What it is on, like `3 posts`."""
    force: Force = Force.UNKNOWN
    status: str = ""
    """What is known of its force, as a sentence."""
    limits: bool = True
    countries: str | None = None
    late_posts: list[Post] = field(default_factory=list)
    late_note: str | None = None
    other_posts: list[Post] = field(default_factory=list)
    """Those on which it is in force, and which the month's report does not list."""
    reasons: list[Reason] = field(default_factory=list)
    """Those given for a label on the account."""

    @property
    def limits_now(self) -> bool:
        return self.limits and self.force is Force.IN_FORCE

    @property
    def has_ended(self) -> bool:
        return self.force is Force.ENDED

    @property
    def where(self) -> str:
        return f"{'Was on' if self.has_ended else 'On'} {self.extent}"

    @property
    def badge(self) -> str:
        if self.has_ended:
            return "Ended"
        if not self.limits:
            return "No effect"
        return "In force" if self.force is Force.IN_FORCE else "May still apply"


@dataclass(frozen=True)
class Group:
    title: str
    introduction: str
    cards: list[Card]


@dataclass(frozen=True)
class Step:
    """A link to what a person can do next."""

    text: str
    url: str


@dataclass
class View:
    period: str
    headline: str
    lead: str
    is_clean: bool = False
    checks: dict[str, bool] = field(default_factory=dict)
    """What a report needs, each as a sentence, and whether it is met."""
    groups: list[Group] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_error: bool = False
    steps: list[Step] = field(default_factory=list)
    is_limited: bool = False
    """Whether something is known to limit the person now."""
    scope: str = ""
    """What the month's figures are about."""
    how_to_appeal: str | None = None
    no_report: "View | None" = None
    """Why the month has none, where the page has a standing to lead with."""
    person: str | None = None
    """Whose it is."""
