"""Sheets 3 to 6, which have a row for each category and keyword: orders, notices, and measures of own initiative."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from uth_idl.days import Days, end_ms, start_ms
from uth_reporting.statements.categories import (
    FOR_NOTICES,
    FOR_ORDERS,
    FOR_TERMS,
    KEYWORDS,
    OTHER,
    Topic,
    categories_with,
)
from uth_reporting.statements.causes import Notice, Order
from uth_reporting.transparency.facts import FILE_NAME, NOTICES, ORDERS
from uth_reporting.transparency.forms import TOTAL, Cell, Owed, Provider, Sheet, median_hours
from uth_reporting.transparency.tally import BY_AUTOMATION, MEASURES, RESTRICTIONS, Action, Tally

Item = TypeVar("Item")

_TAKEN = (
    "Measures that a rule or a model took with no person. Those that a person took after a detection are not in it."
)


def _rows(
    categories: Sequence[str], items: Iterable[tuple[Topic, Item]], remedy: str = ""
) -> Iterator[tuple[list[Cell], list[Item]]]:
    """The two keys of each row, and the items that it counts. `OTHER` has a row for each description."""
    by_topic: dict[Topic, list[Item]] = defaultdict(list)
    for topic, item in items:
        by_topic[topic].append(item)
    yield [TOTAL, None], [item for own in by_topic.values() for item in own]
    for category in categories:
        topics = sorted(topic for topic in by_topic if topic.category == category)
        yield [category, None], [item for topic in topics for item in by_topic[topic]]
        for keyword in KEYWORDS[category]:
            for topic in [one for one in topics if one.keyword == keyword] or [Topic(category, keyword)]:
                own = by_topic.get(topic, [])
                yield (
                    [
                        keyword,
                        Owed(remedy) if own and keyword == OTHER and not topic.description else topic.description,
                    ],
                    own,
                )


def unknown_unless_none(dataset: str, found: Collection[object], tally: Tally) -> Owed | None:
    """An input with no row does not show that there was none."""
    if found or dataset in tally.facts.none_received:
        return None
    source = "appeal_events" if dataset not in (NOTICES, ORDERS) else dataset
    return Owed(f'give the dataset {source}, or put "{dataset}" under none_received in {FILE_NAME}')


def was_received_in(days: Days) -> Callable[[Notice | Order], bool]:
    start, end = start_ms(days.first), end_ms(days.last)
    return lambda cause: start <= cause.received_ms < end


def _items(causes: Sequence[Notice] | Sequence[Order], dataset: str) -> Cell:
    if any(one.items is None for one in causes):
        return Owed(f"give each of the {dataset} its items")
    return sum(one.items or 0 for one in causes)


def _hours(orders: Sequence[Order], field: str, time: Callable[[Order], int | None]) -> Cell:
    """Of those that have the time, since an order may be refused or still open."""
    known = [later - one.received_ms for one in orders if (later := time(one)) is not None]
    return Owed(f"give the orders their {field}") if orders and not known else median_hours(known)


def _of_orders(orders: Sequence[Order]) -> list[Cell]:
    def figures(own: Sequence[Order]) -> list[Cell]:
        acknowledged = _hours(own, "acknowledgedAtMsec", lambda one: one.acknowledged_ms)
        return [acknowledged, _hours(own, "doneAtMsec", lambda one: one.done_ms)]

    to_act, to_tell = ([one for one in orders if one.is_for_information == kind] for kind in (False, True))
    return [len(to_act), _items(to_act, ORDERS), *figures(to_act), len(to_tell), *figures(to_tell)]


def fill_orders(sheet: Sheet, tally: Tally) -> None:
    """An order with no time at which it was done takes that of its first decision."""
    unknown, is_received, orders = unknown_unless_none(ORDERS, tally.orders(), tally), was_received_in(sheet.days), []
    for name, order in tally.orders().items():
        first = min((max(one.started_ms, order.received_ms) for one in tally.actions.get(name, ())), default=None)
        orders += [order._replace(done_ms=order.done_ms or first)] if is_received(order) else []
    for scope in (TOTAL, *sorted({one.country for one in orders})):
        in_scope = ((one.topic, one) for one in orders if scope in (TOTAL, one.country))
        for keys, own in _rows(categories_with(FOR_ORDERS), in_scope, "give the orders their keyword"):
            sheet.add(Provider.INTERMEDIARY, [*keys, scope], [unknown] * 7 if unknown else _of_orders(own))


class _Handled(NamedTuple):
    notice: Notice
    is_received: bool
    """In the period. Otherwise only its actions are of it."""
    actions: Sequence[Action]


def _of_notices(handled: Sequence[_Handled]) -> list[Cell]:
    received = [one.notice for one in handled if one.is_received]
    waits = (
        min(action.started_ms for action in one.actions) - one.notice.received_ms for one in handled if one.actions
    )
    grounds = Counter(action.is_on_law for one in handled for action in one.actions)
    hours = median_hours(max(wait, 0) for wait in waits)
    return [len(received), _items(received, NOTICES), hours, grounds[True], grounds[False]]


def fill_notices(sheet: Sheet, tally: Tally) -> None:
    unknown, is_received = unknown_unless_none(NOTICES, tally.notices(), tally), was_received_in(sheet.days)
    every = (_Handled(one, is_received(one), tally.actions.get(name, ())) for name, one in tally.notices().items())
    handled = ((one.notice.topic, one) for one in every if one.is_received or one.actions)
    remedy = "give each of the notices that has a category its keyword"
    for keys, own in _rows(categories_with(FOR_NOTICES), handled, remedy):
        pairs = zip(_of_notices(own), _of_notices([one for one in own if one.notice.is_trusted]), strict=True)
        sheet.add(Provider.HOSTING, keys, [unknown or cell for pair in pairs for cell in pair])


def fill_own_initiative(sheet: Sheet, tally: Tally, *, is_on_law: bool) -> None:
    columns, possible = (
        (MEASURES, BY_AUTOMATION, *RESTRICTIONS),
        {MEASURES, BY_AUTOMATION, *tally.possible_restrictions()},
    )
    counts: Mapping[Topic, Counter[str]] = tally.own_initiative[is_on_law]
    for keys, own in _rows(categories_with() if is_on_law else categories_with(FOR_TERMS), counts.items()):
        values = [sum(one[name] for one in own) if name in possible else None for name in columns]
        context = [caveat(tally), _TAKEN] if keys[0] == TOTAL else []
        sheet.add(Provider.INTERMEDIARY, keys, [*values, *context])


def caveat(tally: Tally) -> str | None:
    """What the counts are known to lack."""
    return "Decisions about people whose data was erased are not counted." if tally.has_erased else None
