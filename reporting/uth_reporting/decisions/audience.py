"""Who is told of the decisions about them."""

from datetime import datetime

from uth_idl.caveats import Caveat
from uth_idl.errors import NoReport
from uth_idl.settings import ReportSettings
from uth_reporting.catalog import Catalog
from uth_reporting.decisions import served
from uth_reporting.eligibility import age_check
from uth_reporting.serving import AGE_UNKNOWN, NO_RECORD, is_suspended, may_have_no_record, user_of
from uth_reporting.store import Holdings, StoredMonth


def is_barred(holdings: Holdings, settings: ReportSettings) -> bool:
    """By `uth suspend`, or by `users` where such people are not told."""
    return holdings.suspended or (is_suspended(holdings) and not settings.tell_suspended)


def require_told(what: str, holdings: Holdings, settings: ReportSettings, now: datetime) -> StoredMonth:
    """Gives the stored standing, or raises NoReport for someone who gets no `what`."""
    if is_barred(holdings, settings):
        raise NoReport(f"no {what}: the account is suspended")
    if holdings.is_erased:
        raise NoReport(f"no {what}: {NO_RECORD}")
    if holdings.standing is None:
        raise NoReport(
            f"no {what}: none is published; that needs the section decisions and a run with it, "
            "and after a rollback, the month published anew"
        )
    user = user_of(holdings)
    for name, passed in age_check(user, now, settings).items():
        if not (passed or settings.tell_suspended):
            raise NoReport(f"no {what}: not eligible (needs: {name})" + ("" if user else f"; {AGE_UNKNOWN}"))
    return holdings.standing


def require_known_if_empty(what: str, holdings: Holdings, *, is_empty: bool) -> None:
    """An empty answer would clear someone of whom nothing may have been recorded."""
    if is_empty and may_have_no_record(holdings):
        raise NoReport(f"no {what}: {NO_RECORD}")


def caveats_of(standing: StoredMonth, catalog: Catalog) -> tuple[Caveat, ...]:
    """They are the same for everyone."""
    of_catalog = {Caveat.HIDDEN_LABELS: catalog.hides_labels, Caveat.OTHER_LABELERS: catalog.labelers}
    return (*(caveat for caveat, applies in of_catalog.items() if applies), *served.caveats(standing))
