"""Wilson's second measure: the probability of a text's best parse under a generative grammar."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from fluency.backends.logprob import NORMS, LogProbScorer, TokenScores
from fluency.backends.trained import training_record
from fluency.core import shipped
from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.core.scorer import as_texts
from fluency.corpora.texts import read_corpus
from fluency.grammar import training
from fluency.grammar.latent import Grammar
from fluency.grammar.parser import Parser
from fluency.grammar.parsing import parse_texts, shipped_parser
from fluency.grammar.treebank import read_treebank
from fluency.grammar.trees import Node, detokenise, tokenise
from fluency.text.tokens import fingerprints

MOST_ROUNDS = 6  # each round multiplies the rules' size several times; later ones overfit
MOST_WEIGHT = 100  # more would drown the treebank in the parser's own mistakes


class Pcfg(LogProbScorer):
    """ln P(best tree, tokens), or with ``measure=total``, ln P(tokens).

    ``treebank`` trains a new grammar, in ``rounds`` of splitting and merging. ``corpus``
    adapts a grammar to raw text, whose parses count ``weight`` times. ``version`` chooses
    the shipped grammar.
    """

    name = "pcfg"
    defaults = {
        "treebank": None,
        "rounds": 4,
        "corpus": None,
        "weight": 5.0,
        "version": None,
        "measure": "best",
        **LogProbScorer.defaults,
    }
    _choices = {"norm": NORMS, "measure": ("best", "total")}
    _training_options = ("treebank", "rounds", "corpus", "weight", "version")
    batch_size = 512

    def _build(self) -> dict[str, Any]:
        treebank, rounds, corpus, weight, version = (
            self._settings[key] for key in self._training_options
        )
        if not (0 <= rounds <= MOST_ROUNDS and 0 < weight <= MOST_WEIGHT):
            raise FluencyError(
                f"rounds must be from 0 to {MOST_ROUNDS}, and weight above 0 and at most {MOST_WEIGHT}"
            )
        if treebank is None:
            model = self._use("pcfg", version)
        elif version is not None:
            raise FluencyError("version chooses a shipped grammar; leave it out with a treebank")
        else:
            trees = training.usable(read_treebank(str(treebank)))
            texts = [detokenise([leaf.word for leaf in tree.leaves()]) for tree in trees]
            model = {
                **training.train(trees, rounds).to_model(),
                **training_record(fingerprints(texts)),
            }
        if corpus is None:
            return model
        texts, parser = read_corpus(corpus), self._parser_of(model)
        parses = [parse.tree for parse in parse_texts(parser, texts)]
        pieces = [Node("ROOT", (child,)) for tree in parses for child in tree.children]
        seen = np.concatenate([model["seen"].repeat(model["copies"]), fingerprints(texts)])
        return {
            **training.adapt(parser.grammar, pieces, weight).to_model(),
            **training_record(seen),
        }

    @cached_property
    def _parser(self) -> Parser:
        return self._parser_of(self._model)

    def _parser_of(self, model: dict[str, Any]) -> Parser:
        if self.version and model is shipped.get("pcfg", self.version).model:
            return shipped_parser(shipped.get("pcfg", self.version))
        return Parser(Grammar.from_model(model))

    def _from_format_1(self) -> None:
        if self._settings["treebank"] is None:
            self._use("pcfg", shipped.FIRST)

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        parses = parse_texts(self._parser, texts)
        p, u, n = np.array(
            [
                (getattr(x, self._settings["measure"]), x.unigrams.sum(), len(x.gains))
                for x in parses
            ]
        ).T
        return p, u, n

    def _tokens(self, text: str) -> TokenScores:
        (parse,) = parse_texts(self._parser, [text])
        tokens, spans = tokenise(text)
        other_trees = (getattr(parse, self._settings["measure"]) - parse.best) / len(tokens)
        return TokenScores(
            tokens, list(spans), parse.gains + parse.unigrams + other_trees, parse.unigrams
        )

    def parse(self, texts: Iterable[str]) -> list[Any]:
        """Each text's best tree, as an ``nltk.Tree`` under ROOT."""
        from nltk import Tree

        def convert(node: Node) -> Any:
            return Tree(
                node.label,
                [node.word] if node.word else [convert(child) for child in node.children],
            )

        return [convert(tree) for tree in self._trees(texts)]

    def tag(self, texts: Iterable[str]) -> list[list[tuple[str, str]]]:
        """Each text's (token, Penn tag) pairs."""
        return [
            [(leaf.word, leaf.label) for leaf in tree.leaves() if leaf.word]
            for tree in self._trees(texts)
        ]

    def _trees(self, texts: Iterable[str]) -> list[Node]:
        texts = as_texts(texts)
        parses = parse_texts(self._parser, ["." if is_blank(text) else text for text in texts])
        return [
            Node("ROOT") if is_blank(text) else parse.tree
            for text, parse in zip(texts, parses, strict=True)
        ]
