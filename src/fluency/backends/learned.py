"""What ``fast`` and ``neural`` share: scores from 0 to 1, explanations, and adaptation."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fluency.backends.trained import Trained, training_record
from fluency.core import shipped
from fluency.core.arrays import sigmoid
from fluency.core.errors import FluencyError, TextError
from fluency.core.explanation import Part
from fluency.core.normalising import is_blank, tidy
from fluency.text.tokens import fingerprints


class Reading(NamedTuple):
    """A network's view of a batch of texts."""

    logits: np.ndarray
    faults: list[np.ndarray]  # each token's logit of being at fault
    states: np.ndarray


def prepared(text: str) -> str:
    """Tidied, with a first capital: a generator that writes in lower case is not less fluent."""
    text = tidy(text)
    return text[0].upper() + text[1:] if text[:1].isascii() and text else text


class Learned(Trained):
    """The expected share of raters who would call the question well-formed.

    ``ratings`` adapts the scorer to a table of rated questions, and ``corpus`` to the
    sublanguage of a collection of good ones.
    """

    defaults: ClassVar[Mapping[str, Any]] = {"ratings": None, "corpus": None, "version": None}
    scale = "unit"
    empty_score = 0.0
    _training_options = ("ratings", "corpus", "version")
    _architectures: ClassVar[tuple[str, ...]]  # the first is that of a model that names none
    batch_size = 1024

    def _shipped(self) -> dict[str, Any]:
        raise NotImplementedError

    def _read(self, texts: list[str]) -> Reading:
        raise NotImplementedError

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Where the tokens of ``Reading.faults`` lie."""
        raise NotImplementedError

    @property
    def _architecture(self) -> str:
        return self._model.get("architecture", self._architectures[0])

    def _from_format_1(self) -> None:
        self._use(self.name, shipped.FIRST)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "architecture": self._architecture}

    @classmethod
    def restore(cls, state: Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Self:
        if state.get("architecture", cls._architectures[0]) not in cls._architectures:
            raise FluencyError(
                f"this release does not know the architecture {state['architecture']!r}; "
                "upgrade fluency-rankstats"
            )
        return super().restore(state, options)

    def _build(self) -> dict[str, Any]:
        self._model = self._shipped()
        if self._settings["ratings"] is None and self._settings["corpus"] is None:
            return self._model
        from fluency.backends import adaptation

        texts, targets = adaptation.examples(self._settings["ratings"], self._settings["corpus"])
        filled = [i for i, text in enumerate(texts) if not is_blank(text)]
        texts, targets = [prepared(texts[i]) for i in filled], targets[filled]
        if len(texts) < 10 or not np.ptp(targets):
            raise FluencyError("adapting needs at least 10 questions, with ratings that differ")
        batches = (self._read(texts[i : i + 1024]) for i in range(0, len(texts), 1024))
        features = np.concatenate([np.column_stack([r.logits, r.states]) for r in batches])
        seen = np.concatenate(
            [self._model["seen"].repeat(self._model["copies"]), fingerprints(texts)]
        )
        return {**self._model, "head": adaptation.fit(features, targets), **training_record(seen)}

    def _score(self, texts: list[str]) -> np.ndarray:
        texts = [prepared(text) for text in texts]
        place = {text: i for i, text in enumerate(dict.fromkeys(texts))}
        try:
            found = self._read(list(place))
        except TextError as error:
            raise TextError(texts.index(list(place)[error.index]), error.reason) from None
        logits = found.logits
        if "head" in self._model:
            logits = (
                np.column_stack([logits, found.states, np.ones(len(place))]) @ self._model["head"]
            )
        return sigmoid(logits)[[place[text] for text in texts]]

    def _explain(self, text: str) -> list[Part]:
        """A word's part is minus the probability that it is at fault."""
        spans = np.array(self._spans(prepared(text))).reshape(-1, 2)
        faults = sigmoid(self._read([prepared(text)]).faults[0])
        words = list(re.finditer(r"\S+?(?=[?.!]*$|\s)|\S+", text))
        blame = np.zeros(len(words))
        starts = [word.start() for word in words]
        np.maximum.at(blame, np.searchsorted(starts, spans[:, 1] - 1, "right") - 1, faults)
        floor = min(0.5, 0.6 * blame.max()) if self._score([text])[0] < 0.5 else 0.5
        return [
            Part(word[0], -value, word.span(), bool(value >= floor))
            for word, value in zip(words, blame.tolist(), strict=True)
        ]
