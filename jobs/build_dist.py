"""Builds what spark-submit needs into a folder: uth.zip for --py-files, Delta's jars, and the entry script."""

import shutil
import sys
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from uth_idl.settings import SparkSettings
from uth_jobs.session import start

_ROOT = Path(__file__).parents[1]
_LIBRARIES = (
    "attrs", "cattrs", "click", "delta-spark", "filelock", "ijson", "importlib_metadata", "ply", "thriftpy2",
    "typing_extensions", "zipp",
)  # fmt: skip
_LEFT_OUT = (".so", ".pyd", ".dylib", ".c", ".pyc")


def _files() -> Iterator[tuple[str, Path]]:
    for file in sorted(_ROOT.glob("*/uth_*/**/*.*")):
        yield file.relative_to(_ROOT).as_posix().partition("/")[2], file
    for library in _LIBRARIES:
        yield from (
            (str(file), Path(str(file.locate()))) for file in metadata.files(library) or () if ".." not in file.parts
        )


def build_zip(target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in _files():
            if file.suffix not in _LEFT_OUT:
                # A zip cannot hold native code, so thriftpy2 is told that it has none.
                archive.writestr(name, file.read_bytes() + b"\nCYTHON = False\n" * (name == "thriftpy2/_compat.py"))


def copy_jars(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.jar"):
        old.unlink()
    with start(SparkSettings(master="local[1]")) as spark:
        for jar in str(spark.conf.get("spark.jars")).split(","):
            shutil.copy(unquote(urlsplit(jar).path), folder)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    build_zip(out / "uth.zip")
    copy_jars(out / "jars")
    shutil.copy(_ROOT / "jobs" / "submit.py", out)
