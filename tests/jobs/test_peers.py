import math
import random
from fractions import Fraction

import pytest

from tests.plans import frame_of, spark_conf
from uth_idl.days import Month
from uth_idl.structs import inputs, rows
from uth_jobs.transforms.peers import peer_rates
from uth_reporting.catalog import load_catalog

CHANCE = random.Random(3)
CLASSES = {"all": (0, 10**9), "under 1K": (0, 1000), "1K to 10K": (1000, 10_000), "100K and more": (100_000, 10**9)}
PEOPLE = [
    {
        "userId": user,
        "followers": CHANCE.choice([0, 999, 1000, 9999]) if user > 20 else 100_000,
        "posts": (posts := CHANCE.choice([3, 10, 11, 100, 101, 300])),
        "spam": CHANCE.choice([0, 0, 1, 2, posts]),
        "days": CHANCE.choice([0, 0, 0, 7]),
        CHANCE.choice(["suspended", "deactivated", "erased"]): user % 10 == 0,
    }
    for user in range(1, 401)
]


def month_row(person):
    days = [{"dayOfMonth": 1, "carried": person["spam"]}]
    return {
        "userId": person["userId"],
        "daysIncluded": {"firstCoveredDay": 20260701, "completeThroughDay": 20260731},
        "eligiblePostAgg": [{"dayOfMonth": 1, "count": person["posts"]}],
        "postLabelAgg": [{"label": name, "days": days} for name in ("SPAM", "spam", "HIDDEN") if person["spam"]],
        "accountLabelAgg": [{"label": "ReadOnly", "activeDays": list(range(1, 8))}] * bool(person["days"]),
    }


def rates(spark, people, partitions):
    months = frame_of(spark, rows.UthUserMonthAggregateRow, list(map(month_row, people))).repartition(partitions)
    found = peer_rates(months, frame_of(spark, inputs.User, people), load_catalog(), Month(2026, 7)).collect()
    return {(row.label, row.followers, row.posts): tuple(row)[5:] for row in found}


@pytest.fixture(scope="module")
def found(spark):
    return rates(spark, PEOPLE, 1)


def test_rates_are_those_of_plain_arithmetic_with_zeros_and_without_gone_users_or_small_cohorts(found):
    expected = {}
    for name, (least, below) in CLASSES.items():
        for volume, exceeded in {"all": 0, "over 10": 10, "over 100": 100}.items():
            cohort = [
                p for p in PEOPLE if p["userId"] % 10 and least <= p["followers"] < below and p["posts"] > exceeded
            ]
            own = {
                "SPAM": [Fraction(p["spam"], p["posts"]) for p in cohort],
                "ReadOnly": [Fraction(p["days"], 31) for p in cohort],
            }
            for label, shares in own.items() if len(cohort) >= 50 else ():
                ranked = [sorted(shares)[math.ceil(len(shares) * p / 100) - 1] for p in (10, 25, 50, 75, 90, 99)]
                expected[label, name, volume] = (
                    len(cohort),
                    *(int(x * 10_000) for x in (sum(shares) / len(shares), *ranked)),
                )
    assert found == expected
    assert ("SPAM", "100K and more", "all") not in found


def test_order_and_partitioning_change_nothing(spark, found):
    with spark_conf(spark, {"shuffle.partitions": 5, "adaptive.coalescePartitions.enabled": False}):
        assert rates(spark, PEOPLE[::-1], 7) == found


def test_a_person_with_more_labelled_posts_than_posts_weighs_as_one_with_all_labelled(spark, found):
    assert rates(spark, [p | {"spam": 900} if p["spam"] == p["posts"] else p for p in PEOPLE], 1) == found
