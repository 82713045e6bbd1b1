"""Signing in and out in two browsers: with a real OpenID provider, behind a proxy, by a site's cookie and by a link."""

import json
import subprocess
import threading
from contextlib import ExitStack

import httpx
import pytest

from tests.browser import (
    accessibility_faults,
    chromium,
    firefox,
    forwarding,
    go_back,
    headline,
    node_server,
    press,
    static_server,
)
from tests.command import uth
from tests.processes import SECRET, free_port, serving, wait_for
from tests.scripted import scripted
from tests.site import CLEAN, LABELLED, NOW, build_site, token
from uth_reporting.web.sign_in.links import make_link

pytestmark = pytest.mark.web

CLIENT_SECRET = "the client's secret, with + and %41 in it"
SIGN_IN, ADAS, BOS = "Sign in to see your report", "4 labels limited your account and posts", "No labels in July 2026"


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request):
    with request.param() as found:
        yield found


@pytest.fixture
def page(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(20_000)
        yield context.new_page()


def _certificate(folder):
    file = folder / "tls.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    made = subprocess.run(["openssl", "req", "-x509", "-subj", "/CN=site", *key], capture_output=True, check=True)
    file.write_bytes(made.stdout)
    return file


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


@pytest.fixture(scope="module")
def with_provider(tmp_path_factory, logs):
    """A public client that also takes links, and one with a secret, HS256 and two workers behind a proxy."""
    provider_port, plain_port, tls_port = free_port(), free_port(), free_port()
    sites = {"plain": f"http://127.0.0.1:{plain_port}/", "proxied": f"https://site.localhost:{tls_port}/my/labels/"}
    clients = [{"client_id": name, "redirect_uris": [f"{url}sign-in/oidc/callback"]} for name, url in sites.items()]
    clients[0]["token_endpoint_auth_method"], clients[1]["client_secret"] = "none", CLIENT_SECRET
    clients[1]["id_token_signed_response_alg"] = "HS256"

    def start(name, *options, secret=""):
        settings = f"""issuer = "http://localhost:{provider_port}"
            client_id = "{name}"
            client_scopes = ["profile"]
            user_claim = "platform_id"
            public_url = "{sites[name]}"
        """
        site, log = build_site(tmp_path_factory.mktemp(name), settings), stack.enter_context((logs / name).open("w"))
        return stack.enter_context(serving(*site, "--now", NOW, *options, secret=secret, log=log))

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        stack.enter_context(node_server("provider.mjs", provider_port, json.dumps(clients)))
        start("plain", "--port", plain_port, secret=SECRET)
        patch.setenv("UTH_OIDC_CLIENT_SECRET", CLIENT_SECRET)
        behind = start("proxied", "--workers", 2)
        stack.enter_context(node_server("proxy.mjs", tls_port, _certificate(logs), "/my/labels/", behind))
        yield sites


def sign_in_as(page, name):
    press(page, "Sign in")
    assert headline(page) == "Provider"
    page.get_by_role("textbox").fill(name)
    page.get_by_role("button").click()
    page.wait_for_selector("header")


@pytest.mark.parametrize("site", ["plain", "proxied"])
def test_a_provider_signs_someone_in_to_the_month_they_asked_for_and_back_shows_nothing_after(
    page, with_provider, site
):
    address = with_provider[site]
    page.goto(f"{address}?month=2026-06")
    assert (headline(page), page.locator("input").count()) == (SIGN_IN, 0)
    sign_in_as(page, "ada")
    assert (page.url, "Label report for ada" in page.inner_text("header")) == (f"{address}?month=2026-06", True)
    (session,) = [cookie for cookie in page.context.cookies() if cookie["name"] == "uth_session"]
    expected = (True, "/my/labels/") if site == "proxied" else (False, "/")
    assert (session["httpOnly"], len(session["value"]) < 64, session["secure"], session["path"]) == (
        True,
        True,
        *expected,
    )

    press(page, "July 2026")
    assert headline(page).startswith(ADAS)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "report-1-2026-07.json"
    press(page, "Sign out")
    assert (headline(page), page.url) == ("You have signed out", f"{address}sign-in?signed-out")
    assert [SIGN_IN in go_back(page) for _ in range(2)] == [True, True]

    copy = page.context.new_page()
    copy.context.add_cookies([session])
    copy.goto(address)
    assert headline(copy) == "Your sign-in has expired"


def test_the_back_forward_cache_is_on_in_these_tests(page, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.html").write_text(f"<p>{name}</p><a href='b.html'>on</a>")
    with static_server(tmp_path) as address:
        page.goto(f"{address}/a.html")
        page.evaluate("document.body.append('only in memory')")
        press(page, "on")
        assert "only in memory" in go_back(page)


def test_after_a_sign_out_the_providers_own_session_does_not_sign_the_next_person_in(page, with_provider):
    page.goto(with_provider["plain"])
    sign_in_as(page, "ada")
    press(page, "Sign out")
    sign_in_as(page, "bo")
    assert headline(page) == BOS


def test_nor_does_it_after_somebody_else_has_used_a_link(page, with_provider):
    address = with_provider["plain"]
    page.goto(address)
    sign_in_as(page, "ada")
    press(page, "Sign out")
    page.goto(make_link(address, SECRET, str(CLEAN), 5))
    press(page, "Show my report")
    page.goto(f"{address}sign-in/link?code=wrong")
    sign_in_as(page, "bo")
    assert headline(page) == BOS


def test_nor_does_it_after_a_session_has_run_out(page, with_provider):
    page.goto(with_provider["plain"])
    sign_in_as(page, "ada")
    page.context.clear_cookies(name="uth_session")
    page.reload()
    sign_in_as(page, "bo")
    assert headline(page) == BOS


def test_a_slash_at_the_end_stays_under_the_prefix(page, with_provider):
    page.goto(f"{with_provider['proxied']}sign-in/link/?code=wrong")
    assert page.url == f"{with_provider['proxied']}sign-in/link?code=wrong"


def test_a_wrong_path_under_the_prefix_leads_back(page, with_provider):
    page.goto(f"{with_provider['proxied']}no/such/page")
    press(page, "Back to your report")
    assert (page.url, headline(page)) == (with_provider["proxied"], SIGN_IN)


def test_a_sign_in_that_fails_says_why_and_offers_another(page, with_provider, logs):
    page.goto(with_provider["plain"])
    sign_in_as(page, "")
    assert "It was cancelled" in page.get_by_role("alert").inner_text()
    assert accessibility_faults(page) == []
    page.reload()
    assert "began in another browser" in page.get_by_role("alert").inner_text()
    sign_in_as(page, "stranger")
    assert "cannot tell which account" in page.get_by_role("alert").inner_text()
    assert "claim platform_id is missing" in (logs / "plain").read_text()
    sign_in_as(page, "bo")
    assert headline(page) == BOS


def test_a_sign_in_cannot_be_finished_by_another_browser(page, with_provider):
    begun_elsewhere = httpx.get(f"{with_provider['plain']}sign-in/oidc").headers["location"]
    assert "code_challenge_method=S256" in begun_elsewhere
    page.goto(begun_elsewhere)
    page.get_by_role("textbox").fill("ada")
    press(page, "Continue")
    assert "began in another browser" in page.get_by_role("alert").inner_text()


def under_parent_domain(address):
    return address.replace("127.0.0.1", "labels.site.localhost")


def sign_in_on_parent_site(page, user):
    page.context.add_cookies([{"name": "uth_token", "value": token(user), "domain": ".site.localhost", "path": "/"}])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def with_secret(site, logs):
    with (logs / "secret").open("w") as log, serving(*site, "--now", NOW, log=log) as address:
        yield address


def test_a_parent_sites_cookie_gets_no_button_and_does_not_outlast_a_second_persons_visit(page, with_secret):
    address = under_parent_domain(with_secret)
    sign_in_on_parent_site(page, LABELLED)
    page.goto(address)
    assert (headline(page).startswith(ADAS), page.get_by_role("button", name="Sign out").count()) == (True, 0)
    page.goto(make_link(address, SECRET, str(CLEAN), 5))
    press(page, "Show my report")
    assert headline(page) == BOS
    press(page, "Sign out")
    page.goto(address)
    assert headline(page) == SIGN_IN


def test_with_its_domain_and_a_sign_out_url_the_parent_sites_cookie_is_deleted(page, tmp_path):
    (tmp_path / "bye.html").write_text("<h1>Signed out of the site</h1>")
    with static_server(tmp_path) as parent:
        settings = f'cookie_domain = "site.localhost"\nsign_out_url = "{parent}/bye.html"'
        with serving(*build_site(tmp_path, settings), "--now", NOW) as address:
            sign_in_on_parent_site(page, LABELLED)
            page.goto(under_parent_domain(address))
            press(page, "Sign out")
            assert headline(page) == "Signed out of the site"
            assert "uth_token" not in [cookie["name"] for cookie in page.context.cookies()]
            assert SIGN_IN in go_back(page)


def test_a_link_survives_a_preview_and_is_in_no_referrer_or_log(page, with_secret, logs, tmp_path, monkeypatch):
    monkeypatch.setenv("UTH_JWT_SECRET", SECRET)
    (tmp_path / "uth.toml").write_text(f'[serve]\npublic_url = "{with_secret}"')
    link, requests = uth("link", user=LABELLED, month="2026-06", config=tmp_path / "uth.toml").out.strip(), []
    assert [httpx.request(method, link).status_code for method in ("HEAD", "GET", "GET")] == [200] * 3
    page.on("request", lambda request: requests.append(request))
    page.goto(link)
    press(page, "Show my report")
    assert (page.url, headline(page)) == (f"{with_secret}?month=2026-06", "No labels from 20 to 30 June 2026")
    assert [request.headers.get("referer") or None for request in requests] == [None] * 3
    assert "has been used" in go_back(page)
    assert link.partition("=")[2] not in (logs / "secret").read_text()


def test_a_double_click_on_a_slow_line_signs_in_and_the_link_works_in_no_other_browser(page, with_secret):
    forward, answered, has_ended = forwarding("/", with_secret), [], threading.Event()

    def lose_the_first_answer(asked):
        answer = list(forward(asked))
        if asked.method == "POST":
            answered.append(answer)
            if len(answered) == 1:
                has_ended.wait()
        return answer

    with scripted() as proxy, ExitStack() as stack:
        stack.callback(has_ended.set)
        proxy.routes["*"] = lose_the_first_answer
        page.goto(link := make_link(proxy.url, SECRET, str(CLEAN), 5))
        button = page.get_by_role("button", name="Show my report").bounding_box()
        page.mouse.click(button["x"] + 5, button["y"] + 5)
        wait_for(lambda: answered, 20)
        with page.expect_event("load"):
            page.mouse.click(button["x"] + 5, button["y"] + 5)
        assert (headline(page), len(answered)) == (BOS, 2)
    assert "has been used" in httpx.post(f"{with_secret}sign-in/link", data={"code": link.partition("=")[2]}).text


def test_the_keyboard_alone_signs_in_with_a_token_that_no_cookie_could_hold(page, with_secret):
    page.goto(with_secret)
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(token(CLEAN, groups="x" * 6_000))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert headline(page) == BOS
