"""The bot's account on X, through version 2 of its API."""

import html
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import httpx
from oauthlib.oauth1 import Client

from uth_factcheck.bot.attachments import OTHER_KIND, QUOTE_NOT_SHOWN, Attachments, case_with
from uth_factcheck.bot.mentions import Mention, News
from uth_factcheck.bot.platform import (
    MOST_PARENTS,
    Gone,
    LockedOut,
    from_environment,
    require_no_outage,
)
from uth_factcheck.case import VIDEO, Case, PostId
from uth_factcheck.records import CheckedPost
from uth_idl.days import from_ms
from uth_idl.settings.factcheck import X
from uth_importers import fields
from uth_importers.fields import Object
from uth_net.public_web import PublicWeb, WebError, json_object

_KEYS = ("UTH_X_API_KEY", "UTH_X_API_SECRET", "UTH_X_ACCESS_TOKEN", "UTH_X_ACCESS_SECRET")
_FIELDS = {"tweet.fields": "author_id,created_at,referenced_tweets,note_tweet,attachments,article"}
_WITH_MEDIA = {"expansions": "attachments.media_keys", "media.fields": "type,url"}
_MOST_PAGES = 8
"""X keeps an account's last 800 mentions."""
_OLD_NAMES = {
    "note_post": "note_tweet",
    "referenced_posts": "referenced_tweets",
    "edit_history_post_ids": "edit_history_tweet_ids",
}
"""X's OpenAPI description has the new names, and its guides have the old."""
_LOCK_OUTS: dict[int, str] = {
    httpx.codes.UNAUTHORIZED: "X does not accept the bot's keys",
    httpx.codes.PAYMENT_REQUIRED: "the bot's credits for X's API are used up",
}


def _with_old_names(post: Object) -> Object:
    return {_OLD_NAMES.get(name, name): value for name, value in post.items()}


def _text_of(post: Object) -> str:
    """`text` has only the start of a long post."""
    return html.unescape(fields.optional_text(fields.part(post, "note_tweet") or post, "text"))


def _referenced(post: Object, kind: str) -> str | None:
    references = fields.parts(post, "referenced_tweets")
    return next((str(fields.number_id(one, "id")) for one in references if one.get("type") == kind), None)


def _attachments_of(post: Object, media: list[Object]) -> Attachments:
    attached = fields.part(post, "attachments")
    found = Attachments(not_shown=[OTHER_KIND] * (len(fields.items(attached, "media_keys")) - len(media)))
    for one in media:
        if one.get("type") == "photo":
            found.image_urls.append(fields.text(one, "url"))
        else:
            found.not_shown.append(VIDEO if one.get("type") in ("video", "animated_gif") else OTHER_KIND)
    if attached.get("poll_ids"):
        found.not_shown.append("a poll")
    if post.get("article"):
        found.not_shown.append("an article")
    return found


def _mention_of(post: Object) -> Mention:
    """Each edit of a post has an id of its own, so a mention is known by that of its first version."""
    versions = post.get("edit_history_tweet_ids") or [fields.number_id(post, "id")]
    return Mention(
        id=str(versions[0]),
        author=fields.text(post, "author_id"),
        text=_text_of(post),
        time=from_ms(fields.time_ms(post, "created_at")),
        parent=_referenced(post, "replied_to"),
        reply_refs={"in_reply_to_tweet_id": str(fields.number_id(post, "id"))},
    )


class XApi:
    name = X

    def __init__(self, api_url: str, web: PublicWeb) -> None:
        self._url, self._web, self._signer = api_url.rstrip("/"), web, Client(*from_environment(*_KEYS))
        self.account = str(fields.number_id(fields.part(self._call("GET", "users/me"), "data"), "id"))

    def _call(self, verb: str, path: str, params: Object | None = None, body: Object | None = None) -> Object:
        url, headers, _ = self._signer.sign(str(httpx.URL(f"{self._url}/2/{path}", params=params)), verb)
        reply = self._web.request(verb, url, headers=headers, json=body)
        require_no_outage(reply, "x-rate-limit-reset")
        if reason := _LOCK_OUTS.get(reply.status_code):
            raise LockedOut(reason)
        return json_object(reply)

    def news(self, position: str | None, since: datetime) -> News:
        start = {"since_id": position} if position else {"start_time": f"{since:%Y-%m-%dT%H:%M:%SZ}"}
        wanted = _FIELDS | start | {"max_results": "100"}
        posts: list[Object] = []
        for _ in range(_MOST_PAGES):
            page = self._call("GET", f"users/{self.account}/mentions", wanted)
            if "meta" not in page:
                raise WebError("X gave no list of mentions")
            posts += map(_with_old_names, fields.parts(page, "data"))
            if not (following := fields.optional_text(fields.part(page, "meta"), "next_token")):
                break
            wanted |= {"pagination_token": following}
        newest = max((fields.number_id(post, "id") for post in posts), default=None)
        return News(list(map(_mention_of, posts)), str(newest) if newest else position)

    def _post(self, post_id: str | None) -> tuple[Object, Attachments]:
        """Empty for one that is gone, about which X answers with status 200 and no data."""
        found = self._call("GET", f"tweets/{post_id}", _FIELDS | _WITH_MEDIA) if post_id else {}
        post = _with_old_names(fields.part(found, "data"))
        return post, _attachments_of(post, fields.parts(fields.part(found, "includes"), "media"))

    def _above(self, post: Object) -> Iterator[Object]:
        """Nearest first."""
        for _ in range(MOST_PARENTS):
            post, _attachments = self._post(_referenced(post, "replied_to"))
            if not post:
                return
            yield post

    def case_of(self, mention: Mention) -> Case:
        post, own = self._post(mention.parent)
        if not post:
            raise Gone("the post is gone")
        post_id, (quote, quoted) = fields.number_id(post, "id"), self._post(_referenced(post, "quoted"))
        own.texts.append(_text_of(quote))
        if _referenced(post, "quoted") and not quote:
            own.not_shown.append(QUOTE_NOT_SHOWN)
        if _referenced(quote, "quoted"):
            quoted.not_shown.append(QUOTE_NOT_SHOWN)
        return replace(
            case_with(_text_of(post), own, quoted, self._web),
            request=mention.text,
            thread=tuple(map(_text_of, self._above(post)))[::-1],
            post_id=PostId.of(str(post_id)),
            post=CheckedPost(
                name=str(post_id),
                author=fields.text(post, "author_id"),
                created_at=from_ms(fields.time_ms(post, "created_at")),
                url=f"https://x.com/i/status/{post_id}",
            ),
        )

    def reply(self, mention: Mention, text: str, link: str) -> str:
        made = self._call("POST", "tweets", body={"text": f"{text}\n{link}", "reply": mention.reply_refs})
        return fields.optional_text(fields.part(made, "data"), "id")

    def delete(self, reply_id: str) -> None:
        answer = self._call("DELETE", f"tweets/{reply_id}")
        if not fields.part(answer, "data").get("deleted") and self._post(reply_id)[0]:
            raise WebError("X did not delete the reply")
