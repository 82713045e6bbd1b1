"""Brings an older manifest up to the present format.

The steps run in memory whenever a manifest is read, so a reader needs no write access. The result is stored by the
next command that writes, in its one atomic save, so an interruption leaves either the old format or the new.
"""

from collections.abc import Callable
from datetime import date, timedelta
from pathlib import PurePath
from typing import Any

from uth_idl.days import BEGINNING, Days, parse_day
from uth_idl.formats import FORMAT_VERSION
from uth_jobs.planning.recipes import ALL_EARLIER

Values = dict[str, Any]

_DATED_IN_FORMAT_2 = (
    "posts",
    "label_events",
    "label_snapshot",
    "account_label_events",
    "account_label_snapshot",
    "takedown_events",
    "appeal_events",
)
"""It did not record which of them a day was built from, so a change to any may bear on every later day."""


def _to_format_2(values: Values) -> None:
    """Format 1 knew only the last store, and of the settings only each day's sections."""
    days, store = values.get("days", {}), values.get("store")
    sections = days[max(days)].get("sections", []) if days else []
    values["settings_used"] = {"daily": [f"the section {name}" for name in sections]}
    if store:
        values["settings_used"]["publish"] = ["[store] url"]
        # It named PostgreSQL without port and user, so only the settings can lead there.
        values["stores"] = [{"name": store, "address": store if PurePath(store).is_absolute() else None}]
    for month in values.get("months", {}).values():
        month["published"] = True


def _day_run(entry: Values, *, text_ids: bool) -> Values:
    state = "expired" if entry.get("expired") else "whole" if entry["complete"] else "unfinished"
    if entry.get("stale") and state == "whole":  # either way it must run before a month can be built from it
        state = "unfinished"
    names = ["daily_eligible_posts", "daily_post_labels", "daily_account_labels"]
    names += ["daily_late_labels"] * ("late_labels" in entry.get("sections", ())) + ["daily_id_texts"] * text_ids
    kept = {name: entry[name] for name in ("sections", "datasets", "labels") if name in entry}
    tables = {name: {"state": state} for name in names}
    return kept | {"tables": tables, "folder": entry.get("input"), "is_early": entry.get("early", False)}


def last_day_with_all_actions(days: Values, expired_through: str) -> date | None:
    """In format 2: the end of the last unbroken run of days whose first was an `opening`, which read all history."""
    known, one_day = None, timedelta(1)
    for name, entry in sorted(days.items()):
        day = parse_day(name)
        is_stored = not entry.get("expired") or name <= expired_through
        if entry["complete"] and "decisions" in entry.get("sections", ()) and is_stored:
            is_lone = known and not any(str(near) in days for near in (day - one_day, day + one_day))
            if known == day - one_day or (entry.get("opening") and not is_lone):
                known = day
    return known


def _actions(days: Values, expired_through: str) -> Values:
    last = max(str(last_day_with_all_actions(days, expired_through) or ""), expired_through)
    if not last:
        return {}
    history = {"state": "expired", "as_of": expired_through} if expired_through else {}
    held = map(str, Days(parse_day(min([*days, last])), parse_day(last)))
    return {str(BEGINNING): history} | {
        day: {"state": "expired" if day <= expired_through else "whole"} for day in held
    }


def _to_format_3(values: Values) -> None:
    """Format 2 had flags in place of serial numbers, and did not know what the input held."""
    days, months, decisions = (values.pop(name, {}) for name in ("days", "months", "decisions"))
    values["day_runs"] = {day: _day_run(entry, text_ids=values.get("text_ids", False)) for day, entry in days.items()}
    values["needs"] = {"": dict.fromkeys(_DATED_IN_FORMAT_2, ALL_EARLIER)}
    values["actions"] = _actions(days, decisions.get("settled_through") or "")
    values["users_folder"] = days[max(days)].get("input") if days else None
    values["has_takedowns"] = any("takedown_events" in entry.get("datasets", ()) for entry in days.values())
    if as_of := decisions.get("as_of"):
        right_through = decisions.get("sound_through")
        values["replay"] = {"as_of": right_through or as_of, "state": "unfinished" if right_through else "whole"}
    values["month_builds"] = {
        month: {"as_of": entry["as_of"], "state": "unfinished" if entry.get("stale") else "whole"}
        for month, entry in months.items()
    }
    values["publishes"] = {
        month: {"serial": 1, "state": "withdrawn" if entry.get("withdrawn") else "whole"}
        for month, entry in months.items()
        if entry.get("published")
    }
    values["serial"] = 1


_STEPS: tuple[Callable[[Values], None], ...] = (_to_format_2, _to_format_3)


def migrate(values: Values) -> None:
    for step in _STEPS[values["format_version"] - 1 :]:
        step(values)
    values["format_version"] = FORMAT_VERSION
