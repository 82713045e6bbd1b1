import json

import pytest

from tests.command import uth
from tests.importers.records import dataset, save_verdicts, snowflake, verdict
from tests.world import at
from uth_importers.verdicts.gate import CONTEXT, REFUTED, audit, gate, outcome_of, registrable_domain

SOUND = verdict("1", at(1))
TABLE = SOUND["source_quality_table"]


def claims(*found):
    return {
        "consolidated_findings": {
            "refuted_propositions": [{"is_central": central, "refuting_sources": sources} for central, sources in found]
        }
    }


@pytest.mark.parametrize("finding", [REFUTED, CONTEXT])
def test_a_sound_verdict_passes(finding):
    assert (gate(SOUND, finding), audit(SOUND | {"verifier_report": {"passed": True}}, finding)) == (None, None)


@pytest.mark.parametrize(
    "changes",
    [
        verdict("1", at(1), urls=["https://news.bbc.co.uk/1", "https://WWW.BBC.co.uk./2"]),
        verdict("1", at(1), urls=["https://a.example.org", "http://192.0.2.1/"]),
        {"source_quality_table": [TABLE[0], TABLE[1] | {"tier": "aggregator"}]},
        claims((False, TABLE)),
        claims((True, TABLE[:1]), (True, TABLE[1:])),
        {"consolidated_findings": None},
    ],
    ids=["one domain", "an address", "unreliable in the table", "not central", "one each", "no source"],
)
def test_the_gate_wants_two_reliable_domains_on_one_central_claim(changes):
    assert gate(SOUND | changes, REFUTED) == "no central claim has reliable sources from 2 domains"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            {"presentation_payload": {"counter_fact": "x", "primary_sources_to_cite": [{"url": "https://c.example"}]}},
            "quality table",
        ),
        ({"presentation_payload": {"counter_fact": " "}}, "no counter_fact"),
        ({"verifier_report": {"passed": False}}, "verifier"),
        ({"verifier_report": {"passed": True, "downgrade": True}}, "verifier"),
    ],
)
def test_the_audit_names_what_is_wrong(changes, reason):
    assert reason in audit(SOUND | changes, REFUTED)


def cited_as(url):
    table = [{"url": "https://a.example.org/caf%C3%A9?a=1&b=2", "tier": "fact-checker"}, TABLE[1]]
    return verdict("1", at(1), urls=[url, TABLE[1]["url"]], source_quality_table=table)


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example.org/caf%C3%A9?a=1&b=2#:~:text=no",
        "HTTPS://A.Example.org:443/caf%c3%a9?a=1&b=2",
        "http://a.example.org/café/?b=2&utm_source=x&a=1",
    ],
)
def test_another_spelling_of_a_url_is_the_same_source(url):
    assert (gate(cited_as(url), REFUTED), audit(cited_as(url), REFUTED)) == (None, None)


@pytest.mark.parametrize("rest", ["/Café?a=1&b=2", "/café?a=2&b=2", ":8/café?a=1&b=2", ":x/café?a=1&b=2"])
def test_another_page_is_not(rest):
    assert "quality table" in audit(cited_as(f"https://a.example.org{rest}"), REFUTED)


def test_booleans_may_be_written_as_databases_do():
    assert (gate(SOUND | claims((1, TABLE)), REFUTED), bool(gate(SOUND | claims(("f", TABLE)), REFUTED))) == (
        None,
        True,
    )
    reports = [{"passed": "t", "downgrade": "false"}, {"passed": "0"}, {"passed": 1, "downgrade": "to nei"}]
    assert [audit(SOUND | {"verifier_report": report}, REFUTED) is None for report in reports] == [True, False, False]


def test_a_file_may_hold_several_verdicts_and_a_late_one_is_warned_of(tmp_path):
    posts = [snowflake(at(1)), snowflake(at(2)), "3"]
    first, *rest = (json.dumps(verdict(post, at(8)), indent=2) for post in posts)
    (tmp_path / "a.json").write_text(f"[{first}]")
    (tmp_path / "b.jsonl").write_text("".join(rest))
    (tmp_path / "c.json").write_text(json.dumps({"text": "x" * 2**24}))
    found = uth("import", "verdicts", tmp_path, out=tmp_path / "out", json=True).json
    assert {row["tweetId"] for row in dataset(tmp_path / "out", "label_events")} == set(posts)
    assert "after the post: 1 label." in found["warnings"][0]
    assert "longer than 16 MiB" in found["skipped"][0]["reason"]


def test_registrable_domains_follow_the_public_suffix_list():
    urls = ["https://a.b.gov.uk/x", "https://user@x.example.com:8/", "https://co.uk", "http://[", "no url"]
    assert list(map(registrable_domain, urls)) == ["b.gov.uk", "example.com", None, None, None]


def test_the_old_label_is_used_only_without_an_outcome():
    assert outcome_of({"verdict_label": "Refuted"}) == "verified_refuted"
    assert outcome_of({"verdict_label": "Refuted", "action_outcome": "challenged"}) == "challenged"


def test_later_runs_change_and_remove_the_label_and_the_rest_are_listed(tmp_path):
    runs = [
        verdict("1", at(1)),
        verdict("1", at(2), "declined"),
        verdict("1", at(3), urls=[]),
        verdict("1", at(4), "context_provided"),
        verdict("1", at(5), "verified_nei"),
        verdict("", at(1)),
    ]
    save_verdicts(tmp_path / "in", runs[::-1])
    (tmp_path / "in" / "cut.json").write_text("{")
    for _ in range(2):
        found = uth("import", "verdicts", tmp_path / "in", out=tmp_path / "out", json=True).json
    assert [tuple(row.values())[1:] for row in dataset(tmp_path / "out", "label_events")] == [
        ("FACT_CHECK_REFUTED", "Applied", at(1), "llm"),
        ("FACT_CHECK_REFUTED", "Removed", at(4)),
        ("FACT_CHECK_CONTEXT", "Applied", at(4), "llm"),
        ("FACT_CHECK_CONTEXT", "Removed", at(5)),
    ]
    assert [place.rpartition("/")[2] for skip in found["skipped"] for place in skip["at"]] == [
        f"{n}.json" for n in (0, 1, 3, 4, "cut")
    ]
    assert "has no posts yet" in found["warnings"][0]


def test_an_archives_copy_counts_as_the_domain_that_it_copies():
    page, other = "https://www.bbc.co.uk/2", "https://a.example.org/1"
    copy, other_copy = (f"https://web.archive.org/web/2020/{url}" for url in (page, other))
    assert gate(verdict("1", at(1), urls=[page, copy]), REFUTED)
    assert gate(verdict("1", at(1), urls=[copy, other_copy]), REFUTED) is None


def test_an_advisory_verdict_neither_gives_nor_removes_a_label(tmp_path):
    runs = [verdict("1", at(1)), verdict("1", at(2), "verified_nei", advisory=True), verdict("2", at(1), advisory=True)]
    uth("import", "verdicts", save_verdicts(tmp_path / "in", runs), out=tmp_path / "out")
    assert [(row["tweetId"], row["actionType"]) for row in dataset(tmp_path / "out", "label_events")] == [
        ("1", "Applied")
    ]
