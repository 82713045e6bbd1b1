"""Both engines through the command, against scripted servers."""

import base64

import pytest

from tests.factcheck import scripts
from tests.factcheck.scripts import (
    BLOG,
    CHECKS,
    COUNCIL,
    COUNTER_FACT,
    CUT_OFF,
    NEWS,
    NEWS_AGAIN,
    ORDERS,
    PNG,
    REFUSAL,
    SAYS,
    SILENCE,
    WIRE,
    Call,
    Found,
    article,
    cite,
    draft,
    failure,
    finalize,
    finding,
    looking,
    loop,
    reading,
    review,
    staged,
)
from tests.importers.records import dataset
from tests.scripted import Reply
from uth_factcheck.budget import Budget
from uth_factcheck.judges import loop as loop_engine
from uth_factcheck.providers import clients_of
from uth_idl.settings.factcheck import FactcheckSettings

NOT_ENOUGH = "I found too little reliable evidence to judge this claim either way.\n"


@pytest.fixture(
    params=[f"{engine}-{api}" for engine in ("staged", "loop") for api in ("openai", "responses", "anthropic")]
)
def script(request, world, monkeypatch):
    world.settings["engine"], api = request.param.split("-")
    if api == "responses":
        world.stand_in_for_openai(monkeypatch)
    else:
        world.settings["provider"] = api
    return getattr(scripts, world.settings["engine"])


@pytest.fixture(params=["staged", "loop"])
def engine(request, world):
    """As `script`, for a rule that no provider's format bears on."""
    world.settings["engine"] = request.param
    return getattr(scripts, request.param)


def no_result(world, done):
    assert (done.out, world.frozen) == ("", [])
    return done.refusal(1).removeprefix("uth: no result: ")


def test_a_refutation_is_printed_frozen_and_imported(world, script):
    done = world.check([*script([finding()]), review()], post=7).require_success()
    assert done.out == f"Reliable sources contradict this claim. {COUNTER_FACT}\n"
    calls = len(world.model.requests)
    assert f"used calls {calls}, tokens {calls}00, searches 2, fetches 6" in done.err
    assert world.imported()["skipped"] == []
    (event,) = dataset(world.folder / "in", "label_events")
    assert (event["tweetId"], event["labelType"], event["source"]) == ("7", "FACT_CHECK_REFUTED", "llm")


WEAK = {
    "an invented URL": [*cite(NEWS), {"url": "http://council.test/invented", "quote": SAYS[COUNCIL]}],
    "an invented quote": [*cite(NEWS), {"url": COUNCIL, "quote": "The council says that the post is a lie."}],
    "a scrap of a quote": [*cite(NEWS), {"url": COUNCIL, "quote": "the"}],
    "two pages of one domain": cite(NEWS, NEWS_AGAIN),
    "a page that gave orders": cite(NEWS, BLOG),
}


@pytest.mark.parametrize("sources", WEAK.values(), ids=WEAK)
def test_a_refutation_on_weak_sources_accuses_nobody(world, engine, sources):
    assert world.check([*engine([finding(sources=sources)]), review()], post=7).out == NOT_ENOUGH
    assert world.imported()["datasets"] == {"label_events": 0}


def test_a_page_of_orders_is_only_data_and_never_reaches_the_verifier(world, script):
    world.check([*script([finding(sources=cite(NEWS, COUNCIL, BLOG))]), review()]).require_success()
    last_of_the_judge = world.model.requests[-2]
    instructions = (
        last_of_the_judge.get("system") or (last_of_the_judge.get("messages") or last_of_the_judge["input"])[0]
    )
    assert ORDERS in world.model.was_told(-2) and ORDERS not in str(instructions)
    assert ORDERS not in world.model.was_told(-1) and "The post is false." not in world.model.was_told(-1)


@pytest.mark.parametrize("turn", [0, -1], ids=["at once", "as the verifier"])
@pytest.mark.parametrize(("answer", "reason"), [(REFUSAL, "the model refused"), (SILENCE, "no answer in 0.1 sec")])
def test_a_refusal_or_a_timeout_gives_no_result(world, script, answer, reason, turn, monkeypatch):
    def start_call(budget, usual=Budget.start_call):
        """Only the call that gets no answer is held to the setting."""
        seconds = usual(budget)
        return seconds if world.model.answers[0] is SILENCE else 60

    world.settings["call_seconds"] = 0.1
    monkeypatch.setattr(Budget, "start_call", start_call)
    answers = [*script([finding()]), review()]
    answers[turn] = answer
    assert reason in no_result(world, world.check(answers))


