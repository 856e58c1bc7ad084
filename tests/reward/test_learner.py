"""Both paraphrasers keep one contract."""

import pickle

import pytest
from support import needs_neural

from fluency import FluencyError, Paraphraser, ParaphraseReward
from fluency.core import modelfile, shipped
from fluency.text.tokens import words

GOOD = [
    "Why does the ball slow down as it rises?",
    "How do I remove a stain from a wool carpet?",
    "What’s the area of a square with sides of 2½ cm?",
    "Good. What is the next step?",
    "Explain your answer.",
]
REPAIRS = {
    "Why the ball falls?": "Why does the ball fall?",
    "Where did the river began?": "Where did the river begin?",
    "What is an magnet?": "What is a magnet?",
    "What is the the unit of work?": "What is the unit of work?",
    "Who founded GTE, no sorry, Telnet?": "Who founded Telnet?",
    "how to crop a video": "How can I crop a video?",
    "Removing wallpaper without a steamer": "How can I remove wallpaper without a steamer?",
    "Boiling point of ethanol": "What is the boiling point of ethanol?",
    "what did Newton find ?": "What did Newton find?",
    "Why x² is never negative?": "Why is x² never negative?",
}


@pytest.fixture(scope="module", params=["moves", pytest.param("neural", marks=needs_neural)])
def learner(request):
    return Paraphraser.load(request.param)


def test_a_good_question_is_not_mended(learner):
    assert [(x.text, x.moves, x.reward) for x in learner.mend(GOOD)] == [(x, (), 0) for x in GOOD]


def test_faults_are_mended(learner):
    found = learner.mend(REPAIRS.keys())
    assert all(x.reward > 0.5 for x in found if words(x.text) != words(REPAIRS[x.source]))
    freer = [x.text for x in found if x.text != REPAIRS[x.source]]
    neural = ("mend",) in [x.moves for x in found]  # it may say a repair in other words
    assert len(freer) <= (4 if neural else 0), freer


def test_paraphrase_mends_the_faulty_and_rewords_the_good(learner):
    mended, reworded = learner.paraphrase(["Why the ball falls?", GOOD[1]])
    assert mended.text == "Why does the ball fall?" and words(reworded.text) != words(GOOD[1])
    paid = ParaphraseReward("fast:version=2").score(GOOD[1], [reworded.text])
    assert reworded.reward == pytest.approx(paid[0], abs=0.02)


def test_several_paraphrases_are_distinct(learner):
    for own in learner.paraphrases([GOOD[0], "Why the ball falls?"], 3):
        assert len({tuple(words(text)) for text in (own[0].source, *(x.text for x in own))}) == 4
        assert own[0].reward == max(x.reward for x in own)


def test_texts_with_nothing_to_mend(learner):
    odd = ["", "  ", "???", "</s>", "¿Por qué flota el hielo?", "\ud800"]
    assert [x.text for x in learner.mend(odd)] == odd
    assert learner.paraphrases(odd[:3], 2) == [[], [], []]
    assert learner.mend([]) == learner.paraphrase([]) == learner.paraphrases([]) == []
    assert len(learner.paraphrase(["why " * 240])) == 1


def test_a_formula_is_kept(learner):
    (found,) = learner.mend([r"how to simplify $\frac{2}{4}$ by hand"])
    assert found.text == r"How can I simplify $\frac{2}{4}$ by hand?"


def test_a_saved_policy_gives_the_same(learner, tmp_path):
    learner.save(tmp_path / "policy")
    questions = ["Why the ball falls?", GOOD[0]]
    assert Paraphraser.load(tmp_path / "policy").paraphrase(questions) == learner.paraphrase(
        questions
    )


def test_a_spelling_is_mended():
    (found,) = pickle.loads(pickle.dumps(Paraphraser())).mend(["What is frction?"])
    assert (found.text, found.moves) == ("What is friction?", ("respell",))


def test_a_scorer_that_names_no_faults_may_still_be_the_reward():
    (found,) = Paraphraser("fast:version=1").mend(["Why the ball falls?"])
    assert found.text == "Why does the ball fall?"


def test_version_1_gives_its_first_results():
    old = Paraphraser.load("moves:version=1")
    (found,) = old.paraphrase(["Why the ball falls?"])
    assert (found.text, found.reward) == ("Why does the ball fall?", pytest.approx(0.726, abs=1e-3))
    for call in (old.mend, old.paraphrases):
        with pytest.raises(FluencyError, match="version 1"):
            call(GOOD)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Paraphraser().paraphrases(GOOD, 0), "1 to 20"),
        (lambda: Paraphraser().paraphrases(GOOD, 2.5), "1 to 20"),
        (lambda: Paraphraser().mend("Why?"), "single string"),
        (lambda: Paraphraser().mend(["x" * 1001]), "over 1,000"),
        (lambda: Paraphraser().fit(["", "???"]), "no move applies"),
        (lambda: Paraphraser.load("moves:version=99"), "no version 99"),
        (lambda: Paraphraser.load("moves:base=here"), "unknown option 'base'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(FluencyError, match=message):
        call()


@needs_neural
def test_another_base_is_refused(tmp_path):
    state = shipped.get("paraphraser").model
    changed = {**state, "model": {**state["model"], "base_hash": "0"}}
    modelfile.write(tmp_path / "policy", "policy", changed)
    with pytest.raises(FluencyError, match="not the model that this one was built on"):
        Paraphraser.load(tmp_path / "policy")


def test_the_command_mends_and_gives_several(cli, file):
    path = file("q.csv", f"id,question\n1,{GOOD[0]}\n2,\n")
    rows = [line.split("\t") for line in cli("paraphrase", path, "--mend").splitlines()[1:]]
    assert [row[2] for row in rows] == [GOOD[0], ""]
    rows = [line.split("\t") for line in cli("paraphrase", path, "-n", "3").splitlines()[1:]]
    assert [row[0] for row in rows] == list("1112") and len({row[2] for row in rows}) == 4
    assert "lose what it holds" in cli("paraphrase", path, "-n", "3", "-o", path, fails=True)
