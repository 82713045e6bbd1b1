"""The yearly report of a small platform, from the first call to one that is finished."""

import csv
import json
import re
import shutil

import pytest

from tests.command import attempt, uth
from tests.world import MODEL, PERSON, RULE, World, at
from uth_reporting.transparency.facts import TEXTS
from uth_reporting.transparency.forms import FORMS

DAYS = {"from_": "2026-07-01", "to": "2026-07-06"}
SETTINGS = (
    '[report]\nsections = ["decisions"]\ncatalog = "catalog.toml"\n[inputs.label_events.columns]\ndetector = "detector"'
)
CATALOG = """
[statements.all]
decision_ground = "INCOMPATIBLE_CONTENT"
incompatible_content_ground = "Terms"
incompatible_content_explanation = "So."
decision_facts = "So."
content_type = ["TEXT"]
source_type = "VOLUNTARY"
territorial_scope = ["EU"]
when_manual = { automated_detection = "No" }
[statements.post_labels.SPAM]
category = "OTHER_VIOLATION_TC"
category_specification_other = "=Spam <b>"
decision_visibility = ["CONTENT_DEMOTED", "CONTENT_LABELLED"]
[statements.post_labels.HATE]
category = "ILLEGAL_OR_HARMFUL_SPEECH"
category_specification = ["HATE_SPEECH"]
decision_ground = "ILLEGAL_CONTENT"
illegal_content_legal_ground = "§ 130"
illegal_content_explanation = "So."
decision_visibility = ["CONTENT_REMOVED"]
[statements.account_labels.ReadOnly]
category = "SCAMS_AND_FRAUD"
category_specification = ["PHISHING"]
decision_provision = "PARTIAL_SUSPENSION"
"""
FACTS = """
provider = "Example <i>Ltd</i>"
service = "=Example"
kind = "platform"
published = 2027-02-26
previous_report = "none"
not_measures = ["warned"]
unknown_source = "manual"
complaints = { omitted = 0, new_restrictions = 0, on_notices.total = 0, on_trusted_notices.total = 0 }
disputes = { total = 1, upheld = 1, partly_reversed = 0, reversed = 0, median_hours = 48, omitted = 0 }
suspensions = { illegal_content = 0, unfounded_notices = 0, unfounded_complaints = 0 }
accuracy.total.rules = { accuracy = 0.9, precision = 0.8, recall = 0.7, method = "By our lab" }
accuracy.own_initiative.rules = { accuracy = 0.9, precision = 0.8, recall = 0.7, method = "By our lab" }
""" + "".join(f'texts.{key} = "+ We do."\n' for key in TEXTS[:6])
USER = 770077

WORLD = World()
POSTS = [WORLD.post(USER, at(1, hour)) for hour in range(20)]
WORLD.user(USER)
for post in POSTS[:10]:
    WORLD.apply(post, at(2), MODEL, detector="planted", publicReason="personal", noticeId=None, orderId=None)
WORLD.apply(POSTS[10], at(2), PERSON, "HATE")
WORLD.apply(POSTS[11], at(2), None, "HATE")
WORLD.apply(POSTS[12], at(3, 4), PERSON, "HATE", noticeId="n1")
WORLD.apply(POSTS[13], at(3, 2), PERSON, "SPAM", noticeId="n2")
WORLD.apply(POSTS[14], at(4, 6), PERSON, "TAKEN DOWN", orderId="o1")
WORLD.account(USER, at(-40), RULE)
WORLD.account(USER + 1, at(2), RULE)
WORLD.account(USER, at(2), PERSON, "warned", action="Noted")
for post, answer in ((POSTS[0], "Granted"), (POSTS[1], "Denied")):
    WORLD.appeal(at(3), tweetId=post)
    WORLD.appeal(at(3, 10), answer, tweetId=post)
