"""From a labeler's declared definitions, and those of the protocol, to catalog texts."""

import json
import re
from collections.abc import Iterator

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.decisions import PROFILE
from uth_importers import catalogs, fields
from uth_importers.atproto import labelers, protocol_labels
from uth_importers.atproto.effects import SUBSCRIBERS, Behaviour, effect_on
from uth_importers.atproto.protocol_labels import NO_EFFECT, Texts
from uth_importers.atproto.records import SUSPEND, TAKEDOWN
from uth_importers.atproto.subjects import author_in
from uth_importers.fields import Object
from uth_importers.ledger import Ledger

_DEPENDS = f"{SUBSCRIBERS}, it depends on their settings."
UNDECLARED = Texts("A labeler gave this label, and no definition of it was imported.", _DEPENDS)
UNDEFINED = Texts("The labeler publishes no definition of this label.", NO_EFFECT, limits=False)
_WITHDRAWN = "The labeler has withdrawn this label's definition, so Bluesky's moderation code now gives it no effect."

_DECLARABLE = re.compile("[a-z-]+")
"""Apps pass over the definition of any other name."""

_APPEALED_ON = {POST: "post", ACCOUNT: "profile", PROFILE: "profile"}
_HOW_TO_APPEAL = "In the Bluesky app, open the notice of labels on your {}, and choose Appeal beside this label."
_HOW_ELSE_TO_APPEAL = "Write to the labeler's moderators. If the Bluesky app offers you an appeal, use that."


def declarations(record: Object) -> list[tuple[str | None, list[Object]]]:
    """Each labeler's DID if known, and its definitions. From a service record, getRecord or getServices."""
    holders = [record | fields.part(record, "value"), *fields.parts(record, "views")]
    found = [(holder, fields.part(holder, "policies")) for holder in holders if "policies" in holder]
    if "labelValueDefinitions" in record:
        found.append((record, record))
    return [(_owner(holder), fields.parts(policy, "labelValueDefinitions")) for holder, policy in found]


def _owner(holder: Object) -> str | None:
    return author_in(fields.optional_text(holder, "uri")) or None


def texts_on(kind: str, definition: Object) -> Texts:
    locales = sorted(
        fields.parts(definition, "locales"), key=lambda one: not fields.optional_text(one, "lang").startswith("en")
    )
    name, description = (fields.optional_text(next(iter(locales), {}), key) for key in ("name", "description"))
    about = ": ".join(filter(None, (name, description))) or "The labeler does not describe this label."
    label = fields.optional_text(definition, "identifier")
    if not _DECLARABLE.fullmatch(label):
        return protocol_labels.on(kind).get(label) or Texts(about, NO_EFFECT, name or None, limits=False)
    blurs, severity, setting = (
        fields.optional_text(definition, key) for key in ("blurs", "severity", "defaultSetting")
    )
    effect = effect_on(kind, Behaviour(blurs, severity, setting, bool(fields.boolean(definition, "adultOnly"))))
    return Texts(about, effect.text, name or None, effect.limits)


def add(ledger: Ledger, definition: Object) -> str | None:
    """Gives the label, if it had a definition that said something else."""
    label, texts = fields.label_name(definition.get("identifier")), texts_on(POST, definition)
    before = ledger.sql("SELECT definition FROM atproto_definitions WHERE label = ?", label).fetchone()
    row = label, texts.about, texts.effect, json.dumps(definition)
    ledger.sql("INSERT OR REPLACE INTO atproto_definitions VALUES (?, ?, ?, ?)", *row)
    return label if before and before[0] and texts_on(POST, json.loads(before[0])) != texts else None


def without_behaviour(ledger: Ledger) -> int:
    """How many definitions an earlier format stored, which kept too little to tell their effect."""
    return int(ledger.sql("SELECT count(*) FROM atproto_definitions WHERE definition IS NULL").fetchone()[0])


def _texts_by_label(ledger: Ledger, kind: str) -> dict[str, Texts]:
    known, undefined = protocol_labels.on(kind), labelers.undefined_labels(ledger)
    found = {
        label: known.get(label, UNDEFINED if label in undefined else UNDECLARED)
        for (label,) in ledger.sql("SELECT DISTINCT label FROM atproto_uses")
    }
    for label, about, definition in ledger.sql("SELECT label, about, definition FROM atproto_definitions"):
        found[label] = texts_on(kind, json.loads(definition)) if definition else Texts(about, _DEPENDS)
        if label in undefined:
            found[label] = known.get(label) or found[label]._replace(effect=_WITHDRAWN, limits=False)
    return found


def entries(ledger: Ledger) -> Iterator[catalogs.Entry]:
    """For each label that is used or declared: on posts, on accounts, and on each other kind that has a label."""
    others = [kind for (kind,) in ledger.sql("SELECT DISTINCT kind FROM atproto_other_records")]
    for kind in (POST, ACCOUNT, *others):
        for label, texts in _texts_by_label(ledger, kind).items():
            has_a_button = kind in _APPEALED_ON and label not in (TAKEDOWN, SUSPEND)
            appeal = _HOW_TO_APPEAL.format(_APPEALED_ON[kind]) if has_a_button else _HOW_ELSE_TO_APPEAL
            yield catalogs.Entry(f"{kind}_labels", label, *texts, appeal)
