"""How far a site is trusted. Only lists decide that, and never a model."""

import re
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from uth_factcheck.evidence.pages import Page
from uth_factcheck.records import Rating
from uth_idl import tomlfile
from uth_idl.errors import Refused
from uth_importers.verdicts.gate import RELIABLE_TIERS
from uth_importers.verdicts.urls import host_of, unwrapped

UNKNOWN = "unknown"
TIERS = (*RELIABLE_TIERS, "aggregator", "low-quality", "satirical", UNKNOWN)
_ANOTHER_ADDRESS = re.compile(r"[/=]https?(:|%3A)", re.IGNORECASE)


def _host(url: str) -> str:
    try:
        return host_of(unwrapped(url))
    except ValueError:
        return ""


def _read(file: Traversable) -> dict[str, str]:
    """The tier of each domain."""
    tiers: dict[str, str] = {}
    for tier, names in tomlfile.read(file, dict[str, tuple[str, ...]]).items():
        if tier not in TIERS:
            raise Refused(f"{file}: unknown tier {tier!r} (known: {', '.join(TIERS)})")
        for name in names:
            domain = re.fullmatch(r"[\w-]+(\.[\w-]+)*", name.strip()) and _host(f"https://{name.strip()}")
            if not domain:
                raise Refused(f"{file}: {name!r} is not a domain alone, like example.org")
            if tiers.setdefault(domain, tier) != tier:
                raise Refused(f"{file}: {domain} is listed under two tiers")
    return tiers


class Tiers:
    def __init__(self, operators_file: str | None = None) -> None:
        built_in = _read(resources.files(__package__) / "domains.toml")
        own = _read(Path(operators_file)) if operators_file else {}
        self._lists = {"operator list": own, "built-in list": built_in}

    def rate(self, page: Page) -> Rating:
        """By the longest listed end of the host's name. Where both lists have that, the operator's decides."""
        tier, origin, rationale = self._listing(_host(page.url))
        if tier in RELIABLE_TIERS and _ANOTHER_ADDRESS.search(unwrapped(page.url)):
            tier, rationale = "aggregator", "Its address holds another, so it may be a copy of another site's page."
        return Rating(
            url=page.url, tier=tier, tier_source=origin, rationale=rationale, title=page.title, published=page.published
        )

    def _listing(self, host: str) -> tuple[str, str, str]:
        labels = host.split(".")
        for domain in (".".join(labels[start:]) for start in range(len(labels))):
            for origin, tiers in self._lists.items():
                if domain in tiers:
                    return tiers[domain], origin, f"{domain} is on the {origin}."
        return UNKNOWN, "none", "It is on no list."
