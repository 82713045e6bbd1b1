"""What a table declares to the planner. `uth_jobs.tables` has the declarations themselves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from uth_idl.ids import stable_id
from uth_idl.sections import Section
from uth_idl.settings import Settings

ALL_EARLIER = 10**7
"""As a number of days to look back."""

Needs = Mapping[str, int]
"""For each dataset, how many days before its own a day of the table looks back."""


class Shape(NamedTuple):
    """What an interval is built from, apart from the rows of the input."""

    needs: Needs
    settings: object = None
    watched: Needs = MappingProxyType({})
    """For the datasets of which a survey reads less than is needed, how far it looks back."""

    @property
    def name(self) -> str:
        return f"{stable_id(repr((sorted(self.needs.items()), self.settings))):016x}"[-8:]


def widest(*needs: Needs) -> Needs:
    return {name: max(one.get(name, 0) for one in needs) for some in needs for name in some}


def sections_on(settings: Settings, *sections: Section) -> list[str]:
    return [section.value for section in sections if section in settings.report.sections]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    shape: Callable[[Settings], Shape]
    is_on: Callable[[Settings], object] = lambda settings: True
    needs_other_counts: bool = False
    """Whether it is made from the other counts of its day, so that they can only be built together."""


@dataclass(frozen=True)
class Recipes:
    counts: tuple[Recipe, ...]
    """The daily tables from which a month is built."""
    actions: Recipe
    snapshots: tuple[str, ...]
    """The datasets in which each day's rows are a whole state. `daily_actions` takes them in ahead of their day."""
    lookups: tuple[str, ...]
    """The datasets that have no days, and are loaded whole by a publish."""

    def counts_on(self, settings: Settings) -> dict[str, Shape]:
        return {recipe.name: recipe.shape(settings) for recipe in self.counts if recipe.is_on(settings)}

    def history(self, settings: Settings) -> Shape:
        """That of all actions before the first day."""
        shape = self.actions.shape(settings)
        return Shape(dict.fromkeys(shape.needs, ALL_EARLIER), shape.settings)

    def future(self) -> Shape:
        return Shape(dict.fromkeys(self.snapshots, ALL_EARLIER))

    def month(self, settings: Settings) -> Shape:
        """It looks back from the last day that the month needs."""
        daily, longest = widest(*(shape.needs for shape in self.counts_on(settings).values())), 30
        needs = {name: back + longest + settings.posts.observation_days for name, back in daily.items()}
        return Shape(needs, sections_on(settings, Section.POST_IDS, Section.LATE_LABELS))
