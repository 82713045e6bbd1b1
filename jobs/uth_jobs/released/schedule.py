"""What is left to do, by the flags of format 2."""

from datetime import date

from uth_idl.days import Days, Month, listed, stretches
from uth_idl.errors import UthError
from uth_jobs.planning.manifest import Manifest
from uth_jobs.planning.request import Request
from uth_jobs.released.manifest import as_format_2


class StaleDays(UthError):
    """Days hold rows that the input no longer gives."""

    def __init__(self, stale: list[date], to_run: Days) -> None:
        super().__init__(
            f"the input has changed, so {listed(stretches(stale))} must run again; "
            "until then the old reports are served"
        )
        self.to_run = to_run


def days_to_catch_up(manifest: Manifest, first: date | None, last: date) -> list[Days]:
    request, stale = Request(first, last), as_format_2(manifest).stale_days()
    return stretches({*request.days_to_run(manifest), *set(stale).intersection(request.days(manifest))})


def months_to_catch_up(manifest: Manifest, last: date) -> list[Month]:
    built = as_format_2(manifest).months

    def is_behind(month: Month) -> bool:
        entry = built.get(str(month))
        is_built = entry and not entry.stale and entry.as_of >= str(manifest.days_needed(month, last).last)
        return not (is_built or manifest.has_expired(month))

    return list(filter(is_behind, sorted({Month.of(day) for day in manifest.runs() if day <= last})))
