"""`uth`, with a Connect client that refuses what serverless Spark is reported to refuse."""

import sys

from pyspark.errors import AnalysisException
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.functions import builtin

from uth_cli.main import run

ALLOWED = ("spark.sql.session.timeZone", "spark.sql.shuffle.partitions", "spark.sql.ansi.enabled")


def refuse(*arguments, **options):
    raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] that is not supported")


def only_allowed(method):
    """PySpark itself asks for properties too, and would be answered."""

    def checked(conf, key, *arguments):
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("uth_")
        return refuse() if is_ours and key not in ALLOWED else method(conf, key, *arguments)

    return checked


if __name__ == "__main__":
    for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"):
        setattr(DataFrame, name, refuse)
    for name in ("get", "set", "unset"):
        setattr(RuntimeConf, name, only_allowed(getattr(RuntimeConf, name)))
    builtin.input_file_name = refuse
    sys.exit(run(sys.argv[1:]))
