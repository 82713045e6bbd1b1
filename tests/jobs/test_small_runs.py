import pytest

from uth_idl.settings import InputSettings
from uth_idl.settings.datasets import DatasetSettings
from uth_jobs.engine.small_runs import MOST_BYTES, is_small


@pytest.fixture
def places(tmp_path):
    for name, size in {"in/posts/a.parquet": MOST_BYTES - 10, "warehouse/manifest.json": 10, "more.csv": 1}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    return [str(tmp_path / name) for name in ("in", "warehouse", "not there")]


def test_a_run_is_small_if_all_that_it_can_read_is(places, tmp_path):
    assert is_small(places, InputSettings())
    assert not is_small(places, InputSettings(users=str(tmp_path / "more.csv")))


def test_what_cannot_be_measured_is_not_small(places):
    assert not is_small([*places, "s3a://bucket/in"], InputSettings())
    assert not is_small(places, InputSettings(posts=DatasetSettings(table="catalog.posts")))
