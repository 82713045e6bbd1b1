"""The order of evidence, and evidence that comes twice, change no outcome."""

from hypothesis import given
from hypothesis import strategies as st

from uth_factcheck.case import Case
from uth_factcheck.evidence.pages import Page
from uth_factcheck.evidence.research import Evidence
from uth_factcheck.evidence.tiers import Tiers
from uth_factcheck.judges import local
from uth_factcheck.judges.answers import Citation, Draft, DraftFinding
from uth_factcheck.judges.drafting import Drafting

RELIABLE = {"apnews.com": "ap", "www.apnews.com": "ap", "reuters.com": "reuters", "who.int": "who"}
PAGES = {host: Page(f"https://{host}/a", f"This sentence stands on {host} alone.") for host in [*RELIABLE, "x.com"]}
READING, TIERS = local.as_one_claim("A claim.", "It was given."), Tiers()
STANCES = st.sampled_from([local.Stance(0.9, 0.0), local.Stance(0.0, 0.9), local.Stance(0.1, 0.1)])


def drafting():
    return Drafting(Case("A claim."), Evidence(TIERS, PAGES.values()), "engine", "model")


@given(st.lists(st.sampled_from(list(PAGES)), max_size=6))
def test_a_refutation_stands_if_and_only_if_two_reliable_domains_are_cited(hosts):
    cited = [Citation(url=PAGES[host].url, quote=PAGES[host].text) for host in hosts]
    found = DraftFinding(claim_number=1, kind="refuted", statement="Not so.", sources=cited, sources_against=[])
    outcome = drafting().verdict(READING, Draft(reasoning="", findings=[found])).action_outcome
    assert (outcome == "verified_refuted") == (len({RELIABLE[host] for host in hosts if host in RELIABLE}) >= 2)


@given(st.fixed_dictionaries({page.text: STANCES for page in PAGES.values()}), st.lists(st.sampled_from(list(PAGES))))
def test_the_local_judge_weighs_each_sentence_once_in_any_order(by_sentence, hosts):
    class Scorer:
        def stances(self, claim, sentences):
            return [by_sentence[sentence] for sentence in sentences]

    def outcome(hosts):
        passages = [local.Passage(PAGES[host], PAGES[host].text) for host in hosts]
        return local.weigh(Scorer(), drafting(), READING, passages).action_outcome

    assert outcome(hosts) == outcome(sorted(set(hosts)))
