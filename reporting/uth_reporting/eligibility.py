"""Who gets a report."""

from datetime import datetime

from uth_idl.days import DAY_MS, to_ms
from uth_idl.settings import ReportSettings
from uth_idl.structs import Record


def _age(days: int) -> str:
    count, unit = (days // 365, "year") if days % 365 == 0 else (days, "day")
    return f"{count} {unit}{'s' * (count != 1)}"


def eligibility_checks(posts: int, user: Record | None, now: datetime, settings: ReportSettings) -> dict[str, bool]:
    """Each check by its public name. `user` is the person's row of `users`, if there is one."""
    checks = {f"{settings.min_posts} or more posts in the prior month": posts >= settings.min_posts}
    if days := settings.min_account_age_days:
        old_enough = user is not None and user.createdAtMsec < to_ms(now) - days * DAY_MS
        checks[f"Account at least {_age(days)} old"] = old_enough
    return checks
