import math

import numpy as np
import pytest
from support import needs_kenlm

import fluency
from fluency.backends import kneser_ney as kn
from fluency.backends.logprob import NORMS
from fluency.corpora.texts import read_corpus
from fluency.scorers import restore

CORPUS = read_corpus("starter")
TEXTS = ["What is the net force on the zebra?", "force the why", CORPUS[3], "<s> a"]


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("corpus", [["no"], CORPUS[:20], CORPUS[:120]])
def test_every_context_is_a_distribution(corpus, order):
    scorer = fluency.load("ngram", corpus=corpus, order=order)
    following = [i for i in range(len(scorer._index)) if i != kn.BOS]
    for context in ([], ["what", "is", "the"], ["zebra"], ["the", "zebra", "the"]):
        ids = [kn.BOS, *(scorer._index.get(word, kn.UNK) for word in context)]
        stream = np.array([[*ids, word] for word in following])
        logprobs = scorer._lm.token_logprobs(stream.ravel()).reshape(stream.shape)[:, -1]
        assert np.exp(logprobs).sum() == pytest.approx(1)


def test_a_worked_example():
    # Distinct predecessors: a 1, b 1, c 1, </s> 2. Discounts 0.5 and 1 leave 2.5/5 for five words.
    word, end = 0.5 / 5 + 0.1, 1 / 5 + 0.1
    expected = (1 / 2 + word / 2) * (0.5 / 2 + word / 2) * (0.5 + end / 2)
    scorer = fluency.load("ngram", corpus=["a b", "a c"], order=2)
    assert scorer.score(["a b"])[0] == pytest.approx(math.log(expected))


def test_slor_subtracts_frequency_not_continuation():
    # "francisco" is as common as "is", but follows only one word.
    corpus = [f"san francisco {word} is" for word in "abcdefghij"] * 100
    slor, total = (fluency.load("ngram", corpus=corpus, norm=norm) for norm in ("slor", "sum"))
    text = "san francisco a is"
    u = 4 * math.log(1000 / 5000) + math.log(100 / 5000)  # with </s>, five tokens a text
    assert slor.score([text]) == pytest.approx((total.score([text]) - u) / 5, abs=0.01)
    assert slor.with_options(unigrams="model").score([text]) > slor.score([text]) + 0.5
    assert fluency.score(TEXTS, "ngram:order=1,norm=slor") == pytest.approx(0)


@pytest.mark.parametrize(("norm", "unigrams"), [("slor", "model"), ("sum", "frequency")])
def test_a_file_from_before_the_unigrams_option_keeps_its_scores(norm, unigrams):
    state = fluency.load("ngram", norm=norm).stored()
    del state["settings"]["unigrams"]
    assert f"|unigrams={unigrams}|" in restore(state).signature


def test_morcela_without_a_fit_says_that_it_is_slor(cli):
    cli("score", "starter", "-s", "ngram:norm=morcela")
    assert cli.err.count("the same as norm=slor") == 1
    cli("score", "starter", "-s", "ngram:norm=morcela,beta=0.7,gamma=4")
    assert "slor" not in cli.err


def test_normalisations_follow_their_formulas():
    text = "What is the net force?"
    found = fluency.load("ngram")._tokens(text)
    p, u, n = found.logprobs.sum(), found.unigrams.sum(), 7
    expected = [p, p / n, (p - u) / n, -p / u, p / ((5 + n) / 6) ** 0.8, (p - 0.5 * u + 3) / n]
    scores = [fluency.score([text], f"ngram:norm={norm},beta=0.5,gamma=3")[0] for norm in NORMS]
    assert scores == pytest.approx(expected)


@needs_kenlm
@pytest.mark.parametrize(("size", "order"), [(20, 2), (300, 3), (300, 5)])
def test_kenlm_gives_our_scores_from_our_arpa_file(tmp_path, size, order):
    import kenlm

    ours, path = fluency.load("ngram", corpus=CORPUS[:size], order=order), tmp_path / "m.arpa"
    ours.write_arpa(path)
    direct = kenlm.Model(str(path)).score("what is the zebra ?") * math.log(10)
    assert ours.score(["What is the zebra?"])[0] == pytest.approx(direct, abs=1e-4)
    for norm in NORMS:
        for unigrams in ("frequency", "model"):
            options = {"norm": norm, "unigrams": unigrams, "beta": 0.5}
            theirs = fluency.load("kenlm", model=path, frequencies=CORPUS[:size], **options)
            expected = fluency.load(ours, **options).score(TEXTS)
            assert theirs.score(TEXTS) == pytest.approx(expected, abs=1e-4)


@needs_kenlm
def test_kenlm_without_counts_takes_general_english(tmp_path):
    from wordfreq import word_frequency

    fluency.load("ngram:corpus=starter").write_arpa(tmp_path / "m.arpa")
    scorer = fluency.load("kenlm", model=tmp_path / "m.arpa", norm="slor")
    english = [math.log(word_frequency(word, "en")) for word in ("the", "ball")]
    assert scorer._tokens("the ball").unigrams[:2] == pytest.approx(english)
    good, nonsense = scorer.score(["Why does the ball fall?", "Qzx vvk wqq jjx zzq?"])
    assert good > nonsense + 1


@needs_kenlm
def test_a_damaged_arpa_file(cli, file):
    model = file("bad.arpa", "\\data\\\nngram 1=3\n")
    assert "KenLM cannot read" in cli("explain", "Why?", "-s", f"kenlm:model={model}", fails=True)
