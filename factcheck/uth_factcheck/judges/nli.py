"""A small model that tells whether a sentence entails or contradicts a claim. It needs the extra factcheck-local."""

from collections.abc import Sequence

import torch
import transformers

from uth_factcheck.judges.local import Stance
from uth_idl.errors import Refused, UthError

_MOST_TOKENS, _BATCH_SIZE = 256, 8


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
        """Each call of the model has a large fixed cost, so sentences go in together."""
        batches = (sentences[start : start + _BATCH_SIZE] for start in range(0, len(sentences), _BATCH_SIZE))
        return [stance for batch in batches for stance in self._of_batch(claim, list(batch))]

    def _of_batch(self, claim: str, sentences: list[str]) -> list[Stance]:
        claims = [claim] * len(sentences)
        pairs = self._tokenizer(
            sentences, claims, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            rows = self._model(**pairs).logits.softmax(-1).tolist()
        return [Stance(row[self._places["entailment"]], row[self._places["contradiction"]]) for row in rows]
