"""The operator's page in the serving store."""

import json

from uth_idl.settings import OversightSettings
from uth_idl.structs import COVERAGE_USER_ID
from uth_reporting.store import Slot, SlotKind, Store

_SLOT = Slot(SlotKind.OPERATORS_PAGE)


def write(settings: OversightSettings, store: Store, page: str | None) -> None:
    """It replaces the one before, of which nothing stays."""
    if page or store.served_version(_SLOT):
        value = json.dumps({"page": page, "namesDetectors": settings.serve_detectors}).encode()
        with store.publishing([_SLOT]) as versions:
            store.load(versions[_SLOT], [(COVERAGE_USER_ID, value)])


def read(settings: OversightSettings, store: Store) -> str | None:
    """None if there is none, or if it shows more than the settings now allow."""
    value = store.values_of(store.served_version(_SLOT), [COVERAGE_USER_ID]).get(COVERAGE_USER_ID)
    if not (value and settings.serve_days):
        return None
    found = json.loads(bytes(value))
    return found["page"] if settings.serve_detectors or not found["namesDetectors"] else None
