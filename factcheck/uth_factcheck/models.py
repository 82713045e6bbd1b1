"""Calls to a language model, each within the check's budget."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import BaseModel, ValidationError
from pydantic_ai import AgentRunError, ToolDefinition, UserError
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.case import Image
from uth_factcheck.providers import Clients, clients_of, explained
from uth_idl.settings.factcheck import FactcheckSettings

Shape = TypeVar("Shape", bound=BaseModel)

_TRIES = 2
_FORM = "Answer with one JSON object of this schema: {schema}"
"""A local server holds the model to the schema, but does not show it what the fields mean."""


class Unusable(Exception):
    """An answer of the model cannot be used. The message tells the model why."""


def as_data(value: object) -> str:
    """Strangers' text reaches a model only inside JSON strings, which it cannot break out of."""
    return json.dumps(value, ensure_ascii=False, default=str)


def opening(instructions: str, data: object, images: Sequence[Image] = ()) -> list[wire.ModelMessage]:
    pictures = [wire.BinaryContent(image.data, media_type=image.media_type) for image in images]
    content: str | list[wire.UserContent] = [as_data(data), *pictures] if pictures else as_data(data)
    return [wire.ModelRequest([wire.SystemPromptPart(instructions), wire.UserPromptPart(content)])]


def answered(response: wire.ModelResponse, results: Sequence[str], remark: str | None = None) -> wire.ModelRequest:
    """Our turn after a response: a result for each of its tool calls, and perhaps a remark."""
    parts: list[wire.ModelRequestPart] = [
        wire.ToolReturnPart(call.tool_name, result, call.tool_call_id)
        for call, result in zip(response.tool_calls, results, strict=True)
    ]
    return wire.ModelRequest([*parts, wire.UserPromptPart(remark)] if remark else parts)


def parsed(shape: type[Shape], text: str) -> Shape:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'JSON'}: {fault['msg']}" for fault in error.errors()[:5])
        raise Unusable("; ".join(faults)) from error


def _tool(name: str, shape: type[BaseModel]) -> ToolDefinition:
    return ToolDefinition(name=name, description=shape.__doc__, parameters_json_schema=shape.model_json_schema())


def _search_results(returned: object) -> object:
    """Anthropic returns a list, and OpenAI an object with a status. Each returns something else for a failure."""
    if isinstance(returned, dict) and returned.get("status") == "completed":
        return returned.get("sources", [])
    return returned


class LanguageModel:
    def __init__(self, clients: Clients, portal: BlockingPortal) -> None:
        self.name, self._clients, self._portal = clients.chat.model_name, clients, portal

    def _call(
        self, budget: Budget, messages: Sequence[wire.ModelMessage], parameters: ModelRequestParameters
    ) -> wire.ModelResponse:
        seconds, most_tokens = budget.start_call(), budget.answer_tokens
        client = self._clients.search if parameters.native_tools else self._clients.chat
        request = model_request(
            client, messages, model_settings={"max_tokens": most_tokens}, model_request_parameters=parameters
        )
        try:
            response = self._portal.call(asyncio.wait_for, request, seconds)
        except TimeoutError as error:
            raise NoResult(f"the model gave no answer in {seconds:.3g} seconds") from error
        except (AgentRunError, UserError, ValueError) as error:
            raise explained(error) from None  # the cause can quote the key, which --verbose would print
        budget.tokens += response.usage.total_tokens
        if response.finish_reason == "content_filter":
            raise NoResult("the model refused")
        if response.finish_reason == "length":
            setting = "max_answer_tokens" if budget.tokens_left > 0 else "max_tokens"
            raise NoResult(
                f"the model's answer was cut off. With its thinking, it could have {most_tokens:,} tokens; "
                f"raise [factcheck] {setting}, or the server's context"
            )
        return response

    def turn(
        self, budget: Budget, messages: Sequence[wire.ModelMessage], tools: Mapping[str, type[BaseModel]]
    ) -> wire.ModelResponse:
        """Asks for a call of one of these tools, where the model allows that to be demanded."""
        offered = [_tool(name, shape) for name, shape in tools.items()]
        parameters = ModelRequestParameters(output_mode="tool", output_tools=offered, allow_text_output=False)
        return self._call(budget, messages, parameters)

    def _answer(
        self, budget: Budget, messages: Sequence[wire.ModelMessage], shape: type[BaseModel]
    ) -> wire.ModelResponse:
        if self._clients.answers_by_tool:
            return self.turn(budget, messages, {shape.__name__: shape})
        wanted = OutputObjectDefinition(shape.model_json_schema(), name=shape.__name__)
        parameters = ModelRequestParameters(output_mode="native", output_object=wanted, prompted_output_template=_FORM)
        return self._call(budget, messages, parameters)

    def ask(
        self,
        budget: Budget,
        messages: Sequence[wire.ModelMessage],
        shape: type[Shape],
        vet: Callable[[Shape], object] = lambda answer: None,
    ) -> Shape:
        """An answer that does not fit the shape, or for which `vet` raises `Unusable`, gets one more try."""
        for _ in range(_TRIES):
            response = self._answer(budget, messages, shape)
            calls = response.tool_calls
            try:
                answer = parsed(shape, calls[0].args_as_json_str() if calls else response.text or "")
                vet(answer)
                return answer
            except Unusable as fault:
                reason = str(fault)
            complaint = f"That answer cannot be used: {reason}. Answer again."
            messages = [*messages, response, answered(response, ["Not accepted."] * len(calls), complaint)]
        raise NoResult(f"the model gave no usable answer ({reason})")

    def search(self, budget: Budget, messages: Sequence[wire.ModelMessage]) -> list[dict[str, Any]]:
        """The results of the provider's own search. A URL that the model merely writes is not among them."""
        response = self._call(budget, messages, ModelRequestParameters(native_tools=[self._clients.search_tool]))
        returned = [part.content for part in response.parts if isinstance(part, wire.NativeToolReturnPart)]
        lists = [results for results in map(_search_results, returned) if isinstance(results, list)]
        if not lists:
            raise NoResult("the provider's search failed, or was not run")
        return [result for results in lists for result in results if isinstance(result, dict)]


@contextmanager
def language_model(settings: FactcheckSettings) -> Iterator[LanguageModel]:
    clients = clients_of(settings)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(clients.chat):
        yield LanguageModel(clients, portal)
