"""The posts that are not checked, whether the bot is summoned or the operator asks."""

from uth_factcheck.bot.state import each_memory
from uth_factcheck.case import PostId
from uth_factcheck.erasure import is_erased
from uth_factcheck.frozen import Verdicts
from uth_factcheck.retractions import Retractions
from uth_idl.errors import Refused


def _author_in_earlier_checks(verdicts: Verdicts, post: PostId) -> str:
    authors = (verdict.author for verdict in verdicts.unverified() if verdict.target_tweet_id == post.text)
    return next(filter(None, authors), "")


def require_not_exempt(verdicts: Verdicts, post: PostId, author: str) -> None:
    """`author` is empty where the post's name does not tell."""
    if not post.text:
        return
    if Retractions(verdicts).time_of(str(post.number)):
        raise Refused("the checks of this post were retracted, so it is not checked again")
    if not (author := author or _author_in_earlier_checks(verdicts, post)):
        return
    if is_erased(verdicts, author):
        raise Refused("the post's author was erased")
    if any(memory.has_opted_out(author) for _, memory in each_memory(verdicts.folder)):
        raise Refused("the post's author has opted out")
