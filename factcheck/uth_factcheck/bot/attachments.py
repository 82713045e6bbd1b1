"""What is attached to a post. All of it reaches the model, or is named to it as not shown."""

from dataclasses import dataclass, field

from uth_factcheck.bot.platform import images_at
from uth_factcheck.case import MAX_IMAGES, Case
from uth_idl.text import counted
from uth_net.public_web import PublicWeb

OTHER_KIND = "an attachment that cannot be read"
QUOTE_NOT_SHOWN = "something that it quotes, which cannot be read"


@dataclass
class Attachments:
    """Those of one post."""

    texts: list[str] = field(default_factory=list)
    """Other people's words: a quoted post, or the card of a link."""
    image_urls: list[str] = field(default_factory=list)
    not_shown: list[str] = field(default_factory=list)

    def within(self, most_images: int) -> "Attachments":
        more = len(self.image_urls[most_images:])
        not_shown = [*self.not_shown, counted(more, "further image")] if more else self.not_shown
        return Attachments(self.texts, self.image_urls[:most_images], not_shown)


def case_with(text: str, own: Attachments, quoted: Attachments, web: PublicWeb) -> Case:
    """`quoted` are those of the post that it quotes, whose images get the places that its own leave."""
    own = own.within(MAX_IMAGES)
    quoted = quoted.within(MAX_IMAGES - len(own.image_urls))
    return Case(
        text,
        quoted="\n".join(filter(None, [*own.texts, *quoted.texts])),
        images=images_at(web, [*own.image_urls, *quoted.image_urls]),
        quoted_images=len(quoted.image_urls),
        not_shown=(*own.not_shown, *(f"in the quoted post, {what}" for what in quoted.not_shown)),
    )
