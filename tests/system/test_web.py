"""The page in headless Chromium, and the API under schemathesis. Set SCREENSHOTS to a folder to keep pictures."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import serving
from tests.site import CLEAN, LABELLED, MARKUP, NOW, SUSPENDED, TOO_FEW, build_site, token

pytestmark = pytest.mark.web

STATES = {
    "labelled": (LABELLED, "", "2 labels on your posts"),
    "clean": (CLEAN, "", "No labels this month"),
    "not-eligible": (TOO_FEW, "", "There is no report for July 2026"),
    "pending": (LABELLED, "?month=2026-08", "The report for August 2026 is not ready"),
    "suspended": (SUSPENDED, "", "No report for this account"),
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(*build_site(tmp_path_factory.mktemp("site")), "--now", NOW, log=subprocess.DEVNULL) as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
@pytest.mark.parametrize("state", STATES)
def test_each_state_fits_its_screen_with_its_style_and_fetches_nothing(browser, address, state, width, scheme):
    user, query, headline = STATES[state]
    page, fetched, errors = browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme), [], []
    page.context.add_cookies([{"name": "uth_token", "value": token(user), "url": address}])
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(address + query)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{state}-{width}.png", full_page=True)
    assert page.get_by_role("heading", level=1).inner_text().startswith(headline)
    assert (fetched, errors, page.evaluate("document.documentElement.scrollWidth")) == ([address + query], [], width)
    assert (
        page.evaluate("getComputedStyle(document.body).color")
        == {"dark": "rgb(233, 234, 236)", "light": "rgb(27, 29, 33)"}[scheme]
    )


def test_the_keyboard_alone_signs_in_and_opens_more_posts_and_markup_stays_text(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(token(LABELLED))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert (page.get_by_role("heading", level=3).first.inner_text(), page.locator("img").count()) == (MARKUP, 0)
    shown = page.get_by_role("link").count()
    for key in ["Tab"] * 7 + ["Enter"]:
        page.keyboard.press(key)
    assert page.get_by_role("link").count() == shown + 2
    assert "a rule: 2 posts" in page.get_by_role("article").nth(1).inner_text()


def test_schemathesis_finds_no_fault(address, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{address}openapi.json", "--checks", "all"]
    options = [
        "--seed",
        "1",
        "--max-examples",
        "40",
        "-H",
        f"Authorization: Bearer {token(LABELLED, scope='uth:operator')}",
    ]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
