"""Which post a verdict is about. The ledger knows each post by a number, whatever the platform calls it."""

from enum import StrEnum

from uth_importers import fields
from uth_importers.fields import Object, Skip
from uth_importers.ledger import Ledger

TABLE = "verdict_text_ids (post INTEGER PRIMARY KEY, text_id TEXT)"
_LEAST_SNOWFLAKE = 10**15
"""A smaller id does not tell when its post was written."""


class IdKind(StrEnum):
    """What `target_tweet_id` is, as our checker's `id_kind` says. Other checkers write only numbers."""

    NUMBER = "number"
    HASH = "hash"
    """The stable id of an at:// URI."""
    TEXT = "text"
    """For a platform with `[inputs] text_ids`."""


def number_of(ledger: Ledger, verdict: Object) -> int:
    if "id_kind" in verdict and not verdict.get("target_tweet_id"):
        raise Skip("it names no post, since it was checked without --post")
    if verdict.get("id_kind") != IdKind.TEXT:
        return fields.number_id(verdict, "target_tweet_id")
    text_id = fields.text(verdict, "target_tweet_id")
    post = ledger.id_of(text_id)
    ledger.sql("INSERT OR REPLACE INTO verdict_text_ids VALUES (?, ?)", post, text_id)
    return post


def as_written(ledger: Ledger, post: int) -> int | str:
    """In the datasets."""
    found = ledger.sql("SELECT text_id FROM verdict_text_ids WHERE post = ?", post).fetchone()
    return str(found[0]) if found else post


def created_ms(post: int, verdict: Object) -> int | None:
    """When the post was written, if its id tells."""
    is_snowflake = post >= _LEAST_SNOWFLAKE and verdict.get("id_kind") not in (IdKind.HASH, IdKind.TEXT)
    return fields.snowflake_ms(post) if is_snowflake else None
