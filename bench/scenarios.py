"""The scenarios of the jobs. Each prints its figures."""

import shutil
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from bench.generate import Shape, generate
from bench.measure import Timing, print_profile, require_equal, step, timed
from uth_idl.days import Days, Month, to_yyyymmdd
from uth_idl.sections import DAILY_SECTIONS, Section
from uth_idl.settings import StoreSettings
from uth_jobs.planning.manifest import Manifest
from uth_reporting.store import open_store

MONTH = Month(2026, 7)
ALL_DAYS = Days(MONTH.first, date(2026, 8, 7))
DAY = Days(MONTH.last, MONTH.last)

_DAILY_COLUMNS = {
    "daily_eligible_posts": "authoredYyyymmdd, userId, count",
    "daily_post_labels": "asOfYyyymmdd, userId, authoredYyyymmdd, label, source, carried, removed, isFinal",
    "daily_account_labels": "dayYyyymmdd, userId, label",
}
MONTH_COLUMNS = """userId, coalesce(eligiblePostAgg, []),
    coalesce(list_transform(postLabelAgg, lambda x: (x.label, coalesce(x.source, ''), x.days)), []),
    coalesce(list_transform(accountLabelAgg, lambda x: (x.label, x.activeDays)), [])"""


def _line(name: str, cold: Timing, warm: Timing) -> None:
    print(
        f"  {name:<16} start-up {cold.start_up:5.1f} s, cold {cold.seconds:6.1f} s, warm {warm.seconds:6.1f} s, "
        f"shuffle {warm.shuffle_bytes / 1e6:6,.0f} MB, peak memory {warm.peak_bytes / 1e9:.1f} GB"
    )


def require_same_day(*folders: Path) -> None:
    """But for the takedowns, which only a section adds."""
    for table, columns in _DAILY_COLUMNS.items():
        where = f"{columns.partition(',')[0]} = {to_yyyymmdd(DAY.last)}"
        require_equal(table, columns, *folders, where=where + " AND label <> 'LegalRequest'" * ("label" in columns))


