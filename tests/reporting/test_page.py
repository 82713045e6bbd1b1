import json

import pytest

from tests.command import attempt, uth
from tests.site import LABELLED, MARKUP, NOW, build_site

FROM_X = {
    "period": {"startDate": "2026-07-01", "endDate": "2026-07-31", "timezone": "UTC"},
    "postCount": "982",
    "postLabels": [{"label": "SPAM", "about": "a", "effect": "e", "posts": "16", "totalPostsInMonth": "982", "new": 1}],
    "accountLabels": [{"label": "ReadOnly", "days": 16, "daysInPeriod": "31"}],
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    site = build_site(tmp_path_factory.mktemp("site"))
    return lambda style: uth("report", *site, user=LABELLED, now=NOW, format=style).out


@pytest.fixture
def view(tmp_path):
    def run(content, encoding="utf-8", **options):
        (tmp_path / "r.json").write_text(
            content if isinstance(content, str) else json.dumps(content, indent=2), encoding
        )
        return attempt("view", tmp_path / "r.json", **options)

    return run


@pytest.mark.parametrize(
    "words",
    [
        "2 labels on your posts, 1 label on your account, 1 label on older posts",
        "SPAM_HIGH_RECALL: 3 of 40 posts · 7.50%",
        "Applied by: a rule (2 posts), a person (1 post)",
        "The label was lifted or ran out on 1 post.",
        "https://elsewhere.example/13 (by a person) - 12 (by a rule) - https://x.com/i/status/11 (by a rule)",
        "Among the 1,200 accounts with over 10 posts this month, the average is 1.25%.",
        "..###.........................# In force: 3 July to 5 July, 31 July. It was still in force",
        "SPAM: 2 older posts",
        "To appeal: Write to",
    ],
)
def test_the_text_view_says_it_in_plain_words(report, words):
    assert words in " ".join(report("text").split())


def test_markup_in_a_label_or_a_catalog_stays_text_and_only_web_links_are_links(report):
    page = report("html")
    assert "<img" not in page and "javascript:" not in page and page.count("</style>") == 1
    assert "&lt;img src=x onerror=alert(1)&gt;" in page and "{{ 7 * 7 }}" in page


def test_viewing_the_default_layout_shows_one_card_for_each_label(report, view):
    assert view(report("json")).out.count("SPAM_HIGH_RECALL: 3 of 40 posts") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_from_x_has_no_source_and_is_shown_all_the_same(view, encoding):
    text = view(FROM_X, encoding).out
    assert "16 of 982 posts · 1.62%" in text and "not recorded (16 posts)" in text and "16 of 31 days · 51.61%" in text


def test_two_sources_that_hold_the_same_posts_do_not_add_up_past_them(view):
    def figure(**more):
        rows = [{"label": "A", "source": source, "posts": 2} | more for source in ("manual", "unknown")]
        return view(FROM_X | {"postCount": 3, "postLabels": rows}).out

    assert "A: 2 of 3 posts" in figure(postIds=["1", "2"], postIdsComplete=True)
    assert "A: Up to 3 of 3 posts" in figure()


def test_an_answer_of_the_api_can_be_viewed_too(view):
    assert view({"reportJson": json.dumps(FROM_X)}).out == view(FROM_X).out


def test_a_viewed_file_can_neither_add_markup_nor_steer_the_terminal(view):
    row = {
        "label": f"{MARKUP}\x1b[2J\ud800",
        "posts": 1,
        "source": MARKUP,
        "postIds": ['"><img'],
        "howToAppeal": MARKUP,
    }
    hostile = FROM_X | {"notes": MARKUP, "generatedAt": MARKUP, "postLabels": [row | {"label": row["label"][:-1]}]}
    assert "&lt;img" in (page := view(hostile, format="html").out) and "<img" not in page
    assert "\\x1b[2J" in view(hostile).out
    assert view(FROM_X | {"postLabels": [row]}).status in (0, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"period":', "is not one whole JSON value"),
        ("[" * 100_000, "is not one whole JSON value"),
        (" " * 2**24 + "{}", "is larger than 16 MiB"),
        ({"reportJson": None}, "holds no report"),
        ({"postCount": 1}, "period: Field required"),
        (FROM_X | {"postCount": "many"}, "postCount: Input should be a valid integer"),
        (FROM_X | {"period": {"startDate": "0001-01-01", "endDate": "9999-01-01"}}, "must end 0 to 365 days after"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_report_is_refused_with_the_cause(view, content, cause):
    assert cause in view(content).refusal()


def test_the_notes_that_x_gives_on_missing_post_ids_are_shown(view):
    notes = {"postIdsMostRecentNote": "Only the newest.", "postIdsNotShownNote": "Not shown."}
    rows = [{"label": key, "posts": 2, key: text} for key, text in notes.items()]
    assert all(text in view(FROM_X | {"postLabels": rows}).out for text in notes.values())
