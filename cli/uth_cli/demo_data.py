"""A small made-up month of input, the same every time."""

import json
import random
from collections import defaultdict
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from uth_idl import starters
from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, SNOWFLAKE_SHIFT, Days, Month, start_ms
from uth_idl.sections import Section

MONTH = Month(2026, 7)
DAYS = Days(MONTH.first, date(2026, 8, 9))
USER = 1001
AUDITED_LABEL = "GORE_AND_VIOLENCE_HIGH_PRECISION"

_NEW_VERSION = date(2026, 7, 20)
_HOUR_MS = 3_600_000
_RULE: dict[str, Any] = {"botMakerAction": {"ruleId": 7}}
_PERSON: dict[str, Any] = {"toolAction": {"agentTool": "review-queue", "actorLdap": "moderator-7"}}
_MODEL: dict[str, Any] = {"grokAnnotationAction": {"source": "classifier"}}

_REDRESS = """appeal_url = "mailto:appeals@social.example?subject=Appeal%20{id}"
redress = "You can also turn to a body for settling disputes out of court, or to a court.\""""

_OWN_ENTRIES = """
[account_labels.Warning]
about = "A moderator warned you."
effect = "Nothing changes for now."
limits = false

[account_labels.CommunityBan]
title = "Banned from a community"
about = "A moderator of a community banned you from it."
effect = "You cannot post or comment there."
ground = "Rule 3 of our terms: a community may ban whoever keeps breaking its rules. https://social.example/terms"

[account_labels.CommunityBan.de]
title = "Aus einer Community ausgeschlossen"
about = "Die Moderation einer Community hat Sie ausgeschlossen."
effect = "Sie können dort weder Beiträge noch Kommentare schreiben."

[statements.post_labels.SPAM_HIGH_RECALL]
category = "OTHER_VIOLATION_TC"
category_specification_other = "Spam"
decision_ground = "INCOMPATIBLE_CONTENT"
incompatible_content_ground = "Terms of service, section 4: spam"
incompatible_content_explanation = "The terms forbid sending the same message to many people who did not ask for it."
decision_visibility = ["CONTENT_DEMOTED"]
decision_facts = "The post resembled known spam."
content_type = ["TEXT"]
source_type = "VOLUNTARY"
territorial_scope = ["EEA"]
when_manual = { automated_detection = "No" }
"""


class _Platform:
    def __init__(self) -> None:
        self.random, self.reviews = random.Random(7), random.Random(8)
        self.deserved: set[int] = set()
        """The posts that really are what AUDITED_LABEL says."""
        self.datasets: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(self, dataset: str, **row: Any) -> None:
        self.datasets[dataset].append(row)

    def user(self, user_id: int, posts: int) -> list[int]:
        self.add(
            "users", userId=user_id, createdAtMsec=start_ms(date(2021, 3, 1)), followers=self.random.randrange(900)
        )
        times = sorted(start_ms(MONTH.first) + self.random.randrange(31 * DAY_MS) for _ in range(posts))
        ids = [(ms - SNOWFLAKE_EPOCH_MS) << SNOWFLAKE_SHIFT | self.random.getrandbits(SNOWFLAKE_SHIFT) for ms in times]
        for post in ids:
            self.add("posts", tweetId=post, userId=user_id)
        return ids

    @staticmethod
    def after(post: int, hours: int) -> int:
        return (post >> SNOWFLAKE_SHIFT) + SNOWFLAKE_EPOCH_MS + hours * _HOUR_MS

    def label(
        self,
        post: int,
        label: str,
        by: dict[str, Any],
        hours: int = 1,
        action: str = "Applied",
        days: int = 0,
        **more: Any,
    ) -> None:
        """It runs out when the post is `days` old, if that is given."""
        detail = {"safetyLabelSource": by, "expiresAtMsec": self.after(post, days * 24) if days else None}
        more.setdefault("detector", "keywords@7" if by is _RULE else "classifier@1" if by is _MODEL else None)
        time = self.after(post, hours)
        self.add(
            "label_events", tweetId=post, labelType=label, actionType=action, timestampMs=time, label=detail, **more
        )

    def appeal(self, post: int, hours: int, outcome: str | None = None) -> None:
        """It is answered after six hours, if at all."""
        self.add("appeal_events", tweetId=post, actionType="Opened", timestampMs=self.after(post, hours))
        if outcome:
            self.add("appeal_events", tweetId=post, actionType=outcome, timestampMs=self.after(post, hours + 6))

    def review(self, post: int, label: str, by: dict[str, Any]) -> None:
        """What people make of a decision. The rule is wrong more often than the model."""
        is_wrong = self.reviews.random() < (0.4 if by is _RULE else 0.05)
        hours, is_appealed = self.reviews.randint(2, 90), self.reviews.random() < (0.6 if is_wrong else 0.15)
        if is_appealed:
            self.appeal(post, hours, "Granted" if is_wrong else "Denied")
        if is_wrong:
            self.label(post, label, _PERSON, hours + 6, "Removed")
        elif is_appealed:
            self.label(post, label, _PERSON, hours + 6)

    def account_label(self, user_id: int, label: str, by: dict[str, Any], first_day: int, days: int) -> None:
        applied = start_ms(MONTH.first.replace(day=first_day))
        times = {"timestampMs": applied, "expiresAtMsec": applied + days * DAY_MS}
        self.add(
            "account_label_events", userId=user_id, label=label, actionType="Applied", safetyLabelSource=by, **times
        )


