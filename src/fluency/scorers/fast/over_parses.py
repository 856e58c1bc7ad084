"""Version 1 of ``fast``: a small recurrent network over the parser's view of a question."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np

from fluency.backends.whole_text import Reading, WholeText
from fluency.core import shipped
from fluency.grammar.latent import Grammar
from fluency.grammar.parser import Parser
from fluency.grammar.parsing import parse_texts
from fluency.grammar.trees import tokenise
from fluency.scorers.fast.recurrent import Recurrent
from fluency.scorers.fast.token_features import token_features


def quick_parser(grammar: dict[str, Any]) -> Parser:
    """Pruned harder than ``pcfg``, and blind to rare words, so that a name's rarity costs nothing."""
    return Parser(Grammar.from_model(grammar), (3e-4, 3e-3), least=4.5)


@cache
def _shipped_parser(grammar: shipped.Shipped) -> Parser:
    return quick_parser(grammar.model)


class OverParses(WholeText):
    def __init__(self, model: dict[str, Any]) -> None:
        grammar, first = model["grammar"], shipped.get("pcfg", shipped.FIRST)
        self._parser = _shipped_parser(first) if grammar is first.model else quick_parser(grammar)
        self._network = Recurrent(model["weights"])
        self._vocabulary = {word: i for i, word in enumerate(model["vocabulary"], 1)}

    def read(self, texts: list[str]) -> Reading:
        features = [token_features(p, self._vocabulary) for p in parse_texts(self._parser, texts)]
        by_length = defaultdict(list)
        for i, (categories, _) in enumerate(features):
            by_length[len(categories)].append(i)
        found: list[Any] = [None] * len(texts)
        for length, members in by_length.items():
            size = 1 + 2048 // length
            for batch in (members[i : i + size] for i in range(0, len(members), size)):
                outputs = self._network.run(
                    *map(np.array, zip(*(features[i] for i in batch), strict=True))
                )
                for i, *own in zip(batch, *outputs, strict=True):
                    found[i] = own
        logits, faults, states = zip(*found, strict=True)
        return Reading(np.array(logits), list(faults), np.array(states))

    def spans(self, text: str) -> list[tuple[int, int]]:
        return tokenise(text)[1]
