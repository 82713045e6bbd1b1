"""The groups of similar accounts that `peers` compares a person with."""

ALL = "all"
POST, ACCOUNT = "post", "account"

FOLLOWER_CLASSES = {"100K and more": 100_000, "10K to 100K": 10_000, "1K to 10K": 1_000, "under 1K": 0}
"""Each with its least number of followers. An account is in the first that it reaches."""

POST_VOLUMES = {"over 100": 100, "over 10": 10, ALL: 0}
"""An account is in each one whose number its posts exceed."""

PERCENTILES = (10, 25, 50, 75, 90, 99)
SMALLEST_COHORT = 50


def cohorts_of(followers: int | None, posts: int) -> list[tuple[str, str]]:
    """An account's (follower class, post volume) pairs, the most alike first."""
    own = [name for name, least in FOLLOWER_CLASSES.items() if followers is not None and followers >= least][:1]
    volumes = [name for name, exceeded in POST_VOLUMES.items() if posts > exceeded or name == ALL]
    return [(follower_class, volume) for follower_class in (*own, ALL) for volume in volumes]