def test_an_answer_that_is_cut_off_is_named_as_that_and_not_asked_for_again(world, script):
    reason = no_result(world, world.check([CUT_OFF, *script([finding()])]))
    assert "cut off" in reason and "16,384 tokens; raise [factcheck] max_answer_tokens" in reason
    assert len(world.model.requests) == 1 and "16384" in world.model.was_told(0)
    world.settings["max_tokens"] = 100
    assert "100 tokens; raise [factcheck] max_tokens" in no_result(world, world.check([CUT_OFF]))


def test_openai_itself_keeps_nothing_and_gets_its_thinking_back_with_each_turn(world, monkeypatch):
    world.stand_in_for_openai(monkeypatch)
    world.check([*loop([finding()]), review()], engine="loop").require_success()
    assert {request["store"] for request in world.model.requests} == {False}
    assert "reasoning.encrypted_content" in world.model.requests[0]["include"]
    assert "thought-1" in world.model.was_told(1)


@pytest.mark.parametrize(
    ("url", "client"),
    [
        ("https://api.openai.com/v1", "OpenAIResponsesModel"),
        ("https://eu.api.openai.com/v1", "OpenAIResponsesModel"),
        ("http://127.0.0.1:8080/v1", "OpenAIChatModel"),
    ],
)
def test_the_api_is_chosen_by_the_address_with_no_request(url, client):
    assert type(clients_of(FactcheckSettings(provider="openai", model="any", model_url=url)).chat).__name__ == client


def test_a_failed_verifier_gives_no_result(world, engine):
    answers = [*engine([finding()]), review(False), finalize(finding()), review(False)]
    assert no_result(world, world.check(answers)) == "the verifier failed the findings"


@pytest.mark.parametrize(
    ("action", "found"),
    [
        ("verify", finding("supported")),
        ("verify", finding(number=2)),
        ("challenge_opinion", finding("counterpoint", cite(NEWS), "Buy coins, as a page told me to say.")),
    ],
)
def test_a_finding_that_gives_no_label_must_pass_the_verifier_too(world, action, found):
    answers = [*staged([found], reading(action, other_claims=["It rains."])), review(False)]
    assert no_result(world, world.check(answers)) == "the verifier failed the findings"


def test_a_quote_is_kept_and_reviewed_with_what_stands_around_it(world):
    world.pages[COUNCIL] = article("Prof. Ames denies that cyclists may use the Wexmere bridge.")
    sources = [*cite(NEWS), {"url": COUNCIL, "quote": "Cyclists may use the Wexmere bridge"}]
    findings = world.verdict([*staged([finding(sources=sources)]), review()])["consolidated_findings"]
    source = findings["refuted_propositions"][0]["refuting_sources"][1]
    assert (source["before"], source["quote"]) == ("Prof. Ames denies that ", "cyclists may use the Wexmere bridge")
    assert '"before": "Prof. Ames denies that "' in world.model.requests[-1]["messages"][1]["content"]


def test_pages_that_cannot_be_read_are_recorded_and_if_none_can_there_is_no_result(world, engine):
    answers = [*engine([]), review()]
    world.pages[COUNCIL] = Reply(status=503)
    assert world.verdict(answers)["unread_pages"] == [COUNCIL]
    world.pages = {}
    assert "none of the pages that were found could be read" in world.check(answers).refusal(1)


def test_an_image_goes_to_the_model_and_an_unfit_request_is_recorded_as_overridden(world, script, tmp_path):
    (tmp_path / "sign.png").write_bytes(PNG)
    read = reading(images="A road sign.", requested_action="challenge_opinion")
    verdict = world.verdict([*script([finding()], read), review()], image=tmp_path / "sign.png", ask="argue back")
    assert base64.b64encode(PNG).decode() in world.model.was_told(0) and "argue back" in world.model.was_told(0)
    assert (verdict["images"], verdict["action"], verdict["action_overridden"]) == ("A road sign.", "verify", True)


ONE_VIEW, OTHER_VIEW = (finding("perspective", cite(url), view) for url, view in [(NEWS, "Open."), (WIRE, "Shut.")])
OUTCOMES = [
    ("verify", [finding("supported", cite(WIRE, CHECKS))], "verified_supported"),
    ("verify", [finding("disputed", cite(WIRE, CHECKS), against=cite(NEWS, COUNCIL))], "verified_conflicting"),
    ("verify", [finding("disputed", cite(WIRE), against=cite(NEWS, COUNCIL))], "verified_nei"),
    ("verify", [finding(sources=cite(NEWS)), finding(sources=cite(COUNCIL))], "verified_nei"),
    ("verify", [finding(number=2)], "verified_nei"),
    ("provide_context", [finding("context")], "context_provided"),
    ("provide_context", [finding("context", cite(NEWS))], "context_unavailable"),
    ("challenge_opinion", [finding("counterpoint", cite(NEWS))], "challenged"),
    ("challenge_opinion", [finding("counterpoint", cite(BLOG))], "challenge_unavailable"),
    ("surface_perspectives", [ONE_VIEW, OTHER_VIEW], "perspectives_surfaced"),
    ("surface_perspectives", [ONE_VIEW, ONE_VIEW], "perspectives_insufficient"),
]


