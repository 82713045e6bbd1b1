"""What the catalog says about a labeler's labels. tests/bluesky holds the effects against Bluesky's own code."""

import sqlite3

import pytest

from tests.importers.atproto_records import AUTHOR, LABELER, label
from uth_reporting.catalog import load_catalog


def service(identifier="rude", **definition):
    return {"policies": {"labelValueDefinitions": [{"identifier": identifier, "severity": "inform"} | definition]}}


def entries(out, name="rude"):
    """On a post, and on an account."""
    catalog = load_catalog(out / "catalog.imported.toml")
    return catalog.posts.entries[name], catalog.accounts.entries[name]


def test_declared_definitions_become_the_catalog(take, out):
    locales = [{"lang": "de", "name": "Grob"}, {"lang": "en", "name": 'Rude "x"', "description": "Not\nnice."}]
    take(label(1), label(1, val="other"), {"views": [service(blurs="media", locales=locales) | {"labels": []}]})
    on_post, on_account = entries(out)
    assert (on_post.title, on_post.about) == ('Rude "x"', 'Rude "x": Not\nnice.')
    assert "images and videos are behind a warning" in on_post.effect
    assert "your avatar and banner are blurred" in on_account.effect


@pytest.mark.parametrize("faulty", [{"identifier": ""}, {"identifier": "other", "locales": "en"}])
def test_a_faulty_definition_does_not_take_the_effect_from_those_after_it(take, out, faulty):
    take(label(1), service("older"))
    (definition,) = service(blurs="content")["policies"]["labelValueDefinitions"]
    assert len(take({"labelValueDefinitions": [faulty, definition]})["skipped"]) == 1
    assert "behind a warning" in entries(out)[0].effect and entries(out)[0].limits


def test_a_label_with_no_definition_limits_unless_its_labelers_definitions_are_known(take, out):
    def limits_after(record):
        take(record)
        assert "no definition" in entries(out, "other")[0].about
        return {entry.limits for entry in entries(out, "other")}

    assert limits_after(label(1, val="other")) == {True}
    assert limits_after(service()) == {False}
    assert limits_after(label(2, val="other", src="did:plc:another")) == {True}


@pytest.mark.parametrize(
    ("definition", "effect", "limits"),
    [
        ({"blurs": "media", "defaultSetting": "ignore", "adultOnly": True}, "unless they turn on adult content", True),
        ({"blurs": "none", "defaultSetting": "hide"}, "it is hidden from feeds", True),
        ({"blurs": "content", "defaultSetting": "ignore"}, "nothing changes", False),
        ({"blurs": "none"}, "it carries a badge", False),
    ],
)
def test_the_effect_is_that_for_a_subscriber_who_changed_nothing(take, out, definition, effect, limits):
    take(service(**definition))
    assert effect in entries(out)[0].effect
    assert [entry.limits for entry in entries(out)] == [limits, limits]


def test_the_protocols_labels_have_a_text_and_every_label_a_way_to_appeal(take, out):
    names = ["gore", "!no-unauthenticated", "bot", "needs-review", "!takedown"]
    take(*(label(1, val=name) for name in names), label(1, AUTHOR, val="undeclared"))
    known = [entry for name in names for entry in entries(out, name)]
    assert all(entry.title and "no definition" not in entry.about for entry in known)
    assert all(entry.how_to_appeal for entry in (*known, *entries(out, "undeclared")))


def test_a_definition_that_a_newer_record_lacks_is_withdrawn_until_it_is_back(take, out):
    take(label(1), service(blurs="content", locales=[{"lang": "en", "name": "Rude"}]))
    take({"policies": {"labelValues": []}})
    assert {(one.title, one.limits, "withdrawn" in one.effect) for one in entries(out)} == {("Rude", False, True)}
    take(service(blurs="content"))
    assert all(entry.limits for entry in entries(out))


def test_among_several_labelers_a_label_limits_while_any_who_uses_it_may_define_it(take, out):
    def limits_after(did, identifier):
        take({"uri": f"at://{did}/app.bsky.labeler.service/self", "value": service(identifier, blurs="content")})
        return entries(out)[0].limits

    take(label(1), label(1, src="did:plc:another"))
    assert [limits_after(LABELER, "rude"), limits_after(LABELER, "other")] == [True, True]
    assert [limits_after("did:plc:another", "rude"), limits_after("did:plc:another", "other")] == [True, False]
    assert load_catalog(out / "catalog.imported.toml").labelers == ("did:plc:another", LABELER)


def test_a_label_on_a_profile_has_the_effect_that_it_has_there(take, out):
    profile = f"at://{AUTHOR}/app.bsky.actor.profile/self"
    take(label(1, profile), label(1, profile, val="!hide"), service(blurs="content", defaultSetting="hide"))
    labels = load_catalog(out / "catalog.imported.toml").posts
    assert (labels.entry_of("rude").limits, labels.entry_of("rude", "profile").limits) == (True, False)
    assert "your avatar, banner and display name are blurred" in labels.entry_of("!hide", "profile").effect


def test_a_definition_that_changes_is_warned_of(take):
    take(service(blurs="none"))
    assert not [warning for warning in take(service(blurs="none"))["warnings"] if "rude" in warning]
    assert "rude had another definition" in take(service(blurs="media"))["warnings"][0]


def test_an_effect_that_an_earlier_format_stored_is_not_repeated(take, out):
    take(label(1))
    with sqlite3.connect(out / "imports.sqlite") as db:
        db.execute("INSERT INTO atproto_definitions VALUES ('rude', 'Rude.', 'Nothing changes.', NULL)")
    assert "the effect of 1 label is not known" in take(label(1))["warnings"][-1]
    assert (entries(out)[0].about, "depends" in entries(out)[0].effect) == ("Rude.", True)
