"""Part-of-speech tags in linear time, for texts too long to be worth parsing."""

from functools import lru_cache

import numpy as np

from fluency.core.shipped import Shipped
from fluency.grammar.latent import Grammar
from fluency.text.morphology import readings

UNSEEN_PAIR = 0.5  # added to every count, so that any tag can follow any other
LEAST_RATIO = 1e-30  # stands for 0 under a logarithm


class Tagger:
    """A bigram hidden Markov model, with a grammar's lexicon and counts of neighbouring tags."""

    def __init__(self, pcfg: Shipped, tags: Shipped) -> None:
        grammar = Grammar.from_model(pcfg.model)
        self._names = grammar.symbols[: grammar.tags]
        self._lexicon = grammar.lexicon()
        self._index = {word: i for i, word in enumerate(grammar.words)}
        stored = tags.model
        order = [stored["tags"].index(name) for name in [*self._names, ""]]
        counts = (
            stored["counts"][np.ix_(order, order)] + UNSEEN_PAIR
        )  # the last is a sentence's edge
        self._next = np.log(counts / counts.sum(1, keepdims=True))
        self._emission = lru_cache(65_536)(self._ratios)

    def _ratios(self, word: str) -> np.ndarray:
        given, _ = self._lexicon.lookup(word, self._index.get(word))
        return np.log(given.sum(1) / self._lexicon.prior.sum(1) + LEAST_RATIO)

    def tag(self, tokens: list[str]) -> list[str]:
        if not tokens:
            return []
        best, steps = self._next[-1:, :-1], []
        for i, token in enumerate(tokens):
            opens, lower = i == 0 or tokens[i - 1] in ".?!", token.lower()
            plain = opens and token != "I" and (lower in self._index or readings(lower))
            steps.append(best.argmax(0))
            scores = best.max(0) + self._emission(lower if plain else token)
            best = scores[:, None] + self._next[:-1, :-1]
        path = [int(scores.argmax())]
        for step in reversed(steps[1:]):
            path.append(step[path[-1]])
        return [self._names[i] for i in reversed(path)]
