"""The first settings of a labeler's folder."""

import tomli_w

from uth_idl import starters
from uth_idl.sections import Section
from uth_idl.settings import SAIL, AtprotoSettings
from uth_importers.catalogs import CATALOG_FILE

_SECTIONS = [section for section in Section if section != Section.TAKEDOWNS]
"""That one is for legal demands. A labeler's takedowns are labels."""

_REPORT_LINES = "\n".join(starters.report_lines(_SECTIONS))

_COMMON = f"""\
[posts]
late_days = 3650  # a month lists a label on a post of any age

[inputs]
recheck_days = 3650  # a new label brings its post and its author's others, however old

[report]
catalog = "{CATALOG_FILE}"
min_posts = 0  # an account with a label gets a report, whether or not it posted
min_account_age_days = 0  # no import knows the age of an account
{_REPORT_LINES}
post_url = ""  # the importer supplies each link
"""

_RULES = """\
# Who applied a label. Ozone's own tools need no rule. Your bot's account does:
# [[atproto.sources]]
# created_by = "did:plc:..."
# source = "automated"
"""


def for_import() -> str:
    return f"{_COMMON}\n{_RULES}"


def for_fetch(settings: AtprotoSettings) -> str:
    """The extra that a fetch needs also has Sail and the sign-in. The network stays the one that was fetched from."""
    defaults = AtprotoSettings()
    network = {
        name: getattr(settings, name)
        for name in ("plc_url", "handle_resolver", "allow_loopback")
        if getattr(settings, name) != getattr(defaults, name)
    }
    return f"""{_COMMON}
[spark]
engine = "{SAIL}"  # it needs no Java

[atproto]
sign_in = true
{tomli_w.dumps(network)}
{_RULES}"""
