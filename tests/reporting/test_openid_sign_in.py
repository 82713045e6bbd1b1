"""OpenID Connect at providers that are unusual or wrong. tests/system/test_web_sign_in.py has a real one."""

import json
import logging
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from tests.processes import free_port
from tests.scripted import Reply, scripted
from tests.site import CLEAN, build_site, in_process, token

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
CLIENT_SECRET = "s" * 64
DISCOVERY = "/.well-known/openid-configuration"


def client_of(issuer, folder):
    settings = f'client_id = "uth"\nissuer = "{issuer}"\npublic_url = "http://testserver"\nuser_claim = "id"'
    return in_process(build_site(folder, settings), follow_redirects=False)


@pytest.fixture
def provider():
    with scripted() as server:
        paths = {"authorization_endpoint": "ask?policy=1", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
        endpoints = {name: f"{server.url}/{path}" for name, path in (paths | {"jwks_uri": "keys"}).items()}
        server.routes = {
            DISCOVERY: {"issuer": server.url} | endpoints,
            "/keys": {"keys": [json.loads(ECAlgorithm.to_jwk(KEY.public_key()))]},
            "/userinfo": {"sub": "someone", "id": str(CLEAN)},
        }
        yield server


@pytest.fixture
def client(provider, tmp_path, monkeypatch):
    monkeypatch.setenv("UTH_OIDC_CLIENT_SECRET", CLIENT_SECRET)
    return client_of(provider.url, tmp_path)


def start(client):
    """Gives what the provider is asked."""
    return dict(parse_qsl(urlsplit(client.get("/sign-in/oidc").headers["location"]).query))


def sign_in(client, provider, reply=None, **changes):
    asked = start(client)
    usual = {"sub": "someone", "key": KEY, "algorithm": "ES256", "iss": provider.url, "aud": "uth"}
    id_token = token(**usual | {"nonce": asked["nonce"]} | changes)
    provider.routes["/token"] = reply or {"access_token": "a", "token_type": "bearer", "id_token": id_token}
    return client.get("/sign-in/oidc/callback", params={"state": asked["state"], "code": "code"})


def test_every_request_to_the_provider_says_who_we_are(client, provider):
    assert sign_in(client, provider).status_code == 303
    agents = {asked.path: asked.headers["user-agent"] for asked in provider.asked}
    assert agents == dict.fromkeys([DISCOVERY, "/token", "/keys", "/userinfo"], "uth")


def test_only_the_first_sign_in_in_a_browser_may_rest_on_the_providers_session(client, provider):
    first, second = start(client), start(client)
    assert (first.get("prompt"), second["prompt"], first["policy"]) == (None, "login", "1")
    client.cookies.clear()
    client.post("/sign-in", data={"token": token(CLEAN, iss=provider.url, id=CLEAN)})
    client.cookies.delete("uth_session")
    assert start(client)["prompt"] == "login"


@pytest.mark.parametrize("algorithm", ["HS256", "HS512"])
def test_a_provider_may_sign_with_the_clients_secret_and_have_no_keys(client, provider, algorithm):
    del provider.routes[DISCOVERY]["jwks_uri"]
    assert sign_in(client, provider, key="t" * 64, algorithm=algorithm).status_code == 401
    assert sign_in(client, provider, key=CLIENT_SECRET, algorithm=algorithm).status_code == 303


def test_without_that_secret_the_log_says_what_is_missing(provider, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("uth_reporting"), "propagate", True)  # a command turns that off
    answer = sign_in(client_of(provider.url, tmp_path), provider, key=CLIENT_SECRET, algorithm="HS256")
    assert (answer.status_code, "HS256, which needs the secret in UTH_OIDC" in caplog.text) == (401, True)


@pytest.mark.parametrize(
    "changes",
    [
        {"key": OTHER_KEY},
        {"key": None, "algorithm": "none"},
        {"iss": "https://other.test"},
        {"aud": "other"},
        {"aud": ["uth", "other"]},
        {"azp": "other"},
        {"nonce": "other"},
        {"nonce": None},
        {"exp": 1},
        {"sub": None},
        {"sub": "not the one in userinfo"},
        {"reply": {"access_token": "a", "token_type": "Bearer"}},
        {"reply": Reply({"error": "invalid_client"}, 401)},
    ],
    ids=lambda changes: str(changes)[:30],
)
def test_a_wrong_id_token_or_none_signs_nobody_in(client, provider, changes):
    assert (sign_in(client, provider, **changes).status_code, "uth_session" in client.cookies) == (401, False)


@pytest.mark.parametrize("reply", [b"<h1>Down</h1>", Reply(status=502), Reply({"error": "server_error"}, 500)])
def test_a_provider_that_fails_halfway_is_said_not_to_answer(client, provider, reply):
    assert sign_in(client, provider, reply).status_code == 503


def test_a_provider_that_is_down_is_a_page_with_a_way_to_try_again(tmp_path):
    answer = client_of(f"http://127.0.0.1:{free_port()}", tmp_path).get("/sign-in/oidc")
    assert (answer.status_code, "does not answer" in answer.text, "../sign-in/oidc" in answer.text) == (503, True, True)
