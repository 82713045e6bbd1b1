"""PostgreSQL behind a pooler, under a lock, and through an outage."""

import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.postgres import pgbouncer
from tests.processes import free_port, wait_for
from tests.stored import JULY, month_record, publish
from uth_idl.errors import UthError
from uth_idl.settings import StoreSettings
from uth_reporting.store import open_store

pytestmark = pytest.mark.postgres


def opened(url, **settings):
    return open_store("nowhere", StoreSettings(url, **settings), create=True)


def test_behind_pgbouncer_every_read_works_and_no_lock_is_left(postgres_url):
    with pgbouncer(postgres_url, free_port()) as url, opened(url) as store, opened(url) as other:
        for count in (10, 20, 30):
            publish(store, {1: month_record(count)})
            publish(other, {1: month_record(count)})
        with store.publishing([]), pytest.raises(UthError, match="another command is writing"):
            publish(other, {})
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(lambda _: store.read(1).months[JULY].value, range(300)))
        store.erase([1])
        with psycopg.connect(postgres_url) as admin:
            assert admin.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").fetchall() == [(0,)]


def test_no_statement_waits_for_ever(postgres_url):
    with opened(postgres_url, statement_seconds=1) as store, psycopg.connect(postgres_url) as admin:
        admin.execute("LOCK uth_suspensions")
        for blocked in (lambda: store.read(1), lambda: store.set_suspended(1, True)):
            with pytest.raises(UthError, match="statement timeout"):
                blocked()


def test_the_first_read_after_an_outage_is_answered(postgres_url):
    """The pooler stands between as the part that goes away. A pool that backs off would sleep past the read's wait."""
    port = free_port()
    with pgbouncer(postgres_url, port) as url:
        store = opened(url)
        publish(store, {1: month_record()})
    with store:
        back_at = time.monotonic() + 17

        def fail_to_read():
            with pytest.raises(UthError):
                store.read(1)
            return time.monotonic() > back_at

        wait_for(fail_to_read)
        with pgbouncer(postgres_url, port):
            assert store.read(1).months[JULY].value
