"""A served warehouse with one user for each state of the page."""

import time

import jwt

from tests.processes import SECRET
from tests.stored import JUNE, label, month_record, publish, publish_users
from uth_idl.sections import Section
from uth_idl.settings import StoreSettings
from uth_reporting.store import open_store

LABELLED, CLEAN, TOO_FEW, SUSPENDED = 1, 2, 3, 4
NOW = "2026-08-15T00:00:00Z"
MARKUP = "<img src=x onerror=alert(1)>"

CATALOG = f"""include = ["default"]
how_to_appeal = "Write to https://social.example/appeals {MARKUP}"
[post_labels."{MARKUP}"]
about = "</style>{MARKUP}"
effect = "{{{{ 7 * 7 }}}}"
"""


def token(sub, key=SECRET, algorithm="HS256", headers=None, **claims):
    claims = {"sub": sub and str(sub), "exp": time.time() + 600} | claims
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm, headers)


def bearer(sub, **claims):
    return {"Authorization": f"Bearer {token(sub, **claims)}"}


def build_site(folder):
    """Gives the arguments for `uth serve`."""
    labels = [
        label("SPAM_HIGH_RECALL", "automated", {1: (2, 1)}, postIds=[12, 11]),
        label("SPAM_HIGH_RECALL", "manual", {2: 1}, postIds=[13]),
        label(MARKUP, "llm", {2: 7}, postIds=list(range(2**62, 2**62 + 7))),
    ]
    accounts = [{"label": "ReadOnly", "activeDays": [3, 4, 5, 31]}]
    late = [{"label": "SPAM", "source": "manual", "days": [{"dayOfMonth": 1, "count": 2}]}]
    links = [{"postId": 13, "url": "https://elsewhere.example/13"}, {"postId": 12, "url": "javascript:alert(1)"}]
    figures = dict.fromkeys(("mean", "p10", "p25", "p50", "p75", "p90", "p99"), 125)
    peers = [
        {"kind": "post", "label": "SPAM_HIGH_RECALL", "followers": "all", "posts": "over 10", "accounts": 1200}
        | figures
    ]
    records = {
        LABELLED: month_record(40, labels, accounts, lateLabelAgg=late, postUrls=links),
        TOO_FEW: month_record(3),
    }
    with open_store(str(folder), StoreSettings(), create=True) as store:
        publish(store, records | {CLEAN: month_record(), SUSPENDED: month_record()}, peers=peers)
        publish(store, {LABELLED: month_record(11, month=JUNE)}, JUNE)
        publish_users(store, {LABELLED: {}, CLEAN: {}, TOO_FEW: {}, SUSPENDED: {"suspended": True}})
    (folder / "catalog.toml").write_text(CATALOG)
    (folder / "uth.toml").write_text(f'[report]\ncatalog = "catalog.toml"\nsections = {list(map(str, Section))}\n')
    return "--warehouse", folder, "--config", folder / "uth.toml"
