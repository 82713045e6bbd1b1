"""`[factcheck]`: the fact-checker's model, evidence, budget and bot."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from uth_idl.tomlfile import path_field, require_among, require_within

ANTHROPIC, OPENAI = PROVIDERS = ("anthropic", "openai")
STAGED, LOOP = ENGINES = ("staged", "loop")
MODEL, LOCAL = JUDGES = ("model", "local")
SEARXNG, PROVIDER, FOLDER = SEARCHES = ("searxng", "provider", "folder")
NEUTRAL, AGREEABLE, SATIRICAL = TONES = ("neutral", "agreeable", "satirical")
BLUESKY, X = PLATFORMS = ("bluesky", "x")


def require_web_address(table: object, name: str) -> None:
    if (url := getattr(table, name)) is None:
        return
    try:
        is_valid = bool(re.fullmatch(r"https?://[!-.0-~][!-~]*", url)) and urlsplit(url).port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError(f"{name} must be a web address")


@dataclass(frozen=True)
class FactcheckSettings:
    verdicts: str | None = path_field()
    judge: str = MODEL
    engine: str = STAGED
    provider: str = ANTHROPIC
    model: str | None = None
    model_url: str | None = None
    local_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    trust_local_judge: bool = False
    search: str | None = None
    searxng_url: str | None = None
    documents: str | None = path_field()
    domains: str | None = path_field()
    max_calls: int = 40
    max_seconds: float = 900
    max_tokens: int = 600_000
    call_seconds: float = 120
    operator: str | None = None
    opt_out: str | None = None
    mentions_per_day: int = 20
    x_api_url: str = "https://api.x.com"
    allow_loopback: bool = False
    max_answer_tokens: int = 16_384
    appeal: str | None = None

    def __post_init__(self) -> None:
        require_among("judge", self.judge, JUDGES)
        require_among("engine", self.engine, ENGINES)
        require_among("provider", self.provider, PROVIDERS)
        if self.search is not None:
            require_among("search", self.search, SEARCHES)
        for name in ("model_url", "searxng_url", "x_api_url"):
            require_web_address(self, name)
        require_within(self, "max_calls", 1, 1_000)
        require_within(self, "max_seconds", 0.1, 86_400)
        require_within(self, "max_tokens", 1, 10**9)
        require_within(self, "max_answer_tokens", 16, 10**9)
        require_within(self, "call_seconds", 0.1, 86_400)
        require_within(self, "mentions_per_day", 1, 10_000)

    @property
    def verdicts_folder(self) -> str:
        return self.verdicts or "verdicts"
