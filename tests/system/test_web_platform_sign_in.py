"""Two people after each other in one browser, at Mastodon, Discourse and Lemmy."""

import pytest

from tests.browser import chromium, firefox, go_back, headline, press
from tests.platform_servers import CLIENT_ID, ENVIRONMENT, discourse_server, lemmy_server, log_in, mastodon_server
from tests.processes import free_port, serving
from tests.site import CLEAN, LABELLED, NOW, build_site

pytestmark = pytest.mark.web

PEOPLE = {"ada": LABELLED, "bo": CLEAN}
SIGN_IN, ADAS, BOS = "Sign in to see your report", "4 labels limited your account and posts", "No labels in July 2026"


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request):
    with request.param() as found:
        yield found


@pytest.fixture
def page(browser, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with browser.new_context() as context:
        context.set_default_timeout(20_000)
        yield context.new_page()


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def site(port):
    """On another host than the platform, as browsers see it."""
    return f"http://localhost:{port}/"


def served(folder, port, **settings):
    lines = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
    return serving(*build_site(folder, lines), "--now", NOW, "--port", port, secret="")


def test_mastodon_names_the_last_person_and_lets_the_next_log_in(page, tmp_path, port, site):
    with (
        mastodon_server(PEOPLE, site) as mastodon,
        served(tmp_path, port, mastodon_url=mastodon.url, client_id=CLIENT_ID, public_url=site),
    ):
        page.goto(site)
        press(page, "Sign in with Mastodon")
        log_in(page, "ada")
        press(page, "Authorize")
        assert headline(page).startswith(ADAS) and "for @ada" in page.inner_text("header")
        press(page, "Sign out")
        press(page, "Sign in with Mastodon")
        assert "Signed in as @ada" in page.inner_text("body")
        press(page, "Log out")
        log_in(page, "bo")
        press(page, "Authorize")
        assert (headline(page), mastodon.tokens) == (BOS, {})


def test_discourse_signs_the_first_person_in_unasked_and_asks_the_next(page, tmp_path, port, site):
    with (
        discourse_server(PEOPLE, site) as discourse,
        served(tmp_path, port, discourse_url=discourse.url, public_url=site),
    ):
        page.goto(f"{discourse.url}/login")
        log_in(page, "ada")
        page.goto(f"{site}?month=2026-06")
        press(page, "Sign in with your forum account")
        assert (page.url, "for ada" in page.inner_text("header")) == (f"{site}?month=2026-06", True)
        press(page, "Sign out")
        press(page, "Sign in with your forum account")
        assert headline(page) == "Log in"
        log_in(page, "bo")
        assert headline(page) == BOS


def test_signing_out_leaves_lemmy_logged_in_and_shows_the_next_person_nothing(page, tmp_path, port):
    with (
        lemmy_server(PEOPLE) as lemmy,
        served(tmp_path, port, lemmy_url=lemmy.url, public_url=f"{lemmy.url}/labels/") as address,
    ):
        site = lemmy.put_in_front_of(address)
        page.goto(site)
        press(page, "Log in at Lemmy")
        log_in(page, "ada")
        page.goto(site)
        assert headline(page).startswith(ADAS)
        press(page, "Sign out")
        assert SIGN_IN in go_back(page)

        page = page.context.new_page()
        page.goto(site)
        press(page, "Log in at Lemmy")
        assert "This browser was signed out here" in page.inner_text("body")
        page.goto(lemmy.url)
        assert headline(page) == "Logged in as ada"
        press(page, "Log out")
        log_in(page, "bo")
        page.goto(site)
        assert headline(page) == BOS
