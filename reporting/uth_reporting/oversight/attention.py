"""What the operator's page leads with: drift, the audited error beside the floor, and each detector over time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from uth_idl.days import Days
from uth_idl.sources import LLM
from uth_reporting.oversight.audits import Audit, Stratum
from uth_reporting.oversight.drift import DayOfDecider, Drift
from uth_reporting.oversight.intervals import Estimate


class AuditedError(NamedTuple):
    of: Stratum
    wrong: Estimate
    floor: float | None
    """The share that people reversed, of its decisions in the audit's days."""


class DetectorDays(NamedTuple):
    name: str
    source: str
    decisions: Counter[date]
    reversals: Counter[date]
    drifts_since: date | None


@dataclass(frozen=True)
class Attention:
    daily: Sequence[DayOfDecider]
    drift: Sequence[Drift]
    drift_as_of: date
    audits: Sequence[Audit]

    def _floor(self, audit: Audit, of: Stratum) -> float | None:
        own = [
            row
            for row in self.daily
            if row.day in audit.days
            and (row.decider.label, row.decider.source) == (audit.label, of.source)
            and of.detector in (None, row.decider.detector)
        ]
        return sum(len(row.reversal_ages) for row in own) / sum(row.decisions for row in own) if own else None

    def errors(self, audit: Audit) -> list[AuditedError]:
        """Of each source, and under it of each of its detectors."""
        found = {Stratum(source): one for source, one in audit.precision_by_source().items()}
        found |= audit.precision_by_detector()
        in_order = sorted(found, key=lambda one: one.order)
        return [AuditedError(one, found[one].opposite(), self._floor(audit, one)) for one in in_order]

    def detectors(self, days: Days) -> list[DetectorDays]:
        """Those that drift, and then the busiest."""
        rows, found = defaultdict(list), []
        for row in self.daily:
            if row.decider.detector and row.day in days:
                rows[row.decider.detector, str(row.decider.source)].append(row)
        for (name, source), own in rows.items():
            since = min((one.since for one in self.drift if one.decider.detector == name), default=None)
            found.append(one := DetectorDays(name, source, Counter(), Counter(), since))
            for row in own:
                one.decisions[row.day] += row.decisions
                one.reversals[row.day] += len(row.reversal_ages)
        return sorted(found, key=lambda one: (one.drifts_since is None, -one.decisions.total(), one.name))

    def without_names(self) -> "Attention":
        """Detectors become `Rule 1` and `Model 1`, in order of their first decisions."""
        names: dict[str, dict[str, str]] = {"Rule": {}, "Model": {}}

        def stand_in(source: str | None, detector: str | None) -> str | None:
            kind = "Model" if source == LLM else "Rule"
            return detector and names[kind].setdefault(detector, f"{kind} {len(names[kind]) + 1}")

        def renamed(audit: Audit) -> Audit:
            return replace(
                audit, samples={Stratum(one.source, stand_in(*one)): own for one, own in audit.samples.items()}
            )

        in_order = sorted(self.daily, key=lambda row: (row.day, str(row.decider)))
        deciders = {
            decider: decider._replace(detector=stand_in(decider.source, decider.detector))
            for decider in (*(row.decider for row in in_order), *(one.decider for one in self.drift))
        }
        return Attention(
            [row._replace(decider=deciders[row.decider]) for row in self.daily],
            [one._replace(decider=deciders[one.decider]) for one in self.drift],
            self.drift_as_of,
            list(map(renamed, self.audits)),
        )
