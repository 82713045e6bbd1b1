"""Chooses the local judge's bar for a refutation, and cross-validates that choice. docs/factcheck.md has the figures.

    python -m bench.local_judge dev.json dev_reranking_top_k.json scores.json

The first file is AVeriTeC's development set, and the second has the sentences that HerO retrieved for it. The third
keeps the model's scores, so that only the first run needs the extra factcheck-local.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uth_factcheck.evaluation import Label, LabelledClaim, Scores, Sentence, evaluate
from uth_factcheck.judges.local import Bar, Scorer, Stance
from uth_idl.settings.factcheck import FactcheckSettings
from uth_importers.verdicts.urls import canonical_url, unwrapped
from uth_reporting.decisions.figures import Share

BARS = [Bar(domains, chance) for domains in (2, 3) for chance in (0.5, 0.9, 0.99, 0.999)]
"""The first asks no more than the majority and the gate do."""
LEAST_RIGHT, MOST_TRUE_CLAIMS_REFUTED, FOLDS = 0.8, 0.05, 10

_LABELS: dict[str, Label] = {
    "Refuted": "refuted",
    "Supported": "supported",
    "Conflicting Evidence/Cherrypicking": "conflicting",
    "Not Enough Evidence": "not_enough_evidence",
}


def read_claims(annotated: Path, retrieved: Path) -> Iterator[LabelledClaim]:
    """Without the sentences of the article that a claim's label was taken from."""
    for claim, line in zip(json.loads(annotated.read_bytes()), retrieved.read_bytes().splitlines(), strict=True):
        answer = canonical_url(unwrapped(claim["fact_checking_article"]))
        found = [Sentence(url=one["url"], text=one["sentence"]) for one in json.loads(line)["top_10"]]
        yield LabelledClaim(
            claim=claim["claim"].strip(),
            date=date(*map(int, reversed(claim["claim_date"].split("-")))),
            label=_LABELS[claim["label"]],
            evidence=[one for one in found if canonical_url(unwrapped(one.url)) != answer],
        )


class KeptScores:
    """The default model, which is asked only for what the file lacks."""

    name = FactcheckSettings().local_model

    def __init__(self, file: Path) -> None:
        self._file, self._scores = file, json.loads(file.read_bytes()) if file.exists() else {}

    @cached_property
    def _model(self) -> Scorer:
        from uth_factcheck.judges.nli import NliModel

        return NliModel(self.name)

    def stances(self, claim: str, sentences: Sequence[str]) -> list[Stance]:
        known = self._scores.setdefault(claim, {})
        if new := [sentence for sentence in sentences if sentence not in known]:
            known |= zip(new, self._model.stances(claim, new), strict=True)
            self._file.write_text(json.dumps(self._scores))
        return [Stance(*known[sentence]) for sentence in sentences]


class Judged(NamedTuple):
    day: date
    by_bar: Mapping[Bar, Scores]


def total(parts: Iterable[Scores]) -> Scores:
    return Scores(sum((part.counts for part in parts), Counter()))


def margin(scores: Scores) -> float:
    """By how much both aims are met at the bad ends of their 95% intervals. Negative if one is missed there."""
    if not scores.refutations:
        return -1
    right = Share.of(scores.counts["refuted", "refuted"], scores.refutations)
    accused = Share.of(scores.counts["supported", "refuted"], scores.true_claims)
    return min(right.low - LEAST_RIGHT, MOST_TRUE_CLAIMS_REFUTED - accused.high)


def chosen(claims: Sequence[Judged]) -> Bar:
    """Of the bars with a margin, the one that refutes most. If none has one, the one that comes nearest."""
    totals = {bar: total(claim.by_bar[bar] for claim in claims) for bar in BARS}
    return max(BARS, key=lambda bar: (min(margin(totals[bar]), 0), totals[bar].refutations))


def held_out_bars(claims: Sequence[Judged]) -> list[Bar]:
    """For each claim, the bar that the other folds choose. A fold is a run of days, as one story gives many claims."""
    days = sorted(claim.day for claim in claims)
    folds = [FOLDS * days.index(claim.day) // len(days) for claim in claims]
    bars = {out: chosen([one for one, fold in zip(claims, folds, strict=True) if fold != out]) for out in set(folds)}
    return [bars[fold] for fold in folds]


def _figures(scores: Scores) -> str:
    def share(part: int, whole: int) -> str:
        return f"{part} of {whole}" + (f" ({Share.of(part, whole).interval})" if whole else "")

    right = share(scores.counts["refuted", "refuted"], scores.refutations)
    return f"right {right}; true claims refuted {share(scores.counts['supported', 'refuted'], scores.true_claims)}"


def _show(name: str, parts: Sequence[Scores]) -> None:
    print(name)
    for which, some in {"all": parts, "even places": parts[::2], "odd places": parts[1::2]}.items():
        print(f"  {which:<12} {_figures(total(some))}")


def main(annotated: Path, retrieved: Path, kept: Path) -> None:
    scorer, settings = KeptScores(kept), FactcheckSettings()
    claims = [
        Judged(claim.date, {bar: evaluate(scorer, settings, [claim], bar) for bar in BARS})
        for claim in read_claims(annotated, retrieved)
    ]
    for bar in BARS:
        _show(str(bar), [claim.by_bar[bar] for claim in claims])
    bars = held_out_bars(claims)
    held_out = [claim.by_bar[bar] for claim, bar in zip(claims, bars, strict=True)]
    _show("cross-validated", held_out)
    print(total(held_out).as_text(), f"Claims by their fold's choice: {dict(Counter(bars))}", sep="\n")
    print(f"Chosen on all claims: {chosen(claims)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 4 else sys.exit(__doc__)
