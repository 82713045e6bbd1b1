import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F

from uth_jobs.columns.hashes import hash_of


def test_a_file_whose_rows_are_all_alike_is_hashed_as_xxhash64_would(spark, tmp_path):
    pq.write_table(pa.table({"post": [7, 7, 7], "label": ["SPAM"] * 3}), tmp_path / "alike.parquet")
    (expected,) = spark.range(1).select(F.xxhash64(F.lit(7).cast("long"), F.lit("SPAM"))).first()
    found = spark.read.parquet(str(tmp_path / "alike.parquet")).select(hash_of("post", "label")).collect()
    assert [row[0] for row in found] == [expected] * 3