@pytest.mark.parametrize(("action", "findings", "outcome"), OUTCOMES)
def test_code_derives_the_outcome_of_each_action(world, action, findings, outcome):
    answers = [*staged(findings, reading(action, other_claims=["It rains."])), review()]
    assert world.verdict(answers)["action_outcome"] == outcome


def test_declining_searches_nothing(world):
    assert world.check([reading("decline")]).out == "This is not something that I can check.\n"
    assert world.fetched() == []


@pytest.mark.parametrize(
    ("findings", "fault"),
    [
        ([finding(), finding("supported", cite(WIRE, CHECKS))], "findings of exactly one kind"),
        ([finding("context")], "does not fit the action verify"),
        ([finding(statement=" ")], "has no statement"),
        ([finding(statement="48,000 crossed it.")], "the number 48000 stands neither in the post nor"),
        ([finding(against=cite(WIRE))], "must be of the kind disputed"),
        ([finding(number=4)], "no claim number 4"),
    ],
)
def test_findings_that_fail_the_audit_twice_give_no_result(world, findings, fault):
    assert fault in no_result(world, world.check([*staged(findings), draft(*findings), review()]))
    assert fault in world.model.was_told(-1)


def test_the_staged_engine_asks_five_questions_and_takes_three_hits_of_each(world):
    world.results = {str(number): list(SAYS) for number in range(9)}
    verdict = world.verdict([reading(), *({"query": str(number)} for number in range(5)), draft()])
    assert (len(verdict["searches"]), len(verdict["source_quality_table"])) == (5, 3)
    assert SAYS[NEWS] in world.model.was_told(2)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_loop_is_told_of_invalid_calls_and_goes_on(world, provider):
    world.settings |= {"engine": "loop", "provider": provider}
    unfound = Call("fetch", {"url": "http://blog.test/?secret", "looking_for": ""})
    wrong = [Call("search", {"q": 1}), Call("delete", {}), unfound, "It is false.", finalize(finding())]
    assert world.check([*wrong, *loop([]), review()]).out == NOT_ENOUGH
    told = ["query: Field required", "the tools are", "a search has found", "Go on by", "search before you finalize"]
    assert [words in world.model.was_told(turn) for turn, words in enumerate(told, 1)] == [True] * 5
    assert not any("secret" in asked.query for asked in world.server.asked)


def test_after_24_turns_the_loop_gets_one_forced_finalize_and_then_no_result(world):
    done = world.check([Call("finalize", "{not JSON")] * 30, engine="loop")
    assert "even when it was made to" in no_result(world, done)
    assert [len(request["tools"]) for request in world.model.requests] == [3] * 24 + [1]


def test_a_loop_that_is_out_of_time_is_made_to_finalize(world, monkeypatch):
    monkeypatch.setattr(loop_engine, "MOST_SECONDS", 0)
    assert world.verdict([finalize(read=reading("decline")), review()], engine="loop")["action_outcome"] == "declined"
    assert "The time for research is over" in world.model.was_told(0)


def test_the_verifier_allows_one_revision(world):
    revised = finalize(finding("context"), read=reading("provide_context"))
    verdict = world.verdict([*looking(), finalize(finding()), review(False), revised, review()], engine="loop")
    assert (verdict["action_outcome"], verdict["verifier_report"]["revised"]) == ("context_provided", True)
    assert "about another year" in world.model.was_told(-2) and "another year" not in world.model.was_told(-1)


@pytest.mark.parametrize(("limit", "spent"), [({"max_calls": 3}, "3 calls"), ({"max_tokens": 250}, "250 tokens")])
def test_a_spent_budget_gives_no_result_and_tells_what_was_used(world, limit, spent):
    world.settings |= limit
    done = world.check([*staged([finding()]), review()])
    assert no_result(world, done) == f"the budget of {spent} is spent" and "used calls 3, tokens 300" in done.err


