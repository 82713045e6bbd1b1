"""What differs under spark-submit, as far as it shows without a cluster."""

import pytest

from uth_idl.errors import Refused
from uth_idl.settings import Settings
from uth_jobs.engine import engine_of, failures
from uth_jobs.running.publish import require_store
from uth_jobs.warehouse import Warehouse


def test_the_broadcast_is_held_to_what_the_heap_allows(classic):
    assert engine_of(classic).rows_that_fit_a_broadcast() == 2 * 2**30 // 250


def test_in_cluster_deploy_mode_a_sqlite_store_is_refused(classic, tmp_path):
    conf = classic.sparkContext._conf
    conf.set("spark.submit.deployMode", "cluster")
    try:
        with pytest.raises(Refused, match="would vanish with the driver"):
            require_store(Warehouse(classic, str(tmp_path), Settings()))
    finally:
        conf.set("spark.submit.deployMode", "client")


def test_the_advice_on_memory_names_what_spark_submit_reads(classic, monkeypatch):
    assert "[spark] driver_memory" in str(failures._explain("java.lang.OutOfMemoryError"))
    monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "1")
    assert "--driver-memory" in str(failures._explain("java.lang.OutOfMemoryError"))
