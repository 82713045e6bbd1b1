import json
import re
import shutil

import pytest

from tests.world import at, july
from uth_idl.errors import Refused
from uth_reporting.catalog import load_catalog
from uth_reporting.statements.batches import write_batches
from uth_reporting.statements.categories import FOR_NOTICES, Topic
from uth_reporting.statements.causes import Notice, Order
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
territorial_scope = ["de"]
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
        "territorial_scope": ["DE"],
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
    with pytest.raises(LeftOut, match="only for the terms"):
        drafter(CATALOG + illegal).statement(DECIDED)
    own = drafter(CATALOG.replace("OTHER_VIOLATION_TC", "VIOLENCE") + illegal)
    found = own.statement(DECIDED._replace(first_expiry_ms=at(9000)))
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
        ({}, "territorial_scope", "lacks territorial_scope"),
        ({"led_by": "notice:1"}, "", "notices lacks the notice"),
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


def test_the_notice_gives_the_source_type_and_the_kind_of_post_the_content_type(drafter):
    own = drafter(CATALOG + '[statements.kinds.story]\ncontent_type = ["IMAGE", "TEXT"]')
    own.measures.causes = {
        "notice:1": Notice(0, Topic(FOR_NOTICES), 1, False, None),
        "notice:2": Notice(0, Topic(FOR_NOTICES), 1, True, None),
        "order:1": Order(0, Topic(FOR_NOTICES), 1, "DE", False, None, None),
    }
    story, video = (
        own.statement(DECIDED._replace(led_by=f"notice:{n}", post_kind=kind))
        for n, kind in ((1, "story"), (2, "video"))
    )
    assert (story["source_type"], story["content_type"]) == (
        "SOURCE_ARTICLE_16",
        ["CONTENT_TYPE_IMAGE", "CONTENT_TYPE_TEXT"],
    )
    assert (video["source_type"], video["content_type"]) == ("SOURCE_TRUSTED_FLAGGER", ["CONTENT_TYPE_VIDEO"])
    with pytest.raises(LeftOut, match="follows an order"):
        own.statement(DECIDED._replace(led_by="order:1"))


def test_keywords_are_given_and_a_category_for_notices_needs_one(drafter):
    assert drafter(CATALOG + 'category_specification = ["nudity"]').statement(DECIDED)["category_specification"] == [
        "KEYWORD_NUDITY"
    ]
    with pytest.raises(LeftOut, match="only for notices"):
        drafter(CATALOG.replace("OTHER_VIOLATION_TC", "NOT_SPECIFIED_NOTICE")).statement(DECIDED)


def test_with_no_users_at_all_an_accounts_statement_says_that_its_date_is_not_known(drafter):
    own, on_account = (
        drafter(CATALOG.replace("post_labels", "account_labels")),
        DECIDED._replace(post_id=None, label="NSFW_ADMIN", created_ms=None),
    )
    with pytest.raises(LeftOut, match="when the account was made"):
        own.statement(on_account)
    own.has_users = False
    found = own.statement(on_account)
    assert found["content_date"] == "2026-07-03" and found["decision_facts"].startswith(
        "When the account was made is not known"
    )


def test_a_batch_never_changes_and_a_late_decision_goes_into_a_new_one(drafter, tmp_path):
    out, many = tmp_path / "out", [DECIDED._replace(post_id=post) for post in range(103)]

    def batches():
        return {file.name: json.loads(file.read_text())["statements"] for file in sorted(out.glob("*.json"))}

    written = write_batches(out, july(3, 4), [*many[:101], DECIDED._replace(started_ms=at(4), source=None)], drafter())
    first = batches()
    assert (list(map(len, first.values())), written.statements, written.left_out.total()) == ([100, 1], 101, 1)
    shutil.rmtree(out / ".written")  # as an earlier release leaves the folder
    assert write_batches(out, july(3), many[:102], drafter(CATALOG.replace("spam", "ham"))).earlier == 101
    assert list(map(len, batches().values())) == [100, 1, 1] and batches().items() >= first.items()
    for file in out.glob("*.json"):  # submitted, and moved away
        file.unlink()
    write_batches(out, july(3, 4), many, drafter())
    assert batches() == {"statements-2026-07-03-000004.json": [drafter().statement(many[102])]} and not list(
        out.glob("*.csv")
    )
    with pytest.raises(Refused, match="another UTH_STATEMENT_KEY"):
        write_batches(out, july(3), many, drafter(key=KEY[::-1]))
