"""What every first settings file and catalog turns on, whichever command writes it."""

import json
from collections.abc import Iterable

from uth_idl.sections import Section

UNLISTED = 'unlisted = "show"  # a label that is not here is shown under its own name; "hide" keeps it from people'


def report_lines(sections: Iterable[Section]) -> list[str]:
    """For the table `[report]`."""
    return [
        "# `decisions` tells each person what is in force now, and gives them their history.",
        f"sections = {json.dumps(list(sections))}",
        "tell_suspended = true  # a suspended person is still told the date, the source and the reason",
    ]
