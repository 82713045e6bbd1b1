"""The catalog of a running server, which follows its files."""

import logging
import time

from uth_idl.errors import UthError
from uth_idl.settings import ReportSettings
from uth_reporting.serving import Reporter

log = logging.getLogger(__name__)

RECHECK_SECONDS = 2.0


class LiveReporters:
    """A catalog that is broken at the start is refused. One that breaks later leaves the last good one in use."""

    def __init__(self, settings: ReportSettings) -> None:
        self._settings, self._fault = settings, ""
        self._reporters, self._read_at = self._read(), time.monotonic()

    def _read(self) -> tuple[Reporter, Reporter]:
        return Reporter(self._settings), Reporter.for_page(self._settings)

    def current(self) -> tuple[Reporter, Reporter]:
        """That for reportJson, and that for the page."""
        if self._settings.catalog and time.monotonic() >= self._read_at + RECHECK_SECONDS:
            self._read_at = time.monotonic()
            try:
                self._reporters, self._fault = self._read(), ""
            except (UthError, OSError) as error:
                if str(error) != self._fault:
                    log.warning("%s; the last good catalog stays in use", error)
                self._fault = str(error)
        return self._reporters
