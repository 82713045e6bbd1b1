"""What a person is told of each decision, on a forum that numbers its posts and its comments each from 1."""

import copy
import json
import shutil

import httpx
import pytest

from tests.command import attempt, contents, uth
from tests.processes import SECRET, serving
from tests.site import MARKUP, bearer, in_process
from tests.world import MODEL, PERSON, World, at
from uth_reporting.web.sign_in.links import make_link

NOW = "2026-07-04T06:00:00Z"
SETTINGS = """
[inputs]
text_ids = true
[report]
sections = ["decisions"]
tell_suspended = true
catalog = "catalog.toml"
[serve]
sessions_url = "sessions.sqlite"
"""
CATALOG = 'unlisted = "show"\n[post_labels.SECRET_RULE]\nabout = "A rule."\neffect = "Hidden."\nwithhold_ids = true\n'
OPERATOR = bearer("support", scope="uth:operator")

WORLD = World()
for name in ("ada", "bob", "cyd", "dee"):
    WORLD.user(name, suspended=name == "cyd")
for kind, author in (("post", "ada"), ("comment", "bob")):
    WORLD.add("posts", tweetId="1", postKind=kind, userId=author, createdAtMsec=at(1))
WORLD.apply("1", at(1, 1), MODEL, postKind="comment", publicReason=MARKUP, postUrl="https://forum.example/c/1")
WORLD.apply("1", at(1, 2), PERSON, postKind="comment", action="Confirmed")
WORLD.apply(
    "7", at(2), MODEL, "SECRET_RULE", postAuthorId="ada", publicReason="A tell", postUrl="https://forum.example/p/7"
)
WORLD.account("cyd", at(2), PERSON, "Banned", publicReason="Threats of violence")
WORLD.account("dee", at(3, 20), PERSON, "Silenced", expires=at(4, 8))
for hour in range(5):
    WORLD.account("ada", at(1, hour), PERSON, "Warning", action="Noted")


def run(folder, world):
    house = {"warehouse": folder / "warehouse", "config": folder / "uth.toml"}
    return attempt("run", input=world.write_json(folder / "input"), from_="2026-07-01", to="2026-07-03", **house)


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forum")
    (folder / "uth.toml").write_text(SETTINGS)
    (folder / "catalog.toml").write_text(CATALOG)
    run(folder, WORLD).require_success()
    return folder


@pytest.fixture
def site(built, tmp_path):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    return "--warehouse", tmp_path / "warehouse", "--config", tmp_path / "uth.toml"


@pytest.fixture
def client(site):
    with in_process(site, NOW) as client:
        yield client


def decisions(client, user):
    return client.get("/v1/me/history", headers=bearer(user)).json()["decisions"]


def test_a_comments_label_reaches_its_author_with_the_models_name_on_it_and_not_the_author_of_that_post(client):
    (found,) = decisions(client, "bob")
    told = {"kind": "comment", "postId": "1", "label": "SPAM", "source": "llm", "isConfirmed": True, "reason": MARKUP}
    assert found.items() >= told.items()
    assert "SPAM" not in {row["label"] for row in decisions(client, "ada")}


def test_a_reason_stays_text_on_the_page(client):
    page = client.get("/", headers=bearer("bob")).text
    assert "&lt;img src=x" in page and MARKUP not in page


def test_withheld_ids_hide_the_post_the_link_and_the_reason_but_not_the_source(client):
    found = decisions(client, "ada")[0]
    assert (found["label"], found["source"]) == ("SECRET_RULE", "llm") and "postId" not in found
    for path in ("/", "/v1/me/standing", "/v1/me/history"):
        text = client.get(path, headers=bearer("ada")).text
        assert "SECRET_RULE" in text and "A tell" not in text and "/p/7" not in text
        assert "llm" in text if path != "/" else "It was decided by an AI model." in text.partition('id="history"')[0]


def test_pages_of_the_history_join_to_what_the_command_prints(client, site):
    pages, after = [], ""
    while after is not None:
        page = client.get("/v1/me/history", params={"limit": 4, "after": after}, headers=bearer("ada")).json()
        pages, after = [*pages, page["decisions"]], page.get("next")
    assert list(map(len, pages)) == [4, 2]
    assert pages[0] + pages[1] == uth("history", *site, user="ada", now=NOW).json["decisions"]
    for wrong in ({"limit": 0}, {"limit": 1001}, {"after": "x"}):
        assert client.get("/v1/me/history", params=wrong, headers=bearer("ada")).status_code == 422


