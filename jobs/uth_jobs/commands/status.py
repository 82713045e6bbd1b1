"""What a warehouse holds and what is served from it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from uth_idl import codec
from uth_idl.days import Days, Month, from_ms, iso_seconds, stretches
from uth_idl.sections import Section
from uth_idl.settings import Settings
from uth_idl.structs import rows
from uth_idl.text import counted, listed_with_counts
from uth_jobs.planning import left_out, silence
from uth_jobs.planning.freshness import Freshness
from uth_jobs.planning.lacking_labels import LABEL_COUNTS, lacking_labels
from uth_jobs.planning.manifest import Manifest, State
from uth_jobs.planning.reach import EVERY_DAY
from uth_jobs.planning.schedule import strays
from uth_reporting.catalog import Catalog, load_catalog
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
        "rolledBack": publication.is_rolled_back,
    }


def status(
    manifest: Manifest,
    publications: Sequence[Publication],
    catalog: Catalog | None = None,
    settings: Settings | None = None,
) -> dict[str, Any]:
    span, published = manifest.span, {publication.month: _published(publication) for publication in publications}
    days, freshness = manifest.runs(), Freshness(manifest)
    intervals = freshness.count_intervals()
    has_decisions = days and Section.DECISIONS in days[max(days)].sections
    if has_decisions:
        intervals += freshness.action_intervals()
    silences = (silence.of_decisions if has_decisions else silence.of_days_run)(manifest, settings or Settings())

    def month_status(month: Month) -> dict[str, Any]:
        build = manifest.month_builds.get(str(month))
        return {
            "month": str(month),
            "builtAsOf": build and build.as_of,
            "final": manifest.is_final(month),
            "finalOn": str(manifest.final_on(month)),
            "stale": bool(build and freshness.is_month_stale(month)),
            "published": published.get(month),
        }

    return {
        "formatVersion": manifest.format_version,
        "observationDays": manifest.observation_days,
        "daysRun": _ranges(stretches(filter(manifest.has_run, days))),
        "gaps": _ranges(manifest.gaps(span) if span else []),
        "unfinished": _ranges(stretches(day for day in days if not manifest.has_run(day))),
        "stale": _ranges(stretches(freshness.stale_among(intervals, State.WHOLE))),
        "blocked": _ranges(stretches(freshness.stale_among(intervals, State.EXPIRED))),
        "lost": _ranges(stretches(freshness.lost_days())),
        "silent": {name: str(since) for name, since in silences.silent_since.items()},
        "outages": {name: _ranges(empty) for name, empty in silences.outages().items()},
        "early": _ranges(stretches(day for day, run in days.items() if run.is_early)),
        "far": _ranges(strays(manifest)),
        "expired": _ranges(stretches(day for day, run in days.items() if run.has(State.EXPIRED))),
        "months": [month_status(month) for month in sorted({*(span.months() if span else ()), *published})],
        "decisionsAsOf": manifest.replay and manifest.replay.as_of,
        "refreshedAt": (refreshed := manifest.refreshed_until()) and iso_seconds(refreshed),
        "leftOut": left_out.totals(manifest, EVERY_DAY),
        "erasedUsers": len(manifest.erased),
        "labelsNotInCatalog": lacking_labels(days.values(), catalog or load_catalog()),
        "stores": [store.name for store in manifest.stores],
    }


def _month_line(month: dict[str, Any]) -> str:
    words = [f"built as of {month['builtAsOf']}" if month["builtAsOf"] else "not built"]
    words.append("final" if month["final"] else f"final once built as of {month['finalOn']}")
    if month["stale"]:
        words.append("stale, since a day has run again")
    if found := month["published"]:
        served = "served" if found["served"] else "not served"
        words.append(f"published as of {found['asOf']} for {found['users']:,} users, {served}")
        if found["rolledBack"]:
            words.append("rolled back to that version")
    return f"{month['month']}     {'; '.join(words)}" + ("" if found else "; not published")


def status_lines(found: dict[str, Any]) -> list[str]:
    def listed(key: str, among: dict[str, Any] = found) -> str:
        return ", ".join(" to ".join(dict.fromkeys(days.values())) for days in among[key]) or "none"

    lines = [f"format {found['formatVersion']}, window of {found['observationDays']} days"]
    lines += [f"days run    {listed('daysRun')}", f"gaps        {listed('gaps')}"]
    odd = ("unfinished", "stale", "blocked", "lost", "early", "far", "expired")
    lines += [f"{key:<12}{listed(key)}" for key in odd if found.get(key)]
    lines += [f"silent      {name} since {since}" for name, since in found.get("silent", {}).items()]
    lines += [f"outage      {name} on {listed(name, found['outages'])}" for name in found.get("outages", {})]
    lines += [_month_line(month) for month in found["months"]]
    if found["decisionsAsOf"]:
        lines.append(f"decisions   as of {found['decisionsAsOf']}")
    if found.get("refreshedAt"):
        lines.append(f"refreshed   {found['refreshedAt']}")
    lines += [f"left out    {counted(n, 'action')}: {left_out.WHY[why]}" for why, n in found.get("leftOut", {}).items()]
    lines += [f"store       {name}" for name in found["stores"]]
    for kind, counts in found["labelsNotInCatalog"].items():
        if counts:
            lines.append(
                f"not in the catalog, so in no report: {LABEL_COUNTS[kind]}: {listed_with_counts(Counter(counts))}"
            )
    return lines
