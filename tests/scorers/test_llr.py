from itertools import pairwise

import numpy as np
import pytest
from nltk.metrics import BigramAssocMeasures

import fluency
from fluency.corpora.texts import read_corpus
from fluency.text.tokens import words

CORPUS = read_corpus("starter")


def test_matches_nltk():
    bigrams = [pair for text in CORPUS for pair in pairwise(words(text))]

    def ratio(a, b):
        margins = sum(x == a for x, _ in bigrams), sum(y == b for _, y in bigrams)
        both = bigrams.count((a, b))
        return BigramAssocMeasures.likelihood_ratio(both, margins, len(bigrams)) if both else 0

    texts = [*CORPUS[::25], "What is the zebra force on it?"]
    expected = [sum(ratio(*pair) for pair in pairwise(words(text))) for text in texts]
    assert fluency.load("llr", corpus=CORPUS).score(texts) == pytest.approx(expected, rel=1e-9)


def test_degenerate_tables_and_unseen_bigrams_give_zero():
    scorer = fluency.load("llr", corpus=["no no no"])
    assert scorer.score(["no no no", "yes no", "no"]).tolist() == [0, 0, 0]


def test_a_bigram_rarer_than_chance_is_negative_only_when_signed():
    corpus = ["a b"] * 20 + ["c d"] * 20 + ["a d"]
    unsigned, signed = (
        fluency.load("llr", corpus=corpus, signed=s).score(["a d"])[0] for s in (False, True)
    )
    assert signed == -unsigned < 0


def test_mean_is_per_bigram():
    text = ["What is the net force?"]
    assert fluency.score(text, "llr:norm=mean") == pytest.approx(fluency.score(text, "llr") / 4)


def test_leave_one_out_equals_training_without_the_text():
    corpus = [*CORPUS, CORPUS[0]]
    scorer = fluency.load("llr", corpus=corpus, leave_one_out=True)
    for text in (CORPUS[0], CORPUS[150], "What is the mass of the zebra?"):
        without = fluency.load("llr", corpus=[t for t in corpus if t != text])
        assert scorer.score([text]) == pytest.approx(without.score([text]))


@pytest.mark.parametrize("name", ["llr", "ngram"])
def test_a_pair_is_left_out_together(name):
    pair = [CORPUS[0], "What forces act on the after it leaves your hand?"]
    without = fluency.load(name, corpus=CORPUS[1:]).score(pair)
    np.testing.assert_allclose(fluency.load(name, corpus=CORPUS)._score_unseen([pair])[0], without)
