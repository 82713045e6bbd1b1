"""A small model that tells whether a sentence entails or contradicts a claim. It needs the extra factcheck-local."""

from collections.abc import Sequence

import torch
import transformers

from uth_factcheck.judges.local import Stance
from uth_idl.errors import Refused, UthError

_MOST_TOKENS = 256


class NliModel:
    def __init__(self, name: str) -> None:
        """`name` is that of a model on the hub, or a folder."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name = name
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self._model = transformers.AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise UthError(f"cannot load the model {name}; the first run needs to reach the model hub") from error
        # The order of the labels differs between models.
        self._places = {label.lower(): int(place) for place, label in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= self._places.keys():
            raise Refused(f"{name} is not an NLI model: it lacks the label entailment or contradiction")

    def stances(self, claim: str, sentences: Sequence[str]) -> list[Stance]:
        return [self._stance(claim, sentence) for sentence in sentences]

    def _stance(self, claim: str, sentence: str) -> Stance:
        pair = self._tokenizer(sentence, claim, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            (chances,) = self._model(**pair).logits.softmax(-1).tolist()
        return Stance(chances[self._places["entailment"]], chances[self._places["contradiction"]])
