"""How every page's templates are read."""

import jinja2

SELF_CONTAINED = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
"""The content policy of a page that is one file, with its styles in it."""


def environment(package: str, folder: str = "") -> jinja2.Environment:
    """It escapes every value, and fails on a name that it does not know."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
