import pytest
from fastapi.testclient import TestClient

from tests.factcheck.scripted_x import ANN, ScriptedX
from tests.factcheck.world import world_in
from tests.net.trust import lone_certificate, trusting_nobody  # noqa: F401
from tests.processes import SECRET
from uth_factcheck.dossier.app import create_app
from uth_idl.settings import load_settings


@pytest.fixture
def world(tmp_path, monkeypatch):
    with world_in(tmp_path, monkeypatch) as found:
        yield found


@pytest.fixture
def x(world, monkeypatch):
    for name in ("UTH_X_API_KEY", "UTH_X_API_SECRET", "UTH_X_ACCESS_TOKEN", "UTH_X_ACCESS_SECRET"):
        monkeypatch.setenv(name, name)
    world.settings["x_api_url"] = world.server.url
    world.uth("enrol", "x", ANN, tone="neutral").require_success()
    return ScriptedX(world)


@pytest.fixture
def site(world, monkeypatch):
    monkeypatch.setenv("UTH_DOSSIER_SECRET", SECRET)
    return TestClient(create_app(load_settings(world.config).factcheck))
