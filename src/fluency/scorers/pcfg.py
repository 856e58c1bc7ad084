"""Wilson's second measure: the probability of a text's best parse under a generative grammar."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from fluency.errors import FluencyError, TextError
from fluency.grammar import training
from fluency.grammar.model import Grammar
from fluency.grammar.parser import Parse, Parser
from fluency.grammar.sentence import Sentence
from fluency.grammar.treebank import read_treebank
from fluency.grammar.trees import Node, detokenise, tokenise
from fluency.io import modelfile
from fluency.io.texts import read_corpus
from fluency.scorer import as_texts, training_record
from fluency.scorers.logprob import LogProbScorer, TokenScores
from fluency.text import fingerprints, is_blank, tidy

MAX_TOKENS = 2000


@cache
def shipped_parser() -> Parser:
    return Parser(Grammar.from_model(modelfile.shipped("pcfg")))


def parser_of(model: dict[str, Any]) -> Parser:
    return (
        shipped_parser()
        if model is modelfile.shipped("pcfg")
        else Parser(Grammar.from_model(model))
    )


def parse_texts(parser: Parser, texts: Sequence[str]) -> list[Parse]:
    sentences = [tokenise(tidy(text))[0] for text in texts]
    for index, tokens in enumerate(sentences):
        if not 0 < len(tokens) <= MAX_TOKENS:
            raise TextError(
                index, f"has {len(tokens):,} tokens; the parser takes 1 to {MAX_TOKENS:,}"
            )
    return parser.parse_all(sentences)


def sentences_of(texts: Sequence[str]) -> list[Sentence]:
    return [Sentence(parse.tree) for parse in parse_texts(shipped_parser(), texts)]


class Pcfg(LogProbScorer):
    """ln P(best tree, tokens), or with ``measure=total``, ln P(tokens).

    ``treebank`` trains a new grammar, in ``rounds`` of splitting and merging. ``corpus``
    adapts a grammar to raw text, whose parses count ``weight`` times.
    """

    name = "pcfg"
    defaults = {
        "treebank": None,
        "rounds": 4,
        "corpus": None,
        "weight": 5.0,
        "measure": "best",
        **LogProbScorer.defaults,
    }
    _choices = {**LogProbScorer._choices, "measure": ("best", "total")}
    _training_options = ("treebank", "rounds", "corpus", "weight")
    _batch_size = 512

    def _build(self) -> dict[str, Any]:
        treebank, rounds, corpus, weight = (self._settings[key] for key in self._training_options)
        if not (0 <= rounds <= 6 and 0 < weight <= 100):
            raise FluencyError("rounds must be from 0 to 6, and weight above 0 and at most 100")
        if treebank is None:
            model = modelfile.shipped("pcfg")
        else:
            trees = training.usable(read_treebank(str(treebank)))
            texts = [detokenise([leaf.word for leaf in tree.leaves()]) for tree in trees]
            model = {
                **training.train(trees, rounds).to_model(),
                **training_record(fingerprints(texts)),
            }
        if corpus is None:
            return model
        texts, parser = read_corpus(corpus), parser_of(model)
        parses = [parse.tree for parse in parse_texts(parser, texts)]
        pieces = [Node("ROOT", (child,)) for tree in parses for child in tree.children]
        seen = np.concatenate([model["seen"].repeat(model["copies"]), fingerprints(texts)])
        return {
            **training.adapt(parser.grammar, pieces, weight).to_model(),
            **training_record(seen),
        }

    @cached_property
    def _parser(self) -> Parser:
        return parser_of(self._model)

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
