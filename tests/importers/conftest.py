import pytest

from tests.command import uth
from tests.importers.records import save
from tests.net.trust import lone_certificate, trusting_nobody  # noqa: F401


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def take(tmp_path, out):
    return lambda *records, **options: (
        uth("import", "atproto", save(tmp_path / "in.jsonl.gz", records), out=out, json=True, **options).json
    )
