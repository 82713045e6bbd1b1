"""Finds out what the input holds: by stamps of its files or its database first, and by its rows where those differ."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, replace
from datetime import date, timedelta
from functools import reduce
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from uth_idl.days import BEGINNING, EPOCH, Days, epoch_day, listed, parse_day, stretches
from uth_idl.errors import Objections
from uth_idl.places import for_spark
from uth_jobs.columns.faults import FILE, IS_BAD, PARTITION
from uth_jobs.engine.files import Entry, Stat
from uth_jobs.inputs import Dataset, Input, Inputs, datasets
from uth_jobs.inputs.folder import DatasetPart, InputFolder, partitions_of
from uth_jobs.inputs.listing import is_beside_the_data, partition_day
from uth_jobs.inputs.rejects import admit
from uth_jobs.planning.feeds import REST, UNDATED, Feed, Fingerprint, Part
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.reach import Reach, Reading, Stamps, days_to_ask_again, to_read
from uth_jobs.tables.daily import RECIPES
from uth_jobs.transforms.account_labels import with_snapshot_times
from uth_jobs.transforms.fingerprints import fingerprints
from uth_jobs.transforms.posts import own_ms

log = logging.getLogger(__name__)

_OWN_TIMES: dict[Dataset, Callable[[], Column]] = {
    datasets.POSTS: own_ms,
    datasets.LABEL_SNAPSHOT: lambda: F.col("createdAtMsec"),
    datasets.ACCOUNT_LABEL_SNAPSHOT: lambda: F.col("snapshotAtMsec"),
}
_REPEATED = datasets.LABEL_SNAPSHOT
"""Each of its dumps repeats the rows of earlier days, so a folder says nothing of a day."""
_DUMPS = (datasets.LABEL_SNAPSHOT, datasets.ACCOUNT_LABEL_SNAPSHOT)
"""It is usual for these to be replaced, so their losses need no warning."""
_LAST_DAY = date(4999, 12, 31)

LOOKUPS = dict.fromkeys(RECIPES.lookups, Reach())


class NeedsEngine(Exception):
    """The files alone cannot tell what the input holds."""


def _day_of_path(path: str, keys: Iterable[str]) -> date | None:
    folders = (Entry(name, is_folder=True) for name in reversed(path.split("/")[:-1]) if "=" in name)
    return next((day for folder in folders for key in keys if (day := partition_day(folder, key))), None)


def _is_data(file: Stat) -> bool:
    *folders, name = file.path.split("/")
    entries = [*(Entry(folder, is_folder=True) for folder in folders), Entry(name, is_folder=False)]
    return not any(map(is_beside_the_data, entries))


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]


def _stamps_of_part(folder: InputFolder, part: DatasetPart, days: Days) -> Stamps:
    dataset, _, given, root = part
    how_it_is_read = astuple(replace(given, path=None)), folder.settings.text_ids

    def stamp(files: Iterable[Stat] | list[str]) -> str:
        return _digest(how_it_is_read, sorted(files))

    if given.url:
        digests = folder.relation(part).digests(days)
        if dataset is _REPEATED or not given.partition:
            return Stamps(stamp(list(digests.values())), is_read_by_day=bool(given.partition))
        folders = {day: stamp([digest]) for day, digest in digests.items() if day}
        return Stamps(stamp([digests.get(None, "")]), folders, is_read_by_day=True, looked_at=days)
    is_delta = given.is_at_a_path and root.is_folder and folder.files.find(f"{root.location}/_delta_log") is not None
    files = folder.files.walk(root.location + "/_delta_log" * is_delta) if given.is_at_a_path else None
    if files is None or is_delta or given.is_for_spark_reader:
        return Stamps(None if files is None else stamp(files), is_read_by_day=is_delta or bool(given.partition))
    by_day: dict[date | None, list[Stat]] = defaultdict(list)
    for file in filter(_is_data, files):
        by_day[_day_of_path(file.path, [given.partition or PARTITION])].append(file)
    folders = {day: stamp(own) for day, own in by_day.items() if day}
    if dataset is _REPEATED:
        return Stamps(stamp(filter(_is_data, files)), is_read_by_day=bool(folders or given.partition))
    return Stamps(stamp(by_day[None]), folders, is_read_by_day=bool(given.partition))


def _stamps(folder: InputFolder, dataset: Dataset, days: Days) -> Stamps:
    """A day keeps a stamp of its own if all the parts that are read by day have theirs in the same way."""
    parts = [_stamps_of_part(folder, part, days) for part in folder.parts(dataset)]
    if len(parts) == 1:
        return parts[0]
    by_day = [part for part in parts if part.folders or part.is_read_by_day]
    if any(part.rest is None for part in parts):
        return Stamps(None, is_read_by_day=bool(by_day))
    if len({part.looked_at for part in by_day}) != 1 or not all(part.folders or part.looked_at for part in by_day):
        whole = _digest(*((part.rest, sorted(part.folders.items())) for part in parts))
        return Stamps(whole, is_read_by_day=bool(by_day))
    folders = {day: _digest(*(part.folders.get(day) for part in parts)) for one in by_day for day in one.folders}
    return Stamps(_digest(*(part.rest for part in parts)), folders, is_read_by_day=True, looked_at=by_day[0].looked_at)


def _fingerprints(found: Input, retracted: Input | None) -> DataFrame:
    """An event that is retracted has changed, and its day has as many rows as before."""
    dataset = found.dataset
    rows = with_snapshot_times(found.rows) if dataset is datasets.ACCOUNT_LABEL_SNAPSHOT else found.rows
    if dataset.name in RECIPES.lookups:
        return fingerprints(rows, F.lit(None).cast("long"))
    time = _OWN_TIMES.get(dataset, lambda: F.col("timestampMs"))()
    present = fingerprints(rows, time, are_repeated=dataset is _REPEATED)
    if retracted is None:
        return present
    return present.union(fingerprints(retracted.rows.withColumn("isRetracted", F.lit(True)), time))


class _DatasetSurvey:
    def __init__(self, folder: InputFolder, dataset: Dataset, feed: Feed, reach: Reach) -> None:
        if dataset is _REPEATED:
            reach = reach._replace(days=Days(reach.days.first, date.max))
        if local := next((part for part in folder.settings.parts(dataset.name) if part.time_zone), None):
            first_read = partitions_of(Days(reach.first_read, reach.first_read), local).first
            reach = Reach(partitions_of(reach.days, local), first_read)
        self.dataset, self.feed, self.stamps = dataset, feed, _stamps(folder, dataset, reach.days)
        if dataset.has_events and (days := days_to_ask_again(feed, self.stamps)):
            self.stamps = _stamps(folder, dataset, days)
        self._keys = [PARTITION, *(part.partition for part in folder.settings.parts(dataset.name) if part.partition)]
        self.reading = to_read(feed, self.stamps, reach) if folder.has(dataset) else Reading({}, [])

    def _part_of(self, file: str, own_day: date | None) -> date | None:
        if self.dataset is _REPEATED:
            return own_day
        day = _day_of_path(unquote(file), self._keys)
        has_every_day = self.stamps.looked_at or (self.stamps.is_read_by_day and not self.stamps.folders)
        return day if has_every_day or day in self.stamps.folders else None

    def parts(self, groups: Iterable[Row]) -> dict[str, Part]:
        """The present ones, from the fingerprints of the ranges that were read."""
        if not self.reading.ranges:
            return self.reading.parts
        ranges, read = self.reading.ranges, {REST: Part(self.stamps.rest)}
        read |= {
            str(day): Part(stamp) for day, stamp in self.stamps.folders.items() if any(day in one for one in ranges)
        }
        for group in groups:
            is_dated = group.day is not None and epoch_day(BEGINNING) < group.day < epoch_day(_LAST_DAY)
            own_day = EPOCH.date() + timedelta(group.day) if is_dated else None
            part = self._part_of(group[FILE], own_day)
            is_read_here = part in ranges[group.range] if part else group.range == 0
            day = own_day or (part if group[IS_BAD] else BEGINNING)
            if is_read_here and day:
                days = read.setdefault(str(part or REST), Part()).days
                found = Fingerprint(group.rows, group.digest, group.timeless)
                days[str(day)] = days.get(str(day), Fingerprint()).plus(found)
        self.feed.days_read = str(ranges[0].first), str(ranges[0].last)
        return read | self.reading.parts


def _read(folder: InputFolder, surveys: list[_DatasetSurvey]) -> dict[str, list[Row]]:
    """The fingerprints of all that must be read, in one action."""
    wanted = [(one.dataset, place, days) for one in surveys for place, days in enumerate(one.reading.ranges)]
    groups: dict[str, list[Row]] = defaultdict(list)
    if not wanted:
        return groups
    if not isinstance(folder, Inputs):
        raise NeedsEngine
    log.info("looking at %s", ", ".join(dict.fromkeys(dataset.name for dataset, _, _ in wanted)))
    read = {(dataset.name, place): folder.read(dataset, days) for dataset, place, days in wanted}
    frames = (
        _fingerprints(read[dataset.name, place], folder.retracted(dataset, days)).withColumns(
            {"dataset": F.lit(dataset.name), "range": F.lit(place)}
        )
        for dataset, place, days in wanted
    )
    for group in reduce(DataFrame.union, frames).collect():
        groups[group.dataset].append(group)
    objections = Objections()
    for (name, place), found in read.items():  # a bad row of no day would make no day run, and so stop none
        own = [group for group in groups[name] if group.range == place]
        if any(group[IS_BAD] and group.day is None and not _day_of_path(group[FILE], [PARTITION]) for group in own):
            with objections.noted():
                admit(found, found.bad.count(), found.size, folder.settings.max_reject_share)
    objections.refuse()
    return groups


def _warn_of_losses(dataset: str, days: Iterable[str], accepting: Days | None) -> None:
    lost = set(map(parse_day, days))
    followed = {day for day in lost if accepting and day in accepting}
    outcomes = {
        "the named days follow the input": followed,
        "what was recorded stays, unless those days run by name": lost - followed,
    }
    for outcome, some in outcomes.items():
        if some:
            log.warning("%s has lost rows of %s; %s", dataset, listed(stretches(some)), outcome)


def survey(
    manifest: Manifest,
    folder: InputFolder,
    reaches: Mapping[str, Reach],
    horizon: date = BEGINNING,
    accepting: Days | None = None,
) -> bool:
    """Notes in the manifest, without saving it, what the input now holds. Gives whether any row is other than it was.

    On the days `accepting`, lost rows count as a change like any other.
    """
    surveys = [
        _DatasetSurvey(folder, dataset, manifest.feeds.setdefault(dataset.name, Feed()), reaches[dataset.name])
        for dataset in datasets.ALL
        if dataset.name in reaches
    ]
    groups, serial, is_other = _read(folder, surveys), manifest.next_serial(), False
    last_run = manifest.span.last if manifest.span else BEGINNING
    for one in surveys:
        name, lost_before = one.dataset.name, dict(one.feed.lost)
        is_state = name in (*RECIPES.snapshots, *RECIPES.lookups)
        is_other |= one.feed.take_in(
            one.parts(groups[name]), serial, Days(min(horizon, last_run), last_run), is_state=is_state
        )
        if name in RECIPES.lookups:  # what was loaded before stays, and belongs to no day
            one.feed.lost.clear()
        if isinstance(folder, Inputs) and one.dataset not in _DUMPS:  # a survey with no engine is not kept
            _warn_of_losses(name, one.feed.lost.keys() - lost_before.keys() - {UNDATED}, accepting)
        if accepting:
            one.feed.accept_losses(accepting, serial)
    if folder.has(datasets.USERS):
        manifest.users_folder = folder.folder and for_spark(folder.folder)
    manifest.has_takedowns = manifest.has_takedowns or folder.has_data(datasets.TAKEDOWN_EVENTS)
    if isinstance(folder, Inputs):
        folder.last_folder_with = lambda name, last: manifest.feeds.get(name, Feed()).last_folder_with(last)
    return is_other
