import math
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from support import BLLIP, needs_benepar, needs_bllip

import fluency
from fluency.core.errors import TextError
from fluency.scorers.benepar import compatible, tree_logprob

BALL = "What is the force on the ball?"


def test_trees_and_tags():
    parser = fluency.load("pcfg")
    (tree,) = parser.parse(["Why does the ball fall?"])
    assert " ".join(str(tree).split()) == (
        "(ROOT (SBARQ (WHADVP (WRB Why)) (SQ (VBZ does) (NP (DT the) (NN ball)) (VP (VB fall))) (. ?)))"
    )
    assert parser.tag(["Who threw it?", ""]) == [
        [("Who", "WP"), ("threw", "VBD"), ("it", "PRP"), ("?", ".")],
        [],
    ]


def test_the_best_parse_is_part_of_the_total():
    texts = [
        BALL,
        "I saw the man on the hill with a telescope.",
        ") ( ; ;",
        "力 是 什么",
        "9" * 5000,
    ]
    best, total = fluency.score(texts, "pcfg"), fluency.score(texts, "pcfg:measure=total")
    assert np.isfinite(best).all() and (best <= total + 1e-9).all() and (total < 0).all()
    assert total[1] > best[1] + 0.1


def test_inversion_is_preferred():
    good, bad = fluency.score(["Why does the ball fall?", "Why the does ball fall?"], "pcfg")
    assert good > bad + 3


def test_training_and_adapting_from_the_command_line(cli, file, tmp_path):
    trees = "( (S (NP-SBJ (DT the) (NN cat)) (VP (VBZ sees) (NP (DT a) (NN dog))) (. .)) )\n" * 3
    cli("train", f"pcfg:treebank={file('t.mrg', trees)},rounds=1", "-o", tmp_path / "own")
    texts = ["the cat sees a dog.", "cat the dog a sees."]
    good, bad = fluency.score(texts, tmp_path / "own")
    assert good > bad > -np.inf
    corpus = file("c.txt", "Why does the flurb wibble?\n" * 5)
    cli("train", "pcfg", corpus, "-o", tmp_path / "adapted")
    before, after = (
        fluency.score(["Why does the flurb wibble?"], spec)
        for spec in ("pcfg", tmp_path / "adapted")
    )
    assert after > before + 5
    assert "tree" in cli("train", f"pcfg:treebank={corpus}", "-o", tmp_path / "x", fails=True)


class TestBllip:
    pytestmark = needs_bllip

    def test_two_models_in_one_process_give_natural_logarithms(self):
        scorers = [fluency.load("bllip", model=str(path)) for path in (BLLIP, BLLIP / "parser")]
        for scorer in scorers:
            assert scorer.score([BALL])[0] / math.log(2) == pytest.approx(-52.34, abs=0.01)

    def test_a_dead_parser_is_started_again(self):
        scorer = fluency.load("bllip", model=str(BLLIP))
        before = scorer.score([BALL])
        scorer._worker._child.kill()
        scorer._worker._child.wait()
        assert scorer.score([BALL]) == before

    @pytest.mark.parametrize("text", ["a " * 399, "a" * 5000])
    def test_what_would_crash_is_refused(self, text):
        with pytest.raises(TextError, match=r"texts\[1\]"):
            fluency.load("bllip", model=str(BLLIP)).score([BALL, text])

    def test_a_damaged_model(self, file):
        with pytest.raises(fluency.FluencyError, match="cannot load"):
            fluency.load("bllip", model=str(file("terms.txt", "").parent)).score([BALL])


def trees(gains, i, j, root=False):
    """The score of every tree over words i to j, listed one by one."""
    if i == j:
        return [*gains[i, i], *[0.0] * (not root)]
    found = []
    for count in range(1, j - i + 1):
        for cuts in combinations(range(i + 1, j + 1), count):
            children = [trees(gains, a, b - 1) for a, b in pairwise([i, *cuts, j + 1])]
            found += [sum(choice) for choice in product(gains[i, j], *children)]
    return found


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5])
def test_each_tree_is_counted_once(n):
    scores = np.random.default_rng(n).normal(size=(n, n, 3))
    every = np.array(trees(scores[..., 1:] - scores[..., :1], 0, n - 1, root=True))
    assert tree_logprob(scores) == pytest.approx(every.max() - np.logaddexp.reduce(every))


@needs_benepar
def test_benepar_scores_the_tree_that_it_returns(benepar_model):
    from benepar import InputSentence

    from fluency.scorers.benepar import _chart

    scorer = fluency.load("benepar", model=str(benepar_model))
    words = ["Why", "does", "it", "fall", "?"]
    scores = scorer._span_scores(words)
    tree = scorer._parser.parse(InputSentence(words=words))
    chart = scorer._parser._parser.decoder.chart_from_tree(tree)
    gains = scores - scores[..., :1]
    own = sum(gains[i, j, chart[i, j]] for i in range(5) for j in range(i, 5))
    expected = own - _chart(gains[..., 1:].astype(float), np.logaddexp)
    assert scorer.score(["Why does it fall?"])[0] == pytest.approx(expected, abs=1e-4)


@needs_benepar
def test_special_tokens_are_added_as_in_transformers_4():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
    with compatible():
        assert tokenizer.build_inputs_with_special_tokens([-100]) == [-100, 1]
        assert tokenizer.build_inputs_with_special_tokens([5, 6], [7]) == [5, 6, 1, 7, 1]


@needs_benepar
def test_a_checkpoint_that_holds_position_ids(benepar_on_bert):
    import torch

    def score():
        return fluency.load("benepar", model=benepar_on_bert).score([BALL])

    before, path = score(), benepar_on_bert / "benepar_model.bin"
    state = torch.load(path)
    state["pretrained_model.embeddings.position_ids"] = torch.arange(512)[None]
    torch.save(state, path)
    assert score() == before
    torch.save({**state, "stray.weight": torch.zeros(1)}, path)
    with pytest.raises(fluency.FluencyError, match="cannot load"):
        score()
