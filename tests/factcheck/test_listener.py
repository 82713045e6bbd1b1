"""The listener, against a scripted server that speaks X's API."""

import subprocess
from collections import Counter
from datetime import timedelta

import pytest

from tests.factcheck.scripted_x import ANN, BEN, BOT, STRANGER
from tests.factcheck.scripts import CLAIM, PNG, finding, opener, reading, review, staged
from tests.factcheck.world import DOSSIERS
from tests.importers.records import dataset
from tests.processes import UTH
from tests.scripted import Reply
from uth_factcheck import clock
from uth_factcheck.bot.setup import open_listener
from uth_idl.settings import load_settings

DECLINED = [reading("decline")]


def test_a_mention_gets_one_reply_in_its_tone_and_the_import_needs_nothing_else(world, x):
    world.uth("enrol", "x", ANN, tone="agreeable")
    world.server.routes["/sign.png"] = PNG
    x.post("49", STRANGER, "Any news &amp; views?")
    x.post("50", BEN, CLAIM, parent="49", media=[{"type": "photo", "url": f"{world.server.url}/sign.png"}])
    x.mention()
    x.listen([*staged([finding()]), review(), *opener("Fair worry.")], live=True).require_success()
    assert x.listen(live=True).out == "" and world.server.asked[-1].query["since_id"] == "100"
    (reply,), (file,) = x.replies, world.frozen
    assert reply["reply"] == {"in_reply_to_tweet_id": "100"} and reply["text"].startswith("Fair worry. Reliable")
    assert reply["text"].endswith(f"\n{DOSSIERS}verdicts/{file.stem}")
    assert "Any news & views?" in world.model.was_told(0) and "image/png" in world.model.was_told(0)
    assert world.imported()["datasets"] == {"label_events": 1, "posts": 1, "post_links": 1, "completeness": 1}
    assert [(post["tweetId"], post["userId"]) for post in dataset(world.folder / "in", "posts")] == [("50", BEN)]


def test_a_dry_run_is_the_default_and_gives_neither_a_reply_nor_a_label(world, x):
    x.mention()
    assert x.listen([*staged([finding()]), review()]).out.startswith("would answer 100: Reliable sources contradict")
    assert (x.listen().out, x.replies) == ("", [])
    assert world.imported()["datasets"] == {"label_events": 0}
    assert x.listen(DECLINED, live=True).out == "answered 100: This is not something that I can check.\n"


@pytest.mark.parametrize("status", [429, 502])
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/search", "/2/tweets/50"])
def test_a_mention_waits_out_an_outage(world, x, path, status):
    x.mention()
    working, x.routes[path] = x.routes[path], Reply(status=status, headers={"x-should-retry": "false"})
    assert (x.listen(staged([]), live=True).status, x.replies) == (1, [])
    x.routes[path] = working
    assert x.listen(DECLINED, live=True).out.startswith("answered 100")


def test_a_mention_that_keeps_failing_holds_up_no_other_and_is_dropped_at_last(x):
    x.routes["/2/tweets/51"] = Reply(status=500)
    x.mention(parent="51")
    x.mention()
    printed = [x.listen(DECLINED, live=True).out for _ in range(10)]
    assert printed[1].startswith("answered 101") and printed[9].endswith("it was tried 10 times\n")


def test_a_live_run_answers_what_a_dry_run_dropped(x):
    x.mention()
    assert x.listen().out.startswith("dropped 100: no result") and x.listen().out == ""
    assert x.listen(DECLINED, live=True).out.startswith("answered 100")


def test_an_edited_mention_is_not_answered_again(x):
    for versions in (["100"], ["100", "101"]):
        x.mention()
        x.mentions[0]["edit_history_tweet_ids"] = versions
        x.listen(DECLINED, live=True).require_success()
    assert len(x.replies) == 1


def test_the_model_is_told_of_a_video_and_of_whose_words_are_quoted(world, x):
    x.post("48", STRANGER, CLAIM)
    post = x.post("50", BEN, "Nonsense!", media=[{"type": "video"}])
    post["referenced_tweets"] = [{"type": "quoted", "id": "48"}]
    x.mention()
    x.listen(DECLINED).require_success()
    told = world.model.post_as_told()
    assert (told["post"], told["quoted"], told["thread"], told["not_shown"]) == ("Nonsense!", CLAIM, [], ["a video"])


def test_a_quoted_posts_photo_is_shown_and_all_else_is_declared(world, x):
    world.server.routes["/sign.png"] = PNG
    quote = x.post("48", STRANGER, "Look.", media=[{"type": "photo", "url": f"{world.server.url}/sign.png"}])
    quote["attachments"] = {"media_keys": ["3_1", "3_2"]}
    post = x.post("50", BEN, CLAIM)
    post |= {"referenced_tweets": [{"type": "quoted", "id": "48"}], "attachments": {"poll_ids": ["1"]}}
    x.mention()
    x.listen(DECLINED).require_success()
    told = world.model.post_as_told()
    assert told["images_are_from"] == ["quoted"] and "image/png" in world.model.was_told(0)
    assert told["not_shown"] == ["a poll", "in the quoted post, an attachment that cannot be read"]


