"""How version 1 of ``fast`` and ``neural`` judges: a text is read whole, and no fault is named."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fluency.core.arrays import sigmoid
from fluency.core.errors import TextError
from fluency.core.explanation import Part
from fluency.core.normalising import tidy

BATCH = 1024
NEAR_WORST = 0.6  # in a text that fails, words with this share of the worst one's blame are marked


class Reading(NamedTuple):
    """A network's view of a batch of texts."""

    logits: np.ndarray
    faults: list[np.ndarray]  # each token's logit of being at fault
    states: np.ndarray


def prepared(text: str) -> str:
    """Tidied, with a first capital: a generator that writes in lower case is not less fluent."""
    text = tidy(text)
    return text[0].upper() + text[1:] if text[:1].isascii() and text else text


class WholeText:
    """``adapted`` is what ``adapt`` gave, or holds nothing of it."""

    def read(self, texts: list[str]) -> Reading:
        raise NotImplementedError

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the tokens of ``Reading.faults`` lie."""
        raise NotImplementedError

    def adapt(self, texts: list[str], targets: np.ndarray) -> dict[str, Any]:
        from fluency.backends import adaptation

        texts = [prepared(text) for text in texts]
        batches = (self.read(texts[i : i + BATCH]) for i in range(0, len(texts), BATCH))
        features = np.concatenate([np.column_stack([r.logits, r.states]) for r in batches])
        return {"head": adaptation.fit_last_layer(features, targets)}

    def score(self, texts: list[str], adapted: Mapping[str, Any]) -> np.ndarray:
        texts = [prepared(text) for text in texts]
        place = {text: i for i, text in enumerate(dict.fromkeys(texts))}
        try:
            found = self.read(list(place))
        except TextError as error:
            raise TextError(texts.index(list(place)[error.index]), error.reason) from None
        logits = found.logits
        if "head" in adapted:
            logits = np.column_stack([logits, found.states, np.ones(len(place))]) @ adapted["head"]
        return sigmoid(logits)[[place[text] for text in texts]]

    def explain(self, text: str, adapted: Mapping[str, Any]) -> list[Part]:
        spans = np.array(self.spans(prepared(text))).reshape(-1, 2)
        faults = sigmoid(self.read([prepared(text)]).faults[0])
        words = list(re.finditer(r"\S+?(?=[?.!]*$|\s)|\S+", text))
        blame = np.zeros(len(words))
        starts = [word.start() for word in words]
        np.maximum.at(blame, np.searchsorted(starts, spans[:, 1] - 1, "right") - 1, faults)
        fails = self.score([text], adapted)[0] < 0.5
        floor = min(0.5, NEAR_WORST * blame.max()) if fails else 0.5
        return [
            Part(word[0], -value, word.span(), bool(value >= floor))
            for word, value in zip(words, blame.tolist(), strict=True)
        ]
