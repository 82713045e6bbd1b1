"""A model's new version goes bad on July 10: `uth decisions`, `drift`, `audit`, and the operator's page."""

import csv
import random
import shutil

import httpx
import jwt
import pytest

from tests.command import attempt, contents, table, uth
from tests.processes import SECRET, serving
from tests.world import HOUR, MODEL, PERSON, RULE, World, at

DAYS = {"from_": "2026-07-01", "to": "2026-07-16"}
REPORT = '[report]\nsections = ["decisions"]\n'
MAPPING = """
[inputs]
label_events.columns.detector = "actor"
account_label_events.columns.detector = "detector"
"""


def platform():
    """Also gives the posts that deserve the label."""
    chance, world, deserving = random.Random(3), World(), set()
    for day in range(1, 17):
        name, wrong = ("planted@1", 0.04) if day < 10 else ("planted@2", 0.5)
        for number in range(100):
            post = world.post(user := 1 + number % 20, at(day, 1))
            is_right = chance.random() > wrong
            deserving |= {str(post)} if (is_right if number < 50 else number == 99) else set()
            if number < 50:
                world.apply(post, at(day, 2), MODEL, actor=name, detector="secret: not mapped")
            if number < 50 and not is_right and chance.random() < 0.7:
                world.apply(
                    post, at(day, 2) + chance.randrange(30) * HOUR + 1, PERSON, action="Removed", actor="secret"
                )
    post = world.post(user, at(3))
    world.apply(post, at(3, 1), PERSON, "ABUSE", actor="secret moderator")
    world.apply(post, at(3, 1), None, "GORE", actor="secret stranger")
    world.apply(post, at(3, 1), RULE, "NSFW", actor="planted loser")
    world.apply(post, at(3, 1), PERSON, "NSFW", actor="secret winner")
    world.apply(41, at(4), RULE, "LINKS", actor="planted rule", postKind="comment", postAuthorId=7)
    world.account(7, at(5), RULE, detector="planted rule")
    return world, deserving


