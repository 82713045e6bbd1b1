"""Drift, on seeded platforms whose truth is known."""

import random

import pytest

from tests.simulations import days_to_name_a_rise, decided, false_alarms, span
from uth_reporting.oversight.drift import Decider, days_to_look_at, find_drift

OLD, NEW, OTHER = (Decider("SPAM", "llm", name) for name in ("model@1", "model@2", "other"))


def found(*stretches, length=70):
    """Each stretch is a decider, its first day, its length, and how it behaves."""
    chance = random.Random(1)
    rows = [row for who, first, days, how in stretches for row in decided(chance, who, span(first, days), **how)]
    drift = find_drift(rows, days_to_look_at(span(0, length).last))
    assert find_drift(chance.sample(rows, len(rows)), days_to_look_at(span(0, length).last)) == drift
    return [(one.decider, one.what, (one.since - span(0, 1).first).days) for one in drift]


def test_steady_detectors_raise_no_alarm():
    assert sum(false_alarms(seed, detectors=3) for seed in range(4)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_rise_of_reversals_is_named_within_three_days(seed):
    delay, slip = days_to_name_a_rise(seed, past=56, others=1)
    assert delay <= 3 and slip <= 1


def test_a_new_version_is_held_against_the_one_that_it_replaced_which_is_not_named():
    assert found((OLD, 0, 50, {}), (NEW, 50, 20, {"reversed_": 0.3})) == [(NEW, "reversals", 50)]
    assert found((OLD, 0, 50, {}), (NEW, 50, 20, {})) == []


@pytest.mark.parametrize("daily", [0, 10, 200])
def test_a_detector_that_stops_or_floods_is_named_and_not_its_label(daily):
    assert found((OLD, 0, 63, {}), (OLD, 63, 7, {"daily": daily}), (OTHER, 0, 70, {})) == [(OLD, "volume", 63)]


def test_a_flood_by_a_new_detector_names_the_label():
    assert found((OLD, 0, 70, {}), (NEW, 63, 7, {"daily": 400})) == [(Decider("SPAM"), "volume", 63)]


@pytest.mark.parametrize("length", range(70, 77))
def test_quiet_weekends_and_young_decisions_are_no_change(length):
    assert found((OLD, 0, length, {"daily": 900, "weekend": 0.1, "reversed_": 0.3, "wait": 9}), length=length) == []
