"""Sessions and links, over HTTP. tests/system/test_web_sign_in.py has them in browsers."""

import asyncio
import gettext
import re
import sqlite3
import time
from contextlib import closing
from urllib.parse import urljoin

import httpx
import psycopg
import pytest
from fastapi.testclient import TestClient

from tests.command import attempt, uth
from tests.processes import SECRET, serving
from tests.site import CLEAN, LABELLED, bearer, build_site, in_process, token
from tests.stored import month_record, publish
from uth_idl.settings import ServeSettings, Settings, StoreSettings, load_settings
from uth_reporting.language import Language
from uth_reporting.language.choice import Languages
from uth_reporting.store import open_store
from uth_reporting.web.app import create_app
from uth_reporting.web.service import Demo, Service
from uth_reporting.web.sign_in.links import make_link
from uth_reporting.web.sign_in.vault import Kind, open_vault
from uth_reporting.web.sign_in.vault_places import lasting_vaults


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def client(site):
    return in_process(site)


def shown_to(client, **cookies):
    """Whose report the page has, or its status."""
    header = "; ".join(f"{name}={value}" for name, values in cookies.items() for value in values.split())
    answer = client.get("/", headers={"Cookie": header} if cookies else {})
    return answer.text.partition("<bdi>account ")[2].partition("<")[0] or answer.status_code


def test_a_posted_token_starts_a_session_that_sign_out_ends_on_the_server(client):
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    assert "larger than 16,384 bytes" in client.post("/sign-in", data={"token": "x" * 20_000}).text
    client.post("/sign-in", data={"token": token(CLEAN)})
    copy = client.cookies["uth_session"]
    assert (shown_to(client), client.get("/v1/me/report").headers["cache-control"]) == ("2", "private, no-store")
    client.post("/sign-out")
    assert (shown_to(client), shown_to(client, uth_session=copy)) == (401, 401)


def test_a_token_that_was_posted_starts_no_session_once_it_has_signed_out(client):
    form = {"token": token(CLEAN)}
    assert [client.post("/sign-in", data=form).status_code for _ in range(3)] == [200] * 3
    client.post("/sign-out")
    assert "was signed out" in client.post("/sign-in", data=form).text
    assert (shown_to(client), shown_to(client, uth_token=form["token"])) == (401, 401)
    assert client.post("/sign-in", data={"token": token(CLEAN)}).status_code == 200


def test_a_session_lasts_no_longer_than_its_token_or_its_setting(client, monkeypatch):
    sessions, now = {}, time.time()
    for minutes in (5, 600):
        client.cookies.clear()
        client.post("/sign-in", data={"token": token(CLEAN, exp=now + 60 * minutes)})
        sessions[minutes] = client.cookies["uth_session"]
    for later, expected in ((4, ["2", "2"]), (7, [401, "2"]), (62, [401, 401])):
        monkeypatch.setattr(time, "time", lambda later=later: now + 60 * later)
        assert [shown_to(client, uth_session=session) for session in sessions.values()] == expected


def test_the_newer_sign_in_counts_and_sign_out_ends_every_token_in_a_cookie(client):
    client.post("/sign-in", data={"token": token(CLEAN)})
    session, older, newer = client.cookies["uth_session"], token(3), token(LABELLED)
    assert shown_to(client, uth_session=session, uth_token=token(LABELLED, exp=1)) == "2"
    assert shown_to(client, uth_session=session, uth_token=f"{older} {newer}") == "1"
    client.post("/sign-out", headers={"Cookie": f"uth_token={older}; uth_token={newer}"})
    assert [shown_to(client, uth_token=given) for given in (older, newer, token(LABELLED))] == [401, 401, "1"]


def test_signing_out_at_the_site_does_not_bring_an_earlier_session_back(client):
    client.post("/sign-in", data={"token": token(CLEAN)})
    session = client.cookies["uth_session"]
    assert shown_to(client, uth_session=session, uth_token=token(LABELLED)) == "1"
    assert shown_to(client, uth_session=session) == 401


@pytest.mark.parametrize(
    ("setting", "by_cookie", "by_header"),
    [("", False, False), ('cookie_domain = "site.example"', True, False), ('sign_out_url = "/bye"', True, True)],
)
def test_the_button_to_sign_out_is_shown_only_where_it_can_work(tmp_path, setting, by_cookie, by_header):
    client = in_process(build_site(tmp_path, setting))
    pages = [client.get("/", headers=given).text for given in ({"Cookie": f"uth_token={token(CLEAN)}"}, bearer(CLEAN))]
    assert ["Sign out</button>" in page for page in pages] == [by_cookie, by_header]


