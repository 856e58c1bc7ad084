"""Word count: the baseline that any measure must beat."""

import numpy as np

from fluency.core.explanation import Part
from fluency.core.normalising import normalise
from fluency.core.scorer import Scorer
from fluency.text.tokens import WORD, encode


class Length(Scorer):
    """The number of words. With ``prefer=shorter``, its negative."""

    name = "length"
    defaults = {"prefer": "longer"}
    _choices = {"prefer": ("longer", "shorter")}

    def _check(self) -> None:
        longer = self._settings["prefer"] == "longer"
        self._sign = 1.0 if longer else -1.0
        self.empty_score = 0.0 if longer else -np.inf

    def _score(self, texts: list[str]) -> np.ndarray:
        return self._sign * encode(texts, punctuation=False).lengths

    def _shown(self, text: str) -> str:
        return normalise(text)

    def _explain(self, text: str) -> list[Part]:
        return [Part(word.group(), self._sign, word.span()) for word in WORD.finditer(text)]
