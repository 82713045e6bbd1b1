"""The rows of a report, with the sections that are on."""

from collections.abc import Callable, Iterator
from typing import Any

from uth_idl.cohorts import ACCOUNT, POST
from uth_idl.dossiers import dossier_urls
from uth_idl.sections import Layout, Section
from uth_idl.settings import ReportSettings
from uth_idl.structs import Record
from uth_reporting import merging
from uth_reporting.catalog import Catalog
from uth_reporting.merging import PostTally, Shown
from uth_reporting.peers import Peers
from uth_reporting.percentages import is_above_100, percentage

Row = dict[str, Any]


def _heading(label: Shown) -> Row:
    return {"label": label.name, "about": label.entry.about, "effect": label.entry.effect}


def _countries(label: Shown) -> Row:
    return {"countries": list(label.countries)} if label.countries else {}


def _same_entry(groups: dict[Shown, list[Record]], label: Shown) -> list[list[Record]]:
    """A takedown is compared with peers by its reason, whatever its countries."""
    return [stored for other, stored in groups.items() if other.entry is label.entry]


class ReportRows:
    def __init__(self, month: Record, catalog: Catalog, settings: ReportSettings, peers: Peers) -> None:
        self.month, self.catalog, self.peers = month, catalog, peers
        self.sections, self.layout = settings.sections, settings.layout
        self.dossier_url = settings.dossier_url
        self.takedowns = catalog.takedowns if Section.TAKEDOWNS in self.sections else None
        self.total = merging.post_count(month)
        self.knows_all_posts = not month.onlyLabelledPosts
        self.urls = {link.postId: link.url for link in month.postUrls or ()}
        self.id_texts = merging.post_id_texts(month)
        self.covered = merging.covered_days(month)

    def _appeal(self, label: Shown) -> Row:
        is_shown = Section.APPEALS in self.sections and label.entry.how_to_appeal
        return {"howToAppeal": label.entry.how_to_appeal} if is_shown else {}

    def _peers(self, kind: str, label: Shown, own_count: Callable[[], int], whole: int) -> Row:
        if Section.PEERS not in self.sections or not self.knows_all_posts or is_above_100(own := own_count(), whole):
            return {}
        found = self.peers.comparison(kind, label.catalog_name, self.total, percentage(own, whole))
        return {"peers": found} if found else {}

    def _post_id(self, stored: int) -> str:
        return self.id_texts.get(stored) or str(stored)

    def _post_details(self, label: Shown, tally: PostTally) -> Row:
        row: Row = {}
        if Section.POST_IDS in self.sections:
            ids, is_complete = ([], False) if label.entry.withhold_ids else tally.newest_ids()
            row |= {"postIds": list(map(self._post_id, ids)), "postIdsComplete": is_complete}
            if linked := {self._post_id(post): self.urls[post] for post in ids if post in self.urls}:
                row["postUrls"] = linked
            if dossiers := dossier_urls(self.dossier_url, label.name, row["postIds"]):
                row["dossierUrls"] = dossiers
        if Section.REMOVALS in self.sections:
            row["postsRemoved"] = str(tally.removed)
        return row

    def _post_counts(self, label: Shown, tally: PostTally) -> Row:
        counts = {"posts": str(tally.posts)}
        if self.knows_all_posts:
            counts |= {"totalPostsInMonth": str(self.total), "percentageOfPosts": percentage(tally.posts, self.total)}
        return counts | _countries(label) | self._post_details(label, tally)

    def _post_label(self, label: Shown, groups: dict[Shown, list[Record]]) -> Iterator[Row]:
        def own_count() -> int:
            return sum(merging.across_sources(stored).posts for stored in _same_entry(groups, label))

        parts = [
            {"source": source} | self._post_counts(label, tally)
            for source, tally in merging.by_source(groups[label]).items()
        ]
        closing = self._peers(POST, label, own_count, self.total) | self._appeal(label)
        if self.layout == Layout.BY_SOURCE:
            yield from (_heading(label) | part | closing for part in parts)
        elif parts:
            yield (
                _heading(label)
                | self._post_counts(label, merging.across_sources(groups[label]))
                | {"sources": parts}
                | closing
            )

    def posts(self) -> list[Row]:
        groups = merging.by_shown_label(self.month.postLabelAgg, self.catalog.posts, self.takedowns)
        return [row for label in groups for row in self._post_label(label, groups)]

    def _account_details(self, stored: list[Record]) -> Row:
        if Section.ACCOUNT_DETAIL not in self.sections:
            return {}
        dates = [self.covered.first.replace(day=day) for day in sorted(merging.active_days(stored))]
        return {
            "firstDate": str(dates[0]),
            "lastDate": str(dates[-1]),
            "activeAtPeriodEnd": dates[-1] == self.covered.last,
            "activeDates": list(map(str, dates)),
            "sources": [
                {"source": source, "days": str(days)} for source, days in merging.days_by_source(stored).items()
            ],
        }

    def _account_label(self, label: Shown, groups: dict[Shown, list[Record]]) -> Row:
        def own_count() -> int:
            return len(set().union(*map(merging.active_days, _same_entry(groups, label))))

        days, whole = len(merging.active_days(groups[label])), len(self.covered)
        counts = {"days": str(days), "daysInPeriod": whole}
        if not is_above_100(days, whole):
            counts["percentageOfDays"] = percentage(days, whole)
        details = _countries(label) | self._account_details(groups[label])
        return _heading(label) | counts | details | self._peers(ACCOUNT, label, own_count, whole) | self._appeal(label)

    def accounts(self) -> list[Row]:
        groups = merging.by_shown_label(self.month.accountLabelAgg, self.catalog.accounts, self.takedowns)
        return [self._account_label(label, groups) for label in groups if merging.active_days(groups[label])]

    def late(self) -> list[Row] | None:
        """None if the section is off, or was when the month was built: an empty list would claim too much."""
        if Section.LATE_LABELS not in self.sections or self.month.lateLabelAgg is None:
            return None
        return [
            _heading(label) | {"source": source, "posts": str(posts)} | self._appeal(label)
            for label, stored in merging.by_shown_label(self.month.lateLabelAgg, self.catalog.posts, None).items()
            for source, posts in merging.late_by_source(stored).items()
        ]
