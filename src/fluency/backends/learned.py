"""What ``fast`` and ``neural`` share: versions, scores from 0 to 1, faults, and adaptation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fluency.backends.by_sentence import BySentence, Network
from fluency.backends.trained import Trained, copies_in, training_record
from fluency.backends.whole_text import WholeText
from fluency.core import modelfile, shipped
from fluency.core.errors import FluencyError
from fluency.core.explanation import Explanation, Part
from fluency.core.faults import Fault
from fluency.core.normalising import is_blank
from fluency.text.tokens import fingerprints

FEWEST_RATINGS = 10


class Learned(Trained):
    """Whether a careful teacher would send the text as it stands; 0.5 is the line.

    ``ratings`` adapts the scorer to a table of rated questions, and ``corpus`` to the
    sublanguage of a collection of good ones. A saved version 1 holds all its weights. Later
    versions hold only what adapting added, and refer to the shipped model.
    """

    defaults: ClassVar[Mapping[str, Any]] = {"ratings": None, "corpus": None, "version": None}
    scale = "unit"
    empty_score = 0.0
    batch_size = 1024
    _training_options = ("ratings", "corpus", "version")
    _architectures: ClassVar[tuple[str, ...]]  # version 1's, then the later ones

    def _first_model(self, weights: dict[str, Any]) -> dict[str, Any]:
        return weights

    def _first_judge(self) -> WholeText:
        raise NotImplementedError

    def _network(self, source: shipped.Shipped) -> Network:
        raise NotImplementedError

    @property
    def diagnoses(self) -> bool:
        return self.version != shipped.FIRST

    @property
    def cross_validation(self) -> dict[str, float]:
        """ρ with the ratings on held-out texts, "before" and "after" adapting; empty if not adapted."""
        return dict(self._model.get("cross_validation", {}))

    @cached_property
    def _source(self) -> shipped.Shipped:
        return shipped.recorded(self.name, self._rests_on)

    @cached_property
    def _judge(self) -> WholeText | BySentence:
        if not self.diagnoses:
            return self._first_judge()
        return BySentence(self._network(self._source), self._source.model)

    def _build(self) -> dict[str, Any]:
        weights = self._use(self.name, self._settings["version"])
        self._model = {} if self.diagnoses else self._first_model(weights)
        if self._settings["ratings"] is None and self._settings["corpus"] is None:
            return self._model
        from fluency.backends import adaptation

        texts, targets = adaptation.examples(self._settings["ratings"], self._settings["corpus"])
        filled = [i for i, text in enumerate(texts) if not is_blank(text)]
        texts, targets = [texts[i] for i in filled], targets[filled]
        if len(texts) < FEWEST_RATINGS or not np.ptp(targets):
            raise FluencyError(
                f"adapting needs at least {FEWEST_RATINGS} questions, with ratings that differ"
            )
        seen = fingerprints(texts)
        if "seen" in self._model:
            seen = np.concatenate([self._model["seen"].repeat(self._model["copies"]), seen])
        return {**self._model, **self._judge.adapt(texts, targets), **training_record(seen)}

    def _score(self, texts: list[str]) -> np.ndarray:
        return self._judge.score(texts, self._model)

    def _assess(self, texts: list[str]) -> tuple[np.ndarray, list[list[Fault]]]:
        assert isinstance(self._judge, BySentence)
        return self._judge.assess(texts, self._model)

    def explain(self, text: str) -> Explanation:
        found = super().explain(text)
        if not self.diagnoses or not found.parts:
            return found
        return replace(found, faults=tuple(self.diagnose([text])[0]))

    def _explain(self, text: str) -> list[Part]:
        """A word's part is minus the probability that it is at fault."""
        return self._judge.explain(text, self._model)

    def _shown(self, text: str) -> str:
        return text if self.diagnoses else super()._shown(text)

    def copies(self, texts: Sequence[str]) -> np.ndarray:
        own = super().copies(texts)
        return own + copies_in(self._source.model, texts) if self.diagnoses else own

    def _digest(self) -> str:
        if self.diagnoses:
            return modelfile.digest([self._source.record, self._model])
        return super()._digest()

    def _from_format_1(self) -> None:
        self._use(self.name, shipped.FIRST)

    def _state(self) -> dict[str, Any]:
        name = self._source.model["architecture"] if self.diagnoses else self._architectures[0]
        return {**super()._state(), "architecture": name}

    @classmethod
    def restore(cls, state: Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Self:
        if state.get("architecture", cls._architectures[0]) not in cls._architectures:
            raise FluencyError(
                f"this release does not know the architecture {state['architecture']!r}; "
                "upgrade fluency-rankstats"
            )
        self = super().restore(state, options)
        if self.diagnoses:
            _ = self._source  # a missing version is an error now, not at the first score
        return self
