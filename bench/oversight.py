"""How often drift and audits are right, on simulated platforms. These need no engine."""

from statistics import median

from bench.scenarios import Bench
from tests import simulations

_FIRST_SEED = 10_000
"""The thresholds were chosen on lower seeds."""


def drift(bench: Bench) -> None:
    """False alarms among steady detectors, and the days until a rise of reversals from 3% to 30% is named."""
    for detectors, platforms in ((1, 1_000), (20, 25)):
        alarms = sum(simulations.false_alarms(_FIRST_SEED + seed, detectors) for seed in range(platforms))
        print(
            f"  {detectors} a platform: {alarms} false alarms in {detectors * platforms:,} detector-months", flush=True
        )
    for past in (56, 9):
        found = [simulations.days_to_name_a_rise(_FIRST_SEED + seed, past, others=9) for seed in range(100)]
        delays, slips = zip(*filter(None, found), strict=True)
        soon, dated = sum(delay <= 3 for delay in delays), sum(slip <= 1 for slip in slips)
        print(
            f"  after {past} days of past, of 100: {len(delays)} named, {soon} within 3 days "
            f"(median {median(delays):g}, most {max(delays)}), {dated} dated to within a day"
        )


def audits(bench: Bench) -> None:
    """How often the 95% intervals hold the truth in 1,000 draws, for the measure that fares worst."""
    for name in simulations.POPULATIONS:
        print(f"  {name}: {min(simulations.coverage(name, 1_000).values()):.1%}")
