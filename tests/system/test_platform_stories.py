"""The presets, on the stories of ../shared/platforms."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.system.test_conformance import SHARED

pytestmark = pytest.mark.conformance


def test_each_story_gives_every_user_the_expected_history(postgres):
    server = postgres.rpartition("/")[0].replace(":hunter2", "")
    check = [sys.executable, SHARED / "platforms" / "check.py", server, "--uth", Path(sys.executable).with_name("uth")]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
