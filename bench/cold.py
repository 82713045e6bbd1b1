"""The scenarios of whole commands. Each checks that its contenders agree."""

import hashlib
import os
import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path

from bench import imports, release
from bench.generate import Shape, as_text, generate, with_account_folders
from bench.measure import require_equal
from bench.processes import Cost, peer, side_by_side, uth
from bench.scenarios import ALL_DAYS, DAY, MONTH, MONTH_COLUMNS, Bench, require_same_day
from tests.postgres import postgres_server
from uth_idl.batches import in_batches
from uth_idl.days import Days
from uth_idl.sections import Section
from uth_idl.settings import StoreSettings
from uth_jobs.planning.manifest import Manifest
from uth_reporting.store import DEFAULT_FILE, open_store

_ROOMY = '[spark]\ndriver_memory = "16g"\n'
_EVE = DAY.first - timedelta(1)


def _settings(bench: Bench, name: str, text: str) -> Path:
    bench.work.mkdir(parents=True, exist_ok=True)
    (bench.work / f"{name}.toml").write_text(text)
    return bench.work / f"{name}.toml"


def _copy(house: Path, bench: Bench, name: str) -> Path:
    """Delta never changes a file, so they are shared. The manifest is replaced whole."""

    def share(file: str, target: str) -> None:
        (shutil.copy if DEFAULT_FILE in file else os.link)(file, target)

    return Path(shutil.copytree(house, bench.fresh(name), copy_function=share))


def _last_release(bench: Bench) -> Path:
    return release.unpacked(bench.fresh("release"), release.LAST)


def _first_day(bench: Bench, engine: str, folder: Path, name: str) -> Cost:
    return uth(engine, "daily", "--input", folder, "--warehouse", bench.fresh(name), "--date", DAY)


def _day_against_peers(bench: Bench, posts_a_day: int, engines: list[str]) -> None:
    folder = generate(Shape(DAY.reaching_back(7), posts_a_day), bench.work)
    contenders = {engine: partial(_first_day, bench, engine, folder, engine) for engine in engines}
    peers, ratios = {}, []
    if "sail" in engines:
        peers["duckdb"] = lambda: peer("duckdb", "daily", DAY, bench.fresh("duckdb"), folder)
        ratios.append(("sail", "duckdb"))
    if "spark" in engines:
        peers["original"] = lambda: peer("spark", "original", DAY, bench.fresh("original"), folder)
        ratios.append(("original", "spark"))
    side_by_side(bench.rounds, {**contenders, **peers}, ratios)
    require_same_day(*(bench.work / name for name in (*contenders, *peers)))


def cold_day(bench: Bench) -> None:
    """A day on each engine, against the original's plan on Spark and against DuckDB."""
    _day_against_peers(bench, bench.posts_a_day, bench.engines)


def ten_days_in_one(bench: Bench) -> None:
    """A day of ten times as many posts on Sail, with the default memory."""
    _day_against_peers(bench, 10 * bench.posts_a_day, ["sail"])


