"""Sheet 8: how much was done by automated means, and how well."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from uth_idl.text import counted
from uth_reporting.decisions.figures import at_least, interval
from uth_reporting.oversight import audits
from uth_reporting.oversight.audits import Audit
from uth_reporting.transparency.by_category import caveat, unknown_unless_none, was_received_in
from uth_reporting.transparency.facts import FILE_NAME, MODELS, NOTICES, RULES
from uth_reporting.transparency.forms import LANGUAGES, Cell, Owed, Provider, Sheet
from uth_reporting.transparency.tally import SYSTEMS, Tally

_SECTION = "Use of automated means for content moderation"
_OF_MEASURES = (
    "Number of measures solely taken by automated means ",
    "Number of measures not taken by automated means",
)
_OF_NOTICES = (
    "Number of notices solely processed by automated means ",
    "Number of notices not processed by automated means",
)
_INDICATORS = {
    name: f"Accuracy of the automated means - {name.title()}" for name in ("accuracy", "precision", "recall")
}
_TITLES = {RULES: "Rules", MODELS: "AI models"}
_MEANINGS = {
    "accuracy": "the share of all posts that they rightly labelled or rightly left",
    "precision": "the share of the posts that they labelled that deserved it",
    "recall": "the share of the posts that deserved a label that they labelled",
}


class _Scope(NamedTuple):
    key: str
    name: str
    owed_by: Provider


_TOTAL = _Scope("total", "Total number", Provider.INTERMEDIARY)
_OWN = _Scope("own_initiative", "Own-initiative ", Provider.INTERMEDIARY)
_NOTICES = _Scope("notices", "NAM Total", Provider.HOSTING)
_TRUSTED = _Scope("trusted_notices", "NAM Trusted Flagger", Provider.PLATFORM)

Measured = dict[str, list[Cell]]
"""For each indicator, its value and its context."""


def _measures_by(system: str | None, tally: Tally, labels: Collection[str] | None = None) -> int:
    own = ((label, count) for (by, label), count in tally.by_system.items() if by == system)
    return sum(count for label, count in own if labels is None or label in labels)


def _audited(system: str, tally: Tally, scored: Sequence[Audit]) -> Measured:
    """It has no indicator that the audits cannot give. Each pair of a post and a label counts once."""
    source = next(source for source, name in SYSTEMS.items() if name == system)
    own = [
        audit
        for audit in scored
        if tally.by_system[system, audit.label] and any(stratum.source == source for stratum in audit.samples)
    ]
    samples = [pair for audit in own for pair in audit.samples.items()]
    found = {"precision": audits.precision(samples, [source])}
    if own and all(audit.has_all_posts for audit in own):
        found |= {"recall": audits.recall(samples, [source]), "accuracy": audits.accuracy(samples, [source])}
    labels = {audit.label for audit in own}
    method = (
        f"People judged {sum(audit.judged for audit in own):,} posts blind, in a stratified random sample of those of "
        f"{', '.join(sorted({str(audit.days) for audit in own}))}. It covers {counted(len(labels), 'label')}, with "
        f"{at_least(_measures_by(system, tally, labels) / max(_measures_by(system, tally), 1))} of their measures."
    )
    return {
        name: [round(one.estimate, 4), f"{_MEANINGS[name]}; 95% interval {interval(one.low, one.high)}. {method}"]
        for name, one in found.items()
        if one and one.estimate is not None
    }


def _add_accuracy(sheet: Sheet, tally: Tally, scope: _Scope, systems: dict[str, Measured]) -> None:
    """A row for each kind of system that was used. With none, the rows cannot apply."""
    given = tally.facts.accuracy.get(scope.key, {})
    for name, indicator in _INDICATORS.items():
        for system in [one for one in _TITLES if one in systems or one in given]:
            remedy = f"give accuracy.{scope.key}.{system} in {FILE_NAME}"
            owed = Owed(f"score an audit of the period, or {remedy}" if scope is _TOTAL else remedy)
            own = given.get(system)
            value, method = (
                [getattr(own, name), own.method] if own else systems[system].get(name, [owed, "not measured"])
            )
            sheet.add(scope.owed_by, [_SECTION, indicator, scope.name], [value, f"{_TITLES[system]}: {method}"])
        if not (systems or given):
            sheet.add(scope.owed_by, [_SECTION, indicator, scope.name], [])


def _add_counts(
    sheet: Sheet, scope: _Scope, indicators: Sequence[str], counts: Sequence[Cell], context: Cell = None
) -> None:
    for indicator, count in zip(indicators, counts, strict=True):
        sheet.add(scope.owed_by, [_SECTION, indicator, scope.name], [count, context])


def _add_notices(sheet: Sheet, tally: Tally, scope: _Scope) -> None:
    """A notice that does not say who handled it is known only by the decisions that it led to."""
    is_received, handled, systems = was_received_in(sheet.days), [], set()
    for name, notice in tally.notices().items():
        if scope is _NOTICES or notice.is_trusted:
            by = {action.system for action in tally.actions.get(name, ())}
            is_automated = (None not in by if by else None) if notice.is_automated is None else notice.is_automated
            handled += [is_automated] if is_received(notice) else []
            systems |= set(filter(None, by))
    unknown = unknown_unless_none(NOTICES, tally.notices(), tally)
    unknown = Owed("give each of the notices its isAutomated") if None in handled else unknown
    _add_counts(sheet, scope, _OF_NOTICES, [unknown or handled.count(kind) for kind in (True, False)])
    _add_accuracy(sheet, tally, scope, {system: {} for system in systems or [RULES] * (True in handled)})


def fill_automation(sheet: Sheet, tally: Tally, scored: Sequence[Audit]) -> None:
    """An audit is of all measures, so it holds for those of own initiative only where the two are the same."""
    every, own = {system: _measures_by(system, tally) for system in (None, *_TITLES)}, tally.own_by_system
    audited = {system: _audited(system, tally, scored) for system in _TITLES if every[system]}
    _add_counts(sheet, _TOTAL, _OF_MEASURES, [every[RULES] + every[MODELS], every[None]], caveat(tally))
    _add_accuracy(sheet, tally, _TOTAL, audited)
    _add_counts(sheet, _OWN, _OF_MEASURES, [own[RULES] + own[MODELS], own[None]])
    of_own = {system: found if own[system] == every[system] else {} for system, found in audited.items() if own[system]}
    _add_accuracy(sheet, tally, _OWN, of_own)
    for scope in (_NOTICES, _TRUSTED):
        _add_notices(sheet, tally, scope)
    for name, indicator in (dict(zip(("automated", "not_automated"), _OF_MEASURES, strict=True)) | _INDICATORS).items():
        for language in LANGUAGES:
            sheet.add(Provider.VLOP, [_SECTION, indicator, language], [tally.facts[f"languages.{language}.{name}"]])
