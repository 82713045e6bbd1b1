"""What the served page says in each state."""

import html
import re
from urllib.parse import urljoin

import pytest

from tests import site
from tests.command import attempt
from tests.site import HASH, LABELLED, NOW, bearer, build_site, in_process
from tests.stored import label, month_record, publish
from uth_idl.caveats import Caveat
from uth_idl.days import Month
from uth_idl.labels import FLAG_LABEL
from uth_idl.sections import Section
from uth_idl.settings import StoreSettings
from uth_reporting.decisions.post_states import ListedPost
from uth_reporting.decisions.served import Decision
from uth_reporting.page.posts import shown_post
from uth_reporting.store import open_store
from uth_reporting.web import live_catalog

BROWSER = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def with_decisions(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("on"), decisions=True)


@pytest.fixture(scope="module")
def without(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("off"))


def words_of(response):
    body = response.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def page(built, user, path="/", now=NOW):
    return words_of(in_process(built, now).get(path, headers=bearer(user) | BROWSER))


@pytest.mark.parametrize(
    ("user", "words"),
    [
        (LABELLED, "3 labels limit your account and posts now As of the end of 14 August 2026 (UTC)."),
        (LABELLED, "In force since 30 July 2026, with no end set. It was decided by a person."),
        (LABELLED, "SPAM_HIGH_RECALL On 3 posts What is in force of it is shown above. July 2026 3 of 40 posts"),
        (LABELLED, "Post of 1 July 2026 (id 12) In force until 8 September 2026 · applied by a rule"),
        (LABELLED, "Post of 1 July 2026 Lifted on 4 July 2026 · applied by a rule"),
        (LABELLED, "Which posts Post of 9 August 2026 In force · applied by an AI model"),
        (LABELLED, "month's share. Post of 10 June 2026 (2 of 2) Ran out on 9 July 2026 · applied by a person"),
        (site.LIFTED, "No label limits you now"),
        (site.LIFTED, "Likely spam Was on 2 posts Ended"),
        (site.LIFTED, "Effect while it lasted Nobody is shown the post."),
        (site.WITHHELD, "1 label may still limit you"),
        (site.WITHHELD, "Where Germany and South Korea"),
        (site.MANY, "30 labels may still limit you"),
        (site.HARMLESS, "No label limits you now As of the end of 14 August 2026 (UTC). 1 label below changes nothing"),
        (site.TOO_FEW, "Hidden until you delete it On 1 post In force In force now"),
        (site.TOO_FEW, "There is no report for July 2026"),
    ],
)
def test_with_a_standing_it_says_what_holds_now(with_decisions, user, words):
    assert words in page(with_decisions, user)


def test_an_old_standing_is_not_called_now(with_decisions):
    assert "No label limited you on 14 August 2026 Nothing newer" in page(with_decisions, site.CLEAN, now="2026-08-30")


@pytest.mark.parametrize(
    ("caveats", "catalog", "headline"),
    [
        ([], 'unlisted = "show"', "No label limits you now As of"),
        ([], "", "No label that we disclose limits you now"),
        ([], 'unlisted = "show"\nhidden = ["BOUNCE"]', "No label that we disclose limits you now"),
        ([Caveat.TAKEDOWNS], 'unlisted = "show"', "No label limits you now, apart from any takedowns"),
        ([Caveat.UNPLACED], 'unlisted = "show"', "No label that we can trace to you limits you now"),
        ([Caveat.OUTAGE], 'unlisted = "show"', "No label that we have on record limits you now"),
        ([Caveat.BEHIND, Caveat.UNREAD], "", "No label that we disclose and have on record limits you now"),
        (None, 'unlisted = "show"', "No label that we have on record limits you now, apart from any takedowns"),
    ],
)
def test_an_all_clear_is_earned_or_says_what_it_covers(tmp_path, caveats, catalog, headline):
    built = build_site(tmp_path, decisions=True, caveats=caveats)
    (tmp_path / "catalog.toml").write_text(f'include = ["default"]\n{catalog}')
    answer = in_process(built).get("/", headers=bearer(site.CLEAN) | BROWSER)
    assert headline in words_of(answer) and "If one was lost, we may not know." in words_of(answer)
    assert ("verdict clean" in answer.text) == headline.endswith("As of")


