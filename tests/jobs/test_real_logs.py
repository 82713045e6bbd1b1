"""Logs as platforms keep them: in local time, in pages, as JSON lists, and as tables of state."""

import json
import re
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.world import at, july
from uth_idl.action_words import ACTION_WORD
from uth_idl.errors import UthError
from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.engine.failures import explained
from uth_jobs.inputs import Inputs, datasets

SPAM = {"labelType": "'spam'", "actionType": "'Applied'"}


def read(spark, *parts, days=datasets.ALL_DAYS):
    with explained(), Inputs(spark, None, InputSettings(label_events=parts)) as inputs:
        return sorted(inputs.read(datasets.LABEL_EVENTS, days).rows.collect(), key=lambda row: row.tweetId)


def ms(text):
    return text and round(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


@pytest.mark.parametrize(
    ("settings", "meanings"),
    [
        (
            {},
            {
                "2026/07/30 09:00": "2026-07-30T09:00",
                "2026-07-30 9:00": "2026-07-30T09:00",
                "30.07.2026": "2026-07-30T00:00",
                "1.7.2026, 09:00:05.25": "2026-07-01T09:00:05.25",
                "30/07/2026 21:00 +02:00": "2026-07-30T19:00",
                "7/30/2026 9:05:00 PM": "2026-07-30T21:05",
                "July 3, 2026 at 12:30 am": "2026-07-03T00:30",
                "03-Dec-2026 12:30 PM": "2026-12-03T12:30",
                "Thu, 30 Jul 2026 09:00:00 GMT": "2026-07-30T09:00",
                "Thu Jul 30 09:00:00 -0100 2026": "2026-07-30T10:00",
                **dict.fromkeys(["01/07/2026", "30/07/26", "July 2026", "09:00", "30.07.2026 09:00 PST", "a b c d"]),
            },
        ),
        (
            {"time_zone": "America/Los_Angeles", "date_order": "month-first"},
            {
                "01/07/2026 02:00": "2026-01-07T10:00",
                "2026-07-30T02:00:05": "2026-07-30T09:00:05",
                "2026-07-30": "2026-07-30T07:00",
                "3/8/2026 1:00 PM": "2026-03-08T20:00",
                "2026-03-08 02:30": "2026-03-08T10:30",  # the clocks skipped it
                "2026-11-01 01:30": "2026-11-01T08:30",  # they showed it twice
                "2026-07-30T02:00:00+00": "2026-07-30T02:00",
                "1785376800000": "2026-07-30T02:00",
                "30/07/2026": None,
            },
        ),
        ({"date_order": "day-first"}, {"01/07/2026": "2026-07-01T00:00", "07/30/2026": None}),
    ],
)
def test_a_time_is_read_where_it_can_mean_only_one_thing(spark, tmp_path, settings, meanings):
    (tmp_path / "log.csv").write_text("tweetId;timestampMs\n" + "".join(f"{n};{t}\n" for n, t in enumerate(meanings)))
    rows = read(spark, DatasetSettings(str(tmp_path), columns=SPAM, **settings))
    assert {text: row.timestampMs for text, row in zip(meanings, rows, strict=True)} == {
        text: ms(meant) for text, meant in meanings.items()
    }


def test_a_local_timestamp_is_found_under_the_partition_of_its_local_day(spark, tmp_path):
    local, zoned = datetime.fromisoformat("2026-07-01T20:00"), datetime.fromisoformat("2026-07-02T00:00Z")
    for name, time in enumerate([pa.array([local], pa.timestamp("ns")), [local], [zoned]]):
        pq.write_table(pa.table({"tweetId": [1], "at": time}), tmp_path / f"{name}.parquet")
    log = DatasetSettings(str(tmp_path), partition="at", time_zone="Etc/GMT+4", columns=SPAM | {"timestampMs": "at"})
    assert [row.timestampMs for row in read(spark, log, days=july(2))] == [at(2)] * 3


def test_each_part_gives_its_own_event_of_a_row(spark, tmp_path):
    (tmp_path / "labels.csv").write_text(f"tweetId,source,since,lifted\n1,llm,{at(1)},{at(2)}\n2,manual,{at(3)},\n")
    applies = DatasetSettings(str(tmp_path), columns=SPAM | {"timestampMs": "since", "postKind": "'post'"})
    lift = SPAM | {"actionType": "'Removed'", "timestampMs": "lifted", "source": "NULL"}
    rows = read(spark, applies, DatasetSettings(str(tmp_path), where="lifted IS NOT NULL", columns=lift))
    found = sorted((row.timestampMs, row.tweetId, row.isApply, row.source) for row in rows)
    assert found == [(at(1), 1, True, "llm"), (at(2), 1, False, None), (at(3), 2, True, "manual")]


def test_each_page_of_joined_csv_is_read_by_its_own_header(spark, tmp_path):
    pages = f"id,tweetId,timestampMs,source\n9,1,{at(1)},llm\ntweetId,id,source,timestampMs\n2,9,manual,{at(2)}\n"
    (tmp_path / "log.csv").write_text(f'{pages}"new","timestampMs","tweetId"\nx,{at(3)},3\n')
    found = [
        (row.tweetId, row.timestampMs, row.source) for row in read(spark, DatasetSettings(str(tmp_path), columns=SPAM))
    ]
    assert found == [(1, at(1), "llm"), (2, at(2), "manual"), (3, at(3), None)]


@pytest.mark.parametrize("reader", [{}, {"format": "json", "options": {"multiLine": True}}])
def test_a_json_list_and_an_indented_object_are_read(spark, tmp_path, reader):
    rows = [{"tweetId": 2**62 + n, "timestampMs": at(1), "note": "],\n["} for n in range(5)]
    for name, text in enumerate([json.dumps(rows[:2]), json.dumps(rows[2:4], indent=1), json.dumps(rows[4], indent=1)]):
        (tmp_path / f"{name}.json").write_text(text)
    found = read(spark, DatasetSettings(str(tmp_path), columns=SPAM, **reader))
    assert [(row.tweetId, row["_fault"]) for row in found] == [(row["tweetId"], None) for row in rows]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ('[{"mod": "secret"}, 1', {"format": "json", "options": {"mode": "FAILFAST"}}),
        ('{"mod": "secret"}', {"columns": SPAM | {"tweetId": "to_number(mod, '99')"}}),
    ],
)
def test_no_error_of_an_engine_quotes_a_row(spark, tmp_path, text, settings):
    (tmp_path / "log.json").write_text(text)
    with pytest.raises(UthError) as caught:
        read(spark, DatasetSettings(str(tmp_path / "log.json"), **settings))
    assert "secret" not in str(caught.value)


def test_only_words_of_moderation_and_short_codes_pass_for_an_action():
    shown = ["removecomment", "Unban_User", "#modEventLabel", "Reviewed", "flagged", "2", "t"]
    hidden = ["kim", "kim_the_mod", "AutoMod", "banksy", "Addison", "110000000000000009"]
    assert [word for word in (*shown, *hidden) if re.match(ACTION_WORD, word)] == shown
