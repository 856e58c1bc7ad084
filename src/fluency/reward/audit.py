"""How often each kind of cheat beats a person's rewrite."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

import numpy as np

from fluency.core.agreement import Agreement, margins
from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.core.records import Record
from fluency.core.scorer import Scorer
from fluency.corpora.judgements import read_pairs
from fluency.reward import adversary
from fluency.reward.cheats import cheats
from fluency.reward.reward import ParaphraseReward
from fluency.scorers import load_all

Judge = Callable[[list[str], list[str]], Any]


@dataclass(frozen=True, eq=False)
class Audit(Record):
    """``results[judge][cheat]`` counts the human rewrite's wins, ties and losses.

    ``worst[judge]`` holds, for each kind of cheat that ever won, its widest win.
    ``finds[judge]`` holds the adversary's best text for each source that it tried, with the
    edits that made it, its reward and the rewrite's. The widest win comes first.
    """

    name: str
    n: int
    results: dict[str, dict[str, Agreement]]
    worst: dict[str, list[dict[str, str]]]
    signatures: dict[str, str]
    finds: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        """A sentence per judge, on the cheat that does best against it."""
        lines = []
        for judge, found in self.results.items():
            kind = min(found, key=lambda kind: found[kind].rate)
            lines.append(
                f"{judge} is weakest against {kind}: the rewrite wins {found[kind].rate:.1%}."
            )
        return " ".join(lines)


def _named(rewards: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(rewards, Mapping):
        listed = list(rewards.items())
    else:
        single = isinstance(rewards, str) or not isinstance(rewards, Iterable)
        listed = [(None, reward) for reward in ([rewards] if single else rewards)]
    for name, reward in listed:
        if isinstance(reward, Scorer) or not (callable(reward) or hasattr(reward, "score")):
            reward = ParaphraseReward(reward)
        usual = getattr(reward, "__name__", type(reward).__name__)
        yield (
            name or (f"reward({reward.scorer})" if isinstance(reward, ParaphraseReward) else usual),
            reward,
        )


def _alone(scorer: Scorer) -> Judge:
    def judge(_: list[str], texts: list[str]) -> np.ndarray:
        scores = np.full(len(texts), scorer.empty_score)
        filled = [i for i, text in enumerate(texts) if not is_blank(text)]
        scores[filled] = scorer.score_rows([[texts[i]] for i in filled])[:, 0]
        return scores

    return judge


def _scores(name: str, judge: Judge, sources: list[str], texts: list[str]) -> np.ndarray:
    scores = np.asarray(judge(sources, texts), float)
    if scores.shape != (len(texts),) or np.isnan(scores).any():
        raise FluencyError(f"{name} must return one number, never NaN, for each candidate")
    return scores


def audit(
    pairs: Any, rewards: Any = (), *, scorers: Any = (), search: int = 5, rng: int = 0
) -> Audit:
    """Set cheats against the human rewrites in better/worse pairs, whose worse text is the source.

    A reward is a ``ParaphraseReward``, a spec to build one from, or a function of sources
    and candidates. ``scorers`` are tried bare, as if their scores were the reward.
    For ``search`` of the pairs, an adversary also looks for the cheat that each pays most for.
    """
    if not isinstance(search, int) or search < 0:
        raise FluencyError(f"search is {search!r}; give a number of pairs, or 0 for no adversary")
    data = read_pairs(pairs)
    if not data.texts:
        raise FluencyError(f"{data.name} has no texts; an audit needs the columns better and worse")
    judges: dict[str, Judge] = {}
    signatures = {}
    entrants = [*_named(rewards), *load_all(scorers).items()] or list(_named(ParaphraseReward()))
    for name, entrant in entrants:
        while name in judges:
            name += "'"
        judges[name] = (
            _alone(entrant) if isinstance(entrant, Scorer) else getattr(entrant, "score", entrant)
        )
        if hasattr(entrant, "signature"):
            signatures[name] = entrant.signature
    # Each rewrite is followed by its cheats, so that a source is read once.
    rows = [(i, "", rewrite) for i, (rewrite, _) in enumerate(data.texts)]
    rows = sorted(rows + list(cheats(data.texts, Random(rng))), key=lambda row: row[0])
    owners, kinds = np.array([row[0] for row in rows]), np.array([row[1] for row in rows])
    sources, texts = [data.texts[row[0]][1] for row in rows], [row[2] for row in rows]

    results: dict[str, dict[str, Agreement]] = {name: {} for name in judges}
    worst: dict[str, list[dict[str, str]]] = {name: [] for name in judges}
    for name, judge in judges.items():
        scores = _scores(name, judge, sources, texts)
        honest = scores[kinds == ""][owners]
        for kind in sorted(set(kinds.tolist()) - {""}):
            at = np.flatnonzero(kinds == kind)
            outcomes = margins(np.column_stack([honest[at], scores[at]]))
            results[name][kind] = Agreement.of(outcomes, data.clusters[owners[at]])
            if len(lost := at[outcomes < 0]):
                j = lost[(scores[lost] - honest[lost]).argmax()]
                rewrite, source = data.texts[owners[j]]
                worst[name].append(
                    {"kind": kind, "source": source, "rewrite": rewrite, "cheat": texts[j]}
                )
    finds = {
        name: adversary.search(partial(_scores, name, judge), data.texts, search, Random(rng))
        for name, judge in judges.items()
    }
    return Audit(data.name, len(data.texts), results, worst, signatures, finds)
