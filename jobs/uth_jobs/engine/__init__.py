"""Whatever differs between the ways of running Spark. Only this package knows the JVM."""

import sys
from typing import cast

from pyspark.sql import SparkSession

from uth_idl.errors import needing_extra
from uth_jobs.engine.base import Engine


def engine_of(spark: SparkSession) -> Engine:
    # Each is imported only when it is used, since each needs packages that the others do not.
    if type(spark).__module__.startswith("pyspark.sql.connect"):
        with needing_extra("connect"):
            from uth_jobs.engine.connect import Connect

        sail = sys.modules.get(f"{__name__}.sail")  # only a session that we started is known to be Sail
        return cast(Engine, sail.Sail(spark)) if sail and sail.is_sail(spark) else Connect(spark)
    from uth_jobs.engine.classic import Classic

    return Classic(spark)
