"""The fetcher, the tiers, quotes and the folder of documents."""

import time
from contextlib import closing

import pytest

from tests.factcheck.scripts import BLOG, COUNCIL, NEWS, SAYS, article
from tests.scripted import Reply, scripted
from uth_factcheck.evidence.fetcher import MAX_BYTES, Fetcher
from uth_factcheck.evidence.folder import Folder
from uth_factcheck.evidence.pages import Page
from uth_factcheck.evidence.tiers import Tiers
from uth_idl.errors import Refused
from uth_net.public_web import WebError

PLAIN = {"Content-Type": "text/plain"}


@pytest.fixture
def fetcher(world):
    with closing(Fetcher("https://checks.example/", allow_loopback=True)) as found:
        yield found


def moved_to(url):
    return Reply(status=302, headers={"Location": url})


def test_the_fetcher_names_itself_and_reads_robots_txt_once(world, fetcher):
    page, _ = fetcher.fetch(NEWS), fetcher.fetch(NEWS)
    assert page.quotation(SAYS[NEWS]) and (page.title, str(page.published)) == ("A report", "2026-03-02")
    assert world.fetched() == ["http://news.test/robots.txt", NEWS, NEWS]
    agents = {asked.headers["user-agent"] for asked in world.server.asked}
    assert agents == {"uth-factcheck (an automated fact-checker; +https://checks.example/)"}


@pytest.mark.parametrize("robots", [Reply(b"\xef\xbb\xbfUser-agent: uth-factcheck\nDisallow: /ro"), Reply(status=503)])
def test_robots_txt_is_obeyed_also_after_a_redirect(world, fetcher, robots):
    world.pages |= {"http://council.test/robots.txt": robots, BLOG: moved_to(COUNCIL)}
    for url in (COUNCIL, BLOG):
        with pytest.raises(WebError, match=r"robots\.txt of council\.test"):
            fetcher.fetch(url)
    assert COUNCIL not in world.fetched()


def test_an_address_that_is_not_public_is_refused_also_after_a_redirect(world, fetcher):
    with scripted("127.0.0.2") as private, closing(Fetcher()) as usual:
        world.pages[BLOG] = moved_to(private.url)
        for attempt in (lambda: fetcher.fetch(BLOG), lambda: usual.fetch(private.url), lambda: usual.fetch(NEWS)):
            with pytest.raises(WebError, match="not https on a public address"):
                attempt()
    assert private.asked == [] and NEWS not in world.fetched()


def test_size_time_and_redirects_are_bounded(world, fetcher):
    def trickle(asked):
        yield b"HTTP/1.1 200 OK\r\n\r\n"
        for _ in range(200):
            time.sleep(0.02)
            yield b"a"

    world.pages |= {NEWS: Reply(b"a" * 2 * MAX_BYTES, headers=PLAIN), COUNCIL: trickle, BLOG: moved_to(BLOG)}
    assert len(fetcher.fetch(NEWS).text) == MAX_BYTES
    with pytest.raises(WebError, match="no whole reply"):
        fetcher.fetch(COUNCIL, seconds=0.2)
    with pytest.raises(WebError, match="redirects further"):
        fetcher.fetch(BLOG)


@pytest.mark.parametrize("reply", [Reply(b"%PDF", headers={"Content-Type": "application/pdf"}), Reply(b"")])
def test_a_page_without_text_is_left_out(world, fetcher, reply):
    world.pages[NEWS] = reply
    with pytest.raises(WebError, match="no readable text"):
        fetcher.fetch(NEWS)


def test_a_readers_comment_is_not_the_sites_word(world, fetcher):
    comments = '<div id="comments" class="comments"><p>A reader says the mayor stole the bridge.</p></div></body>'
    page = article(SAYS[NEWS] * 5)
    world.pages[NEWS] = page._replace(body=page.body.replace(b"</body>", comments.encode()))
    assert "stole" not in fetcher.fetch(NEWS).text


def test_rows_and_items_keep_their_lines_and_only_the_sites_own_words_are_read(world, fetcher):
    parts = [
        f"{SAYS[NEWS] * 4} It carries 10<sup>3</sup> a day, and is <del>never</del> safe.</p>",
        '<blockquote class="twitter-tweet"><p>The mayor stole the bridge, says a tweet.</p></blockquote>',
        "<table><tr><td>It is free.</td><td>False</td></tr><tr><td>It is lit.</td><td>True</td></tr></table><p>",
    ]
    world.pages[NEWS] = article("".join(parts), day="2099-03-02")
    page = fetcher.fetch(NEWS)
    assert "10^3 a day, and is safe." in page.text and "stole" not in page.text and str(page.published) == "2099-03-02"
    assert "| It is free. | False |" in map(str.strip, page.sentences())


def test_plain_text_is_unwrapped(world, fetcher):
    world.pages[NEWS] = Reply(b"We deny that\r\nit is shut.\r\n\r\nIt rains.", headers=PLAIN)
    assert fetcher.fetch(NEWS).sentences() == ["We deny that it is shut.", "It rains."]


