"""Calls to a language model, each within the check's budget."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import BaseModel, ValidationError
from pydantic_ai import AgentRunError, ModelHTTPError, ToolDefinition, UserError, WebSearchTool
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.case import Image
from uth_idl.errors import Refused
from uth_idl.factcheck_settings import ANTHROPIC, OPENAI, PROVIDER, FactcheckSettings

Shape = TypeVar("Shape", bound=BaseModel)

_KEY_VARIABLES = {ANTHROPIC: "ANTHROPIC_API_KEY", OPENAI: "OPENAI_API_KEY"}
_MOST_ANSWER_TOKENS, _TRIES = 4_096, 2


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


class LanguageModel:
    def __init__(self, model: Model, portal: BlockingPortal, *, answers_by_tool: bool) -> None:
        self.name, self._model, self._portal = model.model_name, model, portal
        self._answers_by_tool = answers_by_tool

    def _call(
        self, budget: Budget, messages: Sequence[wire.ModelMessage], parameters: ModelRequestParameters
    ) -> wire.ModelResponse:
        seconds, most_tokens = budget.start_call(), min(_MOST_ANSWER_TOKENS, budget.tokens_left)
        request = model_request(
            self._model, messages, model_settings={"max_tokens": most_tokens}, model_request_parameters=parameters
        )
        try:
            response = self._portal.call(asyncio.wait_for, request, seconds)
        except TimeoutError as error:
            raise NoResult(f"the model gave no answer in {seconds:.3g} seconds") from error
        except ModelHTTPError as error:  # its body can quote a key
            raise NoResult(f"the model's server answered with status {error.status_code}") from error
        except (AgentRunError, UserError, ValueError) as error:
            raise NoResult(f"the call to the model failed ({type(error).__name__})") from error
        budget.tokens += response.usage.total_tokens
        if response.finish_reason == "content_filter":
            raise NoResult("the model refused")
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
        if self._answers_by_tool:
            return self.turn(budget, messages, {shape.__name__: shape})
        # A local server holds even a model that cannot call tools to a schema.
        wanted = OutputObjectDefinition(shape.model_json_schema(), name=shape.__name__)
        return self._call(budget, messages, ModelRequestParameters(output_mode="native", output_object=wanted))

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
        response = self._call(budget, messages, ModelRequestParameters(native_tools=[WebSearchTool(max_uses=1)]))
        returned = [part.content for part in response.parts if isinstance(part, wire.NativeToolReturnPart)]
        lists = [content for content in returned if isinstance(content, list)]
        if not lists:
            raise NoResult("the provider's search failed, or was not run")
        return [result for results in lists for result in results if isinstance(result, dict)]


def _model_of(settings: FactcheckSettings) -> Model:
    if not settings.model:
        raise Refused("set [factcheck] model, or use --judge local; `uth factcheck --demo` needs no settings")
    variable = _KEY_VARIABLES[settings.provider]
    key = os.environ.get(variable, "").strip() or ("none" if settings.model_url else None)
    if not key:
        raise Refused(f"set {variable}, or [factcheck] model_url for a server that needs no key")
    if settings.provider == ANTHROPIC:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(settings.model, provider=AnthropicProvider(api_key=key, base_url=settings.model_url))
    if settings.search == PROVIDER:
        raise Refused('search = "provider" needs provider = "anthropic"; the OpenAI chat API has no search tool')
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIChatModel(settings.model, provider=OpenAIProvider(api_key=key, base_url=settings.model_url))


@contextmanager
def language_model(settings: FactcheckSettings) -> Iterator[LanguageModel]:
    model = _model_of(settings)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(model):
        yield LanguageModel(model, portal, answers_by_tool=settings.provider == ANTHROPIC)
