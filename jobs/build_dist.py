"""Builds what spark-submit needs into a folder: uth.zip for --py-files, Delta's jars, and the entry script."""

import shutil
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from uth_idl.settings import SparkSettings
from uth_jobs.engine.archive import build_zip
from uth_jobs.engine.jvm import start_jvm

_ROOT = Path(__file__).parents[1]


def copy_jars(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.jar"):
        old.unlink()
    with start_jvm(SparkSettings(master="local[1]")) as spark:
        for jar in str(spark.conf.get("spark.jars")).split(","):
            shutil.copy(unquote(urlsplit(jar).path), folder)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    build_zip(out / "uth.zip")
    copy_jars(out / "jars")
    shutil.copy(_ROOT / "jobs" / "submit.py", out)
