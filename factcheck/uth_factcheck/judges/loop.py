"""The loop engine: one agent searches and reads until it finalizes, and a verifier reviews it."""

from pydantic import BaseModel, Field
from pydantic_ai.messages import ModelRequest, ToolCallPart, UserPromptPart

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.evidence.research import Research
from uth_factcheck.judges import prompts, verifier
from uth_factcheck.judges.answers import Draft, Line, Reading, Text
from uth_factcheck.judges.drafting import Drafting
from uth_factcheck.models import LanguageModel, Unusable, answered, as_data, opening, parsed
from uth_factcheck.records import Action, Verdict
from uth_net.public_web import WebError

MOST_TURNS, MOST_SECONDS = 24, 480
_HITS, _MOST_CALLS_IN_A_TURN, _PAGE_LENGTH = 8, 5, 4_000


class Search(BaseModel):
    """Search the web. To read or cite a result, fetch it."""

    query: Line


class Fetch(BaseModel):
    """Read a page that a search has found."""

    url: str
    looking_for: Text = Field(description="Of a long page, the parts that fit these words are shown.")


class Finalize(BaseModel):
    """End the check with your findings."""

    reading: Reading
    draft: Draft


_TOOLS: dict[str, type[BaseModel]] = {"search": Search, "fetch": Fetch, "finalize": Finalize}
_LAST_TOOLS: dict[str, type[BaseModel]] = {"finalize": Finalize}


class _Agent:
    """Its turns and seconds are for the whole check, a revision included."""

    def __init__(self, model: LanguageModel, budget: Budget, drafting: Drafting, research: Research) -> None:
        self._model, self._budget, self._drafting, self._research = model, budget, drafting, research
        self._messages = opening(prompts.LOOP, drafting.case_as_data(), drafting.case.images)
        self._turns = 0

    def tell(self, remark: str) -> None:
        self._messages.append(ModelRequest([UserPromptPart(remark)]))

    def conclude(self) -> Verdict:
        while self._turns < MOST_TURNS and self._budget.seconds < MOST_SECONDS:
            self._turns += 1
            if verdict := self._turn(_TOOLS):
                return verdict
        self.tell(prompts.FINALIZE_NOW)
        if verdict := self._turn(_LAST_TOOLS):
            return verdict
        raise NoResult("the model did not finalize usable findings, even when it was made to")

    def _turn(self, tools: dict[str, type[BaseModel]]) -> Verdict | None:
        response = self._model.turn(self._budget, self._messages, tools)
        results, verdict = [], None
        for number, call in enumerate(response.tool_calls):
            result = "Not run." if verdict or number >= _MOST_CALLS_IN_A_TURN else self._run(call, tools)
            if isinstance(result, Verdict):
                verdict, result = result, "Sent for review."
            results.append(result)
        self._messages += [response, answered(response, results, None if results else prompts.USE_A_TOOL)]
        return verdict

    def _run(self, call: ToolCallPart, tools: dict[str, type[BaseModel]]) -> str | Verdict:
        """A failure is told to the model, which may try again."""
        try:
            if call.tool_name not in tools:
                raise Unusable(f"the tools are: {', '.join(tools)}")
            arguments = parsed(tools[call.tool_name], call.args_as_json_str())
            if isinstance(arguments, Search):
                return self._search(arguments.query)
            if isinstance(arguments, Fetch):
                page = self._research.fetch(arguments.url)
                return as_data(self._drafting.evidence.shown(page, arguments.looking_for, _PAGE_LENGTH))
            assert isinstance(arguments, Finalize)
            return self._finalize(arguments)
        except (Unusable, WebError) as fault:
            return as_data({"error": str(fault)})

    def _search(self, query: str) -> str:
        hits = self._research.search(query, _HITS)
        return as_data([{"url": hit.url, "title": hit.title[:200], "published": hit.published} for hit in hits])

    def _finalize(self, answer: Finalize) -> Verdict:
        if answer.reading.action is not Action.DECLINE and not self._drafting.evidence.searches:
            raise Unusable("search before you finalize")
        return self._drafting.verdict(answer.reading, answer.draft)


def check(model: LanguageModel, budget: Budget, drafting: Drafting, research: Research) -> Verdict:
    agent = _Agent(model, budget, drafting, research)
    verdict = agent.conclude()
    review = verifier.review(model, budget, drafting, verdict)
    if review.passed:
        return verifier.upheld(verdict, review)
    agent.tell(prompts.REVISE + review.model_dump_json())
    verdict = agent.conclude()
    return verifier.upheld(verdict, verifier.review(model, budget, drafting, verdict), revised=True)
