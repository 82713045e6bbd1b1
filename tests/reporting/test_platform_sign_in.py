"""Signing in with Mastodon, Discourse and Lemmy, and all that can go wrong, with no browser."""

import base64
import re
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest

from tests.platform_servers import (
    CLIENT_ID,
    ENVIRONMENT,
    discourse_server,
    discourse_signature,
    lemmy_server,
    mastodon_server,
)
from tests.processes import SECRET, free_port
from tests.scripted import Reply
from tests.site import CLEAN, LABELLED, build_site, in_process
from uth_idl.errors import Refused
from uth_idl.settings import ServeSettings
from uth_reporting.web.sign_in.links import make_link

PEOPLE, SITE = {"ada": LABELLED, "bo": CLEAN}, "http://testserver/"
CREDENTIALS = "/api/v1/accounts/verify_credentials"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def client_with(tmp_path):
    def make(**settings):
        lines = "".join(f'{name} = "{value}"\n' for name, value in (settings | {"public_url": SITE}).items())
        return in_process(build_site(tmp_path, lines), follow_redirects=False)

    return make


@pytest.fixture
def mastodon():
    with mastodon_server(PEOPLE, SITE) as server:
        yield server


@pytest.fixture
def discourse():
    with discourse_server(PEOPLE, SITE) as server:
        yield server


@pytest.fixture
def lemmy():
    with lemmy_server(PEOPLE) as server:
        yield server


def login_cookie(platform, name):
    answer = httpx.post(platform.url + platform.login_path, data={"name": name}, trust_env=False)
    return answer.cookies[platform.cookie]


def answer_of(platform, client, name="ada", **form):
    """Begins a sign-in, and gives the address to which the platform sends that person back."""
    url = client.get(f"/sign-in/{type(platform).__name__.lower()}").headers["location"]
    cookie = {"Cookie": f"{platform.cookie}={login_cookie(platform, name)}"}
    return httpx.post(url, headers=cookie, data=form, trust_env=False).headers["location"]


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def signed_in_as(client):
    shown = re.sub("<[^>]*>|@", "", client.get("/").text)
    return next((name for name in PEOPLE if f"report for {name}" in shown), None)


@pytest.fixture
def at_mastodon(client_with, mastodon):
    return client_with(mastodon_url=f"{mastodon.url}/", client_id=CLIENT_ID)


@pytest.fixture
def at_discourse(client_with, discourse):
    return client_with(discourse_url=discourse.url)


@pytest.fixture
def at_lemmy(client_with, lemmy):
    client = client_with(lemmy_url=lemmy.url)
    client.cookies["jwt"] = login_cookie(lemmy, "ada")
    return client


@pytest.fixture(params=["mastodon", "discourse"])
def provider(request):
    return request.getfixturevalue(request.param), request.getfixturevalue(f"at_{request.param}")


def test_an_answer_signs_in_once(provider):
    platform, client = provider
    answer = answer_of(platform, client)
    assert (client.get(answer).status_code, signed_in_as(client)) == (303, "ada")
    assert "SPAM_HIGH_RECALL" in client.get("/v1/me/report").text
    assert client.get(answer).status_code == 400


def test_an_answer_is_no_good_in_another_browser(provider):
    platform, client = provider
    answer = answer_of(platform, client)
    client.cookies.clear()
    answer_of(platform, client, "bo")
    assert (client.get(answer).status_code, signed_in_as(client)) == (400, None)


def test_one_way_does_not_take_what_another_began(client_with, mastodon, discourse):
    client = client_with(mastodon_url=mastodon.url, client_id=CLIENT_ID, discourse_url=discourse.url)
    payload = query_of(client.get("/sign-in/discourse").headers["location"])["sso"]
    nonce = dict(parse_qsl(base64.b64decode(payload).decode()))["nonce"]
    assert client.get("/sign-in/mastodon/callback", params={"state": nonce, "code": "x"}).status_code == 400


