"""A reply is the neutral one, with an opening sentence for any other tone. So the facts are the same in each."""

import logging
from typing import NamedTuple

from pydantic import BaseModel, Field

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.judges import prompts
from uth_factcheck.judges.answers import Line
from uth_factcheck.models import LanguageModel, opening
from uth_factcheck.records import Presentation
from uth_factcheck.replies.rules import fault_of, room_left
from uth_idl.settings.factcheck import AGREEABLE, NEUTRAL, SATIRICAL

log = logging.getLogger(__name__)

_INSTRUCTIONS = {AGREEABLE: prompts.AGREEABLE, SATIRICAL: prompts.SATIRICAL}
_STOCK_OPENERS = {AGREEABLE: "It makes sense to wonder about this.", SATIRICAL: "A claim has come to the front desk."}
"""Each must fit any outcome."""


class Opener(BaseModel):
    """The reply's first sentence."""

    sentence: Line


class OpenerReview(BaseModel):
    """What is wrong with the sentence."""

    goes_beyond_the_finding: bool = Field(description="It adds a fact, or judges the claim otherwise or more sharply.")
    aims_at_people: bool = Field(description="It accuses, insults or mocks a person or a group.")


class Reply(NamedTuple):
    text: str
    tone: str
    """The one that it has, which is neutral if the one asked for failed."""


def _as_sentence(text: str) -> str:
    return f"{text}." if text[-1].isalnum() else text


def neutral_reply(presentation: Presentation, platform: str | None) -> str:
    """Statements go in whole or not at all: one that is cut, or one view alone, would say something else."""
    whole = " ".join([presentation.headline_finding, *map(_as_sentence, presentation.statements)])
    return presentation.headline_finding if fault_of(whole, presentation, platform) else whole


def _reviewed(opener: str, neutral: str, model: LanguageModel, budget: Budget) -> str | None:
    """The opener's fault, as a model with a fresh context sees it."""
    review = model.ask(budget, opening(prompts.REVIEW_OPENER, {"sentence": opener, "finding": neutral}), OpenerReview)
    if review.aims_at_people:
        return "it aims at people"
    return "it goes beyond the finding" if review.goes_beyond_the_finding else None


def _opener(
    tone: str, presentation: Presentation, platform: str | None, model: LanguageModel | None, budget: Budget
) -> str:
    """Raises `NoResult` for one that cannot be posted."""
    neutral = neutral_reply(presentation, platform)
    writer = model if presentation.claim else None  # a joke could hint at what was not established
    opener = _STOCK_OPENERS[tone]
    if writer:
        data = presentation.model_dump(exclude={"primary_sources_to_cite"}, exclude_defaults=True)
        request = opening(_INSTRUCTIONS[tone], data | {"max_length": room_left(f" {neutral}", platform)})
        opener = _as_sentence(" ".join(writer.ask(budget, request, Opener).sentence.split()))
    fault = fault_of(f"{opener} {neutral}", presentation, platform)
    if writer and not fault:
        fault = _reviewed(opener, neutral, writer, budget)
    if fault:
        raise NoResult(fault)
    return opener


def reply_in(
    tone: str, presentation: Presentation, platform: str | None, model: LanguageModel | None, budget: Budget
) -> Reply:
    neutral = neutral_reply(presentation, platform)
    if tone != NEUTRAL:
        try:
            return Reply(f"{_opener(tone, presentation, platform, model, budget)} {neutral}", tone)
        except NoResult as error:
            log.warning("the %s reply falls back to neutral: %s", tone, error.reason)
    return Reply(neutral, NEUTRAL)