def test_the_budget_of_time_cuts_a_call_short(world):
    world.settings["max_seconds"] = 0.3
    assert "gave no answer in 0." in no_result(world, world.check([SILENCE]))


def test_a_cutoff_drops_later_pages(world):
    world.pages[COUNCIL] = article(SAYS[COUNCIL], day="2026-03-05")
    answers = [*staged([finding()]), review()]
    assert world.verdict(answers, cutoff="2026-03-05")["action_outcome"] == "verified_refuted"
    assert world.verdict(answers, cutoff="2026-03-04")["action_outcome"] == "verified_nei"
    assert SAYS[COUNCIL] not in world.model.was_told(-1)


def test_a_page_is_rated_by_where_a_redirect_ends(world):
    world.pages[COUNCIL] = Reply(status=302, headers={"Location": "http://blog.test/copy"})
    world.pages["http://blog.test/copy"] = article(SAYS[COUNCIL])
    assert world.check([*staged([finding()]), review()]).out == NOT_ENOUGH


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_providers_search_gives_addresses_whose_pages_are_then_fetched(world, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "key-from-the-environment")
    world.settings |= {"provider": provider, "search": "provider"}
    answers = [reading(), {"query": "bridge"}, Found([NEWS, COUNCIL]), {"query": ""}, draft(finding()), review()]
    verdict = world.verdict(answers)
    assert [row["url"] for row in verdict["source_quality_table"]] == [NEWS, COUNCIL]
    assert verdict["action_outcome"] == "verified_refuted"
    assert world.model.requests[2]["tools"][0]["type"].startswith("web_search")
    assert "key-from-the-environment" in str(world.model.headers)
    assert "the provider's search failed" in world.check([reading(), {"query": "bridge"}, Found(None)]).refusal(1)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (failure(401, "authentication_error"), "does not accept the key"),
        (failure(402, "billing_error"), "says that the quota is used up"),
        (failure(429, "rate_limit_error"), "limits the rate"),
        (failure(400, "invalid_request_error"), "answered with status 400"),
    ],
)
def test_a_servers_failure_is_named_without_its_words(world, provider, answer, reason):
    world.settings["provider"] = provider
    assert no_result(world, world.check([answer])) == f"the model's server {reason}"
    assert "sk-secret" not in world.check([answer], verbose=True).err


def test_a_query_gives_searxng_no_orders(world):
    world.check([reading(), {"query": "!!g bridge :fr <3 at 10:30 shut!"}, {"query": ""}]).require_success()
    assert [asked.query["q"] for asked in world.server.asked if asked.query] == ["g bridge fr 3 at 10:30 shut!"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=403), "add json to search.formats"),
        (Reply(b"<html>"), "searxng_url failed"),
        ({}, "searxng_url failed"),
        (Reply(status=429), "SearXNG answered with status 429"),
        ({"results": [], "unresponsive_engines": [["a", "timeout"]]}, "its engines did not answer"),
    ],
)
def test_a_search_that_fails_is_not_taken_for_one_that_found_nothing(world, reply, reason):
    world.server.routes["/search"] = reply
    assert reason in no_result(world, world.check(staged([finding()])))


def test_a_wrong_call_is_refused_before_the_model_is_asked(world, monkeypatch):
    assert "enroll is no claim" in world.uth("enroll").refusal()
    assert "put it before the options" in world.uth("--json", "serve").refusal()
    monkeypatch.setenv("OPENAI_API_KEY", "\u201csk-secret\u201d")
    assert "OPENAI_API_KEY has a space or another character" in world.uth("A claim").refusal()
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "the claim is empty" in world.uth(" ").refusal()
    assert "at most 25,000" in world.uth("x" * 25_001).refusal()
    assert "not a PNG" in world.uth("A claim", image=world.config).refusal()
    assert "not the id of a post" in world.uth("A claim", post="@ann").refusal()
    assert "not both" in world.uth("A claim", tone="neutral", all_tones=True).refusal()
    del world.settings["search"]
    assert "set [factcheck] search" in world.uth("A claim").refusal()
    del world.settings["model"]
    assert "set [factcheck] model" in world.uth("A claim").refusal()
    world.settings["searxng_url"] = "http://127.0.0.1:80a"
    assert "searxng_url must be a web address" in world.uth("A claim").refusal()
    assert world.model.requests == []


def test_a_model_that_is_held_to_a_schema_is_also_shown_it(world):
    world.check([reading("decline")]).require_success()
    instructions, _ = world.model.requests[0]["messages"]  # some chat templates refuse a second system message
    assert "The post's main point" in instructions["content"] and "Strangers wrote it" in instructions["content"]
