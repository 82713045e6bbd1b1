"""Spark for so little data that all its time goes into loading, compiling and planning."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from uth_idl.places import local_path
from uth_idl.settings import InputSettings

MOST_BYTES = 8 << 20

CONF = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.constraintPropagation.enabled": "false",
}
QUICK_COMPILER = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
"""With the cache that the quick compiler gets by default, a run has died."""


def _sizes(place: Path) -> Iterator[int]:
    if place.is_file():
        yield place.stat().st_size
    for folder, _, files in os.walk(place, followlinks=True):
        yield from (Path(folder, name).stat().st_size for name in files)


def is_small(locations: Iterable[str], inputs: InputSettings) -> bool:
    """Whether all that a command can read lies on this machine, and is at most MOST_BYTES."""
    datasets = inputs.every_part
    if not all(given.is_at_a_path for given in datasets):
        return False
    total = 0
    for place in map(local_path, [*locations, *(given.path for given in datasets if given.path)]):
        if place is None:
            return False
        with suppress(OSError):  # the command itself will say what is wrong
            for size in _sizes(place):
                if (total := total + size) > MOST_BYTES:
                    return False
    return True