def test_mastodon_must_ask_from_the_second_sign_in_on(at_mastodon):
    asked = [query_of(at_mastodon.get("/sign-in/mastodon").headers["location"]) for _ in range(2)]
    assert [query.get("force_login") for query in asked] == [None, "true"]


def test_someone_whom_mastodon_has_suspended_is_refused_and_their_token_is_revoked(mastodon, at_mastodon):
    answer = answer_of(mastodon, at_mastodon)
    mastodon.suspend("ada")
    assert "may not use this page" in at_mastodon.get(answer).text
    assert (signed_in_as(at_mastodon), mastodon.tokens, mastodon.server.asked[-1].path) == (None, {}, "/oauth/revoke")


def test_denying_at_mastodon_signs_nobody_in(mastodon, at_mastodon):
    assert "It was cancelled" in at_mastodon.get(answer_of(mastodon, at_mastodon, deny="1")).text
    assert signed_in_as(at_mastodon) is None


def test_a_wrong_client_secret_is_named_in_the_log(mastodon, client_with, monkeypatch, caplog):
    monkeypatch.setenv("UTH_OAUTH_CLIENT_SECRET", "mistyped")
    client = client_with(mastodon_url=mastodon.url, client_id=CLIENT_ID)
    assert client.get(answer_of(mastodon, client)).status_code == 401
    assert "invalid_client" in caplog.text and "mistyped" not in caplog.text


@pytest.mark.parametrize("path", ["/oauth/token", CREDENTIALS])
@pytest.mark.parametrize("reply", [Reply(b"Bad gateway", 502), Reply(b"<html>"), Reply({}), Reply([]), iter(())])
def test_a_mastodon_that_fails_signs_nobody_in(mastodon, at_mastodon, path, reply):
    mastodon.server.routes[path] = reply
    assert at_mastodon.get(answer_of(mastodon, at_mastodon)).status_code == 503
    assert (signed_in_as(at_mastodon), mastodon.tokens) == (None, {})


@pytest.mark.parametrize("reply", [Reply(b"Bad gateway", 502), Reply({"error": "unauthorized_client"}, 403), iter(())])
def test_a_token_that_cannot_be_revoked_keeps_nobody_out(mastodon, at_mastodon, caplog, reply):
    mastodon.server.routes["/oauth/revoke"] = reply
    at_mastodon.get(answer_of(mastodon, at_mastodon))
    assert (signed_in_as(at_mastodon), "did not revoke" in caplog.text) == ("ada", True)


def test_discourses_answer_needs_its_signature(discourse, at_discourse):
    answer = query_of(answer_of(discourse, at_discourse))
    bos = base64.b64encode(base64.b64decode(answer["sso"]).replace(b"external_id=1", b"external_id=2")).decode()
    wrong = [
        answer | {"sso": bos},
        answer | {"sig": discourse_signature(answer["sso"], "another secret")},
        answer | {"sig": "é"},
        {"sso": "a", "sig": discourse_signature("a")},
        {},
    ]
    assert {at_discourse.get("/sign-in/discourse/callback", params=query).status_code for query in wrong} == {401}
    assert signed_in_as(at_discourse) is None


def test_our_own_request_is_no_answer_from_discourse(at_discourse):
    request = query_of(at_discourse.get("/sign-in/discourse").headers["location"])
    assert at_discourse.get(f"/sign-in/discourse/callback?{urlencode(request)}").status_code == 401


def test_discourses_logout_cannot_be_skipped_by_the_address_alone(at_discourse):
    at_discourse.get("/sign-in/discourse")
    assert at_discourse.get("/sign-in/discourse/logged-out?state=old").status_code == 400


def test_someone_whom_discourse_has_suspended_gets_no_further_than_its_login(discourse, at_discourse):
    cookie = {"Cookie": f"_t={login_cookie(discourse, 'ada')}"}
    discourse.suspend("ada")
    url = at_discourse.get("/sign-in/discourse").headers["location"]
    assert httpx.get(url, headers=cookie, trust_env=False).headers["location"] == "/login"
    assert signed_in_as(at_discourse) is None


