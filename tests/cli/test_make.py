"""The Makefile's targets, with a stand-in for `uth` and nothing installed."""

import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("target", ["demo", "serve"])
def test_every_command_of_a_target_gets_the_engine_and_its_extra_is_installed(tmp_path, target):
    (tmp_path / "bin").mkdir()
    for name, script in (("pip", 'echo "$*"'), ("uth", f'echo "$1 $UTH_ENGINE" >>{tmp_path}/calls; [ $1 != report ]')):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "bin" / name).chmod(0o755)
    command = ["env", "-u", "UTH_ENGINE", "make", "--silent", target, "ENGINE=sail", f"VENV={tmp_path}"]
    installed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert ".[sail]" in installed and "demo sail" in calls and all(call.endswith(" sail") for call in calls)
