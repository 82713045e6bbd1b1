"""PostgreSQL behind a pooler, under a lock, and through an outage."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from tests.postgres import pgbouncer
from tests.processes import free_port, serving, wait_for
from tests.site import token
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


def test_after_a_restart_no_request_fails_and_a_sign_out_ends_its_session(postgres_url, tmp_path):
    with opened(postgres_url) as store:
        publish(store, {1: month_record()})
    (tmp_path / "uth.toml").write_text(f'[store]\nurl = "{postgres_url}"')

    def end_every_connection():
        """As a restart does, which the other tests of this server would not survive."""
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        with psycopg.connect(postgres_url) as admin:
            assert admin.execute(f"SELECT pg_terminate_backend(pid, 60000) {others}").fetchall()

    with serving("--warehouse", tmp_path, "--config", tmp_path / "uth.toml") as address, ThreadPoolExecutor(8) as pool:
        session = dict(httpx.post(f"{address}sign-in", data={"token": token(1)}).cookies)
        with httpx.Client(base_url=address, cookies=session, timeout=60) as client:
            for _ in range(3):
                assert set(pool.map(lambda _: client.get("/").status_code, range(40))) == {200}
                end_every_connection()
            assert client.post("/sign-out").status_code == 303
        assert httpx.get(address, cookies=session).status_code == 401
