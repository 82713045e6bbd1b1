"""Failures that the user can act on. Each message is one line and holds no private value."""


class UthError(Exception):
    """The work failed."""

    exit_status = 1


class Refused(UthError):
    """The call, the settings or the input are wrong."""

    exit_status = 2


class NoReport(UthError):
    """There is no report for this user."""

    exit_status = 3
