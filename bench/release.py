"""The source of a release, from the git history."""

import os
import subprocess
from pathlib import Path

FIRST, LAST = "b2c00ad", "730c01c"


def unpacked(folder: Path, commit: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def python_path(source: Path) -> str:
    return os.pathsep.join(str(package.parent.absolute()) for package in source.glob("*/uth_*"))
