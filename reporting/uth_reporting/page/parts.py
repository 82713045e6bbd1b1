"""What a page is made of. The web page and the terminal view both show these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from uth_reporting.language import _
from uth_reporting.page.reading import Row


class Force(StrEnum):
    """Whether a label holds, as far as is known. Cards are in this order."""

    IN_FORCE = "in-force"
    UNKNOWN = "not-known"
    ENDED = "ended"
    NOTED = "noted"
    """Only of a decision, which never was in force."""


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
    """Users' text."""
    decision_id: str | None = None
    appeal: str | None = None
    """What has become of their appeal, as a sentence."""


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
    """In a card of what is in force, those that it is on."""
    on_account: list[Post] = field(default_factory=list)
    """In such a card, its decision for each scope. None names a post."""
    is_shown_above: bool = False
    """Whether this is a month's card of a label that also has one of what is in force."""
    kind: str | None = None
    """One of KINDS_APART, if it is on those and not on posts."""

    @property
    def limits_now(self) -> bool:
        return self.limits and self.force is Force.IN_FORCE

    @property
    def has_ended(self) -> bool:
        return self.force is Force.ENDED

    @property
    def where(self) -> str:
        return _("Was on {what}", what=self.extent) if self.has_ended else _("On {what}", what=self.extent)

    @property
    def badge(self) -> str:
        if self.has_ended:
            return _("Ended")
        if not self.limits:
            return _("No effect")
        return _("In force") if self.force is Force.IN_FORCE else _("May still apply")

    @property
    def urgency(self) -> tuple[bool, int]:
        """Less is more pressing."""
        return not self.limits, list(Force).index(self.force)


@dataclass(frozen=True)
class DecisionCard:
    """One decision. A text that there is none of is empty."""

    id: str
    label: str
    title: str
    where: str
    post: Post | None
    started: str
    force: Force
    limits: bool
    badge: str
    status: str
    who: str
    """Who decided, and whether a person has checked it."""
    reason: str | None
    """Users' text."""
    appeal: str | None
    recurrence: str | None
    about: str
    effect: str
    ground: str
    how_to_appeal: str
    appeal_url: str | None
    redress: str

    @property
    def has_ended(self) -> bool:
        return self.force is Force.ENDED


@dataclass(frozen=True)
class HistoryList:
    decisions: list[DecisionCard]
    note: str
    next: str | None
    """The cursor of the older ones, if there are any."""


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
    now: Group | None = None
    """What is in force, where a standing is known. `groups` are the month's."""
    history: HistoryList | None = None
    decision: DecisionCard | None = None
    """For the page of that one."""
    labelers: Sequence[str] = ()
    """Whose labels the page is about, where that is not the platform itself."""

    @property
    def cards(self) -> list[Card]:
        """In the order of the page."""
        return [card for group in (self.now, *self.groups) if group for card in group.cards]

    @property
    def overview(self) -> list[Card]:
        """One for each label, the most pressing first."""
        return sorted((card for card in self.cards if not card.is_shown_above), key=lambda card: card.urgency)