def test_the_newer_names_of_fields_are_read_too(world, x):
    x.post("50", BEN, "The start…")["note_post"] = {"text": CLAIM}
    for versions in (["100"], ["100", "101"]):
        x.mention()
        x.mentions[0] |= {"edit_history_post_ids": versions, "referenced_posts": x.mentions[0].pop("referenced_tweets")}
        x.listen(DECLINED, live=True).require_success()
    assert (len(x.replies), world.model.post_as_told()["post"]) == (1, CLAIM)


@pytest.mark.parametrize("path", [f"/2/users/{BOT}/mentions", "/2/tweets/50", "/2/tweets"])
def test_a_mention_waits_for_as_long_as_the_credits_are_used_up(x, path):
    x.mention()
    working, x.routes[path] = x.routes[path], Reply({"title": "CreditsDepleted"}, 402)
    for _ in range(11):
        assert "credits for X's API are used up" in x.listen(DECLINED, live=True).refusal(1)
    x.routes[path] = working
    assert x.listen(DECLINED, live=True).out.startswith("answered 100") and len(x.replies) == 1


def test_each_drop_is_logged_once_with_its_reason(world, x):
    world.uth("enrol", "x", "5", opt_out=True)
    x.post("51", BOT, "An earlier reply.")
    x.post("52", "5", "Leave me be.")
    world.server.routes["/2/tweets/53"] = {"errors": [{"title": "Not Found Error"}]}
    for mention in [{"age": timedelta(days=2)}, {"author": BOT}, {"author": STRANGER}, {"parent": None}]:
        x.mention(**mention)
    for parent in ("51", "52", "53", "50"):
        x.mention(parent=parent)
    assert [line.partition(": ")[2] for line in x.listen(live=True).out.splitlines()] == [
        "it is more than a day old",
        "it is the bot's own post",
        "its author is not enrolled",
        "it replies to no post",
        "it replies to the bot's own post",
        "the post's author has opted out",
        "the post is gone",
        "no result: the model's server answered with status 400",
    ]
    assert (x.listen(live=True).out, x.replies) == ("", [])


def test_an_author_gets_twenty_a_day_also_across_a_restart(x, monkeypatch):
    noon = clock.now().replace(hour=12)
    monkeypatch.setattr(clock, "now", lambda: noon)
    for _ in range(2):
        for _ in range(11):
            x.mention()
        printed = x.listen(DECLINED * 11, live=True).out
    assert (len(x.replies), printed.count("the limit of 20 a day")) == (20, 2)
    noon += timedelta(days=1)
    x.mention()
    assert x.listen(DECLINED, live=True).out.startswith("answered")


def test_a_listener_that_is_killed_between_posting_and_recording_does_not_answer_again(world, x):
    def accept_and_kill(asked):
        reply = x.accept(asked)
        listener.kill()
        listener.wait()
        return reply

    x.mention()
    world.model.answers, x.routes["/2/tweets"] = DECLINED * 2, accept_and_kill
    listener = subprocess.Popen([*UTH, "factcheck", "listen", "x", "--live", "--once", "--config", world.config])
    assert listener.wait() == -9
    x.routes["/2/tweets"] = x.accept
    assert "may have been posted" in x.listen(DECLINED, live=True).out and len(x.replies) == 1


def test_a_reply_that_may_have_arrived_is_not_sent_again(x):
    x.mention()
    x.routes["/2/tweets"] = lambda asked: x.accept(asked)._replace(status=503)
    assert "is not sent again" in x.listen(DECLINED, live=True).out
    assert (x.listen(live=True).out, len(x.replies)) == ("", 1)


def test_it_backs_off_on_a_rate_limit_and_then_answers_without_checking_again(world, x):
    def sleep(seconds):
        waits.append(seconds)
        if len(waits) == 4:
            raise KeyboardInterrupt

    x.mention()
    reset = {"x-rate-limit-reset": int(clock.now().timestamp()) + 600}
    limits, waits = [Reply(status=429), Reply(status=429), Reply(status=429, headers=reset)], []
    x.routes["/2/tweets"] = lambda asked: limits.pop(0) if limits else x.accept(asked)
    with open_listener("x", load_settings(world.config), print, is_live=True) as listener:
        assert "another listener" in x.listen(DECLINED).refusal(1)
        with pytest.raises(KeyboardInterrupt):
            listener.run(10, sleep)
    assert waits == [20, 40, pytest.approx(600, abs=60), 10] and (len(x.replies), len(world.frozen)) == (1, 1)


def test_tones_are_balanced_across_enrolment_and_kept(world, x):
    first = world.uth("enrol", "x", *range(10, 18)).out
    listed = world.uth("enrol", "x").out
    assert Counter(listed.split()[1::2]) == {"neutral": 3, "agreeable": 3, "satirical": 3}
    assert world.uth("enrol", "x", *range(10, 18)).out == first
    assert "name the accounts" in world.uth("enrol", "x", tone="neutral").refusal()
    world.uth("enrol", "x", 10, opt_out=True)
    assert "10 had opted out" in world.uth("enrol", "x", 10).err
    assert "numeric id" in world.uth("enrol", "x", "@ann").refusal()


def test_it_does_not_go_live_with_an_untrusted_local_judge_or_without_dossiers(world, x):
    assert "trust_local_judge" in x.listen(live=True, judge="local").refusal()
    world.report = {}
    assert "dossier_url" in x.listen(live=True).refusal()