def test_a_suspended_person_is_told_why_until_the_command_suspends_them(client, site):
    assert decisions(client, "cyd")[0]["reason"] == "Threats of violence"
    assert "Threats of violence" in client.get("/", headers=bearer("cyd")).text
    uth("suspend", *site, user="cyd")
    assert client.get("/v1/me/history", headers=bearer("cyd")).status_code == 403
    assert "Threats of violence" not in client.get("/", headers=bearer("cyd")).text


@pytest.mark.parametrize("what", ["standing", "history"])
def test_only_an_operator_reads_about_another_person_and_each_try_is_logged(site, what, caplog):
    site[3].write_text(SETTINGS.replace("tell_suspended = true", ""))
    with in_process(site, NOW) as client, caplog.at_level("INFO", "uth.audit"):
        own = client.get(f"/v1/me/{what}", headers=bearer("cyd"))
        other, operator = (client.get(f"/v1/users/cyd/{what}", headers=who) for who in (bearer("ada"), OPERATOR))
    assert (own.status_code, other.status_code) == (403, 403) and "Threats of violence" in operator.text
    logged = [json.loads(record.message) for record in caplog.records if record.name == "uth.audit"]
    assert [(use["caller"], use["what"], use["allowed"]) for use in logged] == [
        ("ada", what, False),
        ("support", what, True),
    ]


def test_an_expiry_takes_effect_when_it_arrives_without_a_run(site):
    def told(now):
        (decision,) = uth("history", *site, user="dee", now=now).json["decisions"]
        return decision["state"], len(uth("standing", *site, user="dee", now=now).json["accountLabels"])

    assert (told("2026-07-04T07:59:59Z"), told("2026-07-04T08:00:00Z")) == (("inForce", 1), ("expired", 0))


def test_the_age_of_the_standing_is_a_metric(client):
    assert "uth_standing_age_seconds 21600.001" in client.get("/metrics").text


def sign_in(client, user):
    client.post("/sign-in/link", data={"code": make_link("", SECRET, user, 5).partition("code=")[2]})


def test_an_access_request_has_what_is_withheld_from_the_page_and_nothing_of_anyone_else(client, site):
    sign_in(client, "ada")
    uth("suspend", *site, user="ada")
    printed = uth("history", *site, user="ada", all=True)
    found = printed.json
    assert len(found["tables"]["decisions"]) == 6 and "A tell" in json.dumps(found["stores"])
    assert found["isSuspendedByCommand"] and len(found["sessions"]) == 1 and found["leftOut"]
    assert "Threats" not in printed.out and "bob" not in printed.out


def test_erasing_ends_the_sessions_and_leaves_no_reason_no_name_and_no_all_clear(client, site, tmp_path):
    sign_in(client, "cyd")
    assert "Threats of violence" in client.get("/").text
    uth("erase", *site, user="cyd")
    assert client.get("/v1/me/history").status_code == 401
    sessions = "".join(file.read_text("latin-1") for file in tmp_path.glob("sessions.sqlite*"))
    assert '"cyd"' not in sessions and "Threats" not in "".join(contents(tmp_path / "warehouse"))
    run(tmp_path, WORLD).require_success()
    page = client.get("/", headers=bearer("cyd")).text
    assert "no record" in page and "No label" not in page
    assert "no record" in attempt("history", *site, user="cyd").refusal(3)


def test_an_access_request_and_an_erasure_find_the_default_file_of_sessions(site, tmp_path):
    (tmp_path / "uth.toml").write_text(SETTINGS.partition("[serve]")[0])
    with serving(*site) as address:
        httpx.post(f"{address}sign-in/link", data={"code": make_link("", SECRET, "cyd", 5).partition("code=")[2]})
    assert len(uth("history", *site, user="cyd", all=True).json["sessions"]) == 1
    uth("erase", *site, user="cyd")
    assert '"cyd"' not in "".join(file.read_text("latin-1") for file in tmp_path.glob("warehouse/*.sessions.sqlite*"))


@pytest.mark.parametrize("post", ["1", "7"])
def test_an_event_that_names_another_author_than_posts_or_an_earlier_event_is_a_bad_row(site, tmp_path, post):
    world = copy.deepcopy(WORLD)
    world.apply(post, at(3), MODEL, postAuthorId="bob")
    assert "postAuthorId is not the author that posts has" in run(tmp_path, world).refusal()
