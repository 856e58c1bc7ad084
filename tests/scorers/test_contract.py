"""What every scorer promises."""

import pickle
import shutil
import unicodedata

import numpy as np
import pytest
from support import BLLIP, needs_benepar, needs_bllip, needs_kenlm, needs_neural

import fluency
from fluency.core.errors import TextError
from fluency.corpora.texts import read_corpus
from fluency.scorers import BUILT_IN

TEXTS = [
    "What is the net force on the ball?",
    "Why",
    "How does the horizontal velocity of the pumpkin change while it is in the air?",
    "ball the on force what ?",
    "Where did Zyxqul put the 3.5 kg flurb (if any)?",
    "What is the net force on the ball?",
    "?",
]
CASES = [
    "length",
    "llr",
    "llr:corpus={corpus},signed=true,norm=mean,leave_one_out=true",
    "ngram",
    "ngram:corpus={corpus},order=2,norm=slor",
    pytest.param("kenlm:model={arpa}", marks=needs_kenlm),
    pytest.param("kenlm:model={arpa},frequencies={corpus},norm=slor", marks=needs_kenlm),
    "pcfg",
    "pcfg:corpus={corpus},measure=total,norm=slor",
    pytest.param("bllip:model={bllip}", marks=needs_bllip),
    pytest.param("benepar:model={benepar}", marks=needs_benepar),
    pytest.param("lm:model={lm}", marks=needs_neural),
    pytest.param("lm:model={lm},norm=slor,context=Think.", marks=needs_neural),
    pytest.param("mlm:model={mlm},within_word=true,norm=mean", marks=needs_neural),
    "fast",
    "fast:corpus={corpus}",
    pytest.param("neural", marks=needs_neural),
    "combined:scorers=llr+ngram:norm=slor,pairs=starter",
    "judge:url={url},model=vowels,rubric={rubric},low=0,high=10000,cache=false",
    "function",
]
VERBATIM = ("lm", "mlm")
ADDITIVE = ("length", "llr", "ngram", "kenlm", "pcfg", "lm", "mlm", "combined")  # in explanations


def vowels(texts):
    return [sum(c in "aeiou'" for c in text) + len(text) / 7 for text in texts]


def build(case, folder, request):
    if case == "function":
        return fluency.load(vowels)
    folder.mkdir(exist_ok=True)
    paths = {"corpus": folder / "corpus.txt", "arpa": folder / "model.arpa"}
    paths["corpus"].write_text("\n".join(TEXTS[:2] + read_corpus("starter")))
    fluency.load("ngram:corpus=starter").write_arpa(paths["arpa"])
    if "{url}" in case:
        server = request.getfixturevalue("shared_chat_server")
        server.answer = lambda prompt: f"{vowels([prompt])[0]:.4f}"
        paths["url"], paths["rubric"] = server.url, folder / "rubric.txt"
        paths["rubric"].write_text("Count the vowels: {text}")
    if "{bllip}" in case:
        paths["bllip"] = shutil.copytree(BLLIP / "parser", folder / "bllip")
    for name in ("benepar", "lm", "mlm"):
        if f"{{{name}}}" in case:
            paths[name] = shutil.copytree(request.getfixturevalue(f"{name}_model"), folder / name)
    return fluency.load(case.format(**paths))


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def scorer(case, tmp_path_factory, request):
    return build(case, tmp_path_factory.mktemp("scorer"), request)


def same(a, b):
    np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-4)


def test_every_scorer_is_covered():
    specs = [getattr(case, "values", [case])[0] for case in CASES]
    assert {spec.partition(":")[0] for spec in specs} >= set(BUILT_IN)


def test_order_is_kept_and_the_batch_does_not_matter(scorer):
    scores = scorer.score(TEXTS)
    assert scores.dtype == np.float64 and scores.shape == (len(TEXTS),)
    parseable = scores[:-1] if scorer.name == "bllip" else scores  # it has no tree for a lone "?"
    assert np.isfinite(parseable).all() and len(set(scores)) > 2
    same(scorer.score(reversed(TEXTS)), scores[::-1])
    same([scorer.score([text])[0] for text in TEXTS], scores)
    assert scorer.score([]).shape == (0,)


def test_pickles_and_saved_files_outlive_their_sources(case, tmp_path, request):
    scorer = build(case, tmp_path / "source", request)
    scores, pickled = scorer.score(TEXTS[:4]), pickle.dumps(scorer)
    if case == "function":
        with pytest.raises(fluency.FluencyError, match="hold no code"):
            scorer.save(tmp_path / "model")
    else:
        scorer.save(tmp_path / "model")
        shutil.rmtree(tmp_path / "source")
        same(fluency.load(str(tmp_path / "model")).score(TEXTS[:4]), scores)
    copy = pickle.loads(pickled)
    same(copy.score(TEXTS[:4]), scores)
    assert copy.signature == scorer.signature


def test_the_spec_reads_back(scorer):
    assert scorer.signature.startswith(scorer.spec + "|")
    assert scorer.signature.endswith(f"|version={fluency.__version__}")
    if scorer.name != "function":
        assert fluency.load(scorer.spec).signature == scorer.signature


def test_typography_does_not_matter(scorer):
    plain = 'What\'s the "café" for?'
    forms = ["What’s the “café” for?", unicodedata.normalize("NFD", plain), plain[:-1] + " ?"]
    forms += ['Ｗhat\'s\u00a0the  "café" for？']
    scores = scorer.score([plain, *forms])
    assert np.allclose(scores, scores[0], atol=1e-5) == (scorer.name not in VERBATIM)


def test_blank_texts_get_the_stated_value_and_one_warning(scorer):
    with pytest.warns(fluency.FluencyWarning, match="3 empty texts") as caught:
        scores = scorer.score(["", TEXTS[0], " ", "\t\u200b"])
    assert sum("empty" in str(warning.message) for warning in caught) == 1
    assert list(scores[[0, 2, 3]]) == [scorer.empty_score] * 3
    same(scores[1], scorer.score(TEXTS[:1]))


@pytest.mark.parametrize("trap", ["\0", " <s> ", " </s> ", "<|endoftext|>", " [SEP] ", " \ud800 "])
def test_control_tokens_are_text(scorer, trap):
    cut, whole = scorer.score([f"the cat sat{trap}", f"the cat sat{trap}what is the force"])
    assert np.isfinite(whole) and whole != cut


def test_a_long_text_is_scored_whole_or_refused_by_row(scorer):
    long = "what is the force on the ball and why is it so " * 92
    try:
        scores = scorer.score(["Why?", long, long + "what is the the the force"])
    except TextError as error:
        assert error.index == 1
    else:
        assert np.isfinite(scores).all() and scores[1] != scores[2]
    with pytest.raises(TextError, match=r"texts\[1\] is over"):
        scorer.score(["Why?", "a " * 60_000])


def test_explanations(scorer):
    found = scorer.explain(TEXTS[2])
    same(found.score, scorer.score([TEXTS[2]]))
    assert len(found.parts) > 2
    assert all(0 <= p.span[0] <= p.span[1] <= len(found.text) for p in found.parts if p.span)
    if scorer.name in ADDITIVE:
        same(sum(part.value for part in found.parts), found.score)


@pytest.mark.parametrize(
    ("bad", "message"), [("Why?", "single string"), (["Why?", None], r"texts\[1\]")]
)
def test_what_is_not_a_list_of_texts_is_refused(scorer, bad, message):
    with pytest.raises(fluency.FluencyError, match=message):
        scorer.score(bad)
