"""Version 1 of the policy: every move is on offer, whatever is wrong with the question."""

from random import Random
from typing import NamedTuple, NoReturn

from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence
from fluency.grammar.trees import as_written
from fluency.reward.learning.moves import MOVES
from fluency.reward.learning.policy import BATCH, LinearPolicy, Rewrite, Surroundings, Tried

STEPS, TRIES = 3, 4  # few questions have more faults; each try costs a call of the reward
_MARGIN = 0.05  # a move that gains less is not worth making


class _Option(NamedTuple):
    text: str
    move: str
    features: list[str]


def _options(original: str, s: Sentence) -> list[_Option]:
    around, found = Surroundings(s), {}
    for name, move in MOVES.items():
        for start, end, new in move(s):
            words = s.spliced(start, end, *new)
            if not words or words == s.words:
                continue
            text = as_written(original, s.render(words, "?"))
            text = text[0].upper() + text[1:]
            features = [f"{name}: {fact}" for fact in around.facts(start, end, new)]
            found[text] = _Option(text, name.replace("_", " "), features)
    return list(found.values())


class Undirected(LinearPolicy):
    feature_set = 1
    known_moves = MOVES

    def paraphrase(self, sources: list[str]) -> list[Rewrite]:
        return self._explore(sources, Random(0), 0, [])

    def mend(self, sources: list[str]) -> NoReturn:
        raise FluencyError(
            "a policy of version 1 can't tell a good question from a faulty one; "
            "use the shipped policy, or train another"
        )

    def paraphrases(self, sources: list[str], n: int) -> NoReturn:
        raise FluencyError(
            "a policy of version 1 gives one rewrite only; use the shipped policy, or train another"
        )

    def _explore(
        self, sources: list[str], rng: Random, noise: float, tried: Tried
    ) -> list[Rewrite]:
        def promise(option: _Option) -> float:
            return self._promise(option.features, rng, noise)

        states = [Rewrite(source, source, (), 0.0) for source in sources]
        for start in range(0, len(states), BATCH):
            active = [
                i for i in range(len(states))[start : start + BATCH] if not is_blank(sources[i])
            ]
            for _ in range(STEPS):
                parsed = sentences_of([states[i].text for i in active], self._grammar)
                picks = [
                    (i, o)
                    for i, s in zip(active, parsed, strict=True)
                    for o in sorted(_options(states[i].text, s), key=promise)[-TRIES:]
                ]
                rewards = self._reward.score(
                    [sources[i] for i, _ in picks], [o.text for _, o in picks]
                )
                better: dict[int, Rewrite] = {}
                for (i, option), reward in zip(picks, rewards.tolist(), strict=True):
                    if noise:
                        tried.append((option.features, reward - states[i].reward))
                    if reward > (better[i].reward if i in better else states[i].reward + _MARGIN):
                        better[i] = Rewrite(
                            sources[i], option.text, (*states[i].moves, option.move), reward
                        )
                active = list(better)
                for i, state in better.items():
                    states[i] = state
        return states
