"""One post in a card's list: its name, its link, and what has become of its label."""

import re
from datetime import date
from urllib.parse import quote

from uth_idl.cohorts import POST
from uth_idl.days import SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, from_ms
from uth_idl.sources import APPLIED_BY, UNKNOWN
from uth_idl.text import web_address
from uth_reporting.decisions.post_states import ListedPost, PostState
from uth_reporting.page import words
from uth_reporting.page.parts import Force, Post

_LONG_NUMBER = re.compile(r"-?[0-9]{13,}")
"""A snowflake, or our hash of a post's name. Neither means anything to a person."""


def _snowflake_day(post_id: str) -> date | None:
    if not re.fullmatch("[0-9]{13,19}", post_id):
        return None
    return from_ms((int(post_id) >> SNOWFLAKE_SHIFT) + SNOWFLAKE_EPOCH_MS).date()


def from_file(post_id: str, url: str | None, period: Days | None) -> ListedPost:
    """A file has no dates, but a snowflake id holds one. An id with a link of its own may be a hash."""
    day = None if url else _snowflake_day(post_id)
    return ListedPost(post_id, day if day and period and day in period else None, url, None)


def _url(post: ListedPost, post_url: str) -> str | None:
    """`post_url` is for posts alone: with a comment's id it would lead to somebody else's post."""
    if post.decision and (post.decision.url or post.decision.kind):
        return web_address(post.decision.url or post.url or "")
    return web_address(post.url or post_url.replace("{id}", quote(post.id, safe="", errors="replace")))


def _name(post: ListedPost, has_link: bool) -> str:
    kind, own_id = (post.decision.kind, post.decision.own_post_id) if post.decision else (None, post.id)
    kind, is_readable = kind or POST, not _LONG_NUMBER.fullmatch(post.id)
    if post.written is None:
        return f"{kind.capitalize()} {own_id}" if is_readable else f"A {kind}"
    name = f"{kind.capitalize()} of {words.dated(post.written)}"
    # With no link, the platform's own id is the only way to tell the posts of a day apart.
    is_platforms = is_readable or _snowflake_day(post.id) == post.written
    return f"{name} (id {own_id})" if is_platforms and not has_link else name


def _state(post: ListedPost) -> tuple[Force, str | None]:
    decision = post.decision
    if decision is None:
        return Force.UNKNOWN, None
    if decision.ended_ms is not None:
        how = "Lifted" if post.state is PostState.LIFTED else "Ran out"
        return Force.ENDED, f"{how} on {words.dated_ms(decision.ended_ms)}"
    until = "" if decision.until_ms is None else f" until {words.dated_expiry(decision.until_ms)}"
    return Force.IN_FORCE, f"In force{until}"


def _who(post: ListedPost, counted_under: str | None) -> str | None:
    """A decision has the source that began it, and a month the last in the post's window. The state is the former's."""
    if post.decision is None:
        return counted_under and f"by {APPLIED_BY[counted_under]}"
    who = f"by {APPLIED_BY[post.decision.source]}"
    if counted_under and counted_under not in (post.decision.source, UNKNOWN):
        return f"{who}, and at another time by {APPLIED_BY[counted_under]}"
    return who


def shown_post(post: ListedPost, post_url: str, counted_under: str | None = None) -> Post:
    """`counted_under` is its source in the month's report."""
    url, (force, state) = _url(post, post_url), _state(post)
    reason = post.decision.reason if post.decision else None
    return Post(post.id, url, _who(post, counted_under), _name(post, bool(url)), force, state, reason=reason)
