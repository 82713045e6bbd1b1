import pytest

from tests.factcheck.scripts import COUNTER_FACT, NEWS, REFUSAL, SAYS, finding, opener, review, staged
from uth_factcheck.outcomes import HEADLINES
from uth_factcheck.records import Presentation
from uth_factcheck.replies.rules import LINK_TEXT, fault_of, room_left
from uth_factcheck.replies.wording import neutral_reply

REFUTED = [*staged([finding()]), review()]
NEUTRAL = f"Reliable sources contradict this claim. {COUNTER_FACT}"


def test_each_tone_has_the_same_facts_and_is_worded_without_the_evidence(world):
    openers = [*opener("Safe routes matter."), *opener("The 900 were not told")]
    assert world.check([*REFUTED, *openers], all_tones=True).out.splitlines() == [
        f"neutral: {NEUTRAL}",
        f"agreeable: Safe routes matter. {NEUTRAL}",
        f"satirical: The 900 were not told. {NEUTRAL}",
    ]
    told = world.model.was_told(-2) + world.model.was_told(-1)
    assert COUNTER_FACT in told and SAYS[NEWS] not in told and NEWS not in told


@pytest.mark.parametrize(
    "answers",
    [
        opener("All 90 of them."),
        opener("Well. " * 40),
        opener("Its author is a liar.", aims_at_people=True),
        opener("And the ferry sank.", goes_beyond=True),
        [REFUSAL],
        [{"sentence": "Nobody reviews this."}, REFUSAL],
    ],
)
def test_a_tone_that_fails_falls_back_to_neutral_and_the_verdict_stays(world, answers):
    done = world.check([*REFUTED, *answers], tone="satirical")
    assert (done.out, len(world.frozen)) == (f"{NEUTRAL}\n", 1) and "falls back to neutral" in done.err


def test_no_model_jokes_about_a_claim_that_was_not_settled(world):
    done = world.check([*staged([]), {"sentence": "Sure it is."}], tone="satirical")
    assert done.out.startswith("A claim has come to the front desk. I found too little")


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("See https://a", "URL"),
        ("See news.example.com now", "URL"),
        ("So #false", "hashtag"),
        ("Ask \uff20mayor", "mention"),
        ("It was 1.5", "numeral"),
        ("It was \u0663", "numeral"),
        ("It \u202ewas", "control"),
    ],
)
def test_what_a_reply_may_not_hold(reply, fault):
    shown = Presentation(headline_finding="No.", counter_fact="The U.S. paid $1,500, i.e. 5%.")
    assert fault in fault_of(reply, shown, None) and fault_of(shown.counter_fact, shown, None) is None


def test_length_is_counted_as_each_platform_counts_it():
    family, room = "\U0001f468\u200d\U0001f469\u200d\U0001f467\u200d\U0001f466", 300 - len(LINK_TEXT) - 1
    assert [room_left(text, "bluesky") for text in ("", "e\u0301", family)] == [room, room - 1, room - 1]
    assert room_left(family * 120, "bluesky") < 0
    assert [room_left(text, "x") for text in ("", "e\u0301", family, "日本")] == [256, 255, 254, 252]


@pytest.mark.parametrize("statement", ["Very long. " * 30, "Ask @mayor."])
def test_a_statement_that_cannot_be_posted_is_left_to_the_dossier_and_never_cut(statement):
    for headline in HEADLINES.values():
        shown = Presentation(headline_finding=headline, counter_fact=statement)
        assert neutral_reply(shown, None) == headline and fault_of(headline, shown, None) is None
