"""One post in a card's list: its name, its link, and what has become of its label."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from urllib.parse import quote

from uth_idl.days import SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, from_ms
from uth_idl.text import web_address
from uth_reporting.decisions.post_states import ListedPost, PostState
from uth_reporting.language import N_, _, number
from uth_reporting.page import kinds, words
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
    noun, is_readable = kinds.noun(kind), not _LONG_NUMBER.fullmatch(own_id or "")
    if post.written is None:
        return f"{noun} {own_id}" if is_readable else kinds.name_of_undated(kind) or _("A post")
    name = _("{post} of {date}", post=noun, date=words.dated(post.written))
    # With no link, the platform's own id is the only way to find the post.
    is_platforms = is_readable or _snowflake_day(post.id) == post.written
    return _("{post} (id {id})", post=name, id=own_id) if is_platforms and not has_link else name


def _state(post: ListedPost) -> tuple[Force, str | None]:
    decision = post.decision
    if decision is None:
        return Force.UNKNOWN, None
    if decision.ended_ms is not None:
        how = N_("Lifted on {date}") if post.state is PostState.LIFTED else N_("Ran out on {date}")
        return Force.ENDED, _(how, date=words.dated_ms(decision.ended_ms))
    if decision.is_deleted:
        return Force.ENDED, _("Deleted")
    if decision.until_ms is None:
        return Force.IN_FORCE, _("In force")
    return Force.IN_FORCE, _("In force until {time}", time=words.dated_expiry(decision.until_ms))


def _who(post: ListedPost, counted_under: str | None) -> str | None:
    """A decision has the source that began it, and a month the last in the post's window. Its bar shows the latter."""
    decided_by = post.decision.source if post.decision else None
    if decided_by and counted_under and decided_by != counted_under:
        who = {"counted": words.by_whom(counted_under), "decided": words.by_whom(decided_by)}
        return _("{decided}; the month counts it as applied {counted}", **who)
    source = decided_by or counted_under
    return source and words.by_whom(source)


def shown_post(post: ListedPost, post_url: str, counted_under: str | None = None) -> Post:
    """`counted_under` is its source in the month's report."""
    url, (force, state) = _url(post, post_url), _state(post)
    reason = post.decision.reason if post.decision else None
    return Post(post.id, url, _who(post, counted_under), _name(post, bool(url)), force, state, reason=reason)


def told_apart(newest_first: Iterable[Post]) -> list[Post]:
    """Those with one name are numbered, from the oldest, so that no two links read alike."""
    posts = list(newest_first)
    alike = Counter(post.name for post in posts)
    left, named = alike.copy(), []
    for post in posts:
        place = {"place": number(left[post.name]), "all": number(alike[post.name])}
        left[post.name] -= 1
        name = _("{post} ({place} of {all})", post=post.name, **place) if alike[post.name] > 1 else post.name
        named.append(replace(post, name=name))
    return named
