"""Spark with its driver's JVM beside this process: started by us, by spark-submit or by a notebook."""

from functools import cached_property

from delta import DeltaTable
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from uth_jobs.engine.base import Engine, RowFunction
from uth_jobs.engine.delta_tables import DeltaTables
from uth_jobs.engine.hadoop import HadoopFiles


class ClassicTables(DeltaTables):
    def exists(self, path: str) -> bool:
        return DeltaTable.isDeltaTable(self.spark, path)

    def delta_table(self, path: str) -> DeltaTable:
        return DeltaTable.forPath(self.spark, path)


class Classic(Engine):
    @property
    def tables(self) -> ClassicTables:
        return ClassicTables(self.spark)

    @cached_property
    def files(self) -> HadoopFiles:
        return HadoopFiles(self.spark)

    @property
    def is_on_this_machine(self) -> bool:
        return str(self.spark.sparkContext.master).startswith("local")

    @property
    def has_lasting_disk(self) -> bool:
        # On Kubernetes, the driver's pod submits the job again in client mode, and sets the second of these.
        conf = self.spark.sparkContext.getConf()
        return (
            conf.get("spark.submit.deployMode") != "cluster" and conf.get("spark.kubernetes.submitInDriver") != "true"
        )

    def keep(self, frame: DataFrame) -> DataFrame:
        """A checkpoint also drops the plan, which Spark would go through again for each frame that is built on it.

        It could not be computed again if an executor were lost, so it is for one machine only.
        """
        return frame.localCheckpoint() if self.is_on_this_machine else super().keep(frame)

    def progress(self) -> tuple[int, int]:
        tracker = self.spark.sparkContext.statusTracker()
        stages = [info for stage in tracker.getActiveStageIds() if (info := tracker.getStageInfo(stage))]
        return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)

    def map_rows(self, frame: DataFrame, function: RowFunction, schema: StructType) -> DataFrame:
        # Arrow would be quicker, but the nodes of a cluster need not have pyarrow.
        return self.spark.createDataFrame(frame.rdd.mapPartitions(function), schema, verifySchema=False)