def test_whoever_has_a_label_is_told_too_that_its_lifting_may_be_missing(tmp_path):
    words = page(build_site(tmp_path, decisions=True, caveats=[Caveat.OUTAGE]), site.LABELLED)
    assert "labels limit your account and posts now" in words and "may have been added or lifted unseen" in words


def test_a_hidden_label_changes_nothing_on_the_page_of_whoever_has_it(tmp_path):
    built = build_site(tmp_path, decisions=True)
    (tmp_path / "catalog.toml").write_text('include = ["default"]\nunlisted = "show"\nhidden = ["fan-art"]')
    assert page(built, site.HARMLESS).replace("account 10", "account 2") == page(built, site.CLEAN)


def test_whoever_users_lacks_is_told_that_there_is_no_record_and_is_not_cleared(with_decisions):
    words = page(with_decisions, site.UNLISTED)
    assert "We have no record of this account" in words and "No label" not in words and "0 posts" not in words


def test_a_server_takes_up_a_changed_catalog_and_keeps_the_last_good_one(tmp_path, monkeypatch):
    monkeypatch.setattr(live_catalog, "RECHECK_SECONDS", 0)
    client, entry = (
        in_process(build_site(tmp_path, decisions=True)),
        '[post_labels.fan-art]\nabout = "{}"\neffect = "e"',
    )
    shown = []
    for catalog in (entry.format("First words."), entry.format("Second words."), "[post_labels", None):
        (tmp_path / "catalog.toml").write_text(catalog) if catalog else (tmp_path / "catalog.toml").unlink()
        shown.append(client.get("/v1/me/standing", headers=bearer(site.HARMLESS)).json()["postLabels"][0]["about"])
    assert shown == ["First words.", *["Second words."] * 3]


@pytest.mark.parametrize(
    ("decided_by", "counted_under", "who"),
    [
        ("llm", "llm", "by an AI model"),
        ("llm", "unknown", "by an AI model; the month counts it as applied by a source that was not recorded"),
        ("llm", "manual", "by an AI model; the month counts it as applied by a person"),
    ],
)
def test_a_posts_state_stands_beside_the_source_of_that_decision(decided_by, counted_under, who):
    post = ListedPost("1", None, None, Decision(decided_by, since_ms=0))
    assert shown_post(post, "", counted_under).who == who


def test_a_card_explains_posts_with_no_decision_and_posts_under_two_sources(tmp_path):
    built = build_site(tmp_path, decisions=True)
    undecided = [label("fan-art", "automated", {3: 2}, postIds=[41, 42])]
    aliased = [label("NSFW_ADMIN", "manual", {3: 1}, postIds=[1]), label(FLAG_LABEL, None, {3: 2}, postIds=[1, 2])]
    with open_store(str(tmp_path), StoreSettings()) as store:
        publish(store, {site.HARMLESS: month_record(40, undecided + aliased)})
    words = page(built, site.HARMLESS)
    assert "For 1 listed post, we do not know whether it is still in force." in words
    assert words.count("A post can count under more than one source, so the sources add up to more.") == 1


def test_what_is_in_force_comes_first_then_the_history_and_then_the_month(with_decisions):
    words = page(with_decisions, LABELLED)
    marks = ("In force now", "How to appeal", "Which posts", "History", "Your report for July 2026", "Applied by")
    assert sorted(marks, key=words.index) == list(marks)


def test_an_ended_label_is_listed_below_all_that_are_in_force(tmp_path):
    built = build_site(tmp_path, decisions=True)
    with open_store(str(tmp_path), StoreSettings()) as store:
        publish(store, {site.TOO_FEW: month_record(40, [], [{"label": "ReadOnly", "activeDays": [3]}])})
    assert "On 1 post In force Read-only account Was on your account Ended" in page(built, site.TOO_FEW)


