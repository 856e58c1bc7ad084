"""The ranker that ships: each candidate's named parts, and the score that follows from them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from fluency.core import shipped
from fluency.core.cores import threads
from fluency.core.errors import require, unknown
from fluency.core.normalising import is_blank
from fluency.core.scorer import Scorer
from fluency.core.spec import coerce, parse_options
from fluency.ranking.contexts import Context
from fluency.ranking.pretrained.reader import Reader
from fluency.ranking.pretrained.views import Dialogue, Passage, View
from fluency.ranking.scoring import MODELS, Assessor
from fluency.scorers import load

if TYPE_CHECKING:
    from fluency.ranking.pretrained.critic import Critic
    from fluency.ranking.pretrained.writer import Writer

NAME, FILE = "pretrained", "ranker"  # as a user asks for it, and among the shipped models
PARTS = {
    "passage": ("fluency", "clarity", "relevance", "answerable", "intended"),
    "dialogue": ("fluency", "uptake", "progress", "novelty", "restraint"),
}
SUREST = 1e-3  # a fluency score nearer than this to 0 or 1 says nothing more


class Verdict(NamedTuple):
    odds: float  # the log-odds that the candidate is worth asking
    parts: dict[str, float]  # from 0 to 1


class _Read(NamedTuple):
    kind: str
    known: np.ndarray  # whether the context gives enough to judge each part
    findings: np.ndarray


def _texts(context: Context) -> list[str]:
    return [candidate.text for candidate in context.candidates]


def kind_of(context: Context) -> str | None:
    """None if there is nothing but the candidates to go by."""
    if any(not is_blank(turn.text) for turn in context.history):
        return "dialogue"
    if not is_blank(context.passage):
        return "passage"
    return None if is_blank(context.goal + context.answer) else "dialogue"


def findings(reader: Reader, kind: str, views: Sequence[View]) -> np.ndarray:
    return np.hstack([reader.logits(kind, views), [view.evidence for view in views]])


def evidence(found: np.ndarray, fluency: np.ndarray) -> np.ndarray:
    """All that the parts are worked out from, but for the hub models' findings."""
    odds = logit(fluency.clip(SUREST, 1 - SUREST))
    return np.column_stack([np.ones(len(found)), odds, found])


def combine(
    combiner: Mapping[str, Any], given: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of each score, and of its parts. The weakest part counts most.

    A part that is not ``known`` counts as it does for a typical good candidate. Nothing makes up
    for weak fluency, since a candidate is asked as it stands.
    """
    # Row by row, so that round-off does not depend on the number of rivals.
    parts = np.array([row @ combiner["parts"] for row in given])
    logs = np.where(known, log_expit(parts), combiner["typical"])
    odds, fluency = combiner["bias"] + (logs * combiner["weights"]).sum(1), parts[:, 0]
    return np.where(fluency < 0, np.minimum(odds, fluency), odds), parts


@cache
def _reader(source: shipped.Shipped) -> Reader:
    return Reader(source.model)


@cache
def _hub_models(source: shipped.Shipped) -> tuple["Critic", "Writer"]:
    from fluency.ranking.pretrained.critic import Critic
    from fluency.ranking.pretrained.writer import Writer

    return Critic(source.model["hub"]["critic"]), Writer(source.model["hub"]["writer"])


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
            *(f"hub={own['base']}" for own in hub.values()),
        ]

    def _readings(self, context: Context) -> np.ndarray:
        setting, texts = Passage(context.passage, context.answer), _texts(context)
        with MODELS:
            critic, writer = _hub_models(self.source)
            found = (
                critic.logits(setting, texts),
                writer.likelihoods(setting, context.answer, texts),
            )
        return np.hstack(found)

    def _read(self, context: Context) -> _Read | None:
        if (kind := kind_of(context)) is None or not context.candidates:
            return None
        setting = (
            Dialogue(context) if kind == "dialogue" else Passage(context.passage, context.answer)
        )
        views = list(map(setting.view, _texts(context)))
        known = np.array([part != setting.unknown for part in PARTS[kind]])
        return _Read(kind, known, findings(_reader(self.source), kind, views))

    def judge(
        self, contexts: Sequence[Context], assess: Assessor | None = None
    ) -> list[list[Verdict]]:
        """A blank candidate has no parts, and is never worth asking."""
        places = [[i for i, text in enumerate(_texts(x)) if not is_blank(text)] for x in contexts]
        filled = [
            replace(x, candidates=tuple(x.candidates[i] for i in own))
            for x, own in zip(contexts, places, strict=True)
        ]
        pool, verdicts = ThreadPoolExecutor(1), []
        try:  # the networks read while the scorer works
            reads = pool.map(self._read, filled) if threads() > 1 else map(self._read, filled)
            fluency = iter((assess or Assessor(contexts)).scores(_scorer(self._fluency)))
            for context, own, kept, read in zip(contexts, places, filled, reads, strict=True):
                scores = np.fromiter(fluency, float, len(context.candidates))
                found = dict(zip(own, self._verdicts(kept, read, scores[own]), strict=True))
                verdicts.append([found.get(i, Verdict(-np.inf, {})) for i in range(len(scores))])
        finally:
            pool.shutdown(cancel_futures=True)
        return verdicts

    def _verdicts(self, context: Context, read: _Read | None, fluency: np.ndarray) -> list[Verdict]:
        if read is None:
            return [Verdict(float(logit(x)), {"fluency": x}) for x in fluency.tolist()]
        name, given = read.kind, evidence(read.findings, fluency)
        if self.neural and read.kind == "passage" and read.known.all():
            name, given = "passage, with hub models", np.hstack([given, self._readings(context)])
        odds, parts = combine(self.source.model["combiners"][name], given, read.known)
        names = list(compress(PARTS[read.kind], read.known))
        return [
            Verdict(total, dict(zip(names, row, strict=True)))
            for total, row in zip(odds.tolist(), expit(parts[:, read.known]).tolist(), strict=True)
        ]
