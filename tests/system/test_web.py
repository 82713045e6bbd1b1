"""The page in headless Chromium, and the API under schemathesis. Set SCREENSHOTS to a folder to keep pictures."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import site
from tests.browser import accessibility_faults, chromium, headline
from tests.processes import SECRET, serving
from tests.pseudo_locale import add_pseudo_locale
from tests.site import LABELLED, MANY, MARKUP, NOW, build_site, token
from uth_reporting.notifications.links import DecisionLinks
from uth_reporting.web.sign_in.links import make_link

pytestmark = pytest.mark.web

ON, OFF = "with decisions", "without"
PHONE = {"width": 360, "height": 640}
LOOKS = {"dark": (320, "rgb(233, 234, 236)"), "light": (1280, "rgb(27, 29, 33)")}
DECISION_ID = "de79db07c8e9ad37c37610e7"
"""Programs keep these ids, so a test may too."""
DECISION = f"decisions/{DECISION_ID}"
STATES = {
    "limited": (ON, LABELLED, "", "3 labels limit your account and posts now"),
    "ended": (ON, site.LIFTED, "", "No label limits you now"),
    "withheld": (ON, site.WITHHELD, "", "1 label may still limit you"),
    "harmless": (ON, site.HARMLESS, "", "No label limits you now"),
    "standing-alone": (ON, site.TOO_FEW, "", "1 label limits your posts now"),
    "month-alone": (OFF, LABELLED, "", "4 labels limited your account and posts in July 2026"),
    "clean": (OFF, site.CLEAN, "", "No labels in July 2026"),
    "too-young": (OFF, site.YOUNG, "", "There is no report for July 2026"),
    "pending": (OFF, LABELLED, "?month=2026-08", "The report for August 2026 is not ready"),
    "suspended": (OFF, site.SUSPENDED, "", "Your account is suspended"),
    "sign-in": (OFF, None, "sign-in", "Sign in to see your report"),
    "link": (OFF, None, make_link("", SECRET, "1", 600)[1:], "Open your label report"),
    "history": (ON, LABELLED, "history", "The decisions about you"),
    "decision": (ON, LABELLED, DECISION, "Read-only account"),
    "linked-decision": (ON, None, DecisionLinks("", SECRET).to(DECISION_ID, LABELLED, 2**50)[1:], "Read-only account"),
    "dead-link": (ON, None, f"{DECISION}?key=0", "This link does not work"),
    "no-download": (OFF, site.TOO_FEW, "v1/me/report/download", "The report could not be downloaded"),
}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    with ExitStack() as stack:
        built = {name: build_site(tmp_path_factory.mktemp("site"), decisions=name == ON) for name in (ON, OFF)}
        yield {
            name: stack.enter_context(serving(*add_pseudo_locale(options), "--now", NOW, log=subprocess.DEVNULL))
            for name, options in built.items()
        }


@pytest.fixture(scope="module")
def shared_page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def open_page(shared_page, sites):
    def open_as(user, path="", on=ON):
        shared_page.context.clear_cookies()
        shared_page.emulate_media(media="screen", color_scheme="light")
        shared_page.set_viewport_size(PHONE)
        if user:
            shared_page.context.add_cookies([{"name": "uth_token", "value": token(user), "url": sites[on]}])
        shared_page.goto(sites[on] + path)
        return shared_page

    return open_as


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("language", ["en", "de"])
def test_each_state_fits_its_screen_is_accessible_and_fetches_nothing(open_page, state, language):
    on, user, path, expected = STATES[state]
    page = open_page(user, f"{path}{'&' if '?' in path else '?'}lang={language}", on)
    assert (headline(page) == expected) == (language == "en")
    assert page.evaluate("[document.scripts.length, performance.getEntriesByType('resource').length]") == [0, 0]
    for scheme, (width, text_colour) in LOOKS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{state}-{language}-{width}.png", full_page=True)
        looks = page.evaluate("[document.documentElement.scrollWidth, getComputedStyle(document.body).color]")
        assert (looks, accessibility_faults(page)) == ([width, text_colour], [])


def test_a_language_that_runs_from_right_to_left_mirrors_the_page(open_page):
    def sides(language):
        page = open_page(LABELLED, f"?lang={language}")
        title, badge = (page.locator(f"#label-1 {part}").bounding_box()["x"] for part in ("h3", ".badge"))
        border = page.evaluate("getComputedStyle(document.querySelector('.verdict')).borderLeftWidth")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert accessibility_faults(page) == []
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/sides-{language}.png", full_page=True)
        return title < badge, border != "1px"

    assert (sides("en"), sides("ar")) == ((True, True), (False, False))


def test_the_accessibility_check_can_fail(open_page):
    page = open_page(None)
    page.evaluate("document.querySelector('main').append(document.createElement('input'))")
    assert "label" in dict(accessibility_faults(page))


def test_a_phones_first_screen_has_the_person_the_answer_and_a_link_to_each_label(open_page):
    page = open_page(LABELLED)
    lines = page.get_by_role("list", name="Your labels").get_by_role("link")
    at_top = [page.get_by_text(text) for text in ("account 1", "As of the end of 14 August")]
    boxes = [part.first.bounding_box() for part in (*at_top, *lines.all())]
    assert max(box["y"] + box["height"] for box in boxes) < PHONE["height"]
    titles = [page.locator(f"{line.get_attribute('href')} h3").inner_text() for line in lines.all()]
    assert titles == [
        "Read-only account ReadOnly",
        f"{MARKUP} {MARKUP}",
        "Possible spam SPAM_HIGH_RECALL",
        "Likely spam SPAM",
    ]
    assert page.locator("img").count() == 0


def test_thirty_labels_can_be_crossed_by_keyboard(open_page):
    page = open_page(MANY)

    def focus_after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.id")

    assert focus_after(*["Tab"] * 1, "Enter") == "label-1"
    assert [focus_after("Tab", "Enter") for _ in range(29)] == [f"label-{number}" for number in range(2, 31)]
    assert focus_after(*["Tab"] * 6, "Enter") == "to-label-30"


def test_in_print_every_post_and_key_shows_and_cards_are_whole(open_page):
    page = open_page(LABELLED)
    posts = page.locator(".posts li")
    assert not all(post.is_visible() for post in posts.all())
    page.emulate_media(media="print", color_scheme="dark")
    assert [post.evaluate("post => post.checkVisibility()") for post in posts.all()] == [True] * 22
    style = "([selector, part, name]) => getComputedStyle(document.querySelector(selector), part)[name]"
    assert page.evaluate(style, [".legend .manual", "::before", "borderTopColor"]) == "rgb(184, 84, 10)"
    assert page.evaluate(style, ["article", None, "breakInside"]) == "avoid"
    assert page.evaluate(style, ["body", None, "color"]) == LOOKS["light"][1]


def test_schemathesis_finds_no_fault(sites, tmp_path):
    address = sites[ON]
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
