"""A SQLite store that changes under its reader, and readers that may not write."""

import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.processes import serving
from tests.site import LABELLED, NOW, bearer, build_site
from tests.stored import JULY, month_record, publish
from uth_idl.errors import UthError
from uth_reporting.store.sqlite import SqliteStore

NOBODY = 65_534


def publish_to(file, users):
    with SqliteStore(file, create=True) as store:
        publish(store, dict.fromkeys(users, month_record()))


def test_a_server_follows_a_store_that_is_deleted_published_again_and_replaced(tmp_path):
    site, file = build_site(tmp_path), tmp_path / "serving.sqlite"
    shutil.copy(file, tmp_path / "backup")
    with serving(*site, "--now", NOW) as address, httpx.Client(base_url=address, headers=bearer(LABELLED)) as client:

        def state():
            return client.get("/readyz").status_code, client.get("/v1/me/report").status_code

        assert state() == (200, 200)
        file.unlink()
        assert state() == (503, 503)
        metrics = client.get("/metrics").text
        assert "uth_newest_month_age_seconds +Inf" in metrics and "uth_expected_month_pending 1.0" in metrics
        publish_to(file, [LABELLED])
        with SqliteStore(file) as store:
            store.set_suspended(LABELLED, True)
        assert state() == (200, 403)
        shutil.copy(tmp_path / "backup", tmp_path / "copy").replace(file)
        assert state() == (200, 200)
        with SqliteStore(file) as store:
            store.set_suspended(LABELLED, True)
        assert state() == (200, 403)
        shutil.copyfile(tmp_path / "backup", file)  # in place
        assert state() == (200, 200)


def as_another_account(check):
    """Root may write anywhere, so the check runs in a child that has given that up."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            if os.geteuid() == 0:
                os.setuid(NOBODY)
            status = 0 if check() else 2
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("has_side_files", [True, False], ids=["as published", "the file alone"])
@pytest.mark.parametrize("folder_mode", [0o555, 0o777], ids=["read-only", "open to all"])
def test_another_account_reads_and_leaves_no_file_behind(has_side_files, folder_mode):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        publish_to(folder / "s.sqlite", [1])
        for file in folder.iterdir():
            file.chmod(0o444)
            if not has_side_files and file.name != "s.sqlite":
                file.unlink()
        before = sorted(folder.iterdir())
        folder.chmod(folder_mode)
        assert as_another_account(lambda: SqliteStore(folder / "s.sqlite").read(1).months[JULY].value) == 0
        assert sorted(folder.iterdir()) == before


def test_a_reader_of_the_file_alone_sees_a_later_write_and_a_scan_that_it_disturbs_fails(tmp_path):
    publish_to(tmp_path / "first", [1, 2])
    file = shutil.copy(tmp_path / "first", tmp_path / "s.sqlite")
    with SqliteStore(file) as reader:
        scan = reader.scan(JULY)
        next(scan)
        with SqliteStore(file) as writer:
            writer.set_suspended(1, True)
        with pytest.raises(UthError, match="was written while it was being read"):
            list(scan)
        assert reader.read(1).suspended


def test_too_old_a_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UthError, match=r"SQLite 3\.35 or later is needed"):
        SqliteStore(tmp_path / "s.sqlite", create=True)
