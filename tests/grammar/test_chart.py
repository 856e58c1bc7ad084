"""The kernels against a list of every derivation of a small grammar."""

from functools import cache

import numpy as np
import pytest
from brackets import bracket_f1

from fluency.grammar.latent import Grammar
from fluency.grammar.parser import Parser
from fluency.grammar.training import train
from fluency.grammar.treebank import read_treebank

TREEBANK = """
(S (NP (N cats)) (VP (V see) (NP (NP (N dogs)) (PP (P with) (NP (N hats))))))
(S (NP (N dogs)) (VP (VP (V see) (NP (N cats))) (PP (P with) (NP (N eyes)))))
(S (NP (N hats)) (VP (V fall)))
(S (VP (V see) (NP (N fall) (N hats))))
"""


@pytest.fixture(params=[0, 2])
def grammar(request, file):
    return train(read_treebank(str(file("t.mrg", TREEBANK))), rounds=request.param)


def every_tree(grammar, tokens):
    """Each tree's probability, with its annotations summed out."""
    lexicon = grammar.lexicon()
    rules = list(zip(grammar.rules.tolist(), grammar.tensors(grammar.weights), strict=True))

    @cache
    def bottom(symbol, i, j):
        if j - i == 1:
            if symbol >= grammar.tags:
                return []
            given, unigram = lexicon.lookup(tokens[i], grammar.words.index(tokens[i]))
            return [(given / lexicon.prior)[symbol, : grammar.sizes[symbol]] * np.exp(unigram)]
        return [
            np.einsum("bca,b,c->a", weights, left, right)
            for (a, b, c), weights in rules
            if a == symbol and c >= 0
            for k in range(i + 1, j)
            for left in top(b, i, k)
            for right in top(c, k, j)
        ]

    def raised(symbol, below, i, j):
        unary = [(b, weights) for (a, b, c), weights in rules if a == symbol and c < 0]
        return [child @ weights[:, 0] for b, weights in unary for child in below(b, i, j)]

    def top(symbol, i, j):
        return bottom(symbol, i, j) + raised(symbol, bottom, i, j)

    return np.ravel(raised(len(grammar.symbols) - 1, top, 0, len(tokens)))


@pytest.mark.parametrize("text", ["hats fall", "cats see fall hats", "dogs see hats with eyes"])
def test_the_chart_equals_brute_force(grammar, text):
    probabilities = every_tree(grammar, text.split())
    exact = Parser(grammar, (0, 0)).parse(text.split())
    assert exact.total == pytest.approx(np.log(probabilities.sum()))
    assert exact.best == pytest.approx(np.log(probabilities.max()))
    assert Parser(grammar).parse(text.split()).total == pytest.approx(exact.total, abs=0.01)


def test_rules_are_probabilities(grammar):
    totals = np.zeros(grammar.ancestors.shape)
    for parent, weights in zip(grammar.rules[:, 0], grammar.tensors(grammar.weights), strict=True):
        totals[parent, : weights.shape[2]] += weights.sum((0, 1))
    for symbol in range(grammar.tags, len(grammar.symbols)):
        np.testing.assert_allclose(totals[symbol, : grammar.sizes[symbol]], 1, atol=1e-6)


def test_a_stored_grammar_with_bad_indices_is_refused(grammar):
    model = grammar.to_model()
    with pytest.raises(ValueError, match="damaged"):
        Grammar.from_model({**model, "rules": model["rules"] + 99})


def test_bracket_f1(file):
    a, b = read_treebank(
        str(
            file("t.mrg", "(S (NP (N a)) (VP (V b) (N c)) (. .))\n(S (NP (N a) (V b)) (N c) (. .))")
        )
    )
    assert bracket_f1([a], [a]) == 1
    assert bracket_f1([a], [b]) == pytest.approx(2 * 1 / 5)
