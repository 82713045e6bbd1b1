"""What goes wrong gets one line that names the cause."""

import os
import subprocess

import pytest

from tests.command import attempt
from tests.processes import UTH


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("daily --date 2026-02-30", "'2026-02-30' is not a day; write it as YYYY-MM-DD"),
        ("daily --from 2026-07-02 --to 2026-07-01", "is after the last"),
        ("daily --from 2026-07-02", "give --from and --to, or --date alone"),
        ("monthly --month 2026-7 --as-of 2026-08-09", "is not a month"),
        ("report --user 1.5E+18", "is not an id"),
        ("report --user 1 --now yesterday", "is not a time"),
        ("report --user 1", "there is no serving store"),
        ("status", "there is no warehouse"),
        ("status --config absent.toml", "cannot read absent.toml"),
    ],
)
def test_a_wrong_call_exits_2_and_writes_nothing(tmp_path, words, cause):
    assert cause in attempt(*words.split(), warehouse=tmp_path / "w").refusal()
    assert not list(tmp_path.iterdir())


def test_a_missing_java_is_named_with_no_traceback(tmp_path):
    command = [*UTH, "daily", "--date", "2026-07-01", "--warehouse", tmp_path / "w"]
    done = subprocess.run(
        command, env=os.environ | {"JAVA_HOME": str(tmp_path), "UTH_ENGINE": "spark"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        1,
        f"uth: Java 17 or later is needed, and there is no java in JAVA_HOME ({tmp_path})\n",
    )
