"""The posts that the bot wrote beside its verdicts, with which a label finds its author."""

from collections.abc import Iterator

from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_importers import fields, shared_posts
from uth_importers.fields import Object, Skip
from uth_importers.ledger import Ledger
from uth_importers.output import Row

DATASETS = ("posts", "post_links", "completeness")
TABLE = "verdict_posts (post INTEGER PRIMARY KEY, author INTEGER, created_ms INTEGER, url TEXT)"


def is_in(verdict: object) -> bool:
    return isinstance(verdict, dict) and bool(fields.part(verdict, "checked_post")) and not verdict.get("advisory")


def add(ledger: Ledger, post_id: int, verdict: Object) -> int:
    """Gives the time at which the post was written."""
    post = fields.part(verdict, "checked_post")
    try:
        author = parse_id(fields.text(post, "author"))
    except Refused as error:
        raise Skip("the author of its post is neither a number nor a DID") from error
    created, url = fields.time_ms(post, "created_at"), fields.text(post, "url")
    ledger.sql("INSERT OR REPLACE INTO verdict_posts VALUES (?, ?, ?, ?)", post_id, author, created, url)
    return created


def rows(ledger: Ledger, dataset: str) -> Iterator[Row]:
    if dataset == "completeness":  # or one checked post would be reported as all that its author wrote
        for (author,) in ledger.sql("SELECT DISTINCT author FROM verdict_posts ORDER BY author"):
            yield {"isComplete": False, "userId": author}
    elif dataset == "posts":
        yield from shared_posts.only_in_verdicts(ledger)
    else:
        for post, author, url in ledger.sql("SELECT post, author, url FROM verdict_posts ORDER BY post"):
            yield {"tweetId": post, "userId": author, "url": url}
