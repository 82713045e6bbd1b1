"""What a warehouse holds and what is served from it."""

from collections.abc import Iterable, Sequence
from typing import Any

from uth_idl import codec
from uth_idl.days import Days, Month, from_ms, iso_seconds, parse_day, stretches
from uth_idl.manifest import Manifest
from uth_idl.structs import rows
from uth_reporting.month_choice import is_final
from uth_reporting.store import Publication


def _ranges(found: Iterable[Days]) -> list[dict[str, str]]:
    return [{"from": str(days.first), "to": str(days.last)} for days in found]


def _published(publication: Publication) -> dict[str, Any]:
    coverage = codec.decode(rows.UthUserMonthAggregate, publication.coverage)
    return {
        "asOf": str(from_ms(coverage.daysIncluded.generatedAtMs).date()),
        "served": is_final(coverage),
        "users": publication.users,
        "publishedAt": iso_seconds(publication.published_at_ms),
        "canRollBack": publication.previous is not None,
    }


def status(manifest: Manifest, publications: Sequence[Publication]) -> dict[str, Any]:
    span, published = manifest.span, {publication.month: _published(publication) for publication in publications}
    days = {parse_day(day): entry for day, entry in manifest.days.items()}

    def month_status(month: Month) -> dict[str, Any]:
        entry = manifest.months.get(str(month))
        return {
            "month": str(month),
            "builtAsOf": entry and entry.as_of,
            "final": manifest.is_final(month),
            "finalOn": str(manifest.final_on(month)),
            "stale": bool(entry and entry.stale),
            "published": published.get(month),
        }

    return {
        "formatVersion": manifest.format_version,
        "observationDays": manifest.observation_days,
        "daysRun": _ranges(stretches(day for day, entry in days.items() if entry.complete)),
        "gaps": _ranges(manifest.gaps(span) if span else []),
        "unfinished": _ranges(stretches(day for day, entry in days.items() if not entry.complete)),
        "expired": _ranges(stretches(day for day, entry in days.items() if entry.expired)),
        "months": [month_status(month) for month in sorted({*(span.months() if span else ()), *published})],
        "erasedUsers": len(manifest.erased),
    }


def _month_line(month: dict[str, Any]) -> str:
    words = [f"built as of {month['builtAsOf']}" if month["builtAsOf"] else "not built"]
    words.append("final" if month["final"] else f"final once built as of {month['finalOn']}")
    if month["stale"]:
        words.append("stale, since a day has run again")
    if found := month["published"]:
        served = "served" if found["served"] else "not served"
        words.append(f"published as of {found['asOf']} for {found['users']:,} users, {served}")
    return f"{month['month']}     {'; '.join(words)}" + ("" if found else "; not published")


def status_lines(found: dict[str, Any]) -> list[str]:
    def listed(key: str) -> str:
        return ", ".join(" to ".join(dict.fromkeys(days.values())) for days in found[key]) or "none"

    lines = [f"format {found['formatVersion']}, window of {found['observationDays']} days"]
    lines += [f"days run    {listed('daysRun')}", f"gaps        {listed('gaps')}"]
    lines += [f"{key:<12}{listed(key)}" for key in ("unfinished", "expired") if found[key]]
    return lines + [_month_line(month) for month in found["months"]]
