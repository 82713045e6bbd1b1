"""The rules of decisions once more, in plain Python and one action at a time."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tests.model import STRENGTH, born, source_of
from uth_idl.days import DAY_MS
from uth_idl.labels import FLAG_LABEL

_CLOSINGS = ["Granted", "Resolved", "Denied"]
_UNDERSTOOD = ("Applied", "Removed", "Confirmed", "Noted")


@dataclass
class Decision:
    userId: int
    postId: int | None
    label: str
    scope: str | None
    source: str | None
    startedMs: int
    expiresMs: int | None
    reason: str | None = None
    isConfirmed: bool = False
    endedMs: int | None = None
    endedAs: str | None = None
    endedBy: str | None = None

    def end(self, time, how, by=None):
        self.endedMs, self.endedAs, self.endedBy, self.expiresMs = time, how, by, None

    def holds_at(self, time):
        return self.startedMs <= time < (self.endedMs or math.inf)


class Action(NamedTuple):
    time: int
    kind: str
    expiry: int | None = None
    source: str | None = None
    reason: str | None = None
    is_of_a_dump: bool = False


def _posts(world, end):
    """The (user, logical post) of each version. One that `posts` lacks is as an event names it."""
    named = {row["tweetId"]: row["postAuthorId"] for row in world.rows["label_events"] if row.get("postAuthorId")}
    rows = (row for row in world.rows["posts"] if born(row["tweetId"]) < end)
    listed = {row["tweetId"]: (row["userId"], row.get("initialTweetId") or row["tweetId"]) for row in rows}
    return {post: (user, post) for post, user in named.items()} | listed


def _actions(world, end):
    """Those before `end` for each (user, post, label, scope), and how many are left out for each reason."""
    posts, found, left_out = _posts(world, end), defaultdict(list), Counter()

    def add(subject, action):
        if action.time >= end:
            return
        if action.kind not in _UNDERSTOOD:
            left_out["otherAction"] += 1
        elif subject[0] is None:
            left_out["unplaced"] += 1
        elif subject[1] and action.time < born(subject[1]):
            left_out["beforePost"] += 1
        else:
            found[subject].append(action)

    def of_event(row, terms):
        source, reason = source_of(terms["safetyLabelSource"]), row.get("publicReason")
        return Action(row["timestampMs"], row["actionType"], terms["expiresAtMsec"], source, reason)

    for row in world.rows["label_events"]:
        add((*posts.get(row["tweetId"], (None, None)), row["labelType"], None), of_event(row, row["label"]))
    for row in world.rows["label_snapshot"]:
        user, post = posts.get(row["tweetId"], (None, row["tweetId"]))
        time = row["createdAtMsec"] or born(post)
        add((user, post, row["labelType"], None), Action(time, "Applied", row["expiresAtMsec"]))
    for row in world.rows["posts"]:
        if row.get("nsfwAdmin") and (subject := posts.get(row["tweetId"])):
            add((*subject, FLAG_LABEL, None), Action(born(subject[1]), "Applied"))
    for row in world.rows["account_label_events"]:
        add((row["userId"], None, row["label"], row.get("labelScope")), of_event(row, row))
    for row in world.rows["account_label_snapshot"]:
        for time in (row["createdAtMsec"], row["snapshotAtMsec"]):
            add(
                (row["userId"], None, row["label"], None),
                Action(time, "Applied", row["expiresAtMsec"], is_of_a_dump=True),
            )
    taken = {row["snapshotAtMsec"] for row in world.rows["account_label_snapshot"]}
    for (_, post, _, scope), actions in found.items():
        if post is None and scope is None:
            actions += [Action(time, "Removed", is_of_a_dump=True) for time in taken if time < end]
    return found, left_out


def _winners(actions, *kinds):
    """One for each millisecond. The earlier of the kinds wins."""
    for time in sorted({action.time for action in actions if action.kind in kinds}):
        at_once = next(filter(None, ([one for one in actions if one[:2] == (time, kind)] for kind in kinds)))
        expiry = max((action.expiry for action in at_once), key=lambda ms: ms or math.inf)
        source = max((action.source for action in at_once), key=STRENGTH.index)
        reason = max((one.reason for one in at_once if one.source == source and one.reason), default=None)
        yield Action(time, at_once[0].kind, expiry, source, reason)


def _lasting(subject, actions, end):
    found, held = [], None
    for time, kind, expiry, source, reason, _ in _winners(actions, "Applied", "Removed"):
        if held and (held.expiresMs or math.inf) <= time:
            held = held.end(held.expiresMs, "expired")
        has_passed = (expiry or math.inf) <= time
        if held and kind == "Removed":
            held = held.end(time, "removed", source)
        elif held:
            held.expiresMs, held.isConfirmed = expiry, held.isConfirmed or source == "manual"
            held = held.end(time, "expired") if has_passed else held
        elif kind == "Applied" and not has_passed:
            found.append(held := Decision(*subject, source, time, expiry, reason))
    if held and (held.expiresMs or math.inf) < end:
        held.end(held.expiresMs, "expired")
    for decision in found:
        decision.isConfirmed |= any(one.kind == "Confirmed" and decision.holds_at(one.time) for one in actions)
    return found


def decisions(world, end):
    """As of the millisecond before `end`."""
    found = []
    for subject, actions in _actions(world, end)[0].items():
        found += _lasting(subject, actions, end)
        for note in _winners(actions, "Noted"):
            found.append(Decision(*subject, note.source, note.time, None, note.reason, False, note.time, "noted"))
    return found


def left_out(world, end):
    """For each reason, how many actions are in no decision. Appeals count only where they are unplaced."""
    found, counts = _actions(world, end)
    named = (row for row in world.rows["label_events"] if row.get("postAuthorId"))
    newest_first = sorted(named, key=lambda row: -row["timestampMs"])
    known_from = {row["tweetId"]: row["timestampMs"] // DAY_MS * DAY_MS for row in newest_first}
    known_from |= {row["tweetId"]: 0 for row in world.rows["posts"]}
    for row in world.rows["appeal_events"]:
        counts["unplaced"] += "tweetId" in row and row["timestampMs"] < known_from.get(row["tweetId"], end)
    for subject, actions in found.items():
        stretches = [(one.startedMs, one.endedMs or math.inf) for one in _lasting(subject, actions, end)]
        for action in actions:
            is_used = action.kind == "Noted" or any(first <= action.time <= last for first, last in stretches)
            counts["noEffect"] += not (is_used or action.is_of_a_dump)
    return counts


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
        if action == "Opened" and decision.holds_at(opened) and label in (None, decision.label):
            later = [(time, _CLOSINGS.index(word)) for time, word, _ in events if word != "Opened" and time >= opened]
            closed, how = min(later, default=(None, None))
            if closed is None:
                yield "open"
            else:
                was_removed = decision.endedAs == "removed" and decision.endedMs <= closed + 60_000
                yield "granted" if {"Granted": True, "Resolved": was_removed}.get(_CLOSINGS[how]) else "denied"
