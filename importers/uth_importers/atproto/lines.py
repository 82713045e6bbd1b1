"""The JSON lines of each dataset for one day. SQLite writes them many times quicker than Python."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter

from uth_idl.settings.datasets import APPLIED, REMOVED
from uth_importers.atproto import other_records
from uth_importers.dataset_files import NO_DAY
from uth_importers.ledger import Ledger

# printf writes nothing for a null, which is what `||` gives when an optional value is absent.
_EVENT = f"""json_quote(label), iif(is_apply, '{APPLIED}', '{REMOVED}'), time_ms, ',"source":"' || source || '"'"""
_EVENTS = "atproto_events INDEXED BY atproto_events_by_day"
_OF_THE_DAY = "day = ?1 ORDER BY subject, label, time_ms, turn"

_QUERIES = {
    "posts": """
        SELECT printf('{"tweetId":"%d","userId":"%d","createdAtMsec":%d}\n', post, author, created_ms)
        FROM atproto_posts WHERE day = ?1 AND created_ms ORDER BY post""",
    "label_events": f"""
        SELECT printf('{{"tweetId":"%d","labelType":%s,"actionType":"%s","timestampMs":%d%s%s%s}}\n',
            subject, {_EVENT}, ',"label":{{"expiresAtMsec":' || expires_ms || '}}',
            ',"postKind":"' || kind || '","postAuthorId":"' || author || '"')
        FROM {_EVENTS} LEFT JOIN atproto_other_records ON record = subject WHERE is_post = 1 AND {_OF_THE_DAY}""",
    "account_label_events": f"""
        SELECT printf('{{"userId":"%d","label":%s,"actionType":"%s","timestampMs":%d%s%s}}\n',
            subject, {_EVENT}, ',"expiresAtMsec":' || expires_ms)
        FROM {_EVENTS} WHERE is_post = 0 AND {_OF_THE_DAY}""",
}

OPTIONAL_FIELDS = {"label_events": ("source", "label"), "account_label_events": ("source", "expiresAtMsec")}


def _links(ledger: Ledger, day: int, post_url: str) -> Iterator[str]:
    """Neither a DID nor a key has a character that JSON escapes."""
    pieces = re.split(r"\{(did|key)\}", json.dumps(post_url, ensure_ascii=False).replace("%", "%%"))
    url, columns = "%s".join(pieces[::2]), ", ".join(["post", "author", *pieces[1::2]])
    query = f"""SELECT printf(?, {columns}, iif(post IN atproto_deleted, ',"isDeleted":true', ''))
        FROM atproto_posts WHERE day = ? AND is_labelled ORDER BY post"""
    yield from map(itemgetter(0), ledger.sql(query, '{"tweetId":"%d","userId":"%d","url":' + url + "%s}\n", day))
    if day == NO_DAY:
        yield from other_records.links(ledger)


def of_day(ledger: Ledger, dataset: str, day: int, post_url: str) -> Iterator[str]:
    if dataset == "post_links":
        return _links(ledger, day, post_url)
    return map(itemgetter(0), ledger.sql(_QUERIES[dataset], day))
