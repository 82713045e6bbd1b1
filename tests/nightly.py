"""A small platform whose input changes from night to night."""

import copy

from tests.command import attempt, uth
from tests.world import MODEL, PERSON, RULE, World, at

SETTINGS = '[posts]\nobservation_days = 1\n[report]\nmin_posts = 1\nsections = ["decisions"]\n'
FIRST, LAST = "2026-07-29", "2026-08-02"

WORLD = World()
KEPT, LIFTED, OLD = (WORLD.post(1, time) for time in (at(30), at(31), at(10)))
EDIT = WORLD.post(1, at(10, 1))
WORLD.post(2, at(30))
WORLD.user(1, suspended=False)
WORLD.user(2, suspended=False)
WORLD.apply(KEPT, at(30, 1), RULE)
WORLD.apply(LIFTED, at(31, 1), MODEL)
WORLD.remove(LIFTED, at(33))
WORLD.apply(OLD, at(10, 2), PERSON, "NSFW_TEXT")
WORLD.remove(EDIT, at(29), "NSFW_TEXT")
WORLD.account_snapshot(2, at(20), at(29, 23), expires=at(90))


class Platform:
    def __init__(self, folder):
        self.folder, self.world = folder, copy.deepcopy(WORLD)
        self.house = {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}

    def attempt(self, *words, **options):
        return attempt(*words, input=self.world.write(self.folder / "input"), **options, **self.house)

    def catch_up(self, **options):
        return self.attempt("run", catch_up=True, **{"to": LAST} | options).require_success()

    def report(self, user=1):
        return uth("report", user=user, month="2026-07", now="2026-09-01", **self.house).json

    def standing(self, user=1):
        return uth("standing", user=user, **self.house).json

    def in_force(self, user=1):
        found = self.standing(user)
        on_posts = {(row["label"], int(post["id"])) for row in found["postLabels"] for post in row["posts"]}
        return on_posts | {row["label"] for row in found["accountLabels"]}
