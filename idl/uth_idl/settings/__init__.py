"""The settings file. docs/settings.md describes each key."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from uth_idl import tomlfile
from uth_idl.places import is_uri
from uth_idl.sections import Layout, Section
from uth_idl.settings.atproto import AtprotoSettings as AtprotoSettings
from uth_idl.settings.atproto import SourceRule as SourceRule
from uth_idl.settings.datasets import DatasetSettings, require_database_url
from uth_idl.settings.days_by_feed import DaysByFeed, QuietDays
from uth_idl.settings.factcheck import FactcheckSettings, require_web_address
from uth_idl.settings.serve import ServeSettings as ServeSettings
from uth_idl.tomlfile import path_field, require_among, require_within

SPARK, SAIL = ENGINES = ("spark", "sail")

GivenDataset = str | DatasetSettings | tuple[DatasetSettings, ...] | None
"""A path, a mapping, or several mappings whose rows together are the dataset."""


@dataclass(frozen=True)
class PostSettings:
    observation_days: int = 7
    early_label_seconds: int = 0
    late_days: int = 90
    search_days: int = 0

    def __post_init__(self) -> None:
        require_within(self, "search_days", 0, 36_500)
        require_within(self, "late_days", 1, 3_650)
        require_within(self, "early_label_seconds", 0, 86_400)
        require_within(self, "observation_days", 1, 365)

    @property
    def reach_days(self) -> int:
        """How far back a section that looks past the window reads posts."""
        return max(self.observation_days, self.late_days)


@dataclass(frozen=True)
class ReportSettings:
    min_posts: int = 10
    min_account_age_days: int = 365
    catalog: str | None = path_field()
    sections: tuple[str, ...] = ()
    layout: str = Layout.BY_SOURCE.value
    post_url: str = "https://x.com/i/status/{id}"
    dossier_url: str | None = None
    tell_suspended: bool = False
    translations: str | None = path_field()

    def __post_init__(self) -> None:
        require_web_address(self, "dossier_url")
        for section in self.sections:
            require_among("section", section, list(Section))
        require_among("layout", self.layout, list(Layout))
        if self.post_url and not re.match(r"https?://.*\{id\}", self.post_url):
            raise ValueError("post_url must be empty, or a web address with {id} in it")
        require_within(self, "min_posts", 0, 10**9)
        require_within(self, "min_account_age_days", 0, 36_500)


@dataclass(frozen=True)
class InputSettings:
    posts: GivenDataset = path_field()
    label_events: GivenDataset = path_field()
    label_snapshot: GivenDataset = path_field()
    account_label_events: GivenDataset = path_field()
    account_label_snapshot: GivenDataset = path_field()
    users: GivenDataset = path_field()
    takedown_events: GivenDataset = path_field()
    post_links: GivenDataset = path_field()
    max_reject_share: float = 0.0
    text_ids: bool = False
    appeal_events: GivenDataset = path_field()
    completeness: GivenDataset = path_field()
    recheck_days: int = 45
    url: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    notices: str | DatasetSettings | None = path_field()
    orders: str | DatasetSettings | None = path_field()
    quiet_days: QuietDays = field(default_factory=QuietDays)
    missing_days: DaysByFeed = field(default_factory=DaysByFeed)

    def __post_init__(self) -> None:
        require_database_url(self.url)
        require_within(self, "recheck_days", 1, 3_650)
        require_within(self, "max_reject_share", 0, 1)

    def parts(self, dataset: str) -> list[DatasetSettings]:
        """At least one."""
        given = getattr(self, dataset, None)
        if not isinstance(given, DatasetSettings | tuple):
            return [DatasetSettings(path=given)]
        return list(map(self._with_url, given if isinstance(given, tuple) else [given]))

    def of(self, dataset: str) -> DatasetSettings:
        """Its first part."""
        return self.parts(dataset)[0]

    def is_in_a_database(self, dataset: str) -> bool:
        return all(part.url for part in self.parts(dataset))

    @property
    def every_part(self) -> list[DatasetSettings]:
        return [part for key in fields(self) if key.metadata.get("path") for part in self.parts(key.name)]

    def _with_url(self, part: DatasetSettings) -> DatasetSettings:
        is_in_the_database = self.url and (part.table or part.query) and not (part.url or part.format)
        return replace(part, url=self.url) if is_in_the_database else part


@dataclass(frozen=True)
class SparkSettings:
    master: str = "local[*]"
    driver_memory: str = "4g"
    jars: str | None = path_field()
    max_broadcast_rows: int = 15_000_000
    conf: dict[str, str] = field(default_factory=dict)
    remote: str | None = None
    engine: str = SPARK
    days_a_step: int = 0

    def __post_init__(self) -> None:
        require_within(self, "days_a_step", 0, 36_500)
        require_among("engine", self.engine, ENGINES)
        if self.remote and not self.remote.startswith("sc://"):
            raise ValueError("remote must be the address of a Spark Connect server, like sc://host:15002")


@dataclass(frozen=True)
class StoreSettings:
    url: str | None = path_field()
    max_connections: int = 8
    statement_seconds: int = 3_600

    def __post_init__(self) -> None:
        require_within(self, "max_connections", 1, 1_000)
        require_within(self, "statement_seconds", 1, 604_800)


@dataclass(frozen=True)
class PublishSettings:
    max_change: float | None = None
    wait_until_final: bool = False

    def __post_init__(self) -> None:
        if self.max_change is not None:
            require_within(self, "max_change", 0, 1)


@dataclass(frozen=True)
class WarehouseSettings:
    lock_seconds: int = 120

    def __post_init__(self) -> None:
        require_within(self, "lock_seconds", 5, 86_400)


@dataclass(frozen=True)
class RetentionSettings:
    daily_days: int = 0
    months: int = 0
    old_file_hours: int = 168

    def __post_init__(self) -> None:
        require_within(self, "daily_days", 0, 36_500)
        require_within(self, "months", 0, 1_200)
        require_within(self, "old_file_hours", 0, 876_000)


@dataclass(frozen=True)
class OversightSettings:
    warn_of_drift: bool | None = None
    serve_days: int = 0
    serve_detectors: bool = False

    def __post_init__(self) -> None:
        require_within(self, "serve_days", 0, 3_650)


@dataclass(frozen=True)
class Settings:
    posts: PostSettings = field(default_factory=PostSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    inputs: InputSettings = field(default_factory=InputSettings)
    spark: SparkSettings = field(default_factory=SparkSettings)
    store: StoreSettings = field(default_factory=StoreSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)
    atproto: AtprotoSettings = field(default_factory=AtprotoSettings)
    publish: PublishSettings = field(default_factory=PublishSettings)
    warehouse: WarehouseSettings = field(default_factory=WarehouseSettings)
    factcheck: FactcheckSettings = field(default_factory=FactcheckSettings)
    oversight: OversightSettings = field(default_factory=OversightSettings)

    @property
    def warns_of_drift(self) -> bool:
        """Unless that is set, a run does where a detector is mapped."""
        if self.oversight.warn_of_drift is not None:
            return self.oversight.warn_of_drift
        mappings = (part for name in ("label_events", "account_label_events") for part in self.inputs.parts(name))
        return any(name.lower() == "detector" for mapping in mappings for name in mapping.columns)


def _anchored(table: Any, folder: Path) -> Any:
    def anchored(path: Any) -> Any:
        if isinstance(path, tuple):
            return tuple(map(anchored, path))
        if isinstance(path, DatasetSettings):
            return _anchored(path, folder)
        return path if is_uri(path) else str(folder / Path(path).expanduser())

    paths = {key.name: getattr(table, key.name) for key in fields(table) if key.metadata.get("path")}
    return replace(table, **{name: anchored(path) for name, path in paths.items() if path})


def load_settings(file: str | Path | None = None) -> Settings:
    """The settings in a file, or the defaults."""
    if file is None:
        return Settings()
    settings, folder = tomlfile.read(Path(file), Settings), Path(file).absolute().parent
    return Settings(**{table.name: _anchored(getattr(settings, table.name), folder) for table in fields(settings)})
