"""Events that cannot matter to the days are dropped where they are read."""

from tests.plans import columns
from tests.world import World, at, july
from uth_idl.settings import Settings
from uth_jobs.inputs import Inputs
from uth_jobs.staging import action_reading


def test_an_earlier_event_is_an_action_of_the_day_only_if_its_version_was_written_on_that_day(spark, tmp_path):
    world, settings = World(), Settings()
    old = world.post(1, at(3))
    edit = world.post(1, at(5), initialTweetId=old)
    world.apply(old, at(5, ms=-1), label="BEFORE")
    world.apply(old, at(5), label="AT_MIDNIGHT")
    world.apply(edit, at(4), label="BEFORE_ITS_EDIT")
    with Inputs(spark, str(world.write(tmp_path)), settings.inputs) as inputs:
        _, versions = action_reading.flagged_or_edited(inputs, july(5))
        found = action_reading.of_days(inputs, july(5), versions, settings, with_edits=False).rows.collect()
    assert columns(found, "label dayYyyymmdd") == {("AT_MIDNIGHT", 20260705): 1, ("BEFORE_ITS_EDIT", 20260705): 1}
