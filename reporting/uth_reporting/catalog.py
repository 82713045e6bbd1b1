"""Which labels a report shows, and what it says about each."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from uth_idl import tomlfile
from uth_idl.cohorts import POST
from uth_idl.decisions import KINDS_APART
from uth_idl.errors import Refused
from uth_idl.labels import FLAG_LABEL, FLAG_LABEL_NAME, match_key
from uth_reporting.catalog_texts import LANGUAGE_CODE, Translation, with_catalog_texts, with_translations_gathered
from uth_reporting.language import ENGLISH, N_
from uth_reporting.statements.reasons import Reasons, StatementTables

DEFAULT = "default"
"""The name by which a catalog includes the default one."""
HIDE, SHOW = "hide", "show"
"""What becomes of a label that the catalog lacks."""


_INHERITED = ("how_to_appeal", "appeal_url", "ground", "redress")
"""What an entry that has none takes from the top of its file, or else of the file that includes it."""
_TABLES_APART = {kind: f"{kind}_labels" for kind in KINDS_APART}
_KINDS = ("post_labels", "account_labels", "takedowns", *_TABLES_APART.values())


def _require_appeal_urls(table: "Entry | _CatalogFile") -> None:
    for url in (table.appeal_url, *(one.appeal_url for one in table.translations.values())):
        if url and not re.fullmatch(r"(https?://|mailto:)([^\s{}]|\{(id|label|since)\})+", url):
            raise ValueError(
                "appeal_url must be a web address or a mailto: with no space, and may have {id}, {label} and {since}"
            )


@dataclass(frozen=True)
class Entry:
    about: str
    effect: str
    aliases: tuple[str, ...] = ()
    how_to_appeal: str | None = None
    withhold_ids: bool = False
    title: str | None = None
    """A heading in plain words."""
    limits: bool = True
    """False for a label that changes nothing about who sees what."""
    appeal_url: str | None = None
    """Where to appeal one decision, which `{id}`, `{label}` and `{since}` name."""
    ground: str | None = None
    redress: str | None = None
    translations: dict[str, Translation] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        _require_appeal_urls(self)
        if not (self.about.strip() and self.effect.strip()):
            raise ValueError("about and effect must not be empty")


_UNLISTED = Entry(N_("The site has not described this label yet."), N_("It may limit who sees what you post."))


class Labels:
    """The entries of one kind, found by any spelling of their name or of an alias."""

    def __init__(
        self,
        entries: Mapping[str, Entry],
        unlisted_but: Collection[str] | None = None,
        unlisted: Entry = _UNLISTED,
        apart: Mapping[str, "Labels"] | None = None,
    ) -> None:
        """With `unlisted_but`, a label that has no entry is shown under its own name, unless its match key is there.

        `apart` has other texts for some kinds of post, such as a profile.
        """
        self.entries, self._unlisted_but, self._unlisted = dict(entries), unlisted_but, unlisted
        self._apart = apart or {}
        self.names: dict[str, str] = {}
        """The catalog's name for each match key."""
        for name, entry in entries.items():
            for spelling in (name, *entry.aliases):
                other = self.names.setdefault(match_key(spelling), name)
                if other != name:
                    raise Refused(f"the catalog entries {other} and {name} both match the label {spelling}")
        if match_key(FLAG_LABEL_NAME) in self.names:
            self.names.setdefault(match_key(FLAG_LABEL), self.names[match_key(FLAG_LABEL_NAME)])

    def name_of(self, stored: str | None) -> str | None:
        """The name under which a stored label is shown, or None if it is not shown."""
        key = match_key(stored or "")
        is_shown_unlisted = self._unlisted_but is not None and key not in self._unlisted_but
        return self.names.get(key, stored or None if is_shown_unlisted else None)

    def lists(self, stored: str) -> bool:
        return match_key(stored) in self.names

    def entry_of(self, name: str, kind: str | None = None) -> Entry:
        """For what `name_of` gave, on a post of that kind."""
        usual, apart = self.entries.get(name, self._unlisted), self._apart.get(kind or POST)
        if apart is None or (own_name := apart.name_of(name)) is None:
            return usual
        own = apart.entry_of(own_name)
        return replace(own, withhold_ids=own.withhold_ids or usual.withhold_ids)


@dataclass(frozen=True)
class Catalog:
    posts: Labels
    accounts: Labels
    takedowns: Labels
    """By reason, for posts and accounts alike."""
    hidden: frozenset[str] = frozenset()
    """The match keys of the labels that are left out on purpose."""
    statements: StatementTables = field(default_factory=StatementTables)
    how_to_appeal: str | None = None
    """For what has no entry, such as a suspension."""
    shows_unlisted: bool = False
    labelers: tuple[str, ...] = ()
    """Whose labels these are, where that is not the platform itself."""

    @property
    def hides_labels(self) -> bool:
        return bool(self.hidden) or not self.shows_unlisted

    def labels_of(self, kind: str) -> Labels:
        return self.posts if kind == POST else self.accounts

    def reasons_for(self, kind: str, stored: str) -> Reasons | None:
        """By the label's own name, or else by that of the entry that it is shown as."""
        own = self.statements.post_labels if kind == POST else self.statements.account_labels
        by_key = {match_key(name): reasons for name, reasons in own.items()}
        found = by_key.get(match_key(stored)) or by_key.get(match_key(self.labels_of(kind).name_of(stored) or stored))
        return found.over(self.statements.all) if found else None

    def lacking(self, kind: str, counts: Mapping[str, int]) -> Counter[str]:
        """Those of the counted `post` or `account` labels that no report shows, and that are not hidden on purpose."""
        unshown = (label for label in counts if not self.labels_of(kind).name_of(label))
        return Counter({label: counts[label] for label in unshown if match_key(label) not in self.hidden})


