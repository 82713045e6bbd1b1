import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.command import attempt
from tests.importers.records import iso, save, snowflake, thread, tweet
from tests.world import at
from uth_importers.replies.rules import Caution, Error, Fault, sample_faults
from uth_importers.replies.taxonomy import LABELS


def changed(place, drop=None, **changes):
    sample = thread()
    sample["tweets"][place] |= changes
    sample["tweets"][place].pop(drop, None)
    return sample


CASES = [
    (thread(id=None), Error.MISSING_FIELD),
    (changed(2, drop="handle"), Error.MISSING_FIELD),
    (thread(labels="spam"), Error.MISTYPED_FIELD),
    (changed(0, verified="yes"), Error.MISTYPED_FIELD),
    (changed(0, role=["context"]), Error.MISTYPED_FIELD),
    (changed(0, bio=None), Error.MISTYPED_FIELD),
    (thread(platform="X"), Error.WRONG_PLATFORM),
    (thread(labels=[]), Error.NO_LABELS),
    (thread(labels=["spam", "spam"]), Error.REPEATED_LABEL),
    (thread(labels=[{"a": 1}]), Error.UNKNOWN_LABEL),
    (thread(tweets=[]), Error.NO_TWEETS),
    (changed(1, role="context"), Error.NO_AI_REPLY),
    (thread(tweets=[*thread()["tweets"], tweet(at(1), "context")]), Error.REPEATED_STATUS_ID),
    (changed(2, parent_status_id=snowflake(at(1, 2))), Error.OWN_PARENT),
    (changed(0, parent_status_id="1"), Error.MISSING_PARENT),
    (changed(0, handle="@a"), Error.HANDLE_WITH_AT),
    (changed(0, role="bystander"), Error.UNKNOWN_ROLE),
    (thread(collected_at="Feb 12"), Error.BAD_TIME),
    (changed(0, metrics={"like_count": -1}), Error.NEGATIVE_COUNT),
    (changed(2, status_id="12"), Caution.ODD_STATUS_ID),
    (changed(0, text=" "), Caution.BLANK_TEXT),
    (changed(0, metrics={"bookmarks": 1}), Caution.UNKNOWN_METRIC),
    (changed(0, parent_status_id=snowflake(at(1, 1)), created_at=iso(at(1, 1))), Caution.PARENT_CYCLE),
    (changed(2, role="context"), Caution.NO_EVIDENCE),
    (changed(1, drop="parent_status_id"), Caution.ABSENT_PARENT_KEY),
    (changed(0, follower_count=True), Caution.BOOLEAN_COUNT),
    (changed(1, created_at="2026-06-01T00:00:00"), Caution.OLDER_THAN_PARENT),
]


@pytest.mark.parametrize(("sample", "kind"), CASES, ids=[kind for _, kind in CASES])
def test_each_fault_is_found_and_no_other(sample, kind):
    assert [fault.kind for fault in sample_faults(sample)] == [kind]


def test_there_are_99_labels():
    assert len(LABELS) == 99


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@given(JSON)
def test_no_value_in_any_field_crashes_it(value):
    samples = [thread(**{name: value}) for name in thread()] + [
        changed(1, **{name: value}) for name in [*tweet(1, ""), "metrics"]
    ]
    assert all(isinstance(fault, Fault) for sample in samples for fault in sample_faults(sample))


def test_faults_are_listed_by_line_and_counted_by_kind(tmp_path):
    file = save(tmp_path / "r.jsonl", [thread(), thread(), [1]])
    file.write_bytes(file.read_bytes() + b"\n\xff\n" + b"[" * 100_000)
    result, printed = attempt("replies", "check", file, json=True), attempt("replies", "check", file).out
    found = json.loads(result.out)
    assert (result.status, [fault["line"] for fault in found["faults"]]) == (1, [2, 2, 3, 4, 5, 6])
    assert found["errorsByKind"] == {"not_an_object": 3, "repeated_id": 1}
    assert found["warningsByKind"] == {"reply_in_two_samples": 1, "blank_line": 1}
    assert "line 5: error: the line is not UTF-8 text" in printed and "4 errors on 4 lines" in printed


def test_warnings_fail_only_with_strict_and_wrong_arguments_exit_2(tmp_path):
    clean, warned = save(tmp_path / "a.jsonl.gz", [thread()]), save(tmp_path / "b.jsonl", [changed(0, text="")])
    calls = [(clean, "--strict"), (warned,), (warned, "--strict"), (tmp_path / "absent",), ()]
    assert [attempt("replies", "check", *call).status for call in calls] == [0, 0, 1, 2, 2]