@dataclass
class Bench:
    work: Path
    posts_a_day: int
    engines: list[str]
    rounds: int

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def input(self, fraction: int = 1) -> Path:
        return generate(Shape(ALL_DAYS, self.posts_a_day // fraction), self.work)

    @cached_property
    def ours(self) -> dict[str, Timing]:
        """One session. The even day is timed before and after the others, and its better time counts."""
        skewed = generate(Shape(DAY.reaching_back(7), self.posts_a_day, skewed=True), self.work)
        even, day = self.input(), self.fresh("day")
        steps = {
            "cold": step("daily", DAY, day, input=even),
            "first": step("daily", DAY, day, input=even),
            "skewed": step("daily", DAY, self.fresh("skewed"), input=skewed),
            "tenth": step("daily", DAY, self.fresh("tenth"), input=self.input(10)),
            "second": step("daily", DAY, day, input=even),
        }
        found = dict(zip(steps, timed("spark", list(steps.values())), strict=True))
        for name in ("skewed", "tenth"):
            timed("duckdb", [steps[name] | {"out": self.fresh("duckdb")}])
            require_same_day(self.work / name, self.work / "duckdb")
        return found | {"warm": min(found["first"], found["second"], key=lambda timing: timing.seconds)}

    def day(self) -> None:
        """A routine day against the original's plan and DuckDB, with a tenth of the data, and with skew."""
        ours, others = self.ours["warm"], {}
        _line("uth", self.ours["cold"], ours)
        for name, engine, job in (("original's plan", "spark", "original"), ("DuckDB", "duckdb", "daily")):
            cold, *warm = timed(engine, [step(job, DAY, self.fresh(engine), input=self.input())] * 3)
            others[engine] = min(warm, key=lambda timing: timing.seconds)
            _line(name, cold, others[engine])
        require_same_day(self.work / "day", self.work / "spark", self.work / "duckdb")
        print(f"  the original's plan takes {others['spark'].seconds / ours.seconds:.1f}x our time")
        print(f"  we take {ours.seconds / others['duckdb'].seconds:.1f}x DuckDB's time")
        tenth, skewed = self.ours["tenth"].seconds, self.ours["skewed"].seconds
        print(f"  a tenth of the data: {tenth:.1f} s, so ten times the data takes {ours.seconds / tenth:.1f}x")
        print(f"  skewed: {skewed:.1f} s, {skewed / ours.seconds:.2f}x the even case")
        print_profile(ours)

    def range(self) -> None:
        """31 days in one run, against 31 times the routine day."""
        cold, warm, house = self.ours["cold"], self.ours["warm"], self.fresh("warehouse")
        rest = Days(date(2026, 8, 1), ALL_DAYS.last)
        found, _ = timed(
            "spark", [step("daily", days, house, input=self.input()) for days in (Days(MONTH.first, MONTH.last), rest)]
        )
        require_same_day(house, self.work / "day")
        whole, single = found.start_up + found.seconds, cold.start_up + cold.seconds
        print(
            f"  {whole:.0f} s with start-up, shuffle {found.shuffle_bytes / 1e6:,.0f} MB, "
            f"peak memory {found.peak_bytes / 1e9:.1f} GB"
        )
        print(f"  {whole / (31 * single):.2f} of 31 single runs of {single:.0f} s each")
        print(f"  {found.seconds / (31 * warm.seconds):.2f} of 31 days in one warm session")
        print_profile(found)

    def warehouse(self) -> Path:
        """With every day run. That of an earlier benchmark is used again."""
        house = self.work / "warehouse"
        manifest = Manifest.of_local(str(house))
        if manifest is None or manifest.gaps(ALL_DAYS):
            timed("spark", [step("daily", ALL_DAYS, house, input=self.input())])
        return house

    def month(self) -> None:
        """The monthly job against DuckDB, and the publish to SQLite."""
        house, out = self.warehouse(), self.fresh("duckdb")
        ours = timed("spark", [step("monthly", ALL_DAYS, house)] * 2)
        duck = timed("duckdb", [step("monthly", Days(MONTH.first, MONTH.last), out, input=house)] * 2)
        require_equal("user_months", MONTH_COLUMNS, house, out, where="userId <> -1")
        _line("uth", *ours)
        _line("DuckDB", *duck)
        print(f"  we take {ours[1].seconds / duck[1].seconds:.1f}x DuckDB's time")
        print_profile(ours[1])
        for file in house.glob("serving.sqlite*"):
            file.unlink()
        cold, warm = timed(
            "spark", [step("publish", ALL_DAYS, house, input=self.input()), step("publish", ALL_DAYS, house)]
        )
        with open_store(str(house), StoreSettings()) as store:
            users = store.publications()[0].users
        print(f"  first publish of {users:,} users, cold and with `users`: {cold.seconds:.1f} s")
        print(f"  the month again, warm: {warm.seconds:.1f} s, {users / warm.seconds:,.0f} users a second")
        print(f"  peak memory {warm.peak_bytes / 1e9:.1f} GB, of which Python {warm.python_peak_bytes / 1e6:.0f} MB")
        print_profile(warm)

    def sections(self) -> None:
        """What each section adds to the jobs, on a tenth of the data."""
        folder, house, day = self.input(10), self.fresh("sections"), self.fresh("sections-day")
        choices = {"warm-up": list(Section), "none": []} | {str(one): [one] for one in (*DAILY_SECTIONS, Section.PEERS)}
        steps = [step("daily", ALL_DAYS, house, input=folder, sections=list(Section))]
        for sections in choices.values():
            steps.append(step("daily", DAY, day, input=folder, sections=sections))
            steps += [step(job, ALL_DAYS, house, input=folder, sections=sections) for job in ("monthly", "publish")]
        found = iter(timed("spark", steps)[1:])
        for name in choices:
            print(f"  {name:<12}", *(f"{job} {next(found).seconds:5.1f} s " for job in ("day", "monthly", "publish")))
