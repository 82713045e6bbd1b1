"""What one check may spend, and what it has spent."""

import time

from uth_factcheck.records import Usage
from uth_idl.errors import UthError
from uth_idl.settings.factcheck import FactcheckSettings


class NoResult(UthError):
    """The check ended without a verdict. Nothing is frozen, and nothing is said about the post."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"no result: {reason}")
        self.reason = reason


class Outage(NoResult):
    """The model or the search cannot be used at present, whatever is checked. The same check may work later."""


class Budget:
    def __init__(self, settings: FactcheckSettings) -> None:
        self._settings, self._start = settings, time.monotonic()
        self.calls = self.tokens = self.searches = self.fetches = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def seconds_for(self, most: float) -> float:
        """How long the next step may take."""
        left = self._settings.max_seconds - self.seconds
        if left <= 0:
            raise NoResult(f"the budget of {self._settings.max_seconds:g} seconds is spent")
        return min(most, left)

    def start_call(self) -> float:
        """Counts a call to the model, and gives the seconds that it may take."""
        if self.calls >= self._settings.max_calls:
            raise NoResult(f"the budget of {self._settings.max_calls:,} calls is spent")
        if self.tokens_left <= 0:
            raise NoResult(f"the budget of {self._settings.max_tokens:,} tokens is spent")
        seconds = self.seconds_for(self._settings.call_seconds)
        self.calls += 1
        return seconds

    @property
    def tokens_left(self) -> int:
        return self._settings.max_tokens - self.tokens

    @property
    def answer_tokens(self) -> int:
        """How many the next answer may have, with the model's thinking."""
        return min(self._settings.max_answer_tokens, self.tokens_left)

    def usage(self) -> Usage:
        seconds = round(self.seconds, 1)
        return Usage(
            calls=self.calls, tokens=self.tokens, searches=self.searches, fetches=self.fetches, seconds=seconds
        )

    def __str__(self) -> str:
        return ", ".join(f"{name} {amount:,}" for name, amount in self.usage())
