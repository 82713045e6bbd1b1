"""The pages, the text view and the catalog in other languages."""

import re
from html.parser import HTMLParser
from importlib import resources

import pytest
from babel.messages.pofile import read_po

from reporting.update_translations import messages
from tests import site
from tests.command import attempt, uth
from tests.processes import SECRET
from tests.pseudo_locale import add_pseudo_locale
from tests.site import LABELLED, NOW, bearer, build_site, in_process
from uth_idl.caveats import Caveat
from uth_reporting.web.sign_in.links import make_link

OWN_CATALOG = """language = "fr"
how_to_appeal = "Écrivez-nous."
[de]
how_to_appeal = "Schreiben Sie uns."
[post_labels.BOUNCE]
about = "Un mot de trop."
effect = "Masquée."
[post_labels.BOUNCE.de]
about = "Ein Wort zu viel."
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("site"), decisions=True)


@pytest.mark.parametrize("code", ["de", "es", "fr"])
def test_a_shipped_language_has_every_message_and_no_other(code):
    with (resources.files("uth_reporting.language") / f"{code}.po").open("rb") as file:
        shipped = [message for message in read_po(file) if message.id]
    assert {message.id for message in shipped} == {message.id for message in messages() if message.id}
    assert [one.id for one in shipped if not all(one.string if one.pluralizable else [one.string])] == []


class Unmarked(HTMLParser):
    """The words of a page that claim to be in its language."""

    def __init__(self, page):
        super().__init__()
        self.open, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.texts += [text for name, text in attributes if name == "aria-label"]
        if tag not in ("meta", "link", "input", "br", "rect"):
            self.open.append(tag in ("style", "code", "q") or (tag != "html" and "lang" in dict(attributes)))

    def handle_endtag(self, tag):
        self.open = self.open if tag == "rect" else self.open[:-1]

    def handle_data(self, data):
        self.texts += [] if any(self.open) else [data]


@pytest.mark.parametrize(
    "options",
    [{}, {"decisions": True, "caveats": list(Caveat)[2:-1]}, {"decisions": True, "silent_since": 20260812}],
    ids=["months", "caveats", "silent"],
)
def test_one_file_adds_a_language_and_leaves_no_english_unmarked(tmp_path, options):
    built = add_pseudo_locale(build_site(tmp_path, **options))
    client, browser = in_process(built), {"Accept": "text/html", "Accept-Language": "ar"}
    history = client.get("/v1/me/history", headers=bearer(LABELLED)).json().get("decisions", [])
    paths = ["/?month=2026-06", "/?month=2026-08", "/?month=x", "/history", "/nothing", "/sign-out", "/decisions/0"]
    paths += ["/decisions/0?key=0", *(f"/decisions/{decision['id']}" for decision in history)]
    answers = [client.get("/", headers=browser | bearer(user)) for user in (*range(1, 11), "x")]
    answers += [client.get(path, headers=browser | bearer(LABELLED)) for path in paths]
    answers += [client.get(path, headers=browser) for path in ("/", "/sign-in/link", make_link("", SECRET, "1", 5))]
    for answer in answers:
        assert '<html lang="ar" dir="rtl">' in answer.text
        assert re.findall("[A-Za-z]+", " ".join(Unmarked(answer.text).texts)) == [], answer.url
    text = uth("report", *built, user=site.LIFTED, now=NOW, format="text", language="ar").out
    of_the_catalog = re.findall("[A-Za-z]+", f"{site.CATALOG} SPAM https x com i status")
    assert set(re.findall("[A-Za-z]+", text)) <= set(of_the_catalog) and "\\" not in text


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("de", ["3 Kennzeichnungen schränken", "14. August 2026", "7,50\xa0%", "1.200 Konten", "1 Beitrag<"]),
        ("fr", ["3 étiquettes limitent", "14 août 2026", "7,50\xa0%", "1\u202f200 comptes", "1 publication<"]),
        ("es", ["3 etiquetas limitan", "14 de agosto de 2026", "7,50\xa0%", "julio de 2026", "1 publicación<"]),
    ],
)
def test_plurals_dates_and_numbers_follow_the_language(built, code, words):
    page = in_process(built).get("/", params={"lang": code}, headers=bearer(LABELLED)).text
    assert [some for some in words if some not in page] == []


def test_countries_have_their_names_in_the_language(built):
    assert "Deutschland und Südkorea" in uth("report", *built, user=9, now=NOW, format="text", language="de").out


@pytest.mark.parametrize(
    ("asked", "accepted", "code"),
    [
        ("", "", "en"),
        ("", "de-AT", "de"),
        ("", "ja, es;q=0.5, FR;q=0.8", "fr"),
        ("", "de;q=0, es;q=x, *", "en"),
        ("es", "de", "es"),
        ("../xx", "de", "de"),
    ],
)
def test_the_address_chooses_the_language_and_else_the_browser(built, asked, accepted, code):
    answer = in_process(built).get("/", params={"lang": asked}, headers={"Accept-Language": accepted})
    assert answer.headers["content-language"] == code


def test_a_catalog_has_its_own_translations_and_marks_what_it_lacks(tmp_path):
    built = build_site(tmp_path, decisions=True)
    (tmp_path / "catalog.toml").write_text(OWN_CATALOG, encoding="utf-8")
    client, headers = in_process(built), bearer(site.TOO_FEW)
    german, english = (client.get(f"/?lang={code}", headers=headers).text for code in ("de-CH", "en"))
    assert "<dd>Ein Wort zu viel.</dd>" in german and "<dd>Schreiben Sie uns.</dd>" in german
    assert '<span lang="fr" dir="auto">Masquée.</span>' in german and '"fr" dir="auto">Écrivez-nous.' in english


def test_report_json_keeps_the_catalogs_own_language(built):
    plain = uth("report", *built, user=LABELLED, now=NOW).out
    assert uth("report", *built, user=LABELLED, now=NOW, language="de").out == plain
    assert in_process(built).get("/v1/me/report/download?lang=de", headers=bearer(LABELLED)).text == plain.strip()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pt.po", 'msgid "History"\nmsgstr "{x}"', "has {x}, which the English lacks"),
        ("pt.po", "History = x", "must be a gettext file"),
        ("portuguese.po", "", "named like de.po"),
        ("it.po", "", "no translation into 'pt' (known: de, en, es, fr, it)"),
    ],
)
def test_a_broken_or_missing_translation_is_refused_with_the_cause(tmp_path, name, text, cause):
    built = add_pseudo_locale(build_site(tmp_path))
    (tmp_path / "languages" / "ar.po").rename(tmp_path / "languages" / name).write_text(text)
    assert cause in attempt("report", *built, user=1, now=NOW, language="pt").refusal()


@pytest.mark.parametrize(
    ("catalog", "cause"),
    [
        ('appeal_url = "javascript:alert(1)"', "appeal_url must be a web address or a mailto:"),
        ('[de]\nappeal_url = "https://social.example/{user}"', "may have {id}, {label} and {since}"),
        ('[post_labels.A]\nabout = "a"\neffect = "e"\n[post_labels.A.de]\ntitel = "t"', "did you mean 'title'"),
        ('language = "German"', "language must be a code"),
    ],
)
def test_a_catalog_with_a_wrong_link_or_translation_is_refused_with_the_cause(tmp_path, catalog, cause):
    built = build_site(tmp_path)
    (tmp_path / "catalog.toml").write_text(catalog)
    assert cause in attempt("report", *built, user=1, now=NOW).refusal()
