import json
import re

import pytest

from tests.world import at, july
from uth_idl.errors import Refused
from uth_reporting.catalog import load_catalog
from uth_reporting.statements.batches import write_batches
from uth_reporting.statements.drafting import Decided, Drafter, LeftOut

KEY = "0123456789abcdef" * 2
CATALOG = """
include = ["default"]
[statements.all]
decision_ground = "incompatible_content"
incompatible_content_ground = "Terms, 4"
incompatible_content_explanation = "No spam."
content_type = ["CONTENT_TYPE_TEXT"]
source_type = "VOLUNTARY"
[statements.post_labels.NSFW_ADMIN]
category = "OTHER_VIOLATION_TC"
decision_visibility = ["CONTENT_DEMOTED"]
decision_facts = "It looked like spam."
"""
DECIDED = Decided(7, 41, "nsfw_admin_stamped", "llm", at(3, 1), None, at(2))


@pytest.fixture
def drafter(tmp_path):
    def of(text=CATALOG, key=KEY):
        (tmp_path / "catalog.toml").write_text(text)
        return Drafter(load_catalog(tmp_path / "catalog.toml"), key)

    return of


def test_a_models_decision_is_fully_automated_and_its_puid_never_changes(drafter):
    assert drafter().statement(DECIDED) == {
        "puid": "f75b5a23184eb971293b5a0ce65a8547d84a75ee44996d71e08810863323755f",
        "category": "STATEMENT_CATEGORY_OTHER_VIOLATION_TC",
        "decision_ground": "DECISION_GROUND_INCOMPATIBLE_CONTENT",
        "incompatible_content_ground": "Terms, 4",
        "incompatible_content_explanation": "No spam.",
        "decision_visibility": ["DECISION_VISIBILITY_CONTENT_DEMOTED"],
        "decision_facts": "It looked like spam.",
        "content_type": ["CONTENT_TYPE_TEXT"],
        "source_type": "SOURCE_VOLUNTARY",
        "automated_decision": "AUTOMATED_DECISION_FULLY",
        "automated_detection": "Yes",
        "content_date": "2026-07-02",
        "application_date": "2026-07-03",
    }
    assert drafter(key=KEY[::-1]).puid(DECIDED) != drafter().puid(DECIDED)


@pytest.mark.parametrize(
    ("more", "decision"), [("", "NOT_AUTOMATED"), (', automated_decision = "partially"', "PARTIALLY")]
)
def test_the_catalog_says_what_a_persons_decision_does_not_settle(drafter, more, decision):
    own = drafter(CATALOG + f'when_manual = {{ automated_detection = "no"{more} }}')
    found = own.statement(DECIDED._replace(source="manual"))
    assert (found["automated_detection"], found["automated_decision"]) == ("No", f"AUTOMATED_DECISION_{decision}")
    assert own.statement(DECIDED)["automated_detection"] == "Yes"


def test_only_the_fields_of_its_own_ground_are_given_and_no_end_past_the_limit(drafter):
    illegal = (
        'decision_ground = "ILLEGAL_CONTENT"\nillegal_content_legal_ground = "§ 1"\nillegal_content_explanation = "So."'
    )
    found = drafter(CATALOG + illegal).statement(DECIDED._replace(first_expiry_ms=at(9000)))
    assert [name for name in found if re.match("illegal|incompatible|end_date", name)] == [
        "illegal_content_legal_ground",
        "illegal_content_explanation",
    ]


@pytest.mark.parametrize(
    ("changes", "dropped", "reason"),
    [
        ({"source": None}, "", "source is unknown"),
        ({"source": "manual"}, "", "lacks when_manual.automated_detection"),
        ({"label": "SPAM"}, "", r"lacks \[statements.post_labels\]"),
        ({"created_ms": None}, "", "when the post was written"),
        ({"created_ms": 0}, "", "content_date is not from 2000-01-01"),
        ({}, "category", "lacks category"),
        ({}, "decision_visibility", "lacks a restriction"),
        ({}, "incompatible_content_ground", "lacks incompatible_content_ground"),
    ],
)
def test_nothing_is_guessed(drafter, changes, dropped, reason):
    with pytest.raises(LeftOut, match=reason):
        drafter(re.sub(rf"\n{dropped} =.*", "", CATALOG)).statement(DECIDED._replace(**changes))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('decision_account = "BANNED"', "known: SUSPENDED, TERMINATED"),
        ('territorial_scope = ["DE", "GB"]', "unknown territorial_scope 'GB'"),
        (f'content_type_other = "{"x" * 501}"', "longer than 500"),
    ],
    ids=["word", "country", "length"],
)
def test_a_value_that_the_commission_would_refuse_is_refused_with_the_catalog(drafter, line, message):
    with pytest.raises(Refused, match=message):
        drafter(CATALOG + line)


@pytest.mark.parametrize("key", [None, "short"])
def test_a_key_is_needed(drafter, key):
    with pytest.raises(Refused, match="UTH_STATEMENT_KEY"):
        drafter(key=key)


def test_batches_hold_a_hundred_and_a_second_call_replaces_only_its_own_days(drafter, tmp_path):
    out, many = tmp_path / "out", [DECIDED._replace(post_id=post) for post in range(101)]
    written = write_batches(out, july(3, 4), [*many, DECIDED._replace(started_ms=at(4), source=None)], drafter())
    batches = [json.loads(file.read_text())["statements"] for file in sorted(out.glob("*.json"))]
    assert (list(map(len, batches)), written.statements, written.left_out.total()) == ([100, 1], 101, 1)
    assert len({statement["puid"] for batch in batches for statement in batch}) == 101
    write_batches(out, july(3), many[:1], drafter())
    assert sorted(file.name for file in out.iterdir()) == [
        "left-out-2026-07-04.csv",
        "statements-2026-07-03-000001.json",
    ]
