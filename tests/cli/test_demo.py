import os
import pty
import shlex
import subprocess
from contextlib import suppress

from tests.command import attempt, uth
from tests.processes import UTH
from tests.stored import SCHEMA


def test_the_demo_prints_a_report_with_all_four_sources_and_every_section(spark, tmp_path):
    report = uth("demo", out=tmp_path).json
    SCHEMA.validate(report)
    assert {row["source"] for row in report["postLabels"]} == {"automated", "manual", "llm", "unknown"}
    assert all({"postIds", "postsRemoved", "peers", "howToAppeal"} <= row.keys() for row in report["postLabels"])
    assert (report["postLabels"][0]["label"], report["lateLabels"][0]["source"]) == ("LegalRequest(DE, FR)", "manual")
    assert report["accountLabels"][0]["sources"] == [{"source": "automated", "days": "7"}]
    options = {"warehouse": tmp_path / "warehouse", "config": tmp_path / "uth.toml"}
    ban, comment, warning, *_ = uth("history", user=1001, **options).json["decisions"]
    assert (ban["scope"], ban["appeal"]["state"], warning["state"]) == ("gardening", "open", "noted")
    assert (comment["kind"], comment["postId"], "link" in comment["reason"]) == ("comment", "41", True)


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    printed = b""
    with subprocess.Popen([*UTH, *arguments], stdout=theirs, env=os.environ | {"UTH_ENGINE": "sail"}):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:  # Linux ends a terminal with an error
            while chunk := terminal.read(4096):
                printed += chunk
    return printed.decode().replace("\r", "")


def test_on_a_terminal_the_demo_ends_in_plain_words_and_with_commands_that_work(tmp_path):
    view, _, advice = on_a_terminal("demo", "--out", tmp_path / "my demo").partition("Next, try:")
    assert "6 labels limit your account and posts now." in view and "{" not in view
    (_, config), serve, *others = filter(None, (shlex.split(line, comments=True) for line in advice.splitlines()))
    assert (serve[:3], len(others)) == (["uth", "serve", "--demo"], 5)
    assert all(uth(*command[1:], config=config.removeprefix("UTH_CONFIG=")).out for command in others)


def test_the_demo_leaves_a_folder_with_other_files_alone(tmp_path):
    (tmp_path / "mine").touch()
    assert "is not empty" in attempt("demo", out=tmp_path).refusal()