def options(folder):
    return {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversight")
    (folder / "uth.toml").write_text(f"{REPORT}{MAPPING}[oversight]\nserve_days = 30\n")
    platform()[0].write(folder / "in")
    (folder / "log").write_text(uth("run", catch_up=True, input=folder / "in", **DAYS, **options(folder)).err)
    return folder


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_a_detector_is_kept_only_for_rules_and_models_and_stays_in_the_warehouse(built):
    rows = uth("decisions", by="detector,kind", format="json", **DAYS, **options(built)).json
    assert [(row["detector"], row["kind"], row["decisions"]) for row in rows] == [
        (None, "post", 3),
        ("planted rule", "account", 1),
        ("planted rule", "comment", 1),
        ("planted@1", "post", 450),
        ("planted@2", "post", 350),
    ]
    assert "secret" not in "".join(contents(built / "warehouse"))
    outside = [file.read_text("latin-1") for file in (built / "warehouse").iterdir() if file.is_file()]
    assert len(outside) > 1 and "planted" not in "".join(outside)
    assert "planted" not in uth("history", user=7, all=True, **options(built)).out


def test_nothing_of_a_column_named_detector_is_stored_unless_it_is_mapped(spark, tmp_path):
    world = World()
    world.apply(world.post(1, at(1)), at(1, 1), MODEL, detector="planted")
    (tmp_path / "uth.toml").write_text(REPORT)
    done = uth("run", input=world.write(tmp_path / "in"), date="2026-07-01", **options(tmp_path))
    assert "drift" not in done.err and "planted" not in "".join(contents(tmp_path / "warehouse"))


def test_the_list_has_what_it_takes_to_undo_a_rules_decisions(built):
    rows = uth("decisions", list=True, detector="planted rule", format="json", **DAYS, **options(built)).json
    assert [(row["userId"], row["kind"], row["postId"], row["label"], row["state"]) for row in rows] == [
        ("7", "comment", "41", "LINKS", "inForce"),
        ("7", "account", None, "ReadOnly", "inForce"),
    ]


def test_drift_names_the_version_and_its_day_and_so_does_a_run(built):
    (found,) = uth("drift", format="json", **options(built)).json
    assert [found[name] for name in ("detector", "label", "what", "since")] == [
        "planted@2",
        "SPAM",
        "reversals",
        "2026-07-10",
    ]
    assert "warning: SPAM by planted@2 has been reversed more often since 2026-07-10" in (built / "log").read_text()
    assert uth("drift", to="2026-07-09", format="json", **options(built)).json == []
    assert "nothing to do" in uth("plan", catch_up=True, input=built / "in", **DAYS, **options(built)).out


def draw(folder, name, **more):
    arguments = {"label": "SPAM", "size": 300, "input": folder / "in", "out": folder / name} | DAYS | more
    printed = uth("audit", "draw", **arguments, **options(folder)).out
    return printed, list(csv.DictReader((folder / name).read_text("utf-8-sig").splitlines()))


def judge(rows, file):
    deserving = platform()[1]
    lines = (f"{row['item']};{float(row['postId']):G};{'yes' if row['postId'] in deserving else 'no'}" for row in rows)
    file.write_text("\n".join(["item;postId;verdict", *sorted(lines, reverse=True)]))
    return file


def test_an_audit_is_blind_finds_the_true_error_and_is_reached_by_erasure(copy):
    printed, rows = draw(copy, "sheet.csv")
    assert "95% interval" in printed and draw(copy, "again.csv")[1] == rows
    labelled = {str(row["postId"]) for row in table(copy / "warehouse", "decisions") if row["label"] == "SPAM"}
    assert list(rows[0]) == ["item", "postId", "link", "label", "verdict"] and len(rows) == 300
    assert all(60 < sum(row["postId"] in labelled for row in half) < 90 for half in (rows[:150], rows[150:]))

    deserving, sheet = platform()[1], judge(rows, copy / "judged.csv")
    score = uth("audit", "score", sheet, judge(rows[:9], copy / "other.csv"), format="json", **options(copy)).json
    (precision,), (recall,), (old, new) = score["precision"], score["recall"], score["precisionByDetector"]
    assert precision["low"] < len(labelled & deserving) / len(labelled) < precision["high"] and new["high"] < old["low"]
    assert recall["low"] < len(labelled & deserving) / len(deserving) < recall["high"]
    assert score["agreement"]["share"] == 1
    page = uth("decisions", format="html", **DAYS, **options(copy)).out
    assert "<h1>SPAM by planted@2 has been reversed" in page and "People judged 300 of 300" in page

    theirs = sum(item["userId"] == 3 for item in table(copy / "warehouse", "audit_items"))
    uth("erase", user=3, **options(copy))
    assert theirs and all(item["userId"] != 3 for item in table(copy / "warehouse", "audit_items"))
    assert uth("audit", "score", sheet, format="json", **options(copy)).json["items"]["unjudged"] == theirs


def test_an_audit_that_could_mislead_is_refused(built):
    arguments = {"size": 50, "input": built / "in", "out": built / "never.csv", "from_": "2026-07-01"} | options(built)
    assert "has had the label spam" in attempt("audit", "draw", label="spam", to="2026-07-02", **arguments).refusal()
    assert "has not run" in attempt("audit", "draw", label="SPAM", to="2026-07-17", **arguments).refusal()


def served(folder, *scopes):
    with serving("--warehouse", folder / "warehouse", "--config", folder / "uth.toml") as address:
        tokens = (jwt.encode({"sub": "7", "exp": 2**32, "scope": scope}, SECRET) for scope in scopes)
        return [
            httpx.get(f"{address.rstrip('/')}/operator", headers={"Authorization": f"Bearer {one}"}) for one in tokens
        ]


def test_the_page_is_served_to_an_operator_and_names_detectors_only_while_that_is_allowed(copy):
    refused, page = served(copy, "", "uth:operator")
    assert refused.status_code == 403 and "SPAM by Model 2 has been" in page.text and "planted" not in page.text
    settings = (copy / "uth.toml").read_text()
    (copy / "uth.toml").write_text(settings + "serve_detectors = true")
    uth("run", catch_up=True, input=copy / "in", **DAYS, **options(copy))
    assert "planted@2" in served(copy, "uth:operator")[0].text
    (copy / "uth.toml").write_text(settings)
    assert served(copy, "uth:operator")[0].status_code == 404
