"""What platforms tend to call things, the likelier first. Names are compared by their `name_key`."""

COMMENT_WORDS = ("comment", "reply")
_OTHER_WORDS = (*COMMENT_WORDS, "message")
OTHER_KINDS = frozenset(_OTHER_WORDS)
"""These are never just another word for a post."""
POST_WORDS = ("post", "status", "tweet", "toot", "note", "submission", *_OTHER_WORDS, "record", "content")
ACCOUNT_WORDS = ("account", "user", "profile", "member", "author", "person", "repo")

POST_TABLES = (*(word + ending for word in POST_WORDS for ending in ("s", "")), "statuses", "replies")
USER_TABLES = (*(word + ending for word in ACCOUNT_WORDS for ending in ("s", "")), "people")

POST_ID = tuple(f"{prefix}{word}id" for prefix in ("target", "") for word in POST_WORDS)
ANY_ACCOUNT_ID = tuple(f"{word}id" for word in ACCOUNT_WORDS)
ACCOUNT_ID = tuple(prefix + key for prefix in ("target", "other", "") for key in ANY_ACCOUNT_ID)
TARGET_KIND = (
    "targettype",
    "subjecttype",
    "objecttype",
    "entitytype",
    "targetkind",
    "target",
    "subject",
    "type",
    "kind",
)
TARGET_ID = ("targetid", "subjectid", "objectid", "entityid", "itemid", "targetfullname")

_CREATED = (
    "createdat",
    "created",
    "createdon",
    "createdtime",
    "creationtime",
    "createdatms",
    "insertedat",
    "createdutc",
)
_TIME = ("timestamp", "ts", "time", "at", "datetime", "occurredat", "eventtime", "when")
REFERENCES = "referencedtweets"
"""The list in which X's API says what a post repeats, quotes or answers."""

POST_FIELDS = {
    "tweetId": ("id", *POST_ID, "uuid", "uri"),
    "userId": (*ACCOUNT_ID, "ownerid", "creatorid", "author", "user", "did"),
    "createdAtMsec": (*_CREATED, "publishedat", "published", "postedat", *_TIME),
    "shareSourceTweetId": ("reblogofid", "repostofid", "repostof", "retweetofid", "renoteid", "boostofid"),
    "isRepost": ("isreblog", "isretweet", "isboost", "isshare", "repost", "reblog", "retweetedstatus", REFERENCES),
    "initialTweetId": ("editofid", "editof", "firstversionid"),
}
USER_FIELDS = {
    "userId": ("id", *ACCOUNT_ID, "uuid", "did"),
    "createdAtMsec": (*_CREATED, "joinedat", "joined", "published", "registeredat", "signedupat", "signupdate"),
    "suspended": ("issuspended", "banned", "isbanned", "suspendedat", "bannedat"),
    "deactivated": ("isdeactivated", "disabled", "deactivatedat", "disabledat"),
    "followers": ("followerscount", "followercount", "numfollowers"),
}
SURE_LABEL = ("labeltype", "label", "labelname", "policy", "val", "violation")
LABEL = (*SURE_LABEL, "category", "tag", "flag", "rule", "reason")
EVENT_FIELDS = {
    "actionType": ("action", "op", "operation", "verb", "eventtype", "event", "logaction", "modaction"),
    "timestampMs": (*_CREATED, *_TIME, "appliedat", "actedat", "decidedat", "published", "publishedat", "logtimestamp"),
    "labelScope": ("communityid", "subreddit", "groupid", "forumid"),
    "expiresAtMsec": ("expiresat", "expires", "expiry", "exp", "until", "validuntil"),
    "source": (
        "actortype",
        "actorkind",
        "sourcetype",
        "appliedbytype",
        "moderatortype",
        "decidedby",
        "origin",
        "method",
    ),
}

APPLIES = ("add", "added", "apply", "create", "created", "set", "label", "labeled", "labelled", "flag", "flagged", "on")
REMOVES = (
    "remove",
    "delete",
    "deleted",
    "destroy",
    "unset",
    "unlabel",
    "unflag",
    "undo",
    "revert",
    "reverted",
    "lift",
    "lifted",
    "negate",
    "retract",
    "retracted",
    "clear",
    "cleared",
    "revoke",
    "revoked",
    "off",
)

LIMITS = ("ban", "suspend", "suspens", "silenc", "remov", "hid", "lock", "restrict", "limit", "quarantin", "takedown")
"""The stems of what moderators do to a post or an account. A block or a mute may be one user's of another."""
WARNING = "warning|strike|infraction|sanction"
FLAGS = tuple(
    prefix + word
    for prefix in ("", "is")
    for word in (
        "banned",
        "suspended",
        "silenced",
        "removed",
        "hidden",
        "locked",
        "restricted",
        "limited",
        "quarantined",
    )
)
LIFTED = ("liftedat", "revokedat", "revertedat", "retractedat", "clearedat", "unbannedat", "restoredat", "deletedat")
CLOSINGS = {
    "Granted": ("grantedat", "approvedat", "acceptedat"),
    "Denied": ("deniedat", "rejectedat", "declinedat"),
    "Resolved": ("resolvedat", "closedat"),
}

COLUMNS = frozenset((*TARGET_KIND, *TARGET_ID, *LABEL, *FLAGS, *LIFTED)).union(
    *(keys for fields in (POST_FIELDS, USER_FIELDS, EVENT_FIELDS, CLOSINGS) for keys in fields.values())
)


def id_keys(word: str) -> tuple[str, ...]:
    return f"target{word}id", f"{word}id"


def word_of_posts(table: str) -> str | None:
    """Like `status` for the table `statuses`."""
    return next((word for word in POST_WORDS if table.startswith(word[:-1])), None) if table in POST_TABLES else None
