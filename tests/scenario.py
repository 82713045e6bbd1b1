"""A small July that the tests of whole runs share. The warehouse starts on the 28th."""

from tests.command import table, uth
from tests.world import MODEL, PERSON, RULE, UNMAPPED, World, at
from uth_jobs.warehouse import tables

ERASED = 7_000_000_000_000_007
DAYS = {"from_": "2026-07-28", "to": "2026-08-07"}
SERVED = {"month": "2026-07", "now": "2026-08-15"}
SETTINGS = "[report]\nmin_posts = 1\n"


def july_world():
    world = World()
    for user in (1, 2, ERASED):
        world.user(user)
        posts = [world.post(user, at(day, 12)) for day in (28, 29, 30, 31)]
        for post, by in zip(posts, (RULE, PERSON, MODEL, UNMAPPED), strict=True):
            world.apply(post, at(32, 12), by)
        world.account(user, at(29), PERSON)
    world.user(3)
    world.post(3, at(28), nullcast=True)
    world.remove(posts[0], at(33))
    world.apply(posts[0], at(28), RULE, "=EARLY")
    world.apply(posts[0], at(36), RULE, "=LATE")
    world.apply(posts[0], at(29), RULE, "=1+1")
    world.apply(posts[0], at(29), RULE, action="Reviewed")
    world.apply(12345, at(29), RULE)
    return world


def prepare(folder, settings=SETTINGS):
    """Writes the input and the settings, and gives the options of every command."""
    july_world().write(folder / "input")
    (folder / "uth.toml").write_text(settings)
    return {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}


def result_of(house):
    """The daily rows, July's rows and its reports."""
    rows = {found.name: table(house["warehouse"], found.name) for found in (*tables.DAILY[:3], tables.USER_MONTHS)}
    july = (row for row in rows["user_months"] if row["monthBucket"] == 202607)
    # An older table lacks the newer columns, which is the same as holding null in them.
    rows["user_months"] = [{name: value for name, value in row.items() if value is not None} for row in july]
    return rows | {"export": uth("export", **house, **SERVED).out}