def test_lemmys_cookie_opens_the_report_of_the_person_and_not_of_the_local_user(lemmy, at_lemmy):
    assert "SPAM_HIGH_RECALL" in at_lemmy.get("/v1/me/report").text
    assert lemmy.server.asked[-1].headers["x-forwarded-for"] == "testclient"
    assert at_lemmy.get("/sign-in/lemmy").headers["location"] == "../"


@pytest.mark.parametrize("end", [lambda lemmy: lemmy.suspend("ada"), lambda lemmy: lemmy.logins.clear()])
def test_a_ban_or_a_logout_at_lemmy_counts_at_once(lemmy, at_lemmy, end):
    assert signed_in_as(at_lemmy) == "ada"
    end(lemmy)
    assert (at_lemmy.get("/").status_code, at_lemmy.get("/sign-in/lemmy").headers["location"]) == (401, "/login")


@pytest.mark.parametrize("token", ["a.b.c", "no token", "a.b.c%0d%0aX: y", "a" * 4000])
def test_a_token_that_lemmy_did_not_give_is_refused(at_lemmy, token):
    at_lemmy.cookies["jwt"] = token
    assert at_lemmy.get("/").status_code == 401


@pytest.mark.parametrize(
    "reply", [Reply(b"", 502), Reply({"error": "rate_limit_error"}, 400), Reply({}), Reply(b"<p>")]
)
def test_a_lemmy_that_fails_opens_no_report(lemmy, at_lemmy, caplog, reply):
    lemmy.server.routes["/api/v3/site"] = reply
    assert (at_lemmy.get("/").status_code, at_lemmy.get("/sign-in/lemmy").status_code) == (503, 503)
    assert "through Lemmy failed" in caplog.text and at_lemmy.cookies["jwt"] not in caplog.text


def test_a_lemmy_that_is_down_opens_no_report(client_with):
    client = client_with(lemmy_url=f"http://127.0.0.1:{free_port()}")
    assert client.get("/", headers={"Cookie": "jwt=a.b.c"}).status_code == 503


@pytest.mark.parametrize("is_up", [True, False])
def test_signing_out_holds_for_years_and_leaves_lemmys_cookie_alone(lemmy, at_lemmy, monkeypatch, is_up):
    with monkeypatch.context() as patch:
        if not is_up:
            patch.setitem(lemmy.server.routes, "/api/v3/site", Reply(status=502))
        assert "jwt" not in at_lemmy.post("/sign-out").headers["set-cookie"]
    later = time.time() + 5 * 365 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert (signed_in_as(at_lemmy), list(lemmy.logins.values())) == (None, ["ada"])
    assert "Log out at Lemmy" in at_lemmy.get("/sign-in/lemmy").text


def test_the_newer_of_a_link_and_a_login_at_lemmy_counts(lemmy, at_lemmy):
    at_lemmy.post("/sign-in/link", data=query_of(make_link(SITE, SECRET, str(CLEAN), 5)))
    assert f"account {CLEAN}" in at_lemmy.get("/").text
    at_lemmy.cookies["jwt"] = login_cookie(lemmy, "ada")
    assert signed_in_as(at_lemmy) == "ada"
    del at_lemmy.cookies["jwt"]
    assert at_lemmy.get("/").status_code == 401


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mastodon_url": "social.example"}, "mastodon_url must be a web address"),
        ({"mastodon_url": SITE, "client_id": "key"}, "mastodon_url needs public_url"),
        ({"mastodon_url": SITE, "public_url": SITE}, "mastodon_url needs client_id"),
        ({"discourse_url": SITE}, "discourse_url needs public_url"),
        ({"lemmy_url": SITE, "cookie": "jwt"}, "cookie must not be jwt"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ServeSettings(**settings)


@pytest.mark.parametrize("variable", ENVIRONMENT)
def test_a_missing_secret_is_refused_by_name(client_with, monkeypatch, variable):
    monkeypatch.delenv(variable)
    with pytest.raises(Refused, match=variable):
        client_with(mastodon_url=SITE, client_id=CLIENT_ID, discourse_url=SITE)
