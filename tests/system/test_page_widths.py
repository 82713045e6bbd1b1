"""The operator's page and the yearly report's in Chromium, with very long names."""

from collections import Counter

import pytest

from tests.browser import chromium
from tests.reporting.test_decisions import figures
from tests.reporting.test_transparency import as_html, tally
from tests.world import july
from uth_reporting.decisions import overview
from uth_reporting.oversight.attention import Attention
from uth_reporting.oversight.audits import Audit, Stratum
from uth_reporting.oversight.intervals import Sample
from uth_reporting.statements.categories import OTHER, Topic
from uth_reporting.transparency.tally import MEASURES, RESTRICTIONS

pytestmark = pytest.mark.web

LONG = "LONG_NAME_" * 15
PHONE, A4 = 360, 718
"""In pixels, A4 with margins of 1 cm."""
HIDDEN = "[document.documentElement, ...document.querySelectorAll('.scrolls')].map(e => e.scrollWidth - e.clientWidth)"


def hidden(html, width, media):
    """The pixels that are out of view, of the page and of each table."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_content(html)
        page.emulate_media(media=media)
        return page.evaluate(HIDDEN)


def test_the_operators_page_prints_whole_and_shows_a_phone_the_audit_beside_the_floor():
    audit = Audit("", LONG, july(1), {Stratum("llm", LONG): Sample(900, 20, 11, 9)})
    rows = [figures(300_000, 1_000_000, source="llm", label=LONG)]
    html = overview.as_html(july(1), july(1).last, rows, rows, [], rows, Attention([], [], july(1).last, [audit]))
    assert not any(hidden(html, A4, "print")) and hidden(html, PHONE, "screen")[:2] == [0, 0]


def test_the_yearly_page_prints_every_restriction():
    counted = tally(provider=LONG, service=LONG)
    counted.possible_restrictions = lambda: set(RESTRICTIONS)
    topic = Topic("STATEMENT_CATEGORY_CONSUMER_INFORMATION", OTHER, "Any")
    counted.own_initiative[False][topic] = Counter(dict.fromkeys((MEASURES, *RESTRICTIONS), 12_345_678))
    html = as_html(counted)
    assert "Account restriction Termination" in html
    assert not any(hidden(html, A4, "print")) and hidden(html, PHONE, "screen")[0] == 0
