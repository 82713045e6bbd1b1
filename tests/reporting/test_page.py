import json

import pytest

from tests.command import attempt, uth
from tests.site import LABELLED, MARKUP, NOW, build_site
from tests.stored import CATALOG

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
        "Label report for account 1: July 2026 4 labels limited your account and posts in July 2026.",
        "Possible spam (SPAM_HIGH_RECALL): 3 of 40 posts · 7.50%",
        "Applied by: a rule (2 posts), a person (1 post)",
        "On 1 post it was lifted or ran out within 7 days of the post.",
        "- Post of 2 July 2026 https://elsewhere.example/13 (by a person) - Post of 1 July 2026 (id 12) (by a rule)",
        "- Post of 1 July 2026 https://x.com/i/status/11 (by a rule)",
        "Among the 1,200 accounts with over 10 posts this month, the average is 1.25%.",
        "..###.........................# In force at the start of 3 to 5 July and 31 July.",
        "It was in force when 31 July 2026 began. The report does not say what happened after.",
        "Likely spam (SPAM): 2 older posts",
        "How to appeal: Write to",
    ],
)
def test_the_text_view_says_it_in_plain_words(report, words):
    assert words in " ".join(report("text").split())


def test_markup_in_a_label_or_a_catalog_stays_text_and_only_web_links_are_links(report):
    page = report("html")
    assert "<img" not in page and "javascript:" not in page and page.count("</style>") == 1
    assert "&lt;img src=x onerror=alert(1)&gt;" in page and "{{ 7 * 7 }}" in page


def test_viewing_the_default_layout_shows_one_card_for_each_label(report, view):
    assert view(report("json")).out.count("(SPAM_HIGH_RECALL): 3 of 40 posts") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_from_x_has_no_source_and_is_shown_all_the_same(view, encoding):
    text = view(FROM_X, encoding).out
    assert "16 of 982 posts · 1.62%" in text and "16 of 31 days · 51.61%" in text
    assert "Applied by" not in text + view(FROM_X, encoding, format="html").out


def test_two_sources_that_hold_the_same_posts_do_not_add_up_past_them(view):
    def figure(**more):
        rows = [{"label": "A", "source": source, "posts": 2} | more for source in ("manual", "unknown")]
        return view(FROM_X | {"postCount": 3, "postLabels": rows}).out

    assert "(A): 2 of 3 posts · 66.66%" in figure(postIds=["1", "2"], postIdsComplete=True)
    assert "(A): 2 to 3 of 3 posts\n" in figure()


def test_rows_that_may_hold_the_same_posts_give_a_range_and_not_their_sum(view):
    rows = [{"label": "A", "source": source, "posts": posts} for source, posts in (("manual", 12), ("llm", 10))]
    text = view(FROM_X | {"postLabels": rows, "lateLabels": rows}).out
    assert "12 to 22 of 982 posts\n" in text and "12 to 22 older posts" in text


def test_a_file_gives_no_all_clear_for_what_it_does_not_cover(view):
    silent_on_account = view(FROM_X | {"postLabels": [], "accountLabels": None}).out
    assert "It says nothing of your account." in silent_on_account and "was found" not in silent_on_account
    assert "This report lists no labels in July 2026" in view(FROM_X | {"postLabels": [], "accountLabels": []}).out
    short = FROM_X | {"accountLabels": [{"label": "A", "days": 2, "daysInPeriod": 12}]}
    assert "It covers only 12 of those 31 days." in view(short).out


def test_a_post_in_a_file_has_the_date_in_its_snowflake_and_a_hash_is_never_shown(view):
    snowflake, linked, bare = "2073001238754731502", "2073152732822999301", str(2**62)
    row = {"label": "A", "posts": 3, "postIds": [snowflake, linked, bare], "postUrls": {linked: "https://b.example/p"}}
    text = " ".join(
        view(FROM_X | {"postLabels": [row | {"source": "llm"}]}).out.replace("(by an AI model)", "").split()
    )
    assert text.endswith(f"(id {snowflake}) - A post (2 of 2) https://b.example/p - A post (1 of 2)")
    assert "- Post of 3 July 2026 (id" in text


def test_xs_file_links_to_x_and_ours_only_to_the_operators_site(report, view, tmp_path):
    (tmp_path / "uth.toml").write_text('[report]\npost_url = "https://social.example/{id}"')
    of_x = FROM_X | {"postLabels": [{"label": "A", "posts": 1, "postIds": ["11"]}]}
    assert "https://x.com/i/status/11" in view(of_x, config=tmp_path / "uth.toml").out
    assert "https://social.example/11" in view(report("json"), config=tmp_path / "uth.toml").out
    assert "x.com" not in view(report("json")).out


def test_the_figure_is_never_less_than_the_posts_listed_below_it(view):
    row = {"label": "A", "source": "llm", "posts": 1, "postIds": ["1", "2"], "postIdsComplete": True}
    text = view(FROM_X | {"postCount": 42, "postLabels": [row]}).out
    assert "(A): 2 of 42 posts" in text and "an AI model (2 posts)" in text


def test_where_only_labelled_posts_are_known_there_is_no_total_and_no_share(view):
    rows = {"postLabels": [{"label": "A", "posts": 3}], "accountLabels": []}
    text = view(FROM_X | rows | {"onlyLabelledPostsKnown": True}).out
    assert "The number of your posts in July 2026 is not known" in text and "(A): 3 posts\n" in text
    assert "982" not in text and "%" not in text


@pytest.mark.parametrize(
    ("label", "heading", "where"),
    [
        ("LegalRequest(DE, GB, KR)", "Withheld on a legal demand", "Germany, United Kingdom and South Korea"),
        ("BystanderReport(worldwide)", "Withheld under a local law", "every country"),
        ("NewReason(IR, ZZ)", "New reason", "Iran and ZZ"),
    ],
)
def test_headings_are_plain_words_and_countries_have_names(view, label, heading, where):
    text = view(FROM_X | {"postLabels": [{"label": label, "posts": 1, "source": "unknown"}]}).out
    assert f"{heading} ({label})" in text and f"Where: {where}\n" in text and "Applied by" not in text


def test_every_label_of_the_default_catalog_has_a_title_of_its_own():
    for labels in (CATALOG.posts, CATALOG.accounts, CATALOG.takedowns):
        assert len({entry.title for entry in labels.entries.values()} - {None}) == len(labels.entries)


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
        ({"period": FROM_X["period"], "postCount": 40, "accountLabels": []}, "postLabels: Field required"),
        (FROM_X | {"postCount": "many"}, "postCount: Input should be a valid integer"),
        (FROM_X | {"period": {"startDate": "0001-01-01", "endDate": "9999-01-01"}}, "must end 0 to 365 days after"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_report_is_refused_with_the_cause(view, content, cause):
    assert cause in view(content).refusal()


def test_the_notes_that_x_gives_on_missing_post_ids_are_shown(view):
    notes = {"postIdsMostRecentNote": "Only the newest.", "postIdsNotShownNote": "Not shown."}
    rows = [{"label": key, "posts": 2, key: text} for key, text in notes.items()]
    for style in ("text", "html"):
        assert all(text in view(FROM_X | {"postLabels": rows}, format=style).out for text in notes.values())
