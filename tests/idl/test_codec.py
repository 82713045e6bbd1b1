import io

import pytest
import thriftpy2
from hypothesis import given
from hypothesis import strategies as st

from tests.stored import label, month_record
from uth_idl import codec
from uth_idl.structs import fields, rows

LATER_BRANCH = thriftpy2.load_fp(
    io.StringIO("""
    struct Daily { 3: optional string label, 4: optional i64 carried, 10: optional list<i64> postIds }
    struct Aggregate { 1: optional string label, 3: optional list<string> countryCodes, 4: optional list<i64> postIds }
    """),
    "later_branch_thrift",
)


def test_a_value_written_without_source_decodes_with_source_unset():
    found = codec.decode(rows.UthDailyPostLabel, codec.encode(LATER_BRANCH.Daily(label="SPAM", carried=2)))
    assert (found.label, found.carried, found.source) == ("SPAM", 2, None)


def test_the_later_branchs_clashing_fields_are_skipped():
    daily = codec.decode(rows.UthDailyPostLabel, codec.encode(LATER_BRANCH.Daily(label="SPAM", postIds=[1, 2])))
    written = LATER_BRANCH.Aggregate(label="SPAM", countryCodes=["DE"], postIds=[7])
    aggregate = codec.decode(rows.UthPostLabelAggregate, codec.encode(written))
    assert (daily.label, daily.source, aggregate.source, aggregate.postIds) == ("SPAM", None, None, [7])


@given(st.text(max_size=5), st.integers(0, 2**63 - 1))
def test_a_value_decodes_to_itself_and_every_cut_off_prefix_is_rejected(name, count):
    record = month_record(
        count, [label(name, "llm", {1: count}, postIds=[count])], [{"label": name, "activeDays": [1]}]
    )
    data = codec.encode(record)
    assert codec.decode(rows.UthUserMonthAggregate, data) == record
    for wrong in [data[:length] for length in range(len(data))] + [data + b"\0"]:
        with pytest.raises(codec.DamagedValue):
            codec.decode(rows.UthUserMonthAggregate, wrong)


@given(st.data())
def test_any_changed_byte_gives_a_record_or_a_clear_error(data):
    value = bytearray(codec.encode(month_record(3, [label("SPAM", "llm", {1: 2}, postIds=[5])])))
    value[data.draw(st.integers(0, len(value) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert isinstance(codec.decode(rows.UthUserMonthAggregate, bytes(value)), rows.UthUserMonthAggregate)
    except codec.DamagedValue as error:
        assert "UthUserMonthAggregate" in str(error)


def test_a_required_field_is_enforced():
    with pytest.raises(codec.DamagedValue, match="lacks monthBucket"):
        codec.decode(rows.UthUserMonthKey, codec.encode(rows.UthUserMonthKey(userId=1)))


@pytest.mark.parametrize(
    ("struct", "names"),
    [
        ("UthDailyEligiblePost", "userId authoredYyyymmdd count"),
        ("UthDailyPostLabel", "userId authoredYyyymmdd label carried removed asOfYyyymmdd "
                              "observationAgeDays isFinal postObservationDays source"),
        ("UthDailyAccountLabel", "userId dayYyyymmdd label"),
        ("UthDaysIncluded", "snapshotEpoch firstCoveredDay completeThroughDay generatedAtMs "
                            "postObservationDays finalThroughDay"),
        ("UthPostLabelAggregate", "label days source postIds"),
        ("UthAccountLabelAggregate", "label activeDays countryCodes"),
        ("UthUserMonthAggregate", "monthBucket daysIncluded eligiblePostAgg postLabelAgg "
                                  "accountLabelAgg brandSafetyAgg"),
    ],
)  # fmt: skip
def test_field_ids_below_20_are_those_of_the_original(struct, names):
    shared = {field.id: field.name for field in fields(getattr(rows, struct)) if field.id < 20}
    assert shared == dict(enumerate(names.split(), 1))
