"""What import-linter cannot see."""

import re
from pathlib import Path

import uth_jobs
from uth_idl.settings import SparkSettings
from uth_jobs.engine import jvm

PACKAGE = Path(uth_jobs.__file__).parent


def files_with(pattern, *folders):
    files = (file for folder in folders for file in (PACKAGE / folder).rglob("*.py"))
    return {file.relative_to(PACKAGE).parts[0] for file in files if re.search(pattern, file.read_text())}


def test_transforms_and_columns_touch_no_session_and_write_nothing():
    assert files_with(r"[sS]parkSession|\.write\b|\.persist\(", "transforms", "columns") == set()


def test_only_the_engine_reaches_into_the_jvm():
    assert files_with(r"\._jvm|\._j[a-z]+Session|sparkContext|\.rdd\b", ".") == {"engine"}


def test_only_the_runner_saves_the_manifest():
    assert files_with(r"(?<!def )save_manifest\(|(?<!self\.)storage\.save\(", ".") == {"running", "released"}


def test_packages_and_extensions_in_the_settings_are_added_to_deltas():
    given = {"spark.jars.packages": "org.example:more:1", "spark.sql.extensions": "org.example.More"}
    options = jvm._own(SparkSettings(conf=given), verbose=False)._options
    assert re.fullmatch(r"io\.delta:delta-spark\S+,org\.example:more:1", options["spark.jars.packages"])
    assert options["spark.sql.extensions"] == "io.delta.sql.DeltaSparkSessionExtension,org.example.More"
