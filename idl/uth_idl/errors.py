"""Failures that the user can act on. Each message is one line and holds no private value."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class UthError(Exception):
    """The work failed."""

    exit_status = 1


class Refused(UthError):
    """The call, the settings or the input are wrong."""

    exit_status = 2


class Refusals(Refused):
    """Several things are wrong. The message has the first, and `uth check` prints them all."""

    def __init__(self, messages: Sequence[str]) -> None:
        super().__init__(
            messages[0] + (f" (and {len(messages) - 1} more, which `uth check` lists)" if messages[1:] else "")
        )
        self.messages = list(messages)


class Objections:
    """Gathers refusals, so that one look at an input finds all that is wrong with it."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        """A refusal ends only this block."""
        try:
            yield
        except Refused as error:
            found = error.messages if isinstance(error, Refusals) else [str(error)]
            self.messages += [message for message in found if message not in self.messages]

    def refuse(self) -> None:
        """If anything was noted."""
        if self.messages:
            raise Refusals(self.messages)


class Busy(UthError):
    """Another command is writing there."""


class NoReport(UthError):
    """There is no report for this user."""

    exit_status = 3


class NewerFormat(Refused):
    """A later release stored this."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the imports that only an extra provides."""
    try:
        yield
    except ImportError as error:
        raise UthError(f"this needs the extra {extra}; in a clone of uth, run: pip install '.[{extra}]'") from error
