"""Reads the embeds of a post, as Bluesky's AppView shows them."""

from uth_factcheck.bot.attachments import OTHER_KIND, QUOTE_NOT_SHOWN, Attachments
from uth_factcheck.case import VIDEO
from uth_importers import fields
from uth_importers.fields import Object


def _kind(embed: Object) -> str:
    """Like `images`, both in a record and in its view."""
    return fields.optional_text(embed, "$type").removeprefix("app.bsky.embed.").removesuffix("#view")


def _split(embed: Object) -> tuple[Object, Object]:
    """The media and the quoted record. Either may be empty."""
    if _kind(embed) == "recordWithMedia":
        return fields.part(embed, "media"), fields.part(fields.part(embed, "record"), "record")
    return ({}, fields.part(embed, "record")) if _kind(embed) == "record" else (embed, {})


def _media(written: Object, view: Object) -> Attachments:
    match _kind(view):
        case "images" | "gallery":
            items = fields.parts(view, "images") + fields.parts(view, "items")
            urls = [url for item in items if (url := fields.optional_text(item, "fullsize"))]
            lacking = max(len(items), len(fields.parts(written, "items"))) - len(urls)
            return Attachments(image_urls=urls, not_shown=[OTHER_KIND] * lacking)
        case "video":
            return Attachments(not_shown=[VIDEO])
        case "external":
            card = fields.part(view, "external")
            texts = [fields.optional_text(card, name) for name in ("title", "description")]
            return Attachments(texts, not_shown=["the picture or GIF on a link's card"] if "thumb" in card else [])
        case _:
            return Attachments(not_shown=[OTHER_KIND])


def _attachments(record: Object, view: Object) -> tuple[Attachments, Object]:
    """With the view of the post that it quotes. The AppView leaves out what it does not know, so the record counts."""
    (written_media, written_quote), (media, quote) = _split(fields.part(record, "embed")), _split(view)
    found = _media(written_media, media) if written_media or media else Attachments()
    if "value" in quote:
        return found, quote
    if written_quote or quote:  # deleted, blocked or detached, or no post at all
        found.not_shown.append(QUOTE_NOT_SHOWN)
    return found, {}


def attachments_of(post: Object) -> tuple[Attachments, Attachments]:
    """Its own, and those of the post that it quotes."""
    own, quote = _attachments(fields.part(post, "record"), fields.part(post, "embed"))
    record = fields.part(quote, "value")
    quoted, deeper = _attachments(record, next(iter(fields.parts(quote, "embeds")), {}))
    own.texts.insert(0, fields.optional_text(record, "text"))
    if deeper:
        quoted.not_shown.append(QUOTE_NOT_SHOWN)
    return own, quoted
