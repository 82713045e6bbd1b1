import pytest

from tests.factcheck.world import world_in


@pytest.fixture
def world(tmp_path, monkeypatch):
    with world_in(tmp_path, monkeypatch) as found:
        yield found