WORLD.appeal(at(4), userId=USER, label="ReadOnly")
WORLD.appeal(at(4, 2), "Granted", userId=USER)
WORLD.appeal(at(5), tweetId=POSTS[2])
NOTICE = {"items": 2, "isAutomated": False}
WORLD.add(
    "notices",
    noticeId="n1",
    receivedAtMsec=at(3),
    category="violence",
    keyword="Duels",
    isTrustedFlagger=True,
    **NOTICE,
)
WORLD.add("notices", noticeId="n2", receivedAtMsec=at(3), **NOTICE)
WORLD.add("notices", noticeId="n3", receivedAtMsec=at(0), **NOTICE)
WORLD.add("orders", orderId="o1", receivedAtMsec=at(4), country="gr", items=1, acknowledgedAtMsec=at(4, 1))


@pytest.fixture(scope="module")
def house(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transparency")
    (folder / "uth.toml").write_text(SETTINGS)
    (folder / "catalog.toml").write_text(CATALOG)
    found = {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}
    uth("daily", input=WORLD.shuffled_and_doubled().write(folder / "in"), **DAYS, **found)
    uth("audit", "draw", input=folder / "in", label="SPAM", size=20, out=folder / "sheet.csv", **DAYS, **found)
    rows = csv.DictReader((folder / "sheet.csv").read_text("utf-8-sig").splitlines())
    verdicts = (f"{row['item']},{'yes' if int(row['postId']) in POSTS[2:14] else 'no'}" for row in rows)
    (folder / "sheet.csv").write_text("\n".join(["item,verdict", *verdicts]))
    uth("audit", "score", folder / "sheet.csv", **found)
    return found | {"input": folder / "in"}


@pytest.fixture(scope="module")
def finished(house, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    (out / "provider.toml").write_text(FACTS)
    uth("transparency", out=out, **DAYS, **house)
    return out


def sheet(folder, number):
    return list(csv.reader((folder / FORMS[number].file).read_text().splitlines()))[1:]


def row(folder, number, key):
    return next(one for one in sheet(folder, number) if key in one[3:5])


def test_the_first_call_drafts_the_operators_file_and_lists_what_is_owed(house, tmp_path):
    done = attempt("transparency", out=tmp_path, **DAYS, **house | {"input": tmp_path})
    assert "5 decisions left out" in done.refusal()
    assert all(words in done.out for words in ("give provider in", "give the dataset notices", "its source is unknown"))
    assert "# provider =" in (tmp_path / "provider.toml").read_text() and row(tmp_path, 4, "TOTAL")[5] == ""
    assert "4_notices.csv,2,Number of notices received," in (tmp_path / "unfinished" / "cells.csv").read_text()
    assert "These figures are not whole" in (tmp_path / "report.html").read_text()


def test_measures_of_own_initiative_are_by_ground_category_and_restriction(finished):
    assert row(finished, 5, "KEYWORD_HATE_SPEECH")[5:10] == ["2", "0", "2", "", "0"]
    assert row(finished, 6, "'=Spam <b>")[3:13] == [
        "KEYWORD_OTHER",
        "'=Spam <b>",
        "10",
        "10",
        "0",
        "",
        "10",
        "",
        "",
        "10",
    ]
    assert [row(finished, 6, "TOTAL")[place] for place in (5, 6, 14, 17)] == ["11", "11", "", "1"]


def test_notices_and_orders_fill_their_sheets(finished):
    assert row(finished, 4, "TOTAL")[5:15] == ["2", "1", "4", "2", "3", "4", "1", "1", "1", "0"]
    assert row(finished, 4, "Duels")[5] == row(finished, 4, "STATEMENT_CATEGORY_NOT_SPECIFIED_NOTICE")[5] == "1"
    totals = [one[5:13] for one in sheet(finished, 3) if one[3] == "TOTAL"]
    assert totals == [[scope, "1", "1", "1", "6", "0", "", ""] for scope in ("TOTAL", "EL")]


def test_a_complaint_counts_once_however_old_its_decision(finished):
    values = [one[6] for one in sheet(finished, 7)]
    assert values[:6] == ["3", "0", "1", "1", "6", "0"] and "1 had not been answered" in sheet(finished, 7)[0][7]
    assert (values[7:12], values[12:17]) == (["2", "0", "1", "0", "10"], ["1", "0", "0", "1", "2"])


def test_accuracy_comes_from_the_audit_with_a_row_for_each_kind_of_system(finished):
    rows = sheet(finished, 8)
    assert [one[6] for one in rows[:10]] == ["11", "5", "0.9", "0.7", "0.8", "0.8", "0.7", "0.6667", "11", "2"]
    assert rows[4][7] == "Rules: By our lab" and re.match("AI models: .* 95% interval .* 20 posts blind", rows[5][7])


def test_the_report_and_the_statements_agree(finished, house, tmp_path, monkeypatch):
    monkeypatch.setenv("UTH_STATEMENT_KEY", "k" * 32)
    uth("statements", out=tmp_path, **DAYS, **house)
    stated = [one for file in tmp_path.glob("*.json") for one in json.loads(file.read_text())["statements"]]
    own = [one for one in stated if one["source_type"] == "SOURCE_VOLUNTARY" and "incompatible_content_ground" in one]
    assert str(len(own)) == row(finished, 6, "TOTAL")[5] and not re.search("personal|planted", str(stated))
    assert sum(one["source_type"] == "SOURCE_TRUSTED_FLAGGER" for one in stated) == 1


def test_it_names_nobody_and_text_stays_text(finished):
    page, everything = (finished / "report.html").read_text(), "".join(file.read_text() for file in finished.iterdir())
    assert "Example &lt;i&gt;Ltd&lt;/i&gt; took 16 measures" in page and sheet(finished, 11)[0][1::3] == [
        "'=Example",
        "'+ We do.",
    ]
    assert not re.search("|".join(map(str, ("personal", "planted", USER, *POSTS))), everything)


def test_a_period_that_the_warehouse_does_not_cover_is_refused(house, tmp_path):
    arguments = {"out": tmp_path, "from_": "2026-01-01"} | house
    assert "give service_began" in attempt("transparency", to="2026-07-06", **arguments).refusal()
    (tmp_path / "provider.toml").write_text('service_began = "2026-07-01"' + FACTS)
    assert "only through 2026-07-06" in attempt("transparency", to="2026-07-07", **arguments).refusal()
    uth("transparency", to="2026-07-06", **arguments)
    assert sheet(tmp_path, 6)[0][2] == "2026-01-01/2026-07-06"


@pytest.mark.parametrize(
    ("number", "old", "new", "rule"),
    [
        (5, "KEYWORD_HATE_SPEECH,,2,", "KEYWORD_HATE_SPEECH,,3,", "is 2, and its keywords add up to 3"),
        (4, "Duels", "", "no description"),
        (4, "TOTAL,,2,1", "TOTAL,,2,9", "Trusted flaggers is more than Number of notices received"),
        (5, "CATEGORY_ILLEGAL_OR_HARMFUL_SPEECH", "CATEGORY_OTHER_VIOLATION_TC", "not a category of this sheet"),
        (3, "TOTAL,,EL,1", "TOTAL,,EL,2", "Member States add up to 2"),
        (7, "Decisions upheld,1", "Decisions upheld,4", "outcomes add up to 4"),
        (7, "Total number,3", 'Total number,"3,000"', "not a whole number"),
        (8, ",0.9,", ",90%,", "not a share"),
        (9, "/2026", " to 2026", "the period is not written"),
    ],
)
def test_the_check_finds_what_breaks_the_instructions(finished, tmp_path, number, old, new, rule):
    file = shutil.copytree(finished, tmp_path / "copy") / FORMS[number].file
    file.write_text(file.read_text().replace(old, new))
    done = attempt("transparency", check=file.parent)
    assert "break the Commission's rules" in done.refusal() and rule in done.out


@pytest.mark.conformance
def test_every_heading_and_row_of_the_templates_is_there(finished):
    from tests.system.test_conformance import SHARED

    keys = {1: [0, 2], 2: [0, 1, 2], 3: [0, 3], 4: [0, 3], 5: [0, 3], 6: [0, 3], 11: [0, 3]}
    for number, form in FORMS.items():
        headings, *rows = csv.reader((SHARED / "dsa" / "templates" / form.file).read_text().splitlines())
        ours, theirs = (
            [tuple(one[place] for place in keys.get(number, [0, 3, 4, 5])) for one in own]
            for own in (sheet(finished, number), rows)
        )
        assert headings == form.headings and {one for one in theirs if "[...]" not in one} <= set(ours)
        assert number in (3, 8, 9, 10) or ours == theirs
