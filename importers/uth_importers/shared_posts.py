"""A post that two importers know. Rows of it that differ by a millisecond would stop a run, so only one writes it.

A verdict only mentions its post, so it gives way to an importer of the posts themselves, whichever came first.
"""

from collections.abc import Iterator

from uth_importers.fields import Object
from uth_importers.ledger import Ledger

IMPORTER, DATASET = "verdicts", "posts"
"""Whose file gives way. Any import may change it."""

_TABLES_OF_OTHERS = ("atproto_posts", "reply_posts")


def has_posts_of_verdicts(ledger: Ledger) -> bool:
    return ledger.has_table("verdict_posts") and bool(ledger.sql("SELECT 1 FROM verdict_posts LIMIT 1").fetchall())


def only_in_verdicts(ledger: Ledger) -> Iterator[Object]:
    """Their rows of `posts`."""
    unknown = [f"post NOT IN (SELECT post FROM {table})" for table in _TABLES_OF_OTHERS if ledger.has_table(table)]
    query = f"SELECT post, author, created_ms FROM verdict_posts WHERE {' AND '.join(['true', *unknown])} ORDER BY post"
    for post, author, created in ledger.sql(query):
        yield {"tweetId": post, "userId": author, "createdAtMsec": created}
