"""The settings that shape what a warehouse stores. Its manifest notes which were set, so that none is forgotten."""

from collections.abc import Collection
from dataclasses import fields

from uth_idl.errors import Refused
from uth_idl.sections import DAILY_SECTIONS, Section
from uth_idl.settings import InputSettings, Settings
from uth_jobs.planning.manifest import Manifest

STORE_URL = "[store] url"
RETENTION = "[retention]"

_SECTIONS = {
    "daily": DAILY_SECTIONS,
    "monthly": (Section.POST_IDS, Section.LATE_LABELS),
    "publish": (Section.POST_IDS, Section.PEERS, Section.DECISIONS),
    "maintain": (),
}


def settings_in_use(job: str, settings: Settings) -> list[str]:
    """The names of those that bear on `daily`, `monthly`, `publish` or `maintain`, and are not at their default."""
    defaults = Settings()
    names = [f"the section {section}" for section in _SECTIONS[job] if section in settings.report.sections]
    if job == "daily":
        for key in fields(settings.posts):
            if getattr(settings.posts, key.name) != getattr(defaults.posts, key.name):
                names.append(f"[posts] {key.name}")
        names += [f"[inputs] {key.name}" for key in fields(settings.inputs) if _shapes_rows(settings, key.name)]
    if job in ("daily", "maintain") and settings.retention != defaults.retention:
        names.append(RETENTION)
    if job == "publish" and settings.publish.max_change is not None:
        names.append("[publish] max_change")
    if job == "publish" and settings.store.url:
        names.append(STORE_URL)
    return names


def _shapes_rows(settings: Settings, key: str) -> bool:
    is_set = getattr(settings.inputs, key) != getattr(InputSettings(), key)
    return is_set and key not in ("max_reject_share", "recheck_days")


def require_none_used(manifest: Manifest, warehouse: str, among: Collection[str] | None = None) -> None:
    """For a command that was given no settings. `among` names the only ones that bear on it."""
    used = dict.fromkeys(name for names in manifest.settings_used.values() for name in names)
    if missed := [name for name in used if among is None or name in among]:
        store = f" and was published to {manifest.store}" if STORE_URL in missed else ""
        raise Refused(
            f"{warehouse} was built with {', '.join(missed)}{store}, and no settings were given; "
            "give --config or set UTH_CONFIG (an empty file means the defaults)"
        )