def test_an_expired_sign_in_says_where_to_sign_in_and_then_returns_to_its_month_once(tmp_path):
    client = in_process(build_site(tmp_path, 'sign_in_url = "https://site.example/in"'))
    expired = client.get("/?month=2026-06", headers=bearer(LABELLED, exp=1)).text
    assert "has expired" in expired and 'href="https://site.example/in"' in expired and "<input" not in expired
    client.cookies.set("uth_token", token(LABELLED))
    assert [client.get("/").url.query for _ in range(2)] == [b"month=2026-06", b""]


def test_a_month_that_is_posted_with_the_token_is_opened_and_nothing_else_is(client):
    for month, query in (("2026-06", b"month=2026-06"), ("//elsewhere.example", b"")):
        assert client.post("/sign-in", data={"token": token(LABELLED), "month": month}).url.query == query


@pytest.mark.parametrize(("path", "root"), [("/sign-in", "./"), ("/sign-in/", "../")])
def test_the_sign_in_page_has_an_address_and_sends_on_whoever_is_signed_in(client, path, root):
    assert f'action="{root}sign-in"' in client.get(path).text
    assert client.get(path, headers=bearer(CLEAN), follow_redirects=False).headers["location"] == root


def code_of(link):
    return {"code": link.strip().partition("code=")[2]}


def test_a_link_works_once_for_its_time_and_is_no_token(client, monkeypatch):
    monkeypatch.setenv("UTH_JWT_SECRET", SECRET)
    code = code_of(uth("link", user=CLEAN).out)
    assert client.get("/v1/me/report", headers={"Authorization": f"Bearer {code['code']}"}).status_code == 401
    assert "account 2" in client.post("/sign-in/link", data=code).text
    for given, cause in (
        (code, "has been used"),
        (code_of(make_link("", SECRET, "2", -2)), "has expired"),
        (code_of(make_link("", f"another {SECRET}", "2", 5)), "is not valid"),
        ({"code": token(CLEAN, jti="x")}, "is not valid"),
        ({}, "is not valid"),
    ):
        assert f"This link {cause}" in client.post("/sign-in/link", data=given).text


def opened_link(client, user=CLEAN):
    code = code_of(make_link("", SECRET, str(user), 5))
    client.get("/sign-in/link", params=code)
    return code


def test_a_second_click_signs_in_whether_or_not_the_first_answer_arrived_but_only_in_that_browser(client):
    code, other = opened_link(client), TestClient(client.app)
    other.get("/sign-in/link", params=code)
    client.post("/sign-in/link", data=code)
    client.cookies.delete("uth_session")
    assert ["account 2" in client.post("/sign-in/link", data=code).text for _ in range(2)] == [True, True]
    assert (other.post("/sign-in/link", data=code).status_code, shown_to(other)) == (401, 401)


def test_a_link_is_used_up_in_its_own_browser_too_after_a_sign_out_or_a_minute(client, monkeypatch):
    client.post("/sign-in/link", data=(code := opened_link(client)))
    client.post("/sign-out")
    assert "has been used" in client.post("/sign-in/link", data=code).text
    client.post("/sign-in/link", data=(code := opened_link(client)))
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert "has been used" in client.post("/sign-in/link", data=code).text


def test_the_month_that_one_person_asked_for_is_not_the_next_ones_but_outlasts_a_failed_try(client):
    def month_after(sign_in):
        client.get("/?month=2026-06")
        query = sign_in().url.query
        client.post("/sign-out")
        return query

    def by_token():
        return client.post("/sign-in", data={"token": token(LABELLED)})

    assert month_after(lambda: client.post("/sign-in/link", data=opened_link(client))) == b""
    assert month_after(lambda: client.get("/") and by_token()) == b""
    assert month_after(lambda: client.post("/sign-in", data={"token": "wrong"}) and by_token()) == b"month=2026-06"


