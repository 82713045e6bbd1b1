"""A served warehouse with one user for each state of the page."""

import time

import jwt
from fastapi.testclient import TestClient

from tests.processes import SECRET
from tests.stored import JULY, JUNE, label, month_record, publish, publish_users
from tests.world import at
from uth_idl import codec
from uth_idl.days import parse_moment
from uth_idl.sections import Section
from uth_idl.settings import StoreSettings, load_settings
from uth_idl.structs import from_dict, rows
from uth_reporting.store import Slot, open_store
from uth_reporting.store.released import STANDING, post_states_bucket
from uth_reporting.web.app import create_app
from uth_reporting.web.service import Service
from uth_reporting.web.tokens import Verifier

LABELLED, CLEAN, TOO_FEW, SUSPENDED, YOUNG, UNLISTED, LIFTED, MANY, WITHHELD, HARMLESS = range(1, 11)
NOW = "2026-08-15T00:00:00Z"
MARKUP = "<img src=x onerror=alert(1)>"

CATALOG = f"""include = ["default"]
unlisted = "show"
how_to_appeal = "Write to https://social.example/appeals {MARKUP}"
appeal_url = "mailto:appeals@social.example?subject={{id}}%20{{label}}"
ground = "Rule 3: https://social.example/terms"
redress = "A court."
[post_labels."{MARKUP}"]
about = "</style>{MARKUP}"
effect = "{{{{ 7 * 7 }}}}"
[post_labels.fan-art]
about = "The post holds fan art."
effect = "Nothing changes."
limits = false
""" + "".join(
    f'[post_labels.RULE_{n}]\nabout = "It breaks rule {n}."\neffect = "It is ranked lower."\n' for n in range(30)
)
HASH = 2**62
"""The first of some post ids that are no snowflakes."""


def token(sub, key=SECRET, algorithm="HS256", headers=None, **claims):
    claims = {"sub": sub and str(sub), "exp": time.time() + 86_400} | claims
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm, headers)


def bearer(sub, **claims):
    return {"Authorization": f"Bearer {token(sub, **claims)}"}


def _labelled():
    labels = [
        label("SPAM_HIGH_RECALL", "automated", {1: (2, 1)}, postIds=[12, 11], postTimesMs=[at(1, 9), at(1, 8)]),
        label("SPAM_HIGH_RECALL", "manual", {2: 1}, postIds=[13], postTimesMs=[at(2)]),
        label(MARKUP, "llm", {2: 7}, postIds=list(range(HASH, HASH + 7)), postTimesMs=[at(2)] * 7),
    ]
    accounts = [{"label": "ReadOnly", "activeDays": [3, 4, 5, 31]}]
    late = [{"label": "SPAM", "source": "manual", "days": [{"dayOfMonth": 1, "count": 2}]}]
    links = [{"postId": 13, "url": "https://elsewhere.example/13"}, {"postId": 12, "url": "javascript:alert(1)"}]
    return month_record(40, labels, accounts, lateLabelAgg=late, postUrls=links)


def _on_posts(name, *posts, removed=0, **more):
    times = [at(3)] * len(posts)
    return label(name, "automated", {3: (len(posts), removed)}, postIds=list(posts), postTimesMs=times, **more)


def _publish_months(store):
    figures = dict.fromkeys(("mean", "p10", "p25", "p50", "p75", "p90", "p99"), 125)
    cohort = {"kind": "post", "label": "SPAM_HIGH_RECALL", "followers": "all", "posts": "over 10", "accounts": 1200}
    july = {user: month_record() for user in (CLEAN, SUSPENDED, YOUNG, UNLISTED)} | {
        LABELLED: _labelled(),
        TOO_FEW: month_record(3),
        LIFTED: month_record(40, [_on_posts("SPAM", 21, 22, removed=2)]),
        MANY: month_record(40, [_on_posts(f"RULE_{n}", *range(100, 112)) for n in range(30)]),
        WITHHELD: month_record(40, [_on_posts("LegalRequest", 31, countryCodes=["de", "kr"])]),
        HARMLESS: month_record(40, [_on_posts("fan-art", 41)]),
    }
    publish(store, july, peers=[cohort | figures])
    from_the_20th = vars(month_record(month=JUNE).daysIncluded) | {"firstCoveredDay": 20260620}
    june = {user: month_record(11, month=JUNE, daysIncluded=from_the_20th) for user in (LABELLED, TOO_FEW)}
    publish(store, june, JUNE, daysIncluded=from_the_20th)


def _decisions(listing, name, *decisions):
    return {"listing": listing, "label": name, "count": len(decisions), "decisions": list(decisions)}


def _decision(post, written, source="automated", **terms):
    return {"postId": post, "postCreatedMs": written, "startedMs": written, "source": source} | terms


