"""Notifications, from night to night and from minute to minute."""

import email.policy
import json
import os
import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller

from tests.command import attempt, contents, uth
from tests.live import LivePlatform
from tests.nightly import FIRST, KEPT, LAST, SETTINGS, Platform
from tests.processes import SECRET, free_port
from tests.site import bearer, in_process
from tests.world import PERSON, RULE, World, at
from uth_idl.days import iso_seconds, now_ms, today
from uth_idl.settings import StoreSettings
from uth_reporting.store import Slot, change_log, open_store

ABOUT_THE_BAN = "A decision about your account: Account taken over"
OPERATOR = bearer("mailer", scope="uth:operator")


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    platform = Platform(tmp_path_factory.mktemp("first night"))
    platform.house["config"].write_text(f"{SETTINGS}tell_suspended = true\n")
    platform.catch_up(from_=FIRST)
    return platform.folder


@pytest.fixture
def platform(first_night, tmp_path, monkeypatch):
    monkeypatch.setenv("UTH_JWT_SECRET", SECRET)
    return Platform(shutil.copytree(first_night, tmp_path, dirs_exist_ok=True))


def read(platform, **options):
    return list(map(json.loads, uth("notifications", **options, **platform.house).out.splitlines()))


def events(lines):
    return [(line["userId"], line["event"]) for line in lines]


def client_of(platform, now=None):
    site = "--warehouse", platform.house["warehouse"], "--config", platform.house["config"]
    return in_process(site, now or iso_seconds(now_ms()))


def ban(platform, reason="Threats of violence"):
    platform.world.account(1, at(33), PERSON, "Compromised", publicReason=reason)
    platform.world.rows["users"][0]["suspended"] = True
    platform.catch_up()


def test_the_backlog_comes_only_when_asked_for_and_can_be_read_in_pieces(platform):
    assert read(platform) == []
    ban(platform)
    every = read(platform, since="2026-07-31")
    assert events(every) == [("1", "started"), ("1", "ended"), ("1", "started")]
    assert every[2:] == read(platform) and every == sorted(every, key=lambda line: line["cursor"])
    for number, line in enumerate(every):
        assert events(read(platform, after=line["cursor"])) == events(every[number + 1 :])
    assert "must be that of an earlier" in attempt("notifications", after="7", **platform.house).refusal()


@pytest.mark.on_spark
def test_each_change_comes_once_in_the_order_known_whatever_is_run_again(platform):
    platform.world.appeal(at(31), tweetId=KEPT)
    platform.world.appeal(at(32), "Granted", tweetId=KEPT)
    platform.world.remove(KEPT, at(32, 1))
    platform.catch_up()
    first = read(platform)
    assert [line["subject"] for line in first] == [
        "Your appeal was granted: Likely spam",
        "A label has ended: Likely spam",
    ]
    platform.world.account(1, at(29, 23, 1), RULE)
    platform.attempt("run", from_=FIRST, to=LAST).require_success()
    (late,) = read(platform, after=first[-1]["cursor"])
    assert (late["event"], "29 July 2026" in late["text"]) == ("started", True)
    assert read(platform) == [*first, late]


def test_neither_a_rollback_nor_forgotten_days_lose_or_repeat_one(platform):
    platform.world.account(1, at(31), RULE)
    platform.catch_up()
    before = read(platform)
    uth("publish", rollback=True, month="2026-07", **platform.house)
    assert client_of(platform).get(before[0]["url"]).status_code == 503
    assert "no history is published" in attempt("notifications", **platform.house).refusal(3)
    uth("forget", from_="2026-07-31", to=LAST, **platform.house)
    platform.catch_up(to="2026-07-30")
    platform.catch_up(accept=True)
    assert len(before) == 1 and read(platform) == before


