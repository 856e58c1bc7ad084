"""Word count: the baseline that any measure must beat."""

import numpy as np

from fluency.explanation import Part
from fluency.scorer import Scorer
from fluency.text import WORD, encode, normalise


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