def _add_decisions_of_august(platform: _Platform) -> None:
    """July's report has none of these. The standing and the history do."""
    by_person: dict[str, Any] = {"userId": USER, "source": "manual"}
    warned, banned = (start_ms(date(2026, 8, day)) + 14 * _HOUR_MS for day in (2, 6))
    platform.add(
        "account_label_events",
        **by_person,
        label="Warning",
        actionType="Noted",
        timestampMs=warned,
        publicReason="Please stop posting links to your shop.",
    )
    ban = {"label": "CommunityBan", "labelScope": "gardening"}
    platform.add(
        "account_label_events",
        **by_person,
        **ban,
        actionType="Applied",
        timestampMs=banned,
        publicReason="You posted links to your shop again after a warning.",
    )
    platform.add("appeal_events", userId=USER, **ban, actionType="Opened", timestampMs=banned + 3 * _HOUR_MS)
    platform.add(
        "label_events",
        tweetId=41,
        postKind="comment",
        postAuthorId=USER,
        postUrl="https://social.example/comments/41",
        labelType="SPAM",
        actionType="Applied",
        timestampMs=banned - _HOUR_MS,
        source="automated",
        publicReason="The same link was in five comments within a minute.",
    )


def _add_a_model_that_goes_bad(platform: _Platform) -> None:
    """Its second version is wrong far more often. Only half of its errors are reversed, and it misses some posts."""
    chance = random.Random(9)
    authors = range(USER + 1_000, USER + 1_400)
    for author in authors:
        platform.user(author, 0)
    for day in DAYS:
        detector, wrong = ("violence@1", 0.04) if day < _NEW_VERSION else ("violence@2", 0.4)
        for _ in range(chance.randint(35, 45)):
            post = (start_ms(day) + chance.randrange(22 * _HOUR_MS) - SNOWFLAKE_EPOCH_MS) << SNOWFLAKE_SHIFT
            platform.add("posts", tweetId=post, userId=chance.choice(authors))
            is_labelled = chance.random() < 0.6
            if chance.random() < (1 - wrong if is_labelled else 0.3):
                platform.deserved.add(post)
            if is_labelled:
                platform.label(post, AUDITED_LABEL, _MODEL, detector=detector)
            if is_labelled and post not in platform.deserved and chance.random() < 0.5:
                platform.label(post, AUDITED_LABEL, _PERSON, chance.randint(3, 60), "Removed")


@cache
def _platform() -> _Platform:
    platform = _Platform()
    posts = platform.user(USER, 40)
    for post in posts[3:6]:
        platform.label(post, "SPAM_HIGH_RECALL", _RULE)
    platform.label(posts[3], "SPAM_HIGH_RECALL", _PERSON, hours=30, action="Removed")
    platform.appeal(posts[3], 24, "Granted")
    platform.appeal(posts[20], 50, "Denied")
    platform.appeal(posts[1], 12 * 24)
    platform.label(posts[12], "SPAM_HIGH_RECALL", _PERSON, hours=20)
    platform.label(posts[20], "NSFW_HIGH_RECALL", _MODEL, days=60)
    platform.label(posts[21], "NSFW_HIGH_RECALL", _MODEL, days=14)
    platform.add("label_snapshot", tweetId=posts[30], labelType="NSFW_HIGH_RECALL")
    platform.account_label(USER, "SpamHighRecall", _RULE, first_day=6, days=7)
    platform.label(
        posts[1], "FOSNR_ABUSE_INSULTS", _PERSON, hours=11 * 24, publicReason="It calls another member names."
    )
    platform.label(posts[20], "NSFW_HIGH_RECALL", _PERSON, hours=56, action="Confirmed")
    _add_decisions_of_august(platform)
    for country, hours in (("de", 5), ("fr", 50)):
        withheld = {"reason": "LegalRequest", "country": country, "timestampMs": platform.after(posts[25], hours)}
        platform.add("takedown_events", tweetId=posts[25], actionType="Applied", **withheld)
    for other in range(USER + 1, USER + 120):
        for post in platform.user(other, platform.random.randint(5, 45)):
            if other % 3 == 0 and platform.random.random() < 0.1:
                label = platform.random.choice(["SPAM_HIGH_RECALL", "NSFW_HIGH_RECALL"])
                by = platform.random.choice([_RULE, _RULE, _MODEL, _PERSON])
                platform.label(post, label, by)
                platform.review(post, label, by)
    for day in Days(MONTH.last + timedelta(1), DAYS.last):  # the platform goes on while July's window closes
        post = (start_ms(day) - SNOWFLAKE_EPOCH_MS) << SNOWFLAKE_SHIFT
        platform.add("posts", tweetId=post, userId=USER + 1)
        platform.label(post, "SPAM_HIGH_RECALL", _RULE)
        platform.label(post, "NSFW_HIGH_RECALL", _RULE)
    _add_a_model_that_goes_bad(platform)
    return platform


def verdict_on(post_id: str) -> str:
    """What a judge of the audit would write."""
    return "yes" if post_id in map(str, _platform().deserved) else "no"


def write_settings(folder: Path) -> Path:
    """Settings with every section on."""
    appeal = "Ask for a review at https://social.example/appeals, and name the label."
    catalog = f'include = ["default"]\nhow_to_appeal = "{appeal}"\n{_REDRESS}\n{starters.UNLISTED}\n{_OWN_ENTRIES}'
    (folder / "catalog.toml").write_text(catalog, encoding="utf-8")
    lines = ["[report]", *starters.report_lines(Section), 'catalog = "catalog.toml"']
    lines.append('post_url = "https://social.example/posts/{id}"')
    lines += ["", "[inputs.label_events]", 'columns = { detector = "detector" }']
    lines += ["", "[oversight]", f"serve_days = {len(DAYS)}", "serve_detectors = true"]
    (folder / "uth.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "uth.toml"


def write_input(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in _platform().datasets.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
