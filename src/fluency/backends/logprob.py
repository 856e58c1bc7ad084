"""What the log-probability scorers share: the normalisations, and their explanations."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fluency.backends.trained import Trained
from fluency.core.errors import FluencyWarning
from fluency.core.explanation import Part
from fluency.text.tokens import WORD

NORMS = ("sum", "mean", "slor", "normlp", "penlp", "morcela")
UNIGRAM_NORMS = ("slor", "normlp", "morcela")
RARE = 1e-9  # the frequency given to a word that wordfreq lacks
MARK = 0.01  # and to a punctuation mark
LENGTH_PENALTY = 0.8  # penlp's exponent, as Lau, Armendariz, Lappin, Purver and Shu set it
LENGTH_OFFSET = 5  # and what it adds to n
LEAST_DIVISOR = 1e-12  # keeps normlp finite where u is 0
WEAK = 1.0  # nats below its unigram log-probability at which a token is flagged


def english_unigrams(pieces: Iterable[str]) -> np.ndarray:
    """Each token's log-frequency in general English, for models with no unigrams of their own."""
    from wordfreq import word_frequency

    found = (word_frequency(p, "en", minimum=RARE) if WORD.search(p) else MARK for p in pieces)
    return np.array([math.log(frequency) for frequency in found])


@dataclass(frozen=True)
class TokenScores:
    """One text's tokens, with their log-probabilities in context and as unigrams."""

    labels: list[str]
    spans: list[tuple[int, int] | None]
    logprobs: np.ndarray
    unigrams: np.ndarray
    count: int | None = None  # n, if it is not the number of labels


class LogProbScorer(Trained):
    """A scorer made from a log-probability p, a unigram log-probability u, and n tokens."""

    defaults: ClassVar[Mapping[str, Any]] = {"norm": "sum", "beta": 1.0, "gamma": 0.0}
    _choices: ClassVar[Mapping[str, tuple[str, ...]]] = {"norm": NORMS}

    def _check(self) -> None:
        norm, beta, gamma = (self._settings[key] for key in ("norm", "beta", "gamma"))
        if norm == "morcela" and beta == 1 and gamma == 0:
            message = (
                "norm=morcela with beta=1 and gamma=0 is the same as norm=slor; "
                "set beta and gamma to values fitted to ratings"
            )
            warnings.warn(message, FluencyWarning, stacklevel=2)

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's p, u and n. u may be anything unless ``_needs_unigrams``."""
        raise NotImplementedError

    def _tokens(self, text: str) -> TokenScores:
        raise NotImplementedError

    @property
    def _needs_unigrams(self) -> bool:
        return self._settings["norm"] in UNIGRAM_NORMS

    def _weights(self, u: Any, n: Any) -> tuple[Any, Any, Any]:
        """Every normalisation is (p − βu + γ) / d. These are its β, γ and d."""
        return {
            "sum": (0, 0, 1),
            "mean": (0, 0, n),
            "slor": (1, 0, n),
            "normlp": (0, 0, np.maximum(-u, LEAST_DIVISOR)),
            "penlp": (0, 0, ((LENGTH_OFFSET + n) / (LENGTH_OFFSET + 1)) ** LENGTH_PENALTY),
            "morcela": (self._settings["beta"], self._settings["gamma"], n),
        }[self._settings["norm"]]

    def _score(self, texts: list[str]) -> np.ndarray:
        p, u, n = self._totals(texts)
        beta, gamma, divisor = self._weights(u, n)
        return (p - beta * u + gamma) / divisor

    def _explain(self, text: str) -> list[Part]:
        found = self._tokens(text)
        n = len(found.labels)
        beta, gamma, divisor = self._weights(found.unigrams.sum(), found.count or n)
        values = (found.logprobs - beta * found.unigrams + gamma / n) / divisor
        weak = self._weak(found)
        return list(map(Part, found.labels, values.tolist(), found.spans, weak.tolist()))

    def _weak(self, found: TokenScores) -> np.ndarray:
        """A token is weak when its context makes it less likely than no context would."""
        return found.logprobs < found.unigrams - WEAK


class BackOffScorer(LogProbScorer):
    """An n-gram model. Its own unigrams are not frequencies, so u is counted apart.

    Kneser-Ney's lowest order says how many different words a word follows, not how common
    it is. ``unigrams=model`` takes u from there all the same.
    """

    defaults: ClassVar[Mapping[str, Any]] = {**LogProbScorer.defaults, "unigrams": "frequency"}
    _choices = {"norm": NORMS, "unigrams": ("frequency", "model")}

    @classmethod
    def _implied(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"unigrams": "model"} if settings.get("norm") in UNIGRAM_NORMS else {}
