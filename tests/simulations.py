"""Seeded platforms whose truth is known, for the tests and the benchmark of drift and of audits."""

import math
import random
from datetime import date, timedelta

from uth_idl.days import Days
from uth_reporting.oversight.audits import Audit, Stratum, allocate
from uth_reporting.oversight.drift import REVERSALS, DayOfDecider, Decider, days_to_look_at, find_drift
from uth_reporting.oversight.intervals import Sample

MONDAY = date(2026, 1, 5)


def poisson(chance, mean):
    if mean > 100:
        return max(0, round(chance.gauss(mean, math.sqrt(mean))))
    count, left = 0, mean - chance.expovariate(1)
    while left > 0:
        count, left = count + 1, left - chance.expovariate(1)
    return count


def decided(chance, decider, days, daily=50, reversed_=0.03, wait=2.0, weekend=1.0, noise=0.0, growth=0.0):
    """Reversals take `wait` days on average, and none comes at a weekend. `noise` varies the days."""
    for number, day in enumerate(days):
        swings = [chance.gammavariate(noise**-2, noise**2) if noise else 1 for _ in "ab"]
        count = poisson(chance, daily * swings[0] * (weekend if day.weekday() > 4 else 1) * (1 + growth) ** number)
        ages = [
            int(chance.random() + chance.expovariate(1 / wait))
            for _ in range(poisson(chance, count * reversed_ * swings[1]))
        ]
        on_workdays = [age + {5: 2, 6: 1}.get((day.weekday() + age) % 7, 0) for age in ages[:count]]
        yield DayOfDecider(decider, day, count, on_workdays)


def span(first, length):
    return Days(MONDAY + timedelta(first), MONDAY + timedelta(first + length - 1))


def steady_detector(chance, number, days):
    """Of any size, on one of three labels."""
    return decided(
        chance,
        Decider(f"label {number % 3}", chance.choice(["llm", "automated"]), f"detector {number}"),
        days,
        daily=chance.choice([0.5, 5, 50, 500]),
        reversed_=chance.choice([0.005, 0.03, 0.2]),
        wait=chance.choice([0.5, 2, 7]),
        weekend=chance.choice([0.3, 1, 1.5]),
        noise=chance.choice([0, 0.15, 0.3]),
        growth=chance.choice([-0.003, 0, 0.003]),
    )


def false_alarms(seed, detectors):
    """In a month of daily looks at a platform that is from a week to three months old."""
    chance = random.Random(seed)
    age = chance.choice([7, 14, 30, 90])
    rows = [row for number in range(detectors) for row in steady_detector(chance, number, span(0, age + 30))]
    return len({(one.decider, one.what) for day in span(age, 30) for one in find_drift(rows, days_to_look_at(day))})


def days_to_name_a_rise(seed, past, others):
    """From 3% to 30%, at 50 a day. Counted from the first reversal after it. Also gives how far `since` is off."""
    chance, bad = random.Random(seed), Decider("label 0", "llm", "bad")
    start = chance.randrange(7)
    worse = list(decided(chance, bad, span(start + past, 14), reversed_=0.3))
    rows = [*decided(chance, bad, span(start, past)), *worse]
    rows += [row for number in range(others) for row in steady_detector(chance, number, span(start, past + 14))]
    first = min(row.day + timedelta(age) for row in worse for age in row.reversal_ages)
    for day in Days(first, worse[-1].day):
        for one in find_drift(rows, days_to_look_at(day)):
            if (one.decider, one.what) == (bad, REVERSALS):
                return (day - first).days, abs((one.since - worse[0].day).days)
    return None


RULE, OTHER_RULE, MODEL = Stratum("automated", "a"), Stratum("automated", "b"), Stratum("llm", "c")
PERSON, UNLABELLED = Stratum("manual"), Stratum()
POPULATIONS = {
    "common label": (
        400,
        {RULE: (5_000, 4_000), MODEL: (8_000, 5_000), PERSON: (900, 850), UNLABELLED: (90_000, 4_500)},
    ),
    "rare label": (400, {RULE: (300, 200), MODEL: (150, 140), UNLABELLED: (5_000_000, 400)}),
    "rare misses": (200, {MODEL: (2_000, 1_500), UNLABELLED: (100_000, 2_500)}),
    "small strata": (30, {RULE: (3, 2), OTHER_RULE: (40, 20), MODEL: (9, 8), PERSON: (2, 1), UNLABELLED: (500, 15)}),
    "hardly an error": (
        200,
        {RULE: (20_000, 19_900), OTHER_RULE: (500, 495), MODEL: (9_000, 9_000), UNLABELLED: (10**6, 0)},
    ),
    "uneven strata": (100, {RULE: (100_000, 90_000), OTHER_RULE: (200, 20), UNLABELLED: (300_000, 60_000)}),
}
"""The size of the audit, and for each stratum its posts and how many of those deserve the label."""


def truth_of(population):
    def total(column, *sources):
        return sum(counts[column] for one, counts in population.items() if one.source in sources)

    sources, machines = {one.source for one in population}, ("automated", "llm")
    rightly_left = total(0, None, "manual") - total(1, None, "manual")
    return (
        {source: total(1, source) / total(0, source) for source in sources - {None}}
        | {one: deserving / posts for one, (posts, deserving) in population.items() if one.detector}
        | {"recall": total(1, *machines) / total(1, *sources)}
        | {"accuracy": (total(1, *machines) + rightly_left) / total(0, *sources)}
    )


def coverage(name, draws, unsure=0.0):
    """For each measure, the share of draws whose interval holds the truth. Only deserving posts are `unsure`."""
    (size, population), chance = POPULATIONS[name], random.Random(name)
    drawn, truth = allocate({one: posts for one, (posts, _) in population.items()}, size), truth_of(population)
    held = dict.fromkeys(truth, 0)
    for _ in range(draws):
        samples = {}
        for one, (posts, deserving) in population.items():
            hits = [post for post in chance.sample(range(posts), drawn[one]) if post < deserving]
            samples[one] = Sample(
                posts, drawn[one], sum(chance.random() >= unsure for _ in hits), drawn[one] - len(hits)
            )
        audit = Audit("", "", span(0, 1), samples)
        found = (
            audit.precision_by_source()
            | audit.precision_by_detector()
            | {"recall": audit.recall, "accuracy": audit.accuracy}
        )
        for measure, value in truth.items():
            held[measure] += found[measure].low - 1e-9 <= value <= found[measure].high + 1e-9
    return {measure: count / draws for measure, count in held.items()}