def test_no_two_links_to_the_posts_of_a_list_read_alike(with_decisions):
    text = in_process(with_decisions).get("/", headers=bearer(LABELLED)).text
    lists = [re.findall(r'rel="noreferrer">(Post[^<]*)', part) for part in text.split("<article")]
    assert max(map(len, lists)) == 7 and all(len(set(names)) == len(names) for names in lists)


@pytest.mark.parametrize("style", ["html", "text"])
def test_the_command_shows_whom_the_served_page_shows(with_decisions, style):
    shown = attempt("report", *with_decisions, user=site.TOO_FEW, now=NOW, format=style).require_success().out
    assert "1 label limits your posts now" in shown and "There is no report for July 2026" in shown
    assert "decisions/" not in shown


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (0, "We have no record that a person has checked it. The reason given None is shown"),
        (1, "Read-only account In force, with no end set. As of 14 August 2026, 23:59 UTC."),
        (1, "This label keeps coming back: it was put here 2 times. Who decided It was decided by a person."),
        (1, f"The reason given {site.MARKUP}"),
        (1, "Your appeal has been open since 31 July 2026."),
        (1, "The ground Rule 3: https://social.example/terms"),
        (1, "Other ways of redress A court."),
        (2, "Lifted on 6 July 2026, 00:00 UTC, by a person."),
        (2, "Your appeal of 3 July 2026 was granted on 6 July 2026. Write to"),
        (3, "was granted on 5 July 2026. But by our records the post has not been restored."),
        (4, "In force until 8 September 2026, 00:00 UTC."),
        (4, "It was decided by a rule. A person has checked it, and agreed."),
        (4, "was denied on 3 July 2026."),
    ],
)
def test_a_decision_has_a_page_that_says_what_happened_and_what_now(with_decisions, number, words):
    client = in_process(with_decisions)
    decision = client.get("/v1/me/history", headers=bearer(LABELLED)).json()["decisions"][number]["id"]
    answer = client.get(f"/decisions/{decision}", headers=bearer(LABELLED))
    assert words in words_of(answer) and "<img" not in answer.text
    assert f'href="mailto:appeals@social.example?subject={decision}%20' in answer.text
    assert client.get(f"/decisions/{decision}", headers=bearer(site.CLEAN)).status_code == 404


def test_links_lead_to_every_decision_and_keep_the_language(with_decisions):
    client, seen, waiting = in_process(with_decisions), set(), {"http://testserver/?lang=de"}
    while waiting:
        seen.add(url := waiting.pop())
        answer = client.get(url, headers=bearer(LABELLED))
        assert (answer.status_code, '<html lang="de"' in answer.text) == (200, True), url
        links = re.findall(r'href="(\.[^"#]*)', answer.text)
        waiting |= {urljoin(url, html.unescape(link)) for link in links if "download" not in link} - seen
    assert sum("/decisions/" in url for url in seen) == 6 and sum("/history" in url for url in seen) == 1


def test_no_long_id_is_shown(with_decisions):
    assert str(HASH)[:12] not in page(with_decisions, LABELLED)


@pytest.mark.parametrize(
    ("user", "path", "words"),
    [
        (LABELLED, "/", "in July 2026 This report does not say what is in force today."),
        (site.LIFTED, "/", "1 label limited your posts in July 2026 It has ended."),
        (site.HARMLESS, "/", "No label limited you in July 2026"),
        (LABELLED, "/?month=2026-06", "No labels from 20 to 30 June 2026"),
        (LABELLED, "/?month=2026-06", "days are not covered. We counted 11 posts of yours from 20 to 30 June 2026."),
        (site.TOO_FEW, "/", "We counted 3 posts of yours in July 2026, and a report needs 10."),
        (site.TOO_FEW, "/", "See your report for June 2026"),
        (site.YOUNG, "/", "An account must be 1 year old. Look again on 2 July 2027"),
        (site.UNLISTED, "/", "We have no record of this account"),
        (site.SUSPENDED, "/", "How to appeal: Write to https://social.example/appeals"),
    ],
)
def test_without_one_it_claims_only_what_the_month_shows_and_gives_a_next_step(without, user, path, words):
    assert words in page(without, user, path)


