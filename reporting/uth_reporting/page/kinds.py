"""The words for each kind of thing that a label can be on, apart from the account."""

from uth_idl.cohorts import POST
from uth_idl.decisions import FEED, LIST, PROFILE, RECORD
from uth_reporting.language import N_, _, ngettext
from uth_reporting.page import words

COMMENT = "comment"

_NOUNS = {None: N_("Post"), COMMENT: N_("Comment")}
_UNDATED = {PROFILE: N_("Your profile"), LIST: N_("A list"), FEED: N_("A feed"), RECORD: N_("Something else of yours")}
_ONE = {
    POST: N_("a post of yours"),
    COMMENT: N_("a comment of yours"),
    PROFILE: N_("your profile"),
    LIST: N_("a list of yours"),
    FEED: N_("a feed of yours"),
    RECORD: N_("something else of yours"),
}
_ALL = {
    POST: N_("your posts"),
    PROFILE: N_("your profile"),
    LIST: N_("your lists"),
    FEED: N_("your feeds"),
    RECORD: N_("something else of yours"),
}


def noun(kind: str | None) -> str:
    """To go before a date or an id."""
    return _(_NOUNS[kind]) if kind in _NOUNS else str(kind).capitalize()


def name_of_undated(kind: str | None) -> str | None:
    """For one of KINDS_APART that has neither a date nor an id that a person would know."""
    return _(_UNDATED[kind]) if kind in _UNDATED else None


def one_of(kind: str) -> str:
    return _(_ONE[kind]) if kind in _ONE else _("something of yours ({kind})", kind=kind)


def all_of(kind: str) -> str:
    """For POST, or one of KINDS_APART."""
    return _(_ALL[kind])


def counted(kind: str | None, count: int, *, are_deleted: bool) -> str:
    """For None, which is posts, or one of KINDS_APART."""
    amounts = {
        None: words.posts(count),
        PROFILE: _("your profile"),
        LIST: ngettext("{n} list", "{n} lists", count),
        FEED: ngettext("{n} feed", "{n} feeds", count),
        RECORD: ngettext("{n} other thing of yours", "{n} other things of yours", count),
    }
    return _("{what} (deleted)", what=amounts[kind]) if are_deleted else amounts[kind]