def test_a_flood_is_one_digest_that_leads_with_the_account(platform):
    for minute in range(30):
        platform.world.apply(platform.world.post(1, at(33, ms=minute)), at(33, 1), RULE)
    ban(platform)
    (digest,) = read(platform)
    assert (digest["subject"], len(digest["digest"])) == (f"{ABOUT_THE_BAN}. News of 31 decisions about you", 31)
    assert digest["text"].count("?key=") == 10 and "21 more are in the history" in digest["text"]
    assert "Threats of violence" in client_of(platform).get(digest["url"]).text
    assert read(platform, after=digest["cursor"]) == []


def test_a_flood_over_many_refreshes_waits_for_its_hour_and_holds_up_nobody_else(spark, tmp_path, monkeypatch):
    platform = LivePlatform(tmp_path)
    platform.attempt("run", catch_up=True, from_=today() - timedelta(2)).require_success()
    for posts in (10, 6, 6):
        for _ in range(posts):
            platform.world.apply(platform.world.post(1, now_ms() - 2), now_ms() - 1, RULE)
        platform.world.account(2, now_ms() - 1, PERSON, action="Noted")
        platform.refresh()
    told = read(platform)
    assert [line["userId"] for line in told] == ["1"] * 10 + ["2"] * 3
    monkeypatch.setattr(change_log, "now_ms", lambda: now_ms() + 3_600_000)
    uth("refresh", input=tmp_path / "input", **platform.house)
    assert [len(line["digest"]) for line in read(platform, after=told[-1]["cursor"])] == [12]


def test_news_of_the_account_waits_behind_no_flood_on_posts_and_hidden_labels_make_none(spark, tmp_path):
    platform = LivePlatform(tmp_path)
    platform.attempt("run", catch_up=True, from_=today() - timedelta(2)).require_success()
    for user, label in [(1, "SPAM"), (2, "NotInTheCatalog")] * 11:
        platform.world.apply(platform.world.post(user, now_ms() - 2), now_ms() - 1, RULE, label)
    platform.refresh()
    platform.world.account(1, now_ms() - 1, PERSON)
    platform.world.apply(platform.world.post(2, now_ms() - 2), now_ms() - 1, RULE)
    platform.refresh()
    assert [(line["userId"], "digest" in line) for line in read(platform)] == [("1", True), ("1", False), ("2", False)]


def test_a_ban_that_a_person_makes_longer_is_told_again_and_one_that_a_rule_renews_is_not(platform):
    for user in (1, 2):
        platform.world.account(user, at(31), RULE, "Compromised", expires=at(400))
    platform.catch_up()
    platform.world.account(1, at(33), PERSON, "Compromised")
    platform.world.account(2, at(33), RULE, "Compromised", expires=at(401))
    platform.catch_up()
    (news,) = read(platform)[2:]
    assert news["subject"] == "A decision has a new end: Account taken over" and "with no end set" in news["text"]


def test_a_label_that_goes_on_under_another_spelling_has_neither_ended_nor_come_back(platform):
    platform.world.apply(KEPT, at(31), RULE, "spam")
    platform.world.remove(KEPT, at(32), "spam")
    platform.catch_up()
    assert events(read(platform)) == [("1", "started")]
    assert "coming back" not in uth("history", user=1, format="text", **platform.house).out


def test_a_hidden_label_and_a_person_who_is_not_told_give_none(platform):
    platform.world.account(2, at(33), RULE, "NotInTheCatalog")
    ban(platform)
    assert events(read(platform)) == [("1", "started")]
    platform.house["config"].write_text(SETTINGS)
    assert read(platform) == []


def test_the_link_opens_that_one_decision_without_a_sign_in_and_for_six_months(platform):
    ban(platform)
    (news,), client = read(platform, language="de"), client_of(platform)
    page = client.get(news["url"])
    assert "Threats of violence" in page.text and "Konto übernommen" in page.text and not client.cookies
    assert "Konto 1" not in page.text and "Spam" not in page.text and 'href=".' not in page.text
    other = uth("history", user=1, **platform.house).json["decisions"][-1]["id"]
    wrong = [news["url"].replace(news["decisionId"], other), news["url"].replace("key=", "key=a"), "/?key="]
    assert [client.get(url).status_code for url in wrong] == [404, 404, 401]
    later = (client_of(platform, str(today() + timedelta(days))).get(news["url"]) for days in (183, 186))
    assert [answer.status_code for answer in later] == [200, 404]


