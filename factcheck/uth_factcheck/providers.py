"""The models' providers: the client for each, and what its failures mean."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

import pydantic_ai as ai
from pydantic_ai.models import Model

from uth_factcheck.budget import NoResult, Outage
from uth_idl.errors import Refused
from uth_idl.settings.factcheck import ANTHROPIC, OPENAI, FactcheckSettings

_KEY_VARIABLES = {ANTHROPIC: "ANTHROPIC_API_KEY", OPENAI: "OPENAI_API_KEY"}
_OUTAGES: dict[type[Exception], str] = {
    ai.ModelAuthenticationError: "does not accept the key",
    ai.ModelNotFoundError: "does not know [factcheck] model, or has no API at model_url",
    ai.ModelQuotaExceededError: "says that the quota is used up",
    ai.ModelRateLimitError: "limits the rate",
    ai.ModelUnavailableError: "is not available",
    ai.ModelServerError: "has failed",
    ai.ModelConnectionError: "cannot be reached",
}


class Clients(NamedTuple):
    chat: Model
    search: Model
    """OpenAI searches only through its Responses API, which few other servers have."""
    search_tool: ai.WebSearchTool
    answers_by_tool: bool
    """Otherwise by a JSON schema, to which a local server holds even a model that cannot call tools."""


def _key(settings: FactcheckSettings) -> str:
    variable = _KEY_VARIABLES[settings.provider]
    key = os.environ.get(variable, "").strip() or ("none" if settings.model_url else None)
    if not key:
        raise Refused(f"set {variable}, or [factcheck] model_url for a server that needs no key")
    if not re.fullmatch("[!-~]+", key):
        raise Refused(f"{variable} has a space or another character that no key has")
    return key


def _is_openai_itself(model_url: str | None) -> bool:
    return model_url is None or f".{urlsplit(model_url).hostname}".endswith(".api.openai.com")


def clients_of(settings: FactcheckSettings) -> Clients:
    """Each provider's library takes seconds to import, so only the chosen one is."""
    if not (name := settings.model):
        raise Refused("set [factcheck] model, or use --judge local; `uth factcheck --demo` needs no settings")
    key, url = _key(settings), settings.model_url
    if settings.provider == ANTHROPIC:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        model = AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
        return Clients(model, model, ai.WebSearchTool(max_uses=1), answers_by_tool=True)
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=key, base_url=url)
    options = OpenAIResponsesModelSettings(openai_store=False)  # or OpenAI keeps each post and answer, for reuse
    with_sources = options | OpenAIResponsesModelSettings(openai_include_web_search_sources=True)
    search = OpenAIResponsesModel(name, provider=provider, settings=with_sources)
    if _is_openai_itself(url):  # on its chat API, its models refuse tools while they reason
        responses = OpenAIResponsesModel(name, provider=provider, settings=options)
        return Clients(responses, search, ai.WebSearchTool(), answers_by_tool=False)
    for_any_server = OpenAIModelProfile(openai_chat_supports_multiple_system_messages=False)
    chat = OpenAIChatModel(name, provider=provider, profile=for_any_server)
    return Clients(chat, search, ai.WebSearchTool(), answers_by_tool=False)


def explained(error: Exception) -> NoResult:
    """The server's own words are left out, since they can quote the key."""
    for kind, words in _OUTAGES.items():
        if isinstance(error, kind):
            return Outage(f"the model's server {words}")
    if isinstance(error, ai.ModelContextWindowExceededError):
        return NoResult("the post, its evidence and [factcheck] max_answer_tokens do not fit the model's context")
    if isinstance(error, ai.ModelHTTPError):
        return NoResult(f"the model's server answered with status {error.status_code}")
    if isinstance(error, ai.UserError):  # raised before any request
        return NoResult(f"the model cannot be asked that: {error}")
    return NoResult(f"the call to the model failed ({type(error).__name__})")
