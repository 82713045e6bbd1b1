"""The rules of decisions once more, in plain Python and one action at a time."""

import math
from collections import defaultdict
from dataclasses import dataclass

from tests.model import STRENGTH, born, source_of
from uth_idl.days import DAY_MS

_CLOSINGS = ["Granted", "Resolved", "Denied"]


@dataclass
class Decision:
    userId: int
    postId: int | None
    label: str
    source: str | None
    startedMs: int
    expiresMs: int | None
    isConfirmed: bool = False
    endedMs: int | None = None
    endedAs: str | None = None
    endedBy: str | None = None

    def end(self, time, how, by=None):
        self.endedMs, self.endedAs, self.endedBy, self.expiresMs = time, how, by, None


def _posts(world, end):
    """The (user, logical post) of each version."""
    rows = (row for row in world.rows["posts"] if born(row["tweetId"]) < end)
    return {row["tweetId"]: (row["userId"], row.get("initialTweetId") or row["tweetId"]) for row in rows}


def _actions(world, end):
    """For each (user, post, label), its (time, is apply, expiry, source, is on something eligible)."""
    posts, found = _posts(world, end), defaultdict(list)
    not_eligible = {
        row["tweetId"] for row in world.rows["posts"] if row.get("shareSourceTweetId") or row.get("nullcast")
    }

    def on_post(row, time, *action):
        if subject := posts.get(row["tweetId"]):
            is_eligible = row["tweetId"] not in not_eligible
            if (time or is_eligible) and (time or born(subject[1])) >= born(subject[1]):
                found[*subject, row["labelType"]].append((time or born(subject[1]), *action, is_eligible))

    for row in world.rows["label_events"]:
        if row["actionType"] != "Reviewed":
            detail = row["label"]["expiresAtMsec"], source_of(row["label"]["safetyLabelSource"])
            on_post(row, row["timestampMs"], row["actionType"] == "Applied", *detail)
    for row in world.rows["label_snapshot"]:
        on_post(row, row["createdAtMsec"], True, row["expiresAtMsec"], None)
    for row in world.rows["account_label_events"]:
        if row["actionType"] != "Reviewed":
            detail = row["actionType"] == "Applied", row["expiresAtMsec"], source_of(row["safetyLabelSource"])
            found[row["userId"], None, row["label"]].append((row["timestampMs"], *detail, True))
    for row in world.rows["account_label_snapshot"]:
        for time in (row["createdAtMsec"], row["snapshotAtMsec"]):
            found[row["userId"], None, row["label"]].append((time, True, row["expiresAtMsec"], None, True))
    taken = {row["snapshotAtMsec"] for row in world.rows["account_label_snapshot"]}
    for (_, post, _), actions in found.items():
        if post is None:
            actions += [(time, False, None, None, True) for time in taken]
    return found


def _winners(actions):
    for time in sorted({action[0] for action in actions}):
        at_once = [action for action in actions if action[0] == time]
        is_apply = any(action[1] for action in at_once)
        of_its_kind = [action for action in at_once if action[1] == is_apply]
        expiry = max((action[2] for action in of_its_kind), key=lambda ms: ms or math.inf)
        source = max((action[3] for action in of_its_kind), key=STRENGTH.index)
        yield time, is_apply, expiry, source, any(action[4] for action in of_its_kind)


def decisions(world, end, late_days):
    """As of the millisecond before `end`."""
    found = []
    for (user, post, label), actions in _actions(world, end).items():
        held = None
        for time, is_apply, expiry, source, is_eligible in _winners([action for action in actions if action[0] < end]):
            if held and (held.expiresMs or math.inf) <= time:
                held = held.end(held.expiresMs, "expired")
            is_young = post is None or time - born(post) < late_days * DAY_MS
            has_passed = (expiry or math.inf) <= time
            if held and not is_apply:
                held = held.end(time, "removed", source)
            elif held:
                held.expiresMs, held.isConfirmed = expiry, held.isConfirmed or source == "manual"
                held = held.end(time, "expired") if has_passed else held
            elif is_apply and is_eligible and is_young and not has_passed:
                found.append(held := Decision(user, post, label, source, time, expiry))
        if held and (held.expiresMs or math.inf) < end:
            held.end(held.expiresMs, "expired")
    return found


def appeals(world, decision, end):
    """For each appeal of a decision: granted, denied or open."""
    posts = _posts(world, end)
    events = {
        (row["timestampMs"], row["actionType"], row.get("label"))
        for row in world.rows["appeal_events"]
        if row["timestampMs"] < end
        and (posts.get(row["tweetId"]) if row.get("tweetId") else (row["userId"], None))
        == (decision.userId, decision.postId)
    }
    for opened, action, label in events:
        is_in_force = decision.startedMs <= opened < (decision.endedMs or math.inf)
        if action == "Opened" and is_in_force and label in (None, decision.label):
            later = [(time, _CLOSINGS.index(word)) for time, word, _ in events if word != "Opened" and time >= opened]
            closed, how = min(later, default=(None, None))
            if closed is None:
                yield "open"
            else:
                was_removed = decision.endedAs == "removed" and decision.endedMs <= closed + 60_000
                yield "granted" if {"Granted": True, "Resolved": was_removed}.get(_CLOSINGS[how]) else "denied"
