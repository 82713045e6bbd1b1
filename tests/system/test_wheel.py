import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.install
def test_the_wheel_holds_every_file_of_the_packages_and_no_generic_name(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    names = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info/" not in name}
    sources = {
        "/".join(file.relative_to(ROOT).parts[1:]) for file in ROOT.glob("*/uth_*/**/*.*") if file.suffix != ".pyc"
    }
    assert names == sources