@pytest.mark.parametrize("command", ["suspend", "erase"])
def test_the_link_and_the_notification_end_with_a_suspension_or_an_erasure(platform, command):
    ban(platform)
    (news,) = read(platform)
    uth(command, user=1, **platform.house)
    assert client_of(platform).get(news["url"]).status_code == 404 and read(platform) == []
    with open_store(str(platform.house["warehouse"]), StoreSettings()) as store:
        keys = store.values_of(store.served_version(Slot.change_keys()), [1])
        assert (bool(store.changes_of(1)), bool(keys)) == (command == "suspend",) * 2


def test_the_route_gives_the_same_to_an_operator_alone(platform):
    ban(platform)
    client, found = client_of(platform), []
    query = {"since": "2026-07-01", "limit": 2}
    while page := client.get("/v1/notifications", params=query, headers=OPERATOR).json()["notifications"]:
        found, query["after"] = found + page, page[-1]["cursor"]
    assert [line["cursor"] for line in found] == [line["cursor"] for line in read(platform, since="2026-07-01")]
    assert len(found) == 6 and found[-1] == read(platform)[0]
    assert client.get("/v1/notifications", headers=bearer(2)).status_code == 403


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_a_text_id_comes_back_as_it_was_written_though_users_lacks_it(spark, tmp_path, request, store):
    platform, url = Platform(tmp_path), request.getfixturevalue("postgres_url") if store == "postgres" else "s.sqlite"
    settings = f'{SETTINGS}min_account_age_days = 0\n[inputs]\ntext_ids = true\n[store]\nurl = "{url}"'
    platform.house["config"].write_text(settings)
    platform.world = world = World()
    world.add("posts", tweetId="p", userId="Ada", createdAtMsec=at(-200))
    world.apply("q", at(29), RULE, postAuthorId="bob@social.example")
    platform.catch_up(from_=FIRST)
    world.apply("p", at(33), RULE)
    world.remove("q", at(33))
    world.account("Zoë", at(33), PERSON)
    platform.catch_up()
    assert sorted(events(read(platform))) == [("Ada", "started"), ("Zoë", "started"), ("bob@social.example", "ended")]
    uth("erase", user="Ada", **platform.house)
    assert len(read(platform)) == 2 and "'Ada'" not in "".join(contents(platform.house["warehouse"]))


class Mailbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


def test_the_script_in_the_manual_mails_each_once(platform, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "notifications.md").read_text()
    (tmp_path / "mail.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (tmp_path / "people.csv").write_text("userId,email\n1,ada@social.example\n2,gone@social.example\n")
    platform.world.account(2, at(33), PERSON, "Compromised")
    platform.catch_up()
    ban(platform, "Übel\r\nBcc: eve@social.example\r\n.\r\n")
    mailbox, port = Mailbox(), free_port()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "UTH_CONFIG": str(platform.house["config"])}
    server = Controller(mailbox, "127.0.0.1", port)
    server.start()
    try:
        for _ in range(2):
            command = [sys.executable, "mail.py", "warehouse", "people.csv", "cursor", f"127.0.0.1:{port}"]
            subprocess.run(command, cwd=tmp_path, env=env, check=True)
    finally:
        server.stop()
    ((recipients, mail),) = mailbox
    assert (recipients, mail["Subject"]) == (
        ["ada@social.example"],
        ABOUT_THE_BAN,
    )
    link = re.search(r"http://\S+", mail.get_content())[0]
    assert "Übel Bcc:" in mail.get_content() and "Übel" in client_of(platform).get(link).text
