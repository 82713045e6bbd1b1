import random

import pytest
from pyspark.sql import functions as F
from thriftpy2.thrift import TType

from tests.plans import frame_of
from uth_idl import codec
from uth_idl.structs import Kind, fields, from_dict, inputs, rows
from uth_jobs.engine import engine_of

SCALARS = {
    TType.BOOL: [True, False],
    TType.I32: [0, -1, 31, 32, 2**31 - 1, -(2**31)],
    TType.I64: [0, -1, 31, 2**32, 2**53 + 1, 2**63 - 1, -(2**63)],
    TType.STRING: ["", "SPAM", "naïve ☃ 😀", "\0\t"],
}


def any_value(chance, kind):
    if kind.item:
        return [any_value(chance, kind.item) for _ in range(chance.choices([0, 1, 2, 3, 4, 33], [9] * 5 + [1])[0])]
    if kind.struct:
        return {field.name: any_value(chance, field.kind) for field in fields(kind.struct) if chance.random() < 0.8}
    return chance.choice(SCALARS[kind.code])


@pytest.mark.parametrize("struct", [rows.UthUserMonthAggregate, inputs.User], ids=["month", "user"])
def test_spark_writes_the_same_bytes_as_thriftpy2(spark, struct):
    chance = random.Random(5)
    values = [any_value(chance, Kind(TType.STRUCT, struct)) for _ in range(200)]
    frame = frame_of(spark, struct, values)
    found = engine_of(spark).encoded_pairs(
        frame if "userId" in frame.columns else frame.withColumn("userId", F.lit(1)), struct
    )
    assert [bytes(value) for _, value in found] == [codec.encode(from_dict(struct, value)) for value in values]