def test_a_young_account_has_its_report_on_the_day_that_it_was_told(without):
    assert "No labels in July 2026" in page(without, site.YOUNG, "/?month=2026-07", "2027-07-02")


def test_the_command_does_not_call_an_unlisted_account_young_either(without):
    assert "its age is not known" in attempt("report", *without, user=site.UNLISTED, now=NOW).refusal(3)


@pytest.mark.parametrize(
    ("now", "words"),
    [
        ("2026-09-09", "is not ready A report is published"),
        ("2026-09-10", "is due today"),
        ("2026-09-11", "is late: it was due on 10 September 2026"),
    ],
)
def test_an_overdue_month_is_called_late(without, now, words):
    assert f"The report for August 2026 {words}" in page(without, LABELLED, "/?month=2026-08", now)


def test_no_month_from_before_the_first_is_called_late(tmp_path):
    built = build_site(tmp_path)
    with open_store(str(tmp_path), StoreSettings()) as store:
        store.expire(Month(2026, 8))
        publish(store, {}, Month(2026, 8), final=False)
    words, client = page(built, LABELLED, now="2026-09-05"), in_process(built, "2026-09-05")
    assert "The report for August 2026 is not ready" in words and "late" not in words and "July" not in words
    assert client.get("/v1/me/months", headers=bearer(LABELLED)).json()["expected"] == "2026-08"
    assert client.get("/readyz").is_success and "uth_expected_month_pending 0.0" in client.get("/metrics").text


def test_of_many_months_the_one_shown_is_at_the_top_and_the_others_are_folded(tmp_path):
    built, may = build_site(tmp_path), Month(2026, 5)
    with open_store(str(tmp_path), StoreSettings()) as store:
        publish(store, {LABELLED: month_record(month=may)}, may)
    assert "June 2026 Other months July 2026 May 2026 Download" in page(built, LABELLED, "/?month=2026-06")


def test_without_account_detail_an_account_label_has_no_source_and_no_end(tmp_path):
    built = build_site(tmp_path, sections=set(Section) - {Section.ACCOUNT_DETAIL})
    account = page(built, LABELLED).partition("Read-only account ReadOnly")[2].partition("Back to the list")[0]
    assert "does not say whether it has ended" in account and "Applied by" not in account


@pytest.mark.parametrize(
    ("path", "status", "words", "way_back"),
    [
        ("/a/b%2Fc", 404, "There is no page here", "../"),
        ("/v1/me/report/download?month=2026-05", 404, "could not be downloaded", "../../../?month=2026-05"),
        ("/?month=July", 422, "YYYY-MM", "./"),
        ("/sign-out", 405, "only through its button", "./"),
    ],
)
def test_a_browser_gets_an_error_page_with_a_way_back(without, path, status, words, way_back):
    answer = in_process(without).get(path, headers=bearer(LABELLED) | BROWSER)
    assert (answer.status_code, words_of(answer).startswith("Your label report Error")) == (status, True)
    assert words in answer.text and f'href="{way_back}">Back to your report' in answer.text


def test_a_program_gets_json_and_a_store_that_is_gone_is_a_page_that_names_no_path(tmp_path):
    client = in_process(build_site(tmp_path))
    assert client.get("/v1/nothing").json() == {"detail": "Not Found"}
    (tmp_path / "serving.sqlite").unlink()
    answer = client.get("/", headers=bearer(LABELLED))
    assert (answer.status_code, "Try again" in answer.text, str(tmp_path) in answer.text) == (503, True, False)
