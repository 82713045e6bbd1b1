"""What only the callers of earlier releases need. Nothing imports it."""

from uth_idl.cohorts import ACCOUNT, POST
from uth_importers.atproto import definitions, effects, protocol_labels
from uth_importers.fields import Object

GLOBAL, GLOBAL_ON_ACCOUNTS = protocol_labels.on(POST), protocol_labels.on(ACCOUNT)


def hidden(on_account: bool) -> str:
    return str(effects.WORDS[ACCOUNT if on_account else POST].hidden)


def effect_of(behaviour: effects.Behaviour, *, on_account: bool) -> str:
    return effects.effect_on(ACCOUNT if on_account else POST, behaviour).text


def texts_of(definition: Object, *, on_account: bool = False) -> protocol_labels.Texts:
    return definitions.texts_on(ACCOUNT if on_account else POST, definition)


def declared(record: Object) -> list[Object] | None:
    found = definitions.declarations(record)
    return [definition for _, some in found for definition in some] if found else None
