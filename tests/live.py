"""A small platform whose input runs up to this moment."""

import copy
from datetime import datetime

from tests.nightly import SETTINGS, Platform
from tests.world import PERSON, RULE, World
from uth_idl import days
from uth_idl.days import DAY_MS, now_ms

_BEGAN = now_ms() - 2 * DAY_MS

WORLD = World()
POST = WORLD.post(1, _BEGAN)
WORLD.apply(POST, _BEGAN + 1, RULE)
WORLD.account(3, _BEGAN, PERSON)
for user in (1, 2, 3):
    WORLD.user(user)


def set_clock(monkeypatch, ms):
    """For the jobs in this process."""

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return days.from_ms(ms)

    monkeypatch.setattr(days, "datetime", Stopped)


class LivePlatform(Platform):
    def __init__(self, folder):
        super().__init__(folder)
        self.world = copy.deepcopy(WORLD)
        self.house["config"].write_text(SETTINGS)

    def refresh(self):
        return self.attempt("refresh").require_success()
