"""Builds input datasets, by hand or at random."""

import itertools
import json
import random
import shutil
from collections import defaultdict
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from uth_idl.days import DAY_MS, SNOWFLAKE_EPOCH_MS, Days, start_ms

HOUR = 3_600_000
RULE = {"botMakerAction": {"ruleId": 424242424}}
PERSON = {"toolAction": {"agentTool": "secret-tool", "actorLdap": "secret-name"}}
MODEL = {"grokAnnotationAction": {"source": "secret-model"}}
UNMAPPED = {"secretNewAction": {"detail": "secret-detail"}}
PRIVATE = ("secret", "424242424", "botmakeraction", "toolaction", "grokannotation")


def at(day, hours=0, ms=0):
    """A time on a day of July 2026. Day 32 is August 1, and day 0 is June 30."""
    return start_ms(date(2026, 7, 1)) + (day - 1) * DAY_MS + hours * HOUR + ms


def july(first, last=None):
    return Days(*(date.fromordinal(date(2026, 6, 30).toordinal() + day) for day in (first, last or first)))


class World:
    def __init__(self):
        self.rows = defaultdict(list, posts=[], label_events=[])
        self._serial = itertools.count()

    def add(self, dataset, **row):
        self.rows[dataset].append(row)

    def user(self, user, **fields):
        self.add("users", **{"userId": user, "createdAtMsec": at(-1000)} | fields)

    def post(self, user, time, **fields):
        post = (time - SNOWFLAKE_EPOCH_MS) << 22 | next(self._serial)
        self.add("posts", tweetId=post, userId=user, **fields)
        return post

    def apply(self, post, time, by=None, label="SPAM", expires=None, action="Applied", **fields):
        detail = {"expiresAtMsec": expires, "safetyLabelSource": by}
        self.add(
            "label_events", tweetId=post, labelType=label, actionType=action, timestampMs=time, label=detail, **fields
        )

    def remove(self, post, time, label="SPAM"):
        self.apply(post, time, PERSON, label, action="Removed")

    def snapshot(self, post, time, label="SPAM", expires=None):
        self.add("label_snapshot", tweetId=post, labelType=label, createdAtMsec=time, expiresAtMsec=expires)

    def account(self, user, time, by=None, label="ReadOnly", expires=None, action="Applied", **fields):
        fields |= {"timestampMs": time, "expiresAtMsec": expires, "safetyLabelSource": by}
        self.add("account_label_events", userId=user, label=label, actionType=action, **fields)

    def account_snapshot(self, user, time, taken=None, label="ReadOnly", expires=None):
        fields = {"createdAtMsec": time, "expiresAtMsec": expires, "snapshotAtMsec": taken}
        self.add("account_label_snapshot", userId=user, label=label, **fields)

    def takedown(self, time, country=None, reason="LegalRequest", action="Applied", **subject):
        self.add("takedown_events", reason=reason, country=country, actionType=action, timestampMs=time, **subject)

    def appeal(self, time, action="Opened", **subject):
        self.add("appeal_events", actionType=action, timestampMs=time, **subject)

    def shuffled_and_doubled(self, seed=1):
        chance, other = random.Random(seed), World()
        for name, rows in self.rows.items():
            more = rows + chance.sample(rows, len(rows) // 2)
            other.rows[name] = chance.sample(more, len(more))
        return other

    def write_json(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, rows in self.rows.items():
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return folder

    def write(self, folder, files=1):
        """As Parquet, which Spark plans in a fraction of the time that it needs for text."""
        for name, rows in self.rows.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).mkdir(parents=True)
            for part in range(min(files, len(rows))):
                whole = pa.Table.from_struct_array(pa.array(rows))
                pq.write_table(whole.take(list(range(part, len(rows), files))), folder / name / f"{part}.parquet")
        return folder


def random_world(seed, users=40, last_day=12):
    """Times fall on a coarse grid, or a millisecond beside it, so ties and boundaries are common."""
    chance, world = random.Random(seed), World()

    def step(most_days):
        return chance.randrange(most_days * 2 + 1) * DAY_MS // 2 + chance.choice([-1, 0, 0, 0, 1])

    def maybe(value, odds=0.3):
        return value if chance.random() < odds else None

    def by():
        return chance.choice([RULE, PERSON, MODEL, UNMAPPED, None])

    def action():
        return chance.choice(["Applied"] * 4 + ["Removed"] * 2 + ["Reviewed"])

    for user in range(1, users + 1):
        world.user(user, followers=chance.choice([0, 999, 1000, 50_000]))
        for _ in range(8):
            created = at(-7) + step(last_day + 8)
            flags = {"shareSourceTweetId": maybe(5, 0.08), "nullcast": maybe(True, 0.08)}
            chain = [world.post(user, created, nsfwAdmin=maybe(True, 0.1), **flags)]
            if chance.random() < 0.3:
                edited = created + 1 + abs(step(1))
                chain.append(world.post(user, edited, initialTweetId=chain[0], nsfwAdmin=maybe(True)))
            for _ in range(chance.randrange(7)):
                post, time = chance.choice(chain), created + step(chance.choice([1, 9]))
                label, expires = chance.choice(["SPAM", "NSFW_TEXT"]), maybe(time + step(4) - DAY_MS)
                if chance.random() < 0.2:
                    world.snapshot(post, maybe(time, 0.7), label, expires)
                else:
                    world.apply(post, time, by(), label, expires, action())
            for _ in range(chance.choice([0, 0, 4])):
                time, country = created + step(3), chance.choice(["DE", "FR", "TR"])
                world.takedown(time, country, action=action(), tweetId=chance.choice(chain))
        for _ in range(chance.randrange(5)):
            time = at(-1) + step(last_day)
            world.account(user, time, by(), expires=maybe(time + step(4)), action=action())
            world.takedown(time, chance.choice(["DE", "FR"]), action=action(), userId=user)
        for taken in (at(3), at(7, 12)):
            if chance.random() < 0.3:
                world.account_snapshot(user, taken - abs(step(3)), taken, expires=maybe(taken + step(3)))
    return world


def with_every_kind_of_decision(world, seed):
    """Adds reasons, confirmations, notes, scopes, and actions on posts that are years old or that `posts` lacks."""
    chance, events = random.Random(seed), (world.rows["label_events"], world.rows["account_label_events"])
    for user in range(1, 13):
        post, time = world.post(user, at(-700 - user)), at(user - 2)
        author = {"postAuthorId": user} if user % 3 == 1 else {}
        if user % 3:
            world.rows["posts"].pop()
        world.apply(post, time, MODEL, **author)
        world.apply(post, time + chance.choice([1, 3 * DAY_MS]), PERSON, action=chance.choice(["Removed", "Confirmed"]))
    for rows in events:
        for row in chance.sample(rows, len(rows) // 2):
            later = row["timestampMs"] + chance.choice([0, 1, DAY_MS])
            rows.append(row | {"actionType": chance.choice(["Confirmed", "Confirmed", "Noted"]), "timestampMs": later})
    for row in list(events[1]):
        later = row["timestampMs"] + chance.choice([0, DAY_MS])
        events[1].append(row | {"labelScope": chance.choice(["cats", "dogs"]), "timestampMs": later})
    for row in (*events[0], *events[1]):
        row["publicReason"] = chance.choice([None, "One reason", "Another reason"])
    return world


def with_random_appeals(world, seed):
    """At the times of the actions, or a step after them."""
    chance = random.Random(seed)
    for row in (*world.rows["label_events"], *world.rows["account_label_events"]):
        subject = {name: row[name] for name in ("tweetId", "userId") if name in row}
        for action in chance.choices(["Opened", "Opened", "Opened", "Granted", "Denied", "Resolved"], k=2):
            time = row["timestampMs"] + chance.choice([0, 0, 1, -60_000, -60_001, DAY_MS // 2])
            world.appeal(time, action, label=chance.choice([None, None, "SPAM"]), **subject)
    return world
