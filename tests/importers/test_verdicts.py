import pytest

from tests.command import uth
from tests.importers.records import dataset, save_verdicts, verdict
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
