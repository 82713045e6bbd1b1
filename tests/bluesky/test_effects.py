"""The catalog's effects against what Bluesky's own moderation code does."""

import itertools
import json
import re
import subprocess

import pytest

from tests.bluesky.network import HERE, node_environment
from uth_importers.atproto import protocol_labels
from uth_importers.atproto.definitions import UNDEFINED, texts_on

pytestmark = pytest.mark.bluesky

KINDS = ("post", "account", "profile", "list", "feed")
PHRASES = {
    "hidden": "hidden (from feeds|where it would be listed)",
    "media": "(images and videos are|image is) behind a warning",
    "name": "display name are blurred",
    "warning": "behind a warning",
    "avatar": "avatar and banner are blurred",
    "badge": "badge",
}
CHOICES = {
    "identifier": ["rude", "rude_2"],
    "blurs": ["content", "media", "none", "unheard-of"],
    "severity": ["alert", "inform", "none"],
    "defaultSetting": ["hide", "warn", "ignore", "show"],
    "adultOnly": [False, True],
}
OF_THE_APP_VIEW = {"!takedown", "!suspend", "needs-review"}


def by_bluesky(definitions):
    """For each, the effect on each of KINDS, with whether it limits."""
    printed = subprocess.check_output(
        ["node", HERE / "effects.cjs"], input=json.dumps(definitions), env=node_environment(), text=True
    )
    return [[(effect, effect not in ("badge", "nothing")) for effect in some] for some in json.loads(printed)]


def by_us(texts):
    return next(
        (effect for effect, phrase in PHRASES.items() if re.search(phrase, texts.effect)), "nothing"
    ), texts.limits


def test_every_definition_that_a_labeler_can_declare_has_the_effect_that_we_say():
    definitions = [dict(zip(CHOICES, values, strict=True)) for values in itertools.product(*CHOICES.values())]
    ours = [[by_us(texts_on(kind, one)) for kind in KINDS] for one in definitions]
    assert ours == by_bluesky(definitions)


def test_so_has_a_label_that_nobody_defines():
    assert [[by_us(UNDEFINED)] * len(KINDS)] == by_bluesky([{"identifier": "undefined"}])


def test_so_has_every_label_of_the_protocol():
    names = sorted(protocol_labels.on("post").keys() - OF_THE_APP_VIEW)
    ours = [[by_us(protocol_labels.on(kind)[name]) for kind in KINDS] for name in names]
    assert ours == by_bluesky([{"identifier": name} for name in names])