@pytest.mark.parametrize("kind", ["text/html", "text/html; charset=utf-8"])
def test_a_page_that_is_cut_inside_a_character_keeps_its_encoding(world, fetcher, kind):
    start = article("The mayor\u2019s bridge is open to cyclists. " * 9).body + b"<!--"
    world.pages[NEWS] = Reply(start.ljust(MAX_BYTES - 1) + "\u2019-->".encode(), headers={"Content-Type": kind})
    assert "mayor\u2019s" in fetcher.fetch(NEWS).text


@pytest.mark.parametrize(
    ("url", "tier"),
    [
        ("https://news.BBC.co.uk./a", "reputable-news"),
        ("https://www.cdc.gov/a", "primary-source"),
        ("https://en.wikipedia.org/wiki/A", "aggregator"),
        ("https://web.archive.org/web/2020id_/https://www.snopes.com/a", "fact-checker"),
        ("https://web.archive.org/web/2020/theonion.com/a", "satirical"),
        ("https://blog.example/web/2020/https://snopes.com/a", "unknown"),
        ("https://web.archive.org/web/2020/https://www.cdc.gov/a", "primary-source"),
        ("https://webarchive.loc.gov/all/2020/blog.example/a", "aggregator"),
        ("https://copies.example.gov/2020/https://blog.example/a", "aggregator"),
        ("https://petition.parliament.uk/petitions/1", "low-quality"),
        ("https://snopes.com.blog.example/", "unknown"),
        ("https://snopes.com@blog.example/", "unknown"),
        ("https://notsnopes.com/", "unknown"),
        ("http://[", "unknown"),
    ],
)
def test_a_tier_comes_from_the_lists(url, tier):
    assert Tiers().rate(Page(url, "")).tier == tier


def test_the_operators_lists_add_and_overrule(tmp_path):
    (file := tmp_path / "domains.toml").write_text('low-quality = ["CNN.com", "blogs.bbc.com"]')
    tiers = [Tiers(file).rate(Page(f"https://{host}/", "")).tier for host in ("a.cnn.com", "blogs.bbc.com", "bbc.com")]
    assert tiers == ["low-quality", "low-quality", "reputable-news"]
    for text, fault in [('good = ["a.org"]', "unknown tier"), ('satirical = ["https://a.org"]', "not a domain alone")]:
        file.write_text(text)
        with pytest.raises(Refused, match=fault):
            Tiers(file)


def test_a_quote_may_differ_in_spacing_and_marks_but_not_in_a_word_or_a_number():
    page = Page(NEWS, "It is untrue that the mayor\u2019s\n fund lost 1,500 pounds.")
    assert page.quotation("that the Mayor's fund lost 1,500") == (
        "It is untrue ",
        "that the mayor's fund lost 1,500",
        " pounds.",
    )
    assert not page.quotation("true that the mayor's fund") and not page.quotation("that the mayor's fund lost 1")
    assert not Page(NEWS, "Some 1,500 pounds were lost by the fund.").quotation("500 pounds were lost by the fund")


def test_a_title_before_a_name_does_not_end_a_sentence():
    assert Page(NEWS, "Nobody believes Prof. Ames today. It rains.").sentences()[1:] == ["It rains."]


def test_an_excerpt_keeps_the_sentences_that_bear_on_the_question():
    page = Page(NEWS, "Some filler stands here. " * 300 + SAYS[NEWS] + " More filler follows." * 300)
    assert SAYS[NEWS] in (excerpt := page.excerpt("cyclists", 400)) and len(excerpt) < 500


def test_a_folder_is_searched_and_takes_files_as_windows_saves_them(tmp_path):
    text = f"URL: {NEWS}\r\nTitle: Café\r\nDate: 2026-03-02\r\n\r\nThe bridge is\r\nopen to cyclists.\r\n \r\n"
    (tmp_path / "a.TXT").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "b.md").write_text(f"url: {BLOG}\n\nSoup recipes.")
    (tmp_path / ".trash").mkdir()
    (tmp_path / ".trash" / "old.txt").write_text(f"url: {COUNCIL}\n\nNo cyclists.")
    folder = Folder(tmp_path)
    assert [(hit.url, hit.title) for hit in folder.search("the cyclists", None)] == [(NEWS, "Café")]
    assert (folder.fetch(NEWS, 1).text, folder.search("?", None)) == ("The bridge is open to cyclists.", [])
    (tmp_path / "c.txt").write_text("No address.")
    with pytest.raises(Refused, match=r"c\.txt must start with a line like `url: "):
        Folder(tmp_path)


@pytest.mark.parametrize(
    "line", ["Update: it is open again.", "published: 2026-03-02", "date : 2026-03-02", f"url: {BLOG}"]
)
def test_a_document_with_another_line_in_its_head_is_refused(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"url: {NEWS}\n{line}\n\nThe bridge is shut.")
    with pytest.raises(Refused, match="must have an empty line after its url:"):
        Folder(tmp_path)
