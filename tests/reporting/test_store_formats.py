"""Stores with the tables of earlier releases."""

import sqlite3
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.stored import JULY, JUNE, publish_values
from uth_idl.errors import Refused, UthError
from uth_idl.settings import StoreSettings
from uth_reporting.store import Holdings, Slot, StoredMonth, open_store

TO_FORMAT_2 = """; CREATE TABLE uth_identity (identity TEXT PRIMARY KEY); INSERT INTO uth_identity VALUES ('kept');
                 UPDATE uth_format SET format = 2"""
# The column `month`, the served version, and the previous one. June's version 7 was rolled back.
PUBLISHED = [(202606, 1, None), (202607, 3, 2), (0, 4, None), (-2, 5, None), (-202607, 6, None)]
on_postgres = pytest.mark.parametrize("url", [pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True)


def stored(version):
    return StoredMonth(b"coverage %d" % version, b"value %d" % version)


class OldStore:
    def __init__(self, folder, url, store_format):
        self.folder, self.url, self.format = folder, url, store_format
        schema = Path(__file__).with_name("store_format_1.sql").read_text() + TO_FORMAT_2 * (store_format == 2)
        for statement in schema.format(blob="BYTEA" if url else "BLOB").split(";"):
            self.sql(statement)
        for month, *versions in PUBLISHED[: 3 if store_format == 1 else None]:
            self.sql("INSERT INTO uth_published VALUES (?, ?, ?)", month, *versions)
            for version in filter(None, versions):
                coverage, value = stored(version)
                self.sql("INSERT INTO uth_versions VALUES (?, ?, ?, 2, 1000)", version, month, coverage)
                self.sql("INSERT INTO uth_values VALUES (?, 1, ?), (?, 2, ?)", version, value, version, value)
        self.sql("INSERT INTO uth_versions VALUES (7, 202606, NULL, 2, 2000)")
        self.sql("INSERT INTO uth_suspensions VALUES (1)")
        self.holdings = Holdings({JUNE: stored(1), JULY: stored(3)}, stored(4).value, suspended=True, has_users=True)
        if store_format == 2:
            self.holdings.standing, self.holdings.post_states = stored(5), {JULY: stored(6)}

    def sql(self, statement, *values):
        db = psycopg.connect(self.url) if self.url else sqlite3.connect(self.folder / "serving.sqlite")
        with closing(db):
            if not self.url:
                db.execute("PRAGMA journal_mode = WAL")
            cursor = db.execute(statement.replace("?", "%s") if self.url else statement, values)
            found = cursor.fetchall() if cursor.description else None
            db.commit()
        if not self.url:  # every release leaves the log's side files in place, as a read-only connection does
            with closing(sqlite3.connect(f"file:{self.folder}/serving.sqlite?mode=ro", uri=True)) as db:
                db.execute("PRAGMA schema_version")
        return found

    def open(self, create=False):
        return open_store(str(self.folder), StoreSettings(self.url), create=create)

    def upgrade(self):
        self.open(create=True).close()

    def format_now(self):
        return self.sql("SELECT format FROM uth_format")[0][0]

    def assert_whole(self, store):
        assert store.read(1, with_decisions=True) == self.holdings
        assert store.read(2) == Holdings(self.holdings.months, self.holdings.user, has_users=True)
        assert [user for user, _ in store.scan(JULY)] == [1, 2]
        found = [(one.month, one.previous, one.is_rolled_back) for one in store.publications()]
        assert found == [(JUNE, None, True), (JULY, 2, False)]
        assert self.format == 1 or store.identity() == "kept"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture(params=[1, 2])
def old(request, tmp_path, url):
    return OldStore(tmp_path, url, request.param)


def test_a_reader_finds_it_whole_before_and_after_the_upgrade(old):
    with old.open() as reader, old.open() as scanner:
        old.assert_whole(reader)
        assert old.format_now() == old.format
        scan = scanner.scan(JULY)
        next(scan)
        old.upgrade()
        assert (old.format_now(), [user for user, _ in scan]) == (3, [2])
        old.assert_whole(reader)
        assert len(list(scanner.scan(JULY))) == 2


def test_no_read_fails_during_the_upgrade(old):
    done, begun = threading.Event(), threading.Barrier(3, timeout=30)

    def read():
        with old.open() as reader:
            begun.wait()
            while not done.is_set():
                old.assert_whole(reader)

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            begun.wait()
            old.upgrade()
        finally:
            done.set()
    for reader in readers:
        reader.result()


def test_a_dry_run_a_suspension_an_erasure_and_a_refused_rollback_leave_the_format(old):
    with old.open() as store:
        with store.staging([Slot.reports(JULY)]) as versions:
            store.load(versions[Slot.reports(JULY)], [(9, b"staged")])
        with pytest.raises(Refused, match="no previous version"):
            store.roll_back(JUNE)
        old.assert_whole(store)
        store.erase([1])
        store.set_suspended(2, True)
        assert (store.read(1).user, store.suspensions(), old.format_now()) == (None, {2}, old.format)


@pytest.mark.parametrize(
    ("write", "july"),
    [
        (lambda store: publish_values(store, Slot.reports(JULY), zip((-1, 1), stored(8), strict=True)), stored(8)),
        (lambda store: store.roll_back(JULY), stored(2)),
        (lambda store: store.withdraw([JULY]), None),
        (lambda store: store.withdraw_decisions(), stored(3)),
    ],
    ids=["publish", "roll back", "withdraw", "withdraw decisions"],
)
def test_a_change_of_what_is_served_upgrades_it(old, write, july):
    with old.open() as store:
        write(store)
        months = store.read(1).months
        assert (months[JUNE], months.get(JULY), old.format_now()) == (stored(1), july, 3)


def test_an_upgrade_that_fails_half_way_changes_nothing(old):
    old.sql("CREATE TABLE uth_served (in_the_way INTEGER)")
    with pytest.raises(UthError, match="failed"):
        old.upgrade()
    old.sql("DROP TABLE uth_served")
    with old.open() as reader:
        old.assert_whole(reader)
        old.upgrade()
        old.assert_whole(reader)


@on_postgres
def test_a_role_that_may_only_read_keeps_its_privileges(old):
    role = f"reader_{uuid.uuid4().hex}"
    old.sql(f"CREATE ROLE {role}")
    old.sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    with open_store(str(old.folder), StoreSettings(f"{old.url}?options=-crole%3D{role}")) as reader:
        old.assert_whole(reader)
        old.upgrade()
        old.assert_whole(reader)


@on_postgres
def test_an_upgrade_gives_way_to_a_backup_before_readers_time_out(old):
    with psycopg.connect(old.url) as backup, pytest.raises(UthError, match="lock timeout"):
        backup.execute("SELECT * FROM uth_versions")
        old.upgrade()
    assert old.format_now() == old.format
