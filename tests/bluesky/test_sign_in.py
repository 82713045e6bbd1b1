"""People sign in at the reference PDS, in Chromium. Set SCREENSHOTS to a folder to keep pictures."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.bluesky.community import MONTH
from tests.bluesky.network import PASSWORD, SITE_NAME
from tests.browser import chromium, forwarding, press
from tests.command import command_line
from tests.processes import UTH
from tests.scripted import scripted

pytestmark = pytest.mark.bluesky


@contextmanager
def serving(guided, **options):
    """As in the guide: with no key for tokens, and no Java."""
    command = [*UTH, *command_line("serve", port=0, **guided.house | options)]
    with subprocess.Popen(command, env=guided.env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def address(guided):
    with serving(guided, workers=2) as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture
def page(browser, request):
    with browser.new_context(
        locale="en-US", ignore_https_errors=True, viewport={"width": 400, "height": 800}
    ) as context:
        yield (found := context.new_page())
        if folder := os.environ.get("SCREENSHOTS"):
            found.screenshot(path=f"{folder}/{request.node.name[:60]}.png", full_page=True)


def type_handle(page, handle):
    page.get_by_label("Your Bluesky handle").fill(handle)
    press(page, "Sign in with Bluesky")


def sign_in(page, site, handle, answer="Authorize"):
    """From the sign-in page. Gives what the person's server asked them to agree to."""
    type_handle(page, handle)
    page.locator("input[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name=answer).wait_for()
    asked = page.inner_text("body")
    page.get_by_role("button", name=answer).click()
    page.wait_for_url(f"{site}**")
    return asked


def linked_posts(page):
    links = page.locator("a[href*='/post/']").evaluate_all("links => links.map(link => link.href)")
    return {
        link.replace("https://bsky.app/profile/", "at://").replace("/post/", "/app.bsky.feed.post/") for link in links
    }


def test_each_author_sees_their_own_posts_sources_and_totals_and_nobody_elses(page, address, community):
    page.goto(f"{address}?month={MONTH}")
    assert "wants to uniquely identify you" in sign_in(page, address, " @Alice.test")
    text = page.inner_text("body")
    assert linked_posts(page) == {post["uri"] for post in (community.appealed, community.spam, community.rude)}
    assert all(words in text for words in ("@alice.test", MONTH.title, "2 of 120 posts", "1 of 120 posts"))
    spam, rude = (page.get_by_role("article").filter(has_text=name).first.inner_text() for name in ("Spam", "Rude"))
    assert "a rule" in spam and "a person" in rude and "a rule" not in rude and "choose Appeal" in rude
    assert community.bob.did not in page.content() and "secret" not in page.content()
    assert page.request.get(f"{address}v1/users/{community.bob.did}/report").status == 403

    press(page, "Sign out")
    assert page.request.get(f"{address}v1/me/report").status == 401
    sign_in(page, address, "bob.test")
    assert linked_posts(page) == {community.bobs["uri"]}
    assert "1 of 4 posts" in page.inner_text("body") and community.alice.did not in page.content()


def test_a_slip_in_the_handle_or_saying_no_leads_back_to_the_form(page, address):
    page.goto(address)
    type_handle(page, "nobody.test")
    assert "No active account was found for the handle nobody.test" in page.inner_text("body")
    sign_in(page, address, "alice.test", answer="Deny access")
    assert "was cancelled" in page.inner_text("body")
    assert page.request.get(f"{address}v1/me/report").status == 401


def test_an_account_that_is_suspended_or_deactivated_is_told_so(page, address, network, community):
    suspended = network.account("suspended")
    network.labeler.emit(suspended.subject, "Takedown", durationInHours=24)
    network.command("processAll")
    page.goto(address)
    type_handle(page, suspended.handle)
    assert "The account suspended.test is suspended." in page.inner_text("body")
    type_handle(page, community.dave.handle)
    assert "The account dave.test is deactivated." in page.inner_text("body")


def test_behind_a_tls_proxy_the_server_reads_our_metadata_and_a_person_with_no_label_is_told_no_total(
    page, network, guided, tmp_path
):
    with scripted(certificate=network.certificate) as proxy:
        site, own = f"https://{SITE_NAME}:{proxy.server_port}/labels/", guided.house["config"]
        shutil.copy(own.with_name("catalog.imported.toml"), tmp_path)
        (tmp_path / "uth.toml").write_text(f'{own.read_text()}\n[serve]\npublic_url = "{site}"\n')
        with serving(guided, config=tmp_path / "uth.toml") as address:
            proxy.routes["*"] = forwarding("/labels/", address)
            page.goto(site)
            assert SITE_NAME in sign_in(page, site, "erin.test")
    text = page.inner_text("body")
    assert "@erin.test" in text and "No label that we have from @mod-authority.test limits you now" in text
    assert not [words for words in ("We counted", "no share", "with a label are known") if words in text]
    assert "/labels/oauth-client-metadata.json" in [asked.path for asked in proxy.asked]