def text_formats(bench: Bench) -> None:
    """A day on a fiftieth of the posts, as Parquet, JSON Lines and CSV."""
    parquet = generate(Shape(DAY.reaching_back(7), bench.posts_a_day // 50), bench.work)
    folders = {"parquet": parquet} | {ending: as_text(parquet, ending) for ending in ("jsonl", "csv")}
    for engine in bench.engines:
        contenders = {f"{name}, {engine}": partial(_first_day, bench, engine, folders[name], name) for name in folders}
        side_by_side(
            bench.rounds, contenders, [(f"{name}, {engine}", f"parquet, {engine}") for name in ("jsonl", "csv")]
        )
        require_same_day(*(bench.work / name for name in folders))


def _catch_up(engine: str, house: Path, folder: Path, settings: Path, *more: object) -> Cost:
    return uth(engine, "run", "--catch-up", "--input", folder, "--warehouse", house, "--config", settings, *more)


def _next_night(bench: Bench, engine: str, name: str, folder: Path, settings: Path) -> Cost:
    """On a copy of the warehouse `name`."""
    return _catch_up(engine, _copy(bench.work / name, bench, f"{name}-next"), folder, settings, "--to", DAY)


def folders(bench: Bench) -> None:
    """A small night with decisions, behind 30 and 1,000 days of `date=` folders of account events."""
    small, settings = (
        generate(Shape(ALL_DAYS, 2_000), bench.work),
        _settings(bench, "on", '[report]\nsections = ["decisions"]'),
    )
    inputs = {f"{count}-folders": with_account_folders(small, DAY.reaching_back(count - 1)) for count in (30, 1_000)}
    for name, folder in inputs.items():
        _catch_up("sail", bench.fresh(name), folder, settings, "--from", MONTH.first, "--to", _EVE)
    for engine in bench.engines:
        nights = {
            f"{name}, {engine}": partial(_next_night, bench, engine, name, inputs[name], settings) for name in inputs
        }
        side_by_side(bench.rounds, nights, [(f"1000-folders, {engine}", f"30-folders, {engine}")])
    require_same_day(*(bench.work / f"{name}-next" for name in inputs))


def routine_night(bench: Bench) -> None:
    """`uth run --catch-up` after 30 nights, with every section and the standing, against a plain day."""
    sections = {"plain": [], "all": [section.value for section in Section]}
    texts = {name: f"[publish]\nwait_until_final = true\n[report]\nsections = {on}\n" for name, on in sections.items()}
    for name, text in texts.items():  # those of an earlier benchmark are used again
        roomy = _settings(bench, "roomy", f"{text}{_ROOMY}days_a_step = 5")
        _catch_up("sail", bench.work / name, bench.input(), roomy, "--from", MONTH.first, "--to", _EVE)
    for engine in bench.engines:
        nights = {
            f"{name}, {engine}": partial(_next_night, bench, engine, name, bench.input(), _settings(bench, name, text))
            for name, text in texts.items()
        }
        side_by_side(bench.rounds, nights, [(f"all, {engine}", f"plain, {engine}")])
        require_same_day(*(bench.work / f"{name}-next" for name in texts))


def _every_day(bench: Bench) -> Path:
    """A warehouse with the daily rows alone. The last release fills it, so that both it and this code can go on."""
    house, source, roomy = bench.work / "daily", _last_release(bench), _settings(bench, "roomy", _ROOMY)
    manifest = Manifest.of_local(str(house))
    for some in in_batches((day for day in ALL_DAYS if not (manifest and manifest.has_run(day))), 5):
        days = ("--from", some[0], "--to", some[-1], "--config", roomy)
        uth("sail", "daily", "--input", bench.input(), "--warehouse", house, *days, source=source)
    return house


def _monthly(house: Path, source: Path | None = None) -> Cost:
    return uth("sail", "monthly", "--warehouse", house, "--month", MONTH, "--as-of", ALL_DAYS.last, source=source)


def cold_month(bench: Bench) -> None:
    """The monthly job on Sail against DuckDB."""
    daily, days = _every_day(bench), Days(MONTH.first, MONTH.last)
    contenders = {
        "sail": lambda: _monthly(_copy(daily, bench, "sail")),
        "duckdb": lambda: peer("duckdb", "monthly", days, bench.fresh("duckdb"), daily),
    }
    side_by_side(bench.rounds, contenders, [("sail", "duckdb")])
    require_equal("user_months", MONTH_COLUMNS, *(bench.work / name for name in contenders), where="userId <> -1")


def _served(house: Path, url: str | None = None) -> tuple[int, bytes]:
    """The month's users, and a digest of everything that is held for each."""
    digest = hashlib.sha256()
    with open_store(str(house), StoreSettings(url)) as store:
        for user_id, held in store.scan(MONTH):
            digest.update(b"%d %b %b" % (user_id, held.user or b"", held.months[MONTH].value or b""))
        return store.publications()[0].users, digest.digest()


def with_month_built(bench: Bench, name: str) -> Path:
    """A warehouse of its own, in the last release's format."""
    built = bench.work / "built"
    if not ((earlier := Manifest.of_local(str(built))) and earlier.is_final(MONTH)):
        _monthly(_copy(_every_day(bench), bench, built.name), _last_release(bench))
    return _copy(built, bench, name)


def publish(bench: Bench) -> None:
    """A first publish of the month and `users`: to SQLite, also by the last release, and once to PostgreSQL."""
    source = _last_release(bench)

    def run(engine: str, name: str, *more: object, source: Path | None = None) -> Cost:
        words = ("--warehouse", with_month_built(bench, name), "--month", MONTH, "--input", bench.input(), *more)
        return uth(engine, "publish", *words, source=source)

    contenders = {engine: partial(run, engine, engine) for engine in bench.engines}
    contenders[release.LAST] = partial(run, bench.engines[0], release.LAST, source=source)
    side_by_side(bench.rounds, contenders, [(release.LAST, bench.engines[0])])
    served = {_served(bench.work / name) for name in contenders}
    with postgres_server() as url:
        to_postgres = partial(run, "sail", "postgres", "--config", _settings(bench, "pg", f'[store]\nurl = "{url}"'))
        side_by_side(1, {"postgres, sail": to_postgres}, [])
        served.add(_served(bench.work / "postgres", url))
    if len(served) != 1:
        raise SystemExit("the contenders disagree on the serving values")
    print(f"  {served.pop()[0]:,} users")


def import_atproto(bench: Bench) -> None:
    """As many labels as a fifth of a day's posts, and then one more, against the first release. In core-seconds."""
    source = release.unpacked(bench.fresh("release"), release.FIRST)
    for name, times in imports.import_times(bench.work, source, bench.posts_a_day // 5).items():
        print(f"  {name:<16} {times}")


def demo(bench: Bench) -> None:
    """`uth demo` on each engine, and that of the last release. Two runs before give Spark its archive of classes."""
    for _ in range(2):
        uth(bench.engines[0], "demo")
    contenders = {engine: partial(uth, engine, "demo") for engine in bench.engines}
    contenders[release.LAST] = partial(uth, bench.engines[0], "demo", source=_last_release(bench))
    side_by_side(bench.rounds, contenders, [(release.LAST, bench.engines[0])])
