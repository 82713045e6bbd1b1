"""What keeps the daily job cheap."""

import re
from datetime import date

import pytest

from tests.world import RULE, World, at, july
from uth_idl.days import Month
from uth_idl.settings import Settings, SparkSettings
from uth_jobs.columns.schemas import schema_of
from uth_jobs.engine.classic import Classic
from uth_jobs.engine.frames import literal_rows
from uth_jobs.inputs import Inputs
from uth_jobs.running.months import build_month
from uth_jobs.staging import reading
from uth_jobs.staging.staged import Staged
from uth_jobs.tables.daily import build_counts
from uth_jobs.transforms import user_months
from uth_jobs.warehouse import tables

pytestmark = pytest.mark.usefixtures("classic")


def plan_of(frame):
    return frame._jdf.queryExecution().executedPlan().toString()


def shuffles(frame):
    """Without those inside a cached frame, which run once and are no children of its scan."""

    def count(node):
        children = node.children()
        return (node.nodeName() == "Exchange") + sum(count(children.apply(place)) for place in range(children.size()))

    plan = frame._jdf.queryExecution().executedPlan()
    return count(plan.executedPlan() if plan.nodeName() == "AdaptiveSparkPlan" else plan)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("partitioned")
    for day in (1, 2, 9, 10):
        world = World()
        world.apply(world.post(1, at(day, 1), nsfwAdmin=True), at(day, 2), RULE)
        for name in ("posts", "label_events"):
            (root / name).mkdir(exist_ok=True)
            (world.write(root / ".day") / name).rename(root / name / f"date=2026-07-{day:02}")
    return str(root)


@pytest.fixture(scope="module")
def planned(classic, spark, folder):
    with Inputs(spark, folder, Settings().inputs) as inputs, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Classic, "is_on_this_machine", False)  # as on a cluster, where a kept frame still has its plan
        built = {days: build_counts(Staged(inputs, days, Settings())) for days in (july(9), july(2, 9))}
        yield {days: {recipe.table: rows.frame for recipe, rows in found.items()} for days, found in built.items()}


def test_no_python_runs_on_the_executors(planned):
    assert not any(re.search("Python|ExistingRDD", plan_of(frame)) for frame in planned[july(9)].values())


def test_only_the_partitions_of_the_window_are_read(spark, folder):
    with Inputs(spark, folder, Settings().inputs) as inputs:
        files = Staged(inputs, july(9), Settings()).posts.rows.rows.inputFiles()
    assert sorted(re.search(r"date=([\d-]+)", file)[1] for file in files) == ["2026-07-02", "2026-07-09"]


@pytest.mark.parametrize("days", [july(9), july(2, 9)], ids=["day", "range"])
def test_a_range_is_one_plan_with_the_few_shuffles_of_a_day(planned, days):
    assert (shuffles(planned[days][tables.ELIGIBLE_POSTS]), shuffles(planned[days][tables.POST_LABELS])) == (1, 2)


@pytest.mark.parametrize(("limit", "is_broadcast"), [(2, True), (1, False)])
def test_unlabelled_posts_are_dropped_by_a_broadcast_unless_the_events_are_too_many(spark, folder, limit, is_broadcast):
    settings = Settings(spark=SparkSettings(max_broadcast_rows=limit))
    with Inputs(spark, folder, settings.inputs) as inputs:
        actions, (posts, _) = reading.post_actions(inputs, july(2, 9), settings), reading.posts(inputs, july(2, 9))
        text = plan_of(reading.placed_on(actions, posts.valid, None, july(9), settings))
    assert bool(re.search("BroadcastHashJoin.*LeftSemi", text)) == is_broadcast


def test_the_monthly_job_needs_no_python_either(spark):
    frames = {table: literal_rows(spark, schema_of(table.struct), []) for table in tables.DAILY}
    built = build_month(frames, user_months.Coverage(Month(2026, 7), date(2026, 8, 9), date(2026, 7, 1), 7))
    assert not re.search("Python|ExistingRDD", plan_of(built))
    assert shuffles(built) <= 5
