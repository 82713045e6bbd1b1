"""The contract of every store."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.stored import JULY, JUNE, month_record, month_values, publish, publish_users, publish_values
from uth_idl import codec
from uth_idl.errors import Refused, UthError
from uth_idl.settings import StoreSettings
from uth_idl.structs import rows
from uth_reporting.store import NothingPublished, Slot, open_store
from uth_reporting.store.released import STANDING, USERS, post_states_bucket


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def opener(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    return lambda create=False: open_store(str(tmp_path), StoreSettings(url), create=create)


@pytest.fixture
def store(opener):
    with opener(create=True) as store:
        publish(store, {1: month_record(10), 2: month_record(10)})
        yield store


def posts(stored):
    return stored.value and codec.decode(rows.UthUserMonthAggregate, stored.value).eligiblePostAgg[0].count


def served(store, month=JULY):
    return {user: posts(holdings.months[month]) for user, holdings in store.scan(month)}


def test_a_store_that_was_never_published_to_says_so(opener):
    with pytest.raises(NothingPublished):
        opener()


def test_a_publish_replaces_its_month_whole_and_no_other(store):
    publish(store, {1: month_record(7, month=JUNE)}, JUNE)
    publish(store, {2: month_record(20), 3: month_record(20)})
    assert (served(store), served(store, JUNE)) == ({2: 20, 3: 20}, {1: 7})
    assert [(found.month, found.users) for found in store.publications()] == [(JUNE, 1), (JULY, 2)]


def test_a_scan_is_in_order_of_id_over_many_pages_and_includes_users_without_a_row(store):
    ids = [-(2**63), *range(2, 5_100), 2**63 - 1]
    publish(store, dict.fromkeys(reversed(ids), month_record(1)))
    publish_users(store, {1: {}, 2: {}})
    assert list(served(store)) == sorted([*ids, 1])


def test_a_reader_sees_the_old_month_until_the_switch(store, opener):
    with opener() as reader:
        with store.publishing([Slot.reports(JULY)]) as versions:
            store.load(versions[Slot.reports(JULY)], month_values({1: month_record(20)}))
            assert served(reader) == {1: 10, 2: 10}
        assert served(reader) == {1: 20}


def test_a_scan_that_has_begun_stays_with_its_version(store, opener):
    publish(store, dict.fromkeys(range(6_000), month_record(10)))
    with opener() as reader:
        scan = reader.scan(JULY)
        next(scan)
        for count in (20, 30):
            publish(store, {1: month_record(count)})
        assert [posts(holdings.months[JULY]) for _, holdings in scan] == [10] * 5_999


def test_a_read_never_mixes_two_versions(store, opener):
    done = threading.Event()

    def read():
        seen = set()
        with opener() as reader:
            while not done.is_set():
                stored = reader.read(1).months[JULY]
                seen.add((posts(stored), codec.decode(rows.UthUserMonthAggregate, stored.coverage).lateLabelAgg == []))
        return seen

    with ThreadPoolExecutor() as pool:
        seen = pool.submit(read)
        for _ in range(15):
            publish(store, {1: month_record(20)}, lateLabelAgg=[])
            publish(store, {1: month_record(10)})
        done.set()
    assert seen.result() and seen.result() <= {(10, False), (20, True)}


def test_a_failed_publish_leaves_the_old_month_served_and_the_next_one_is_clean(store):
    with pytest.raises(ZeroDivisionError), store.publishing([Slot.reports(JULY)]) as versions:
        store.load(versions[Slot.reports(JULY)], month_values({9: month_record(20)}))
        raise ZeroDivisionError
    assert served(store) == {1: 10, 2: 10}
    publish(store, {1: month_record(30)})
    assert served(store) == {1: 30}


def test_a_rollback_serves_the_previous_version_once(store):
    for count in (20, 30):
        publish(store, {1: month_record(count)})
    store.roll_back(JULY)
    assert served(store) == {1: 20}
    with pytest.raises(Refused, match="no previous version"):
        store.roll_back(JULY)


def test_a_rollback_takes_the_standing_and_all_post_states_out_of_service_unless_it_is_refused(store):
    for slot in (Slot.standing(), Slot.post_states(JUNE), Slot.post_states(JULY)):
        publish_values(store, slot, [(-1, b"coverage"), (1, b"value")])
    with pytest.raises(Refused):
        store.roll_back(JULY)
    held = store.read(1, with_decisions=True)
    assert held.standing and set(held.post_states) == {JUNE, JULY}
    for had_standing in (True, False):
        publish(store, {1: month_record(20)})
        assert store.roll_back(JULY) is had_standing
        held = store.read(1, with_decisions=True)
        assert (held.standing, held.post_states, store.publications()[0].is_rolled_back) == (None, {}, True)


def test_a_patch_replaces_adds_and_deletes_its_own_values_at_one_moment(store, opener):
    standing, nothing = Slot.standing(), codec.encode(rows.UthUserDecisions())
    publish_values(store, standing, [(-1, b"monday"), (1, b"stays"), (2, b"old"), (3, b"goes")])

    def held():
        found = [reader.read(user, with_decisions=True).standing for user in (1, 2, 3, 4)]
        return found[0].coverage, [one.value for one in found]

    with opener() as reader, store.staging([standing]) as versions:
        store.load(versions[standing], [(-1, b"tuesday"), (2, b"new"), (3, nothing), (4, b"added")])
        assert held() == (b"monday", [b"stays", b"old", b"goes", None])
        store.serve(versions, patches=[standing])
        assert held() == (b"tuesday", [b"stays", b"new", None, b"added"])
    assert store.size(versions[standing]) == 0


def test_integer_buckets_name_the_same_slots(store):
    slots = {
        JULY.bucket: Slot.reports(JULY),
        USERS: Slot.users(),
        STANDING: Slot.standing(),
        post_states_bucket(JULY): Slot.post_states(JULY),
    }
    with store.publishing(list(slots)) as versions:
        store.load(versions[JULY.bucket], month_values({}))
    for bucket, slot in slots.items():
        assert store.served_version(slot) == store.served_version(bucket) == versions[bucket]


def test_two_versions_are_set_side_by_side(store):
    with store.staging([Slot.users(), Slot.standing()]) as versions:
        old, new = versions.values()
        store.load(old, [(-1, b"--"), (1, b"aa"), (3, b"aa"), (4, b"aa")])
        store.load(new, [(2, b"bb"), (3, b"ab"), (4, b"ba"), (5, b"bb")])
        expected = [(1, b"aa", None), (2, None, b"bb"), (3, b"aa", b"ab"), (4, b"aa", b"ba"), (5, None, b"bb")]
        assert list(store.side_by_side(old, new)) == expected
        assert store.differing(old, new, slice(1, None)) == {1, 2, 3, 5}


def test_a_second_publisher_stops_with_a_clear_message(store, opener):
    with opener() as other, store.publishing([]), pytest.raises(UthError, match="another command is writing"):
        publish(other, {})


def test_a_suspension_outlasts_a_publish_until_it_is_lifted(store):
    store.set_suspended(1, True)
    publish(store, {1: month_record(20)})
    assert (store.read(1).suspended, store.read(2).suspended) == (True, False)
    store.set_suspended(1, False)
    assert not store.read(1).suspended


def test_an_erased_user_is_gone_from_the_previous_version_too(store):
    publish(store, {1: month_record(20), 2: month_record(20)})
    publish_users(store, {1: {}})
    store.erase([1])
    store.roll_back(JULY)
    assert (served(store), store.read(1).user, store.publications()[0].users) == ({2: 10}, None, 1)


def test_old_months_expire(store):
    publish(store, {}, JUNE)
    store.expire(before=JULY)
    assert list(store.read(1).months) == [JULY]


def test_a_store_of_a_newer_format_is_refused(tmp_path):
    open_store(str(tmp_path), StoreSettings(), create=True).close()
    with sqlite3.connect(tmp_path / "serving.sqlite") as db:
        db.execute("UPDATE uth_format SET format = 99")
    with pytest.raises(Refused, match="has format 99"):
        open_store(str(tmp_path), StoreSettings())


@pytest.mark.postgres
def test_postgres_takes_a_repeated_task_and_recovers_from_lost_connections(postgres_url, tmp_path):
    with open_store(str(tmp_path), StoreSettings(postgres_url), create=True) as store:
        with store.publishing([Slot.reports(JULY)]) as versions:
            for _ in range(2):
                store.load(versions[Slot.reports(JULY)], month_values({1: month_record(10)}))
        with psycopg.connect(postgres_url) as admin:
            others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            admin.execute(f"SELECT pg_terminate_backend(pid, 5000) {others}")
        assert served(store) == {1: 10}


@pytest.mark.postgres
@pytest.mark.parametrize(
    "wrong", [lambda url: url + "_absent", lambda url: url.replace("ter2", "@ter2"), lambda url: url + "?%"]
)
def test_postgres_errors_never_show_the_password(postgres_url, tmp_path, wrong):
    with pytest.raises(UthError) as error:
        open_store(str(tmp_path), StoreSettings(wrong(postgres_url)))
    assert "ter2" not in str(error.value)
