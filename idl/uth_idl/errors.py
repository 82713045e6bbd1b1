"""Failures that the user can act on. Each message is one line and holds no private value."""

from collections.abc import Iterator
from contextlib import contextmanager


class UthError(Exception):
    """The work failed."""

    exit_status = 1


class Refused(UthError):
    """The call, the settings or the input are wrong."""

    exit_status = 2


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
