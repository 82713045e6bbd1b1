"""Our code and the pure-Python libraries that it needs in a task, as one zip for nodes that have neither."""

import zipfile
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path

_PACKAGES = ("uth_cli", "uth_idl", "uth_importers", "uth_jobs", "uth_net", "uth_reporting")
_LIBRARIES = (
    "attrs", "cattrs", "click", "delta-spark", "filelock", "ijson", "importlib_metadata", "platformdirs", "ply",
    "thriftpy2", "typing_extensions", "zipp",
)  # fmt: skip
_LEFT_OUT = (".so", ".pyd", ".dylib", ".c", ".pyc")


def _files() -> Iterator[tuple[str, Path]]:
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        files = filter(Path.is_file, sorted(folder.rglob("*")))
        yield from ((file.relative_to(folder.parent).as_posix(), file) for file in files)
    for library in _LIBRARIES:
        yield from (
            (str(file), Path(str(file.locate()))) for file in metadata.files(library) or () if ".." not in file.parts
        )


def build_zip(target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in _files():
            if name == "thriftpy2/_compat.py":  # a zip cannot hold native code, so it is told that it has none
                archive.writestr(name, file.read_bytes() + b"\nCYTHON = False\n")
            elif file.suffix not in _LEFT_OUT:
                archive.writestr(name, file.read_bytes())
