"""A made-up translation under the code of Arabic: every Latin letter becomes an Arabic one."""

import re

from babel.messages import Catalog
from babel.messages.pofile import write_po

from reporting.update_translations import messages

_LETTERS = "ابتثجحخدذرزسشصضطظعغفقكلمنه"


def _disguised(text):
    return re.sub(r"(\{\w+\})|[A-Za-z]", lambda found: found[1] or _LETTERS[ord(found[0].lower()) - ord("a")], text)


def add_pseudo_locale(site):
    """To what `build_site` gave."""
    config, catalog = site[3], Catalog(locale="ar", fuzzy=False)
    for message in (message for message in messages() if message.id):
        forms = (_disguised(message.id[1]),) * catalog.num_plurals if message.pluralizable else _disguised(message.id)
        catalog.add(message.id, forms)
    (config.parent / "languages").mkdir()
    with (config.parent / "languages" / "ar.po").open("wb") as file:
        write_po(file, catalog)
    config.write_text(config.read_text().replace("[report]", '[report]\ntranslations = "languages"'))
    return site