def _entry(name, decision, appeal=(), **more):
    opened, closed, is_granted = (*appeal, None, None, None)[:3]
    of_appeal = {"appealOpenedMs": opened, "appealClosedMs": closed, "isAppealGranted": is_granted}
    return {"label": name, "decision": decision} | of_appeal | more


def _publish_history(store):
    lifted = {"source": "llm", "startedMs": at(3), "endedMs": at(6), "endedAs": "removed"}
    noted = {"startedMs": at(-5), "endedMs": at(-5), "endedAs": "noted", "scope": "7"}
    entries = [
        _entry("SPAM_HIGH_RECALL", _decision(14, at(40), "llm")),
        _entry("ReadOnly", {"source": "manual", "startedMs": at(30, 12), "reason": MARKUP}, [at(31)]),
        _entry("ReadOnly", lifted, [at(3, 1), at(6), True], endedBy="manual"),
        _entry("SPAM_HIGH_RECALL", _decision(13, at(2), "manual"), [at(4), at(5), True]),
        _entry("SPAM_HIGH_RECALL", _decision(12, at(1, 9), expiresMs=at(70)), [at(2), at(3), False], isConfirmed=True),
        _entry("Compromised", noted),
    ]
    values = {LABELLED: {"entries": entries}, -1: {}}
    with store.publishing([Slot.history()]) as versions:
        encoded = ((user, codec.encode(from_dict(rows.UthUserHistory, value))) for user, value in values.items())
        store.load(versions[Slot.history()], encoded)


def _publish_decisions(store, silent_since, caveats):
    lifted = {"endedMs": at(4), "endedAs": "removed"}
    holding = [_decision(13, at(2), "manual"), _decision(12, at(1, 9), expiresMs=at(70))]
    marked_up = _decisions("posts", MARKUP, *(_decision(HASH + n, at(2), "llm") for n in range(7)))
    late = [_decision(post, at(-20), "manual", endedMs=at(9), endedAs="expired") for post in (8, 9)]
    fan_art = _decisions("posts", "fan-art", _decision(41, at(3)))
    standing = {
        LABELLED: [
            _decisions("account", "ReadOnly", {"source": "manual", "startedMs": at(30, 12)}),
            _decisions("posts", "SPAM_HIGH_RECALL", _decision(14, at(40), "llm"), *holding),
            marked_up,
        ],
        TOO_FEW: [_decisions("posts", "BOUNCE", _decision(51, at(42), "manual"))],
        HARMLESS: [fan_art],
    }
    states = {
        LABELLED: [
            _decisions("posts", "SPAM_HIGH_RECALL", *holding, _decision(11, at(1, 8), **lifted)),
            _decisions("late posts", "SPAM", *late),
            marked_up,
        ],
        LIFTED: [_decisions("posts", "SPAM", *(_decision(post, at(3), **lifted) for post in (21, 22)))],
        HARMLESS: [fan_art],
    }
    for bucket, by_user in ((STANDING, standing), (post_states_bucket(JULY), states)):
        values = {user: {"labels": labels} for user, labels in by_user.items()}
        values[-1] = {"asOfYyyymmdd": 20260814, "hasTextIds": False, "silentSinceYyyymmdd": silent_since}
        values[-1]["caveats"] = caveats
        encoded = [(user, codec.encode(from_dict(rows.UthUserDecisions, value))) for user, value in values.items()]
        with store.publishing([bucket]) as versions:
            store.load(versions[bucket], encoded)


def build_site(folder, serve="", *, decisions=False, silent_since=None, sections=tuple(Section), caveats=()):
    """Gives the arguments for `uth serve`. `serve` has the lines of that table of the settings."""
    with open_store(str(folder), StoreSettings(), create=True) as store:
        _publish_months(store)
        users = {user: {} for user in range(LABELLED, HARMLESS + 1) if user != UNLISTED}
        publish_users(store, users | {SUSPENDED: {"suspended": True}, YOUNG: {"createdAtMsec": at(1, 9)}})
        if decisions:
            _publish_decisions(store, silent_since, caveats)
            _publish_history(store)
    sections = [str(section) for section in sections if decisions or section != Section.DECISIONS]
    (folder / "catalog.toml").write_text(CATALOG)
    (folder / "uth.toml").write_text(f'[report]\ncatalog = "catalog.toml"\nsections = {sections}\n[serve]\n{serve}')
    return "--warehouse", folder, "--config", folder / "uth.toml"


def in_process(site, now=NOW, **options):
    """A client of the service for what `build_site` gave, with no process to wait for."""
    _, warehouse, _, config = site
    settings = load_settings(config)
    service = Service(str(warehouse), settings, Verifier(settings.serve, SECRET), parse_moment(now))
    return TestClient(create_app(service), **options)
