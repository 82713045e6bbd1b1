"""What only the operator knows. facts.toml, which the first call drafts, describes each key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from uth_idl import tomlfile
from uth_idl.days import parse_day
from uth_idl.errors import Refused
from uth_idl.sources import STORED
from uth_idl.tomlfile import require_among
from uth_reporting.statements.causes import MEMBER_STATES
from uth_reporting.transparency.forms import LANGUAGES, TOTAL, Cell, Owed, Provider

FILE_NAME = "provider.toml"
NOTICES, ORDERS, COMPLAINTS = "notices", "orders", "complaints"
SCOPES = ("total", "own_initiative", "notices", "trusted_notices")
RULES, MODELS = "rules", "models"
TEXTS = (
    *("own_initiative_summary", "own_initiative_details"),
    *("automated_means", "automated_accuracy", "automated_purposes", "automated_safeguards"),
    *("governance", "staff_qualifications", "staff_training", "staff_support", "staff_method"),
)
_SHARES = ("accuracy", "precision", "recall", "implemented")


def _require_all_among(name: str, values: Iterable[str], known: Sequence[str]) -> None:
    for value in values:
        require_among(name, value, known)


class _Numbers:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not 0 <= value <= (1 if name in _SHARES else 10**12):
                raise ValueError(f"{name} must be {'from 0 to 1' if name in _SHARES else '0 or more'}")


@dataclass(frozen=True)
class Outcomes(_Numbers):
    total: int | None = None
    upheld: int | None = None
    partly_reversed: int | None = None
    reversed: int | None = None
    median_hours: float | None = None


@dataclass(frozen=True)
class Disputes(Outcomes):
    omitted: int | None = None
    implemented: float | None = None


@dataclass(frozen=True)
class Complaints(_Numbers):
    omitted: int | None = None
    new_restrictions: int | None = None
    on_notices: Outcomes = field(default_factory=Outcomes)
    on_trusted_notices: Outcomes = field(default_factory=Outcomes)


@dataclass(frozen=True)
class Suspensions(_Numbers):
    illegal_content: int | None = None
    unfounded_notices: int | None = None
    unfounded_complaints: int | None = None


@dataclass(frozen=True)
class Accuracy(_Numbers):
    accuracy: float
    precision: float
    recall: float
    method: str


@dataclass(frozen=True)
class Staff(_Numbers):
    internal: int | None = None
    external: int | None = None
    with_languages: int | None = None


@dataclass(frozen=True)
class InLanguage(_Numbers):
    moderators: int | None = None
    automated: int | None = None
    not_automated: int | None = None
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None


@dataclass(frozen=True)
class Facts:
    provider: str | None = None
    service: str | None = None
    kind: str | None = None
    published: str | None = None
    previous_report: str | None = None
    service_began: str | None = None
    not_measures: tuple[str, ...] = ()
    unknown_source: str | None = None
    none_received: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)
    complaints: Complaints = field(default_factory=Complaints)
    disputes: Disputes = field(default_factory=Disputes)
    suspensions: Suspensions = field(default_factory=Suspensions)
    accuracy: dict[str, dict[str, Accuracy]] = field(default_factory=dict)
    staff: Staff = field(default_factory=Staff)
    languages: dict[str, InLanguage] = field(default_factory=dict)
    recipients: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_all_among("kind", filter(None, [self.kind]), [one.name.lower() for one in Provider])
        _require_all_among("unknown_source", filter(None, [self.unknown_source]), STORED)
        _require_all_among("none_received", self.none_received, (NOTICES, ORDERS, COMPLAINTS))
        _require_all_among("text", self.texts, TEXTS)
        _require_all_among("scope", self.accuracy, SCOPES)
        _require_all_among("system", (name for own in self.accuracy.values() for name in own), (RULES, MODELS))
        _require_all_among("language", self.languages, LANGUAGES)
        _require_all_among("Member State", self.recipients, (TOTAL, *MEMBER_STATES))
        previous = None if self.previous_report == "none" else self.previous_report
        for day in filter(None, (self.published, previous, self.service_began)):
            try:
                parse_day(day)
            except Refused as error:
                raise ValueError(str(error)) from error

    @property
    def provider_kind(self) -> Provider:
        """Until it is given, which is owed, the sheets are those of a platform."""
        return Provider[(self.kind or "platform").upper()]

    def __getitem__(self, path: str) -> Cell:
        """The value of a key like `disputes.total`, or that it is owed."""
        found: Any = self
        for name in path.split("."):
            found = found.get(name) if isinstance(found, dict) else getattr(found, name, None)
        is_given = found.strip() if isinstance(found, str) else found is not None
        return found if is_given else Owed(f"give {path} in {FILE_NAME}")


def _with_dates_as_text(tables: dict[str, Any]) -> dict[str, Any]:
    """TOML reads a date with no quotes as a date."""
    return {name: value.isoformat() if hasattr(value, "isoformat") else value for name, value in tables.items()}


def load_or_draft(folder: Path) -> Facts:
    file = folder / FILE_NAME
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(resources.files(__package__).joinpath("facts.toml").read_bytes())
    return tomlfile.read(file, Facts, _with_dates_as_text)