def test_a_slash_at_the_end_of_any_route_leads_to_it_under_a_proxys_prefix(client):
    site = "https://site.example/my/labels"
    routes = [route for route in client.app.routes if not route.path.endswith("/")]
    asked = {(method, route.path) for route in routes for method in route.methods} - {("GET", "/sign-in")}
    assert len(asked) > 10
    for method, template in asked:
        path = re.sub("{.*?}", "did%3Aplc%2Fx", template)
        answer = client.request(method, f"{path}/?a=b%26c", follow_redirects=False)
        assert (answer.status_code, urljoin(f"{site}{path}/", answer.headers["location"])) == (
            307,
            f"{site}{path}?a=b%26c",
        )


def test_a_sign_in_that_fails_does_not_look_signed_out_to_someone_who_is_signed_in(client):
    code = code_of(make_link("", SECRET, str(CLEAN), 5))

    def failures():
        answers = [client.get("/sign-in/link", params=code), client.post("/sign-in", data={"token": "wrong"})]
        parts = ("still signed in as account 2", "Back to your report", "Sign out</button>")
        return {part in answer.text for answer in answers for part in parts}

    client.post("/sign-in/link", data=code)
    assert failures() == {True}
    client.post("/sign-out")
    assert failures() == {False}


class Shouting(gettext.NullTranslations):
    def gettext(self, message):
        return re.sub("{.*?}|[a-z]", lambda found: found[0] if found[0][0] == "{" else found[0].upper(), message)


def test_what_the_pages_say_is_in_the_language_of_the_request_and_what_programs_get_is_not(client, monkeypatch):
    monkeypatch.setattr(Languages, "for_request", lambda *_: Language("de", Shouting()))
    assert "SIGN IN TO SEE YOUR REPORT" in client.get("/").text
    assert "YOUR SIGN-IN HAS EXPIRED" in client.get("/", headers=bearer(CLEAN, exp=1)).text
    assert "THE TOKEN HAS NO USABLE CLAIM sub." in client.get("/", headers=bearer(None)).text
    assert "THE REASON: THE TOKEN IS NOT VALID." in client.post("/sign-in", data={"token": "wrong"}).text
    assert client.get("/v1/me/report", headers=bearer(CLEAN, exp=1)).json() == {"detail": "the token has expired"}
    client.post("/sign-in/link", data=(code := opened_link(client)))
    assert "A NEW ONE. THIS BROWSER IS STILL SIGNED IN AS ACCOUNT 2." in client.get("/sign-in/link", params=code).text
    assert "YOU HAVE SIGNED OUT" in client.post("/sign-out").text


def test_the_demo_opens_in_a_browser_that_was_signed_in_to_an_earlier_service(site):
    _, warehouse, _, config = site
    app = create_app(Service(str(warehouse), load_settings(config), Demo(CLEAN)))
    assert shown_to(TestClient(app, base_url="http://127.0.0.1"), uth_session="ended") == "2"


def test_a_link_needs_the_secret_and_an_id(monkeypatch):
    monkeypatch.delenv("UTH_JWT_SECRET", raising=False)
    assert "UTH_JWT_SECRET" in attempt("link", user=1).refusal()
    assert "is not an id" in attempt("link", user="some one").refusal()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"client_id": "uth", "public_url": "https://site.example"}, "needs issuer"),
        ({"client_id": "uth", "issuer": "https://id.example"}, "needs public_url"),
        ({"public_url": "site.example/labels"}, "public_url must be a web address"),
        ({"cookie_domain": "https://site.example"}, "a domain alone"),
        ({"sign_out_url": "site.example/out"}, "sign_out_url must be a web address"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ServeSettings(**settings)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def sessions_url(request, tmp_path):
    return str(tmp_path / "sessions") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


def test_two_services_share_entries_of_which_each_is_added_and_taken_once(sessions_url):
    one, other, later = open_vault(sessions_url), open_vault(sessions_url), time.time() + 600

    async def use():
        added = await asyncio.gather(*(vault.add(Kind.SESSION, "s", {"é": "%s?"}, later) for vault in (one, other)))
        assert (sorted(added), await other.get(Kind.PENDING, "s")) == ([False, True], None)
        taken = await asyncio.gather(*(vault.take(Kind.SESSION, "s") for vault in (one, other)))
        assert sorted(taken, key=bool) == [None, {"é": "%s?"}]
        await one.add(Kind.SESSION, "old", {}, time.time() - 1)
        assert (await other.get(Kind.SESSION, "old"), await other.add(Kind.SESSION, "old", {}, later)) == (None, True)

    asyncio.run(use())
    one.close()
    other.close()


def test_the_file_of_sessions_is_private_and_holds_no_cookie_or_token(tmp_path):
    client = in_process(build_site(tmp_path, 'sessions_url = "sessions"'))
    given = token(CLEAN)
    client.post("/sign-in", data={"token": given})
    held = b"".join(file.read_bytes() for file in tmp_path.glob("sessions*"))
    assert b'"subject": "2"' in held and client.cookies["uth_session"].encode() not in held
    assert given.encode() not in held
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("sessions*")} == {0o600}


