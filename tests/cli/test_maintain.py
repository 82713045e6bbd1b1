"""Retention, on files of real ages and on more than one month."""

import os
import re
import time

import pytest

from tests.command import attempt, table, uth
from tests.scenario import SERVED, SETTINGS

DAY = 86_400


def age(folder, days):
    """Moves all that a table's files and its log say about time into the past."""

    def earlier(match):
        return f"{match[1]}{int(match[2]) - days * DAY * 1000}"

    for file in folder.glob("_delta_log/*.json"):
        file.write_text(
            re.sub(r'("(?:deletionTimestamp|modificationTime|timestamp)":)(\d{13})', earlier, file.read_text())
        )
    for checksum in folder.glob("_delta_log/*.crc"):
        checksum.unlink()
    for file in folder.rglob("*"):
        os.utime(file, (time.time() - days * DAY,) * 2)


@pytest.mark.on_spark
def test_old_file_hours_keeps_a_file_that_long_and_no_longer(house, tmp_path):
    (old,) = house["warehouse"].glob("users/*.parquet")
    uth("users", input=tmp_path / "input", **house)
    age(old.parent, days=10)
    aged = tmp_path / "aged"  # under another name, since Spark remembers the log of a path
    house["warehouse"].rename(aged)
    for other in (folder for folder in aged.iterdir() if folder.is_dir() and folder.name != "users"):
        other.rename(tmp_path / other.name)
    for hours, is_kept in ((720, True), (216, False)):
        house["config"].write_text(f"{SETTINGS}[retention]\nold_file_hours = {hours}")
        uth("maintain", warehouse=aged, config=house["config"])
        assert (aged / "users" / old.name).exists() == is_kept
    assert len(table(aged, "users")) == 4


def test_old_months_leave_the_tables_and_the_store_and_catching_up_does_not_bring_them_back(house, tmp_path):
    catch_up = {"catch_up": True, "to": "2026-09-07", "input": tmp_path / "input"}
    house["config"].write_text(SETTINGS + "[retention]\nmonths = 1")
    uth("run", **catch_up, **house)
    assert "[retention]" in attempt("maintain", warehouse=house["warehouse"]).refusal()
    assert "months before 2026-08 are deleted" in uth("maintain", **house).out
    uth("run", **catch_up, **house)
    assert {row["monthBucket"] for row in table(house["warehouse"], "user_months")} == {202608, 202609}
    assert "not published" in attempt("report", user=1, **house, **SERVED).refusal(3)
