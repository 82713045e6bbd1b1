"""Every command as a process of its own, from a plain install of the wheel, on Spark."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.command import commands_of, table
from tests.importers.records import inferred, iso, save, save_verdicts, snowflake, thread, verdict
from tests.processes import SECRET, in_process_of_its_own, serving
from tests.world import World, at
from uth_cli.main import cli

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
MONTH = {"month": "2026-07"}
DEMO = {"warehouse": "demo/warehouse", "config": "demo/uth.toml"}
CASES = {}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages_and_no_generic_name(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (file for file in ROOT.glob("*/uth_*/**/*.*") if file.is_file() and file.suffix != ".pyc")
    assert names == {"/".join(file.relative_to(ROOT).parts[1:]) for file in files}


class Installed:
    """The program, in a folder of its own. The cases run in order, on one small warehouse."""

    def __init__(self, folder):
        self.folder, self.program = folder, [folder / "venv" / "bin" / "uth"]
        self.house = {"warehouse": folder / "warehouse"}
        self.env = {name: os.environ[name] for name in ("PATH", "HOME", "JAVA_HOME") if name in os.environ}
        self.env |= {"UTH_CONFIG": str(folder / "uth.toml"), "XDG_CACHE_HOME": str(folder / "a cache")}

    def attempt(self, *words, **options):
        return in_process_of_its_own(*words, program=self.program, env=self.env, cwd=self.folder, **options)

    def __call__(self, *words, **options):
        return self.attempt(*words, **options).require_success()


@pytest.fixture(scope="module")
def uth(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "venv", with_pip=True)
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel]
    subprocess.run([folder / "venv" / "bin" / "pip", *install], check=True)
    (folder / "uth.toml").write_text("[posts]\nobservation_days = 1\n[report]\nmin_posts = 1\n")
    world = World()
    for user in (1, 2):
        world.user(user)
        world.apply(world.post(user, at(31)), at(31, 1))
    world.add("daily_eligible_posts", userId=1, authoredYyyymmdd=20260802, count=9)
    world.write(folder / "in")
    return Installed(folder)


def case(command):
    return lambda check: CASES.setdefault(f"uth {command}", check)


@case("demo")
def demo(uth):
    assert uth("demo", out="demo").json["postCount"] == "40"
    assert not list(uth.folder.rglob("classes-*.jsa"))


@case("init")
def init(uth):
    (uth.folder / "own").mkdir()
    (uth.folder / "own" / "statuses.csv").write_text("id,account_id\n1,2\n")
    assert "used for posts" in uth("init", "own", out="draft").out


@case("check")
def check(uth):
    result = uth.attempt("check", input="draft")
    assert result.status == 2 and "posts is missing" in result.err and "label_events is missing" in result.err


@case("run")
def run(uth):
    assert (
        "published 2026-07 as of 2026-08-01: final"
        in uth("run", input="in", from_="2026-07-31", to="2026-08-01", **uth.house).out
    )
    assert list(uth.folder.glob("a cache/uth/classes-*.jsa")), "the second small run saves Spark's classes"


@case("plan")
def plan(uth):
    assert uth("plan", input="in", catch_up=True, to="2026-08-01", json=True, **uth.house).json == []


@case("daily")
def daily(uth):
    assert "posts: 2 rows" in uth("daily", input="in", date="2026-08-02", **uth.house).out


@case("monthly")
def monthly(uth):
    assert "built 2026-07" in uth("monthly", as_of="2026-08-02", **MONTH, **uth.house).out


@case("publish")
def publish(uth):
    assert "2 reports, 0 added, 0 lost, 0 changed" in uth("publish", **MONTH, **uth.house).out
    assert "previous version" in uth("publish", rollback=True, **MONTH, **uth.house).out


@case("users")
def users(uth):
    assert "users: 2, 0 added, 0 lost" in uth("users", input="in", **uth.house).out


@case("report")
def report(uth):
    (uth.folder / "report.json").write_text(uth("report", user=1, **MONTH, **uth.house).out)
    assert json.loads((uth.folder / "report.json").read_text())["postLabels"][0]["label"] == "SPAM"


@case("view")
def view(uth):
    assert "SPAM" in uth("view", "report.json").out


@case("export")
def export(uth):
    assert len(uth("export", **MONTH, **uth.house).out.splitlines()) == 2


@case("serve")
def serve(uth):
    options = ["--demo", "--user=1", f"--warehouse={uth.house['warehouse']}", f"--config={uth.env['UTH_CONFIG']}"]
    with serving(*options, program=uth.program) as address:
        assert "SPAM" in httpx.get(address).text


@case("link")
def link(uth):
    uth.env["UTH_JWT_SECRET"] = SECRET
    assert "/sign-in/link?code=" in uth("link", user=1).out


@case("status")
def status(uth):
    assert "rolled back" in uth("status", **uth.house).out


@case("stores")
def stores(uth):
    assert uth("stores", **uth.house).out == ""


@case("explain")
def explain(uth):
    assert "decided the source" in uth("explain", post=World().post(1, at(31)), input="in").out


@case("summary")
def summary(uth):
    assert uth("summary", json=True, **MONTH, **uth.house).json[0]["posts"] == 2


@case("standing")
def standing(uth):
    assert uth("standing", user=1001, **DEMO).json["postLabels"][0]["label"] == "FOSNR_ABUSE_INSULTS"


@case("history")
def history(uth):
    assert "open" in {
        row["appeal"]["state"] for row in uth("history", user=1001, **DEMO).json["decisions"] if "appeal" in row
    }


@case("notifications")
def notifications(uth):
    lines = uth("notifications", since="2026-08-06", language="de", **DEMO).out.splitlines()
    assert "Eine Entscheidung zu Ihrem Konto" in "".join(json.loads(line)["subject"] for line in lines)


@case("refresh")
def refresh(uth):
    assert "needs the section decisions" in uth.attempt("refresh", **uth.house).refusal()


@case("decisions")
def decisions(uth):
    page = uth("decisions", from_="2026-07-01", to="2026-07-31", format="html", **DEMO).out
    assert "People reversed AI models less often than rules." in page


@case("drift")
def drift(uth):
    assert [one["detector"] for one in uth("drift", format="json", **DEMO).json] == ["violence@2"]


@case("audit draw")
def audit_draw(uth):
    arguments = {"date": "2026-07-03", "label": "SPAM", "size": 50, "out": "demo/audit.csv"}
    assert "may hold verdicts" in uth.attempt("audit", "draw", **arguments, **DEMO).refusal()  # the demo drew it


@case("audit score")
def audit_score(uth):
    assert "no row with the columns" in uth.attempt("audit", "score", "demo/uth.toml", **DEMO).refusal()


@case("statements")
def statements(uth):
    assert "set UTH_STATEMENT_KEY" in uth.attempt("statements", date="2026-07-03", out="batches", **DEMO).refusal()


@case("transparency")
def transparency(uth):
    done = uth.attempt("transparency", from_="2026-07-01", to="2026-07-31", out="yearly", **DEMO)
    assert "the report is not finished" in done.refusal() and "no fault was found" in done.out


@case("suspend")
def suspend(uth):
    uth("suspend", user=1, **uth.house)
    assert "suspended" in uth.attempt("report", user=1, **MONTH, **uth.house).refusal(3)


@case("erase")
def erase(uth):
    uth("erase", user=2, **uth.house)
    uth.attempt("report", user=2, **MONTH, **uth.house).refusal(3)
    assert {row["userId"] for row in table(uth.house["warehouse"], "daily_post_labels")} == {1}


@case("maintain")
def maintain(uth):
    assert "compacted" in uth("maintain", **uth.house).out


@case("import daily")
def import_daily(uth):
    uth("import", "daily", "in", date="2026-08-02", **uth.house)
    assert 9 in [row["count"] for row in table(uth.house["warehouse"], "daily_eligible_posts")]


@case("forget")
def forget(uth):
    uth("forget", date="2026-08-02", **uth.house)
    assert 9 not in [row["count"] for row in table(uth.house["warehouse"], "daily_eligible_posts")]


@case("fetch atproto")
def fetch_atproto(uth):
    assert "needs the extra bluesky" in uth.attempt("fetch", "atproto", labeler="a.example", out="fetched").refusal(1)


@case("factcheck check")
def factcheck_check(uth):
    assert "needs the extra factcheck;" in uth.attempt("factcheck", "A claim.").refusal(1)
    assert "needs the extra factcheck-local;" in uth.attempt("factcheck", demo=True).refusal(1)


@case("factcheck eval")
def factcheck_eval(uth):
    assert "needs the extra factcheck-local;" in uth.attempt("factcheck", "eval", __file__, judge="local").refusal(1)


@case("factcheck retract")
def factcheck_retract(uth):
    assert "needs the extra factcheck;" in uth.attempt("factcheck", "retract", "7").refusal(1)


@case("factcheck serve")
def factcheck_serve(uth):
    assert "needs the extra factcheck;" in uth.attempt("factcheck", "serve").refusal(1)


@case("factcheck listen")
def factcheck_listen(uth):
    assert "needs the extra factcheck;" in uth.attempt("factcheck", "listen", "x").refusal(1)


@case("factcheck enrol")
def factcheck_enrol(uth):
    assert "needs the extra factcheck;" in uth.attempt("factcheck", "enrol", "x").refusal(1)


@case("import atproto")
def import_atproto(uth):
    label = {"src": "did:plc:l", "uri": "did:plc:author", "val": "rude", "cts": iso(at(31))}
    found = uth("import", "atproto", save(uth.folder / "a.jsonl", [label]), out="imported", json=True).json
    assert found["datasets"]["account_label_events"] == 1


@case("import replies")
def import_replies(uth):
    file = save(uth.folder / "r.jsonl", [thread(30), inferred(31)])
    assert uth("import", "replies", file, out="imported", json=True).json["datasets"]["label_events"]


@case("replies check")
def check_replies(uth):
    (uth.folder / "cut.jsonl").write_text('{"id": ')
    result = uth.attempt("replies", "check", "cut.jsonl", json=True)
    assert (result.status, json.loads(result.out)["errors"]) == (1, 1)


@case("import verdicts")
def import_verdicts(uth):
    folder = save_verdicts(uth.folder / "v", [verdict(snowflake(at(30, 1)), at(31))])
    assert uth("import", "verdicts", folder, out="imported", json=True).json["datasets"] == {"label_events": 1}


def test_every_command_has_a_case():
    assert sorted(CASES) == sorted(commands_of(cli, "uth"))


@pytest.mark.parametrize("command", CASES)
def test_a_command_works_in_a_process_of_its_own(uth, command):
    CASES[command](uth)


@pytest.mark.parametrize(
    ("variable", "value", "extra"), [("UTH_ENGINE", "sail", "sail"), ("SPARK_REMOTE", "sc://127.0.0.1:1", "connect")]
)
def test_an_engine_that_is_not_installed_names_its_extra(uth, variable, value, extra, monkeypatch):
    monkeypatch.setitem(uth.env, variable, value)
    assert f"pip install '.[{extra}]'" in uth.attempt("maintain", **uth.house).refusal(1)