def test_a_sign_out_that_fails_says_so_and_can_be_tried_again(tmp_path):
    client = in_process(build_site(tmp_path, 'sessions_url = "sessions"'))
    client.post("/sign-in", data={"token": token(CLEAN)})
    copy = client.cookies["uth_session"]
    with closing(sqlite3.connect(tmp_path / "sessions")) as database:
        database.execute("ALTER TABLE uth_sessions RENAME TO away")
        failed = client.post("/sign-out")
        database.execute("ALTER TABLE away RENAME TO uth_sessions")
    assert failed.status_code == 503 and "You are still signed in" in failed.text and "Sign out</button>" in failed.text
    assert "You have signed out" in client.post("/sign-out").text
    assert shown_to(client, uth_session=copy) == 401


def signed_in_at(address, user=CLEAN):
    return httpx.post(f"{address}sign-in", data={"token": token(user)}).cookies


def sessions_found(warehouse, settings):
    """How many a command finds in each place."""
    with lasting_vaults(str(warehouse), settings) as vaults:
        return [len(vault.entries_of([CLEAN], text_ids=False)) for vault in vaults]


def test_by_default_a_restart_changes_nothing_and_commands_find_the_sessions(tmp_path):
    site, code, form = build_site(tmp_path), code_of(make_link("", SECRET, str(CLEAN), 5)), {"token": token(LABELLED)}
    assert (sessions_found(tmp_path, Settings()), list(tmp_path.glob("*sessions*"))) == ([], [])
    with serving(*site) as address:
        session = httpx.post(f"{address}sign-in/link", data=code).cookies
        httpx.post(f"{address}sign-out", cookies=httpx.post(f"{address}sign-in", data=form).cookies)
    with serving(*site, "--workers", 2) as address:
        assert httpx.get(address, cookies=session, timeout=60).status_code == 200
        assert "has been used" in httpx.post(f"{address}sign-in/link", data=code, timeout=60).text
        assert "was signed out" in httpx.post(f"{address}sign-in", data=form, timeout=60).text
    assert sessions_found(tmp_path, Settings()) == [1]


def test_a_service_that_cannot_write_the_default_file_starts_and_warns(tmp_path):
    site = build_site(tmp_path)
    (tmp_path / "serving.sessions.sqlite").mkdir()  # permissions would not stop root
    with (tmp_path / "log").open("w") as log, serving(*site, log=log) as address:
        assert httpx.get(address, cookies=signed_in_at(address)).status_code == 200
    assert "a restart signs everyone out" in (tmp_path / "log").read_text()


@pytest.mark.postgres
def test_services_on_one_postgresql_store_share_sessions_and_one_that_may_only_read_warns(postgres_url, tmp_path):
    with open_store("", StoreSettings(postgres_url), create=True) as store:
        publish(store, {CLEAN: month_record()})
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE ROLE page_reader LOGIN IN ROLE pg_read_all_data")

    def service(role, log=None):
        (tmp_path / "uth.toml").write_text(f'[store]\nurl = "{postgres_url.replace("//uth:", f"//{role}:")}"')
        return serving("--warehouse", tmp_path, "--config", tmp_path / "uth.toml", log=log)

    settings = Settings(store=StoreSettings(postgres_url))
    assert sessions_found(tmp_path, settings) == []
    with (
        (tmp_path / "log").open("w") as log,
        service("uth") as one,
        service("uth") as other,
        service("page_reader", log) as reader,
    ):
        session = signed_in_at(one)
        assert sessions_found(tmp_path, settings) == [1, 0]
        assert httpx.get(other, cookies=session).status_code == 200
        httpx.post(f"{other}sign-out", cookies=session)
        assert httpx.get(one, cookies=session).status_code == 401
        assert httpx.get(reader, cookies=signed_in_at(reader)).status_code == 200
        assert sessions_found(tmp_path, settings) == [0, 1]
        assert "a sign-in holds on this machine only" in (tmp_path / "log").read_text()
