"""What platforms tend to call things, the likelier first. Names are compared by their `name_key`."""

POST_WORDS = ("post", "status", "tweet", "toot", "note", "comment", "message", "submission", "record", "content")
ACCOUNT_WORDS = ("account", "user", "profile", "member", "author", "person", "repo")

POST_TABLES = (*(word + ending for word in POST_WORDS for ending in ("s", "")), "statuses")
USER_TABLES = (*(word + ending for word in ACCOUNT_WORDS for ending in ("s", "")), "people")

POST_ID = tuple(f"{prefix}{word}id" for prefix in ("target", "") for word in POST_WORDS)
ACCOUNT_ID = tuple(f"{prefix}{word}id" for prefix in ("target", "") for word in ACCOUNT_WORDS)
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
TARGET_ID = ("targetid", "subjectid", "objectid", "entityid", "itemid")

_CREATED = ("createdat", "created", "createdon", "createdtime", "creationtime", "createdatms", "insertedat")
_TIME = ("timestamp", "ts", "time", "at", "datetime", "occurredat", "eventtime")

POST_FIELDS = {
    "tweetId": ("id", *POST_ID, "uuid", "uri"),
    "userId": (*ACCOUNT_ID, "ownerid", "creatorid", "author", "user", "did"),
    "createdAtMsec": (*_CREATED, "publishedat", "published", "postedat", *_TIME),
    "shareSourceTweetId": ("reblogofid", "repostofid", "repostof", "retweetofid", "renoteid", "boostofid"),
    "isRepost": ("isreblog", "isretweet", "isboost", "isshare", "repost", "reblog"),
    "initialTweetId": ("editofid", "editof", "firstversionid"),
}
USER_FIELDS = {
    "userId": ("id", *ACCOUNT_ID, "uuid", "did"),
    "createdAtMsec": (*_CREATED, "joinedat", "joined", "published", "registeredat", "signedupat", "signupdate"),
    "suspended": ("issuspended", "banned", "isbanned", "suspendedat", "bannedat"),
    "deactivated": ("isdeactivated", "disabled", "deactivatedat", "disabledat"),
    "followers": ("followerscount", "followercount", "numfollowers"),
}
LABEL = ("labeltype", "label", "labelname", "policy", "val", "violation", "category", "tag", "flag", "rule", "reason")
EVENT_FIELDS = {
    "actionType": ("action", "op", "operation", "verb", "eventtype", "event"),
    "timestampMs": (*_CREATED, *_TIME, "appliedat", "actedat", "decidedat"),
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
