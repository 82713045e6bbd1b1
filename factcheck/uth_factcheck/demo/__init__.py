"""A made-up town and its made-up press, on which the local judge runs with no settings."""

from dataclasses import replace
from pathlib import Path

from uth_idl.settings.factcheck import FOLDER, LOCAL, FactcheckSettings

CLAIMS = (
    "The Wexmere harbour bridge is closed to cyclists.",
    "The Wexmere library opens on Sundays.",
    "The Wexmere ferry is powered by steam.",
)
"""A false one, a true one, and one of which only a satirical site speaks."""


def demo_settings(settings: FactcheckSettings) -> FactcheckSettings:
    """Made-up sources must never give a label, so the verdicts are always advisory."""
    here = Path(__file__).parent
    documents, domains = str(here / "documents"), str(here / "domains.toml")
    return replace(settings, judge=LOCAL, trust_local_judge=False, search=FOLDER, documents=documents, domains=domains)
