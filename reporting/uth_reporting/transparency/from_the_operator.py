"""The sheets that hold no figure of ours: 1, 2, and 9 to 11."""

from uth_reporting.statements.categories import NAMES, Named
from uth_reporting.statements.causes import MEMBER_STATES
from uth_reporting.transparency.facts import TEXTS, Facts
from uth_reporting.transparency.forms import LANGUAGES, TOTAL, Cell, Provider, Sheet

_STAFF = "Human resources dedicated to content moderation "
_WITH_LANGUAGES = "Number of total moderators with sufficient linguistic expertise "
_OF_STAFF = "human resources dedicated to content moderation"
_TEXTS_OF_ALL = (
    "Summary of the content moderation engaged in at the providers’ own initiative",  # noqa: RUF001
    (
        "Meaningful and comprehensible information regarding content moderation engaged in at the providers' own "
        "initiative"
    ),
    "Qualitative description of the automated means",
    "Qualitative description of indicators of accuracy and possible rate of error of automated means",
    "Specification of the precise purposes to apply automated means",
    "Safeguards applied to the use of automated means",
)
_TEXTS_OF_VLOPS = (
    "High-level description of the content moderation governance structure",
    f"Qualifications of the {_OF_STAFF}",
    f"Training given to {_OF_STAFF}",
    f"Support given to {_OF_STAFF} ",
    f"Methodology used to compute the number of {_OF_STAFF}\xa0\xa0",
)


def fill_summary(sheet: Sheet, facts: Facts) -> None:
    values: dict[str, Cell] = {
        "Name of the service provider": facts["provider"],
        "Date of the publication of the report": facts["published"],
        "Date of the publication of the latest previous report": (
            None if facts.previous_report == "none" else facts["previous_report"]
        ),
        "Starting date of reporting period": str(sheet.days.first),
        "Ending date of reporting period": str(sheet.days.last),
    }
    applicability = Provider.INTERMEDIARY.applicability if facts.kind else facts["kind"]
    sheet.rows += [[applicability, sheet.service, *pair] for pair in values.items()]


def fill_categories(sheet: Sheet) -> None:
    for named in (Named(TOTAL, "All the entries", TOTAL), *NAMES):
        sheet.rows.append([*named, None])


def fill_staff(sheet: Sheet, facts: Facts) -> None:
    totals = {
        "Number of internal moderators employed by the provider": "internal",
        "Number of external moderators contracted by the provider": "external",
        _WITH_LANGUAGES: "with_languages",
    }
    for indicator, key in totals.items():
        sheet.add(Provider.VLOP, [_STAFF, indicator, "Total number"], [facts[f"staff.{key}"]])
    for language in LANGUAGES:
        sheet.add(Provider.VLOP, [_STAFF, _WITH_LANGUAGES, language], [facts[f"languages.{language}.moderators"]])


def fill_recipients(sheet: Sheet, facts: Facts) -> None:
    indicator = "Number of average monthly active recipients during the reporting period\xa0"
    for scope in (TOTAL, *MEMBER_STATES):
        sheet.add(Provider.VLOP, ["AMAR", indicator, scope], [facts[f"recipients.{scope}"]])
        sheet.rows[-1][0] = "Only for VLOPs and VLOSEs"


def fill_texts(sheet: Sheet, facts: Facts) -> None:
    for key, indicator in zip(TEXTS, (*_TEXTS_OF_ALL, *_TEXTS_OF_VLOPS), strict=True):
        sheet.add(
            Provider.INTERMEDIARY if indicator in _TEXTS_OF_ALL else Provider.VLOP, [indicator], [facts[f"texts.{key}"]]
        )
