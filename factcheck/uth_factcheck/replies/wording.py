"""A reply is the neutral one, with an opening sentence for any other tone. So the facts are the same in each."""

import logging
from typing import NamedTuple

from pydantic import BaseModel

from uth_factcheck.budget import Budget, NoResult
from uth_factcheck.judges import prompts
from uth_factcheck.judges.answers import Line
from uth_factcheck.models import LanguageModel, opening
from uth_factcheck.records import Presentation
from uth_factcheck.replies.rules import fault_of, room_left
from uth_idl.factcheck_settings import AGREEABLE, NEUTRAL, SATIRICAL

log = logging.getLogger(__name__)

_INSTRUCTIONS = {AGREEABLE: prompts.AGREEABLE, SATIRICAL: prompts.SATIRICAL}
_STOCK_OPENERS = {AGREEABLE: "It makes sense to wonder about this.", SATIRICAL: "A claim has come to the front desk."}
"""Each must fit any outcome."""


class Opener(BaseModel):
    """The reply's first sentence."""

    sentence: Line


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


def _opener(presentation: Presentation, tone: str, room: int, model: LanguageModel | None, budget: Budget) -> str:
    """Where nothing was established, a model is not asked, since its joke could hint at what was not found."""
    if model is None or not presentation.claim:
        return _STOCK_OPENERS[tone]
    data = presentation.model_dump(exclude={"primary_sources_to_cite"}, exclude_defaults=True) | {"max_length": room}
    return " ".join(model.ask(budget, opening(_INSTRUCTIONS[tone], data), Opener).sentence.split())


def reply_in(
    tone: str, presentation: Presentation, platform: str | None, model: LanguageModel | None, budget: Budget
) -> Reply:
    neutral = neutral_reply(presentation, platform)
    if tone == NEUTRAL:
        return Reply(neutral, NEUTRAL)
    try:
        opener = _opener(presentation, tone, room_left(f" {neutral}", platform), model, budget)
        text = f"{_as_sentence(opener)} {neutral}"
        fault = fault_of(text, presentation, platform)
    except NoResult as error:
        fault = error.reason
    if fault:
        log.warning("the %s reply falls back to neutral: %s", tone, fault)
        return Reply(neutral, NEUTRAL)
    return Reply(text, tone)
