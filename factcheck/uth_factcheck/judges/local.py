"""The local judge, which needs no key: an NLI model weighs each retrieved sentence against the claim."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from uth_factcheck.budget import Budget
from uth_factcheck.evidence.pages import Page, Ranking, words_of
from uth_factcheck.evidence.research import Evidence, Research
from uth_factcheck.judges.answers import Citation, Draft, DraftFinding, Kind, Reading
from uth_factcheck.judges.drafting import Drafting
from uth_factcheck.records import Action, Verdict
from uth_idl.errors import Refused
from uth_idl.text import counted
from uth_importers.verdicts.gate import DOMAINS_NEEDED, registrable_domain

MAX_CLAIM_LENGTH = 500
_HITS, _MOST_PAGES, _SENTENCES_OF_A_PAGE = 30, 8, 2
_LONGEST_QUOTE, _MOST_SOURCES = 900, 6
_LEAST_SHARED_WORDS, _LIKELY = 0.5, 0.5
_NO_STATEMENT = re.compile(r"\||(- )?(the )?(claim|myth|rumou?r)s?\s*:", re.IGNORECASE)
"""The start of a table's row, which means nothing without its heading, or of a claim that a page is about to check."""
_HEARSAY = re.compile(r"\b(?:claim|alleg|purport|viral\b|rumou?r|myth|hoax|fake|false)|\?")


class Stance(NamedTuple):
    entails: float
    contradicts: float


class Bar(NamedTuple):
    """Beside most of the sentences, a refutation needs so many domains that contradict with more than this chance."""

    domains: int
    chance: float


BAR = Bar(2, 0.9)
"""As bench/local_judge.py chooses it."""


class Scorer(Protocol):
    name: str

    def stances(self, claim: str, sentences: Sequence[str]) -> list[Stance]: ...


class Passage(NamedTuple):
    page: Page
    sentence: str


def _retrieved(claim: str, page: Page) -> list[Passage]:
    """An NLI model often takes a sentence about something else for a contradiction, so those are kept from it."""
    sentences, wanted = page.sentences(), set(words_of([claim])[0])
    best = [sentences[index] for index in Ranking(sentences).best(claim)[:_SENTENCES_OF_A_PAGE]]
    least = _LEAST_SHARED_WORDS * len(wanted)
    return [Passage(page, sentence) for sentence in best if len(wanted & set(words_of([sentence])[0])) >= least]


class _Side(NamedTuple):
    sources: list[Citation]
    """The surest sentence of each domain, surest first."""
    is_majority: bool


def _side(chances: Sequence[tuple[Passage, float]]) -> _Side:
    """A sentence takes a side that is more likely than not."""
    taking_it = [passage for passage, chance in sorted(chances, key=lambda pair: -pair[1]) if chance > _LIKELY]
    by_domain: dict[str | None, Citation] = {}
    for page, sentence in taking_it:
        by_domain.setdefault(registrable_domain(page.url), Citation(url=page.url, quote=sentence))
    return _Side(list(by_domain.values())[:_MOST_SOURCES], is_majority=2 * len(taking_it) > len(chances))


def _clears(bar: Bar, weighed: Sequence[tuple[Passage, Stance]]) -> bool:
    sure = {registrable_domain(passage.page.url) for passage, stance in weighed if stance.contradicts > bar.chance}
    return len(sure) >= bar.domains


def _finding(supporting: _Side, contradicting: _Side, *, may_refute: bool) -> DraftFinding:
    """Among many sentences the model is sure to misread one or two, so a side needs most of them."""

    def finding(
        kind: Kind, sources: list[Citation], statement: str = "", against: Sequence[Citation] = ()
    ) -> DraftFinding:
        return DraftFinding(claim_number=1, kind=kind, statement=statement, sources=sources, sources_against=[*against])

    if min(len(supporting.sources), len(contradicting.sources)) >= DOMAINS_NEEDED:
        return finding("disputed", supporting.sources, against=contradicting.sources)
    if contradicting.is_majority and may_refute:
        return finding("refuted", contradicting.sources, f"One says: “{contradicting.sources[0].quote}”")
    if supporting.is_majority:
        return finding("supported", supporting.sources)
    return finding("unsettled", [*supporting.sources, *contradicting.sources][:_MOST_SOURCES])


def _is_usable(passage: Passage, evidence: Evidence) -> bool:
    page, sentence = passage
    is_quotable = len(sentence) <= _LONGEST_QUOTE and page.quotation(sentence) is not None
    return evidence.is_reliable(page) and is_quotable and not _NO_STATEMENT.match(sentence)


def _is_hearsay(sentence: str, claim: str) -> bool:
    """Not by a word that the claim has too, as one about "jobless claims" does."""
    return bool(set(_HEARSAY.findall(sentence.lower())) - set(_HEARSAY.findall(claim.lower())))


def _weighed(scorer: Scorer, claim: str, passages: Sequence[Passage]) -> list[tuple[Passage, Stance]]:
    """A sentence that reports a rumour repeats it, and so seems to support it. It counts only if it contradicts it."""
    stances = scorer.stances(claim, [passage.sentence for passage in passages])
    return [
        (passage, stance)
        for passage, stance in zip(passages, stances, strict=True)
        if stance.contradicts > _LIKELY or not _is_hearsay(passage.sentence, claim)
    ]


def weigh(scorer: Scorer, drafting: Drafting, reading: Reading, passages: Sequence[Passage], bar: Bar = BAR) -> Verdict:
    usable = [passage for passage in dict.fromkeys(passages) if _is_usable(passage, drafting.evidence)]
    weighed = _weighed(scorer, drafting.case.text, usable)
    supporting = _side([(passage, stance.entails) for passage, stance in weighed])
    contradicting = _side([(passage, stance.contradicts) for passage, stance in weighed])
    reasoning = (
        f"A small model compared the claim with {counted(len(weighed), 'sentence')} from reliable sites. It found "
        f"support on {counted(len(supporting.sources), 'site')} and a contradiction on "
        f"{counted(len(contradicting.sources), 'site')}. A side needs more than half of the sentences, and a "
        f"refutation also needs {bar.domains} sites on which the model is more than {100 * bar.chance:g}% sure of it."
    )
    finding = _finding(supporting, contradicting, may_refute=_clears(bar, weighed))
    return drafting.verdict(reading, Draft(reasoning=reasoning, findings=[finding]))


def as_one_claim(text: str, reason: str) -> Reading:
    """The reading of a text that is verified as it stands."""
    if len(text.strip()) > MAX_CLAIM_LENGTH:
        raise Refused(f"a text that is judged as one claim can have at most {MAX_CLAIM_LENGTH} characters")
    return Reading(
        images="",
        central_claim=text,
        other_claims=[],
        requested_action=None,
        action=Action.VERIFY,
        action_reason=reason,
    )


def check(scorer: Scorer, budget: Budget, drafting: Drafting, research: Research) -> Verdict:
    if drafting.case.images or drafting.case.not_shown:
        raise Refused("the local judge cannot read images, videos or other attachments")
    reading = as_one_claim(drafting.case.text, "The local judge reads no request. It verifies the text as one claim.")
    hits = research.search(reading.central_claim, _HITS)
    research.gather([hit for hit in hits if drafting.evidence.is_reliable(Page(hit.url, ""))][:_MOST_PAGES])
    passages = [passage for page in drafting.evidence.pages for passage in _retrieved(reading.central_claim, page)]
    budget.start_call()
    return weigh(scorer, drafting, reading, passages)
