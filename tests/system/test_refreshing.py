"""`uth refresh --every` as the only process of a platform, with its rounds killed and its input taken away."""

import os
import random
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

import psutil
import pytest

from tests.command import attempt, command_line, uth
from tests.live import POST, LivePlatform
from tests.processes import UTH, wait_for
from tests.world import PERSON, World
from uth_idl.days import now_ms, today

pytestmark = pytest.mark.faults


@contextmanager
def refreshing(platform):
    options = {"every": 1, "from_": today() - timedelta(2), "input": platform.folder / "input"} | platform.house
    command, env = [*UTH, *command_line("refresh", **options)], os.environ | {"UTH_ENGINE": "sail"}
    with (platform.folder / "log").open("w") as log, subprocess.Popen(command, stderr=log, env=env) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def add_label(platform, name):
    """In a file of its own, which appears whole."""
    world, folder = World(), platform.folder / "input" / "account_label_events"
    world.account(2, now_ms(), PERSON, name)
    (world.write_json(platform.folder / "new") / "account_label_events.jsonl").rename(folder / f"{name}.jsonl")


def test_it_fills_a_new_warehouse_and_loses_no_action_to_a_kill_or_an_outage(tmp_path):
    platform, chance = LivePlatform(tmp_path), random.Random(1)
    platform.house["config"].write_text(platform.house["config"].read_text() + 'catalog = "catalog.toml"')
    (tmp_path / "catalog.toml").write_text('unlisted = "show"')
    folder, names = platform.world.write(tmp_path / "input"), [f"L{n}" for n in range(int(os.environ.get("KILLS", 3)))]

    def log():
        return (tmp_path / "log").read_text()

    with refreshing(platform) as loop:
        wait_for(lambda: attempt("standing", user=1, **platform.house).status == 0)
        assert platform.in_force(1) == {("SPAM", POST)}
        for name in names:
            add_label(platform, name)
            time.sleep(chance.uniform(1, 4))
            with suppress(psutil.NoSuchProcess):
                wait_for(loop.children)[0].kill()
        wait_for(lambda: platform.in_force(2) == set(names))
        away = folder.rename(tmp_path / "away")
        wait_for(lambda: "status 2" in log())
        away.rename(folder)
        add_label(platform, "Last")
        wait_for(lambda: "Last" in platform.in_force(2))
        assert loop.net_connections() == []
        rounds = loop.children()
    assert psutil.wait_procs(rounds, timeout=30)[1] == [] and "Traceback" not in log()
    assert uth("status", json=True, **platform.house).json["unfinished"] == []
