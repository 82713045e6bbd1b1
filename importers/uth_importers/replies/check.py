"""`uth replies check`: the faults of a whole file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uth_idl.text import counted
from uth_importers import files
from uth_importers.replies.rules import AI_REPLY, Caution, Error, Fault, sample_faults, text_in


def _severity(kind: Error | Caution) -> str:
    return "error" if isinstance(kind, Error) else "warning"


@dataclass
class Findings:
    samples: int = 0
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    """Each with its line."""

    def by_kind(self, severity: type) -> dict[str, int]:
        return dict(
            Counter(str(fault.kind) for _, fault in self.faults if isinstance(fault.kind, severity)).most_common()
        )

    def exit_status(self, *, strict: bool) -> int:
        return int(bool(self.faults if strict else self.by_kind(Error)))

    def as_json(self) -> dict[str, Any]:
        errors, warnings = self.by_kind(Error), self.by_kind(Caution)
        return {
            "samples": self.samples,
            "errors": sum(errors.values()),
            "warnings": sum(warnings.values()),
            "errorsByKind": errors,
            "warningsByKind": warnings,
            "faults": [
                {"line": line, "severity": _severity(kind), "kind": kind, "message": message}
                for line, (kind, message) in self.faults
            ],
        }

    def lines(self) -> list[str]:
        lines = [f"line {line}: {_severity(kind)}: {message}" for line, (kind, message) in self.faults]
        lines.append(counted(self.samples, "sample"))
        for severity, word in ((Error, "error"), (Caution, "warning")):
            counts, places = (
                self.by_kind(severity),
                {line for line, fault in self.faults if isinstance(fault.kind, severity)},
            )
            lines.append(f"{counted(sum(counts.values()), word)} on {counted(len(places), 'line')}")
            lines += [f"  {count:>6,}  {kind.replace('_', ' ')}" for kind, count in counts.items()]
        return lines


class _Checker:
    def __init__(self) -> None:
        self.id_lines: dict[str, int] = {}
        self.reply_lines: dict[str, int] = {}

    def faults(self, number: int, line: bytes) -> Iterator[Fault]:
        sample = files.parse(line)
        if not isinstance(sample, dict):
            reason = sample.reason if isinstance(sample, files.Unreadable) else "not a JSON object"
            yield Fault(Error.NOT_AN_OBJECT, f"the line is {reason}")
            return
        if (name := text_in(sample, "id")) and (first := self.id_lines.setdefault(name, number)) != number:
            yield Fault(Error.REPEATED_ID, f"id repeats that of line {first}")
        yield from sample_faults(sample)
        for tweet in sample["tweets"] if isinstance(sample.get("tweets"), list) else ():
            status = text_in(tweet, "status_id") if isinstance(tweet, dict) and tweet.get("role") == AI_REPLY else ""
            if status and (first := self.reply_lines.setdefault(status, number)) != number:
                yield Fault(Caution.REPLY_IN_TWO_SAMPLES, f"an {AI_REPLY} is also on line {first}")


def check_file(file: Path) -> Findings:
    findings, checker = Findings(), _Checker()
    for number, line in files.lines(file):
        findings.samples += bool(line.strip())
        found = checker.faults(number, line) if line.strip() else [Fault(Caution.BLANK_LINE, "the line is blank")]
        findings.faults += [(number, fault) for fault in found]
    return findings
