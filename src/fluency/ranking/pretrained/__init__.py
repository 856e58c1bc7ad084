"""The ranker that ships: each candidate's named parts, and the score that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from fluency.core import shipped
from fluency.core.errors import FluencyError, require, unknown
from fluency.core.normalising import is_blank
from fluency.core.scorer import Scorer
from fluency.core.spec import coerce, parse_options
from fluency.ranking.contexts import Context
from fluency.ranking.pretrained.reader import Reader
from fluency.ranking.pretrained.views import Dialogue, Passage, View
from fluency.ranking.scoring import MODELS, Assessor
from fluency.scorers import load

NAME, FILE = "pretrained", "ranker"  # as a user asks for it, and among the shipped models
PARTS = {
    "passage": ("fluency", "clarity", "relevance", "answerable", "intended"),
    "dialogue": ("fluency", "uptake", "progress", "novelty", "restraint"),
}
SUREST = 1e-3  # a fluency score nearer than this to 0 or 1 says nothing more


class Verdict(NamedTuple):
    odds: float  # the log-odds that the candidate is worth asking
    parts: dict[str, float]  # from 0 to 1


def kind_of(context: Context) -> str | None:
    """None if there is nothing but the candidates to go by."""
    if any(not is_blank(turn.text) for turn in context.history):
        return "dialogue"
    if not is_blank(context.passage):
        return "passage"
    return None if is_blank(context.goal + context.answer) else "dialogue"


def evidence(logits: np.ndarray, views: Sequence[View], fluency: np.ndarray) -> np.ndarray:
    """All that the parts are worked out from, but for the hub models' findings."""
    odds = logit(fluency.clip(SUREST, 1 - SUREST))
    return np.column_stack([np.ones(len(views)), odds, logits.mean(1), [v.evidence for v in views]])


def combine(
    combiner: Mapping[str, Any], given: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of each score, and of its parts. The weakest part counts most.

    A part that is not ``known`` counts as it does for a typical good candidate.
    """
    # Row by row, so that round-off does not depend on the number of rivals.
    parts = np.array([row @ combiner["parts"] for row in given])
    logs = np.where(known, log_expit(parts), combiner["typical"])
    return combiner["bias"] + (logs * combiner["weights"]).sum(1), parts


@cache
def _reader(source: shipped.Shipped) -> Reader:
    return Reader(source.model)


@cache
def _scorer(source: shipped.Shipped) -> Scorer:
    return load(source.name, version=source.version)


@dataclass(frozen=True)
class Pretrained:
    """One version of the shipped ranker, with the versions of all that it stands on."""

    source: shipped.Shipped
    neural: bool = False

    @classmethod
    def named(cls, listed: str) -> "Pretrained":
        """From the options of a spec: "version=1,neural=true"."""
        options = parse_options(listed)
        for name in options.keys() - {"version", "neural"}:
            raise unknown(f"{NAME} option", name, ["neural", "version"])
        neural = coerce("neural", options.get("neural", False), False)
        if neural:
            require("neural", "torch", "transformers")
        return cls(shipped.get(FILE, options.get("version")), neural)

    @property
    def _fluency(self) -> shipped.Shipped:
        return shipped.recorded("neural" if self.neural else "fast", self.source.model["shipped"])

    @property
    def settings(self) -> list[str]:
        """For a signature."""
        hub = self.source.model["hub"] if self.neural else {}
        return [
            f"neural={str(self.neural).lower()}",
            f"model_version={self.source.version}",
            f"fluency={self._fluency.name}:version={self._fluency.version}",
            *(f"hub={name}" for name in hub),
        ]

    def _readings(self, setting: Passage, answer: str, texts: Sequence[str]) -> np.ndarray:
        from fluency.ranking.pretrained import hub_readings

        with MODELS:
            for name, found in hub_readings.fingerprints().items():
                if found != self.source.model["hub"][name]:
                    raise FluencyError(
                        f"{name} is not the model that this ranker was built on; download it again"
                    )
            return hub_readings.readings(setting, answer, texts)

    def judge(
        self, contexts: Sequence[Context], assess: Assessor | None = None
    ) -> list[list[Verdict]]:
        """A blank candidate has no parts, and is never worth asking."""
        fluency = iter((assess or Assessor(contexts)).scores(_scorer(self._fluency)))
        verdicts = []
        for context in contexts:
            scores = np.fromiter(fluency, float, len(context.candidates))
            filled = [i for i, c in enumerate(context.candidates) if not is_blank(c.text)]
            own = replace(context, candidates=tuple(context.candidates[i] for i in filled))
            found = dict(zip(filled, self._one(own, scores[filled]) if filled else (), strict=True))
            verdicts.append([found.get(i, Verdict(-np.inf, {})) for i in range(len(scores))])
        return verdicts

    def _one(self, context: Context, fluency: np.ndarray) -> list[Verdict]:
        kind, texts = kind_of(context), [candidate.text for candidate in context.candidates]
        if kind is None:
            return [Verdict(float(logit(x)), {"fluency": x}) for x in fluency.tolist()]
        setting = (
            Dialogue(context) if kind == "dialogue" else Passage(context.passage, context.answer)
        )
        views = [setting.view(text) for text in texts]
        given = evidence(_reader(self.source).logits(kind, views), views, fluency)
        combiners = self.source.model["combiners"]
        combiner, known = combiners[kind], np.ones(len(PARTS[kind]), bool)
        if isinstance(setting, Dialogue):
            known[PARTS[kind].index("uptake")] = setting.has_student
        elif not setting.has_answer:
            known[PARTS[kind].index("intended")] = False
        elif self.neural:
            combiner = combiners["passage, with hub models"]
            given = np.hstack([given, self._readings(setting, context.answer, texts)])
        odds, parts = combine(combiner, given, known)
        names = [name for name, has in zip(PARTS[kind], known, strict=True) if has]
        return [
            Verdict(total, dict(zip(names, row, strict=True)))
            for total, row in zip(odds.tolist(), expit(parts[:, known]).tolist(), strict=True)
        ]