@dataclass(frozen=True)
class _CatalogFile:
    include: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    how_to_appeal: str | None = None
    post_labels: dict[str, Entry] = field(default_factory=dict)
    account_labels: dict[str, Entry] = field(default_factory=dict)
    takedowns: dict[str, Entry] = field(default_factory=dict)
    profile_labels: dict[str, Entry] = field(default_factory=dict)
    list_labels: dict[str, Entry] = field(default_factory=dict)
    feed_labels: dict[str, Entry] = field(default_factory=dict)
    record_labels: dict[str, Entry] = field(default_factory=dict)
    labelers: tuple[str, ...] = ()
    statements: StatementTables = field(default_factory=StatementTables)
    unlisted: str | None = None
    appeal_url: str | None = None
    ground: str | None = None
    redress: str | None = None
    language: str = ENGLISH
    translations: dict[str, Translation] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_appeal_urls(self)
        if not LANGUAGE_CODE.fullmatch(self.language):
            raise ValueError("language must be a code like de or pt-BR")
        if self.unlisted is not None:
            tomlfile.require_among("unlisted", self.unlisted, (HIDE, SHOW))


def _hidden_keys(layers: list[_CatalogFile]) -> frozenset[str]:
    """A hidden entry takes its aliases with it."""
    named = {match_key(label) for layer in layers for label in layer.hidden}
    entries = [pair for layer in layers for pair in (*layer.post_labels.items(), *layer.account_labels.items())]
    aliases = {match_key(alias) for name, entry in entries if match_key(name) in named for alias in entry.aliases}
    flag = {match_key(FLAG_LABEL)} if match_key(FLAG_LABEL_NAME) in named else set()
    return frozenset(named | aliases | flag)


def _default_file() -> Traversable:
    return resources.files(__package__) / "catalog.toml"


def _with_translations_gathered(file: dict[str, Any]) -> Any:
    tables = {kind: file[kind] for kind in _KINDS if isinstance(file.get(kind), dict)}
    entries = {kind: {name: with_translations_gathered(one) for name, one in tables[kind].items()} for kind in tables}
    return with_translations_gathered(file | entries)


def _read(file: Traversable) -> _CatalogFile:
    found = tomlfile.read(file, _CatalogFile, _with_translations_gathered)
    entries: dict[str, Any] = {
        kind: {
            name: with_catalog_texts(one, one.translations, found.language)
            for name, one in getattr(found, kind).items()
        }
        for kind in _KINDS
    }
    return with_catalog_texts(replace(found, **entries), found.translations, found.language)


def _inheriting(entry: Entry, *layers: _CatalogFile) -> Entry:
    given = {name: [getattr(table, name) for table in (entry, *layers)] for name in _INHERITED}
    texts: dict[str, Any] = {name: next(filter(None, values), None) for name, values in given.items()}
    return replace(entry, **texts)


def _included(name: str, by: Path) -> _CatalogFile:
    found = _read(_default_file() if name == DEFAULT else by.parent / name)
    if found.include:
        raise Refused(f"{by} includes {name}, which includes others; name them all in {by.name}")
    return found


def load_catalog(file: str | Path | None = None) -> Catalog:
    """The catalog in a file, or the default one. An entry replaces one of the same name that was included."""
    default = _read(_default_file())
    own = _read(Path(file)) if file else default
    layers = [
        _CatalogFile(takedowns=default.takedowns),
        *(_included(name, Path(file or "")) for name in own.include),
        own,
    ]

    def labels(
        kind: str,
        left_out: frozenset[str] = frozenset(),
        *,
        shows_unlisted: bool = False,
        apart: Mapping[str, Labels] | None = None,
    ) -> Labels:
        return Labels(
            {
                name: _inheriting(entry, layer, own)
                for layer in layers
                for name, entry in getattr(layer, kind).items()
                if match_key(name) not in left_out
            },
            left_out if shows_unlisted else None,
            _inheriting(_UNLISTED, *reversed(layers)),
            apart,
        )

    hidden = _hidden_keys(layers)
    shows_unlisted = next((layer.unlisted for layer in reversed(layers) if layer.unlisted), HIDE) == SHOW
    statements = reduce(lambda earlier, layer: layer.statements.over(earlier), layers, StatementTables())
    how_to_appeal = next((layer.how_to_appeal for layer in reversed(layers) if layer.how_to_appeal), None)
    labelers = next((layer.labelers for layer in reversed(layers) if layer.labelers), ())
    apart = {kind: labels(table) for kind, table in _TABLES_APART.items()}
    on_posts = labels("post_labels", hidden, shows_unlisted=shows_unlisted, apart=apart)
    on_accounts = labels("account_labels", hidden, shows_unlisted=shows_unlisted)
    return Catalog(
        on_posts, on_accounts, labels("takedowns"), hidden, statements, how_to_appeal, shows_unlisted, labelers
    )
