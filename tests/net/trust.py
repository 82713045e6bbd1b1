"""A fixture for tests that ask only plain http. Import it into their conftest."""

import pytest

from tests.scripted import certificate_for


@pytest.fixture(scope="session")
def lone_certificate(tmp_path_factory):
    return certificate_for("nobody.test", tmp_path_factory.mktemp("trust") / "certificate.pem")


@pytest.fixture(autouse=True)
def trusting_nobody(lone_certificate, monkeypatch):
    """Each new client would load the system's certificates, which takes longer than most of these tests."""
    monkeypatch.setenv("SSL_CERT_FILE", str(lone_certificate))
