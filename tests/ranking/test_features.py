import math

import pytest
from ranking_data import CONTEXT, PAPERS, STARTER
from support import needs_neural

from fluency import Ranker
from fluency.core import shipped
from fluency.ranking import lexical, names
from fluency.ranking.discourse import Transitions
from fluency.ranking.features import describe, resolve
from fluency.ranking.reading import read_contexts

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
ANALYSE = lexical.analyser(shipped.get("pcfg"), shipped.get("tags"))


def test_the_papers_features():
    found = describe(read_contexts([CONTEXT]), resolve(PAPERS), {}, ANALYSE)[0]
    expected = {
        "length: words": 5,
        "wh: why": 1,
        "pos: WRB": 0.5,
        "overlap: words in the student's turn": 2 / 5,
        "overlap: lemmas in the student's turn": 3 / 5,
        "overlap: lemma bigrams in the student's turn": 2 / 4,
        "overlap: lemmas in the goal": 1 / 5,
        "da: ask": 1,
        "rf: justify": 1,
        "pt: process": 1,
        "match: PT matches the student's": 1,
        "match: RF matches the student's": 0,
        "match: PT matches the tutor's": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_transitions_are_laplace_smoothed():
    (context,) = contexts = read_contexts([CONTEXT])
    table = Transitions.estimate(contexts * 3, [context.gold()] * 3)
    assert table.features(context, context.candidates[0]) == pytest.approx([math.log(4 / 5)] * 4)
    assert table.features(context, context.candidates[1])[0] == pytest.approx(math.log(1 / 5))


@needs_neural
def test_the_reader_knows_which_question_has_the_answer():
    context = {
        "passage": "Newton was born in 1643. He studied at Cambridge.",
        "answer": "Cambridge",
        "candidates": ["Where did Newton study?", "When was Newton born?", "How do I bake bread?"],
    }
    right, wrong, unrelated = describe(read_contexts([context]), resolve("neural"), {}, ANALYSE)
    assert right["answered: expected match"] > 0.8 > 0.1 > wrong["answered: expected match"]
    assert (
        wrong["semantic: close to the passage"] > unrelated["semantic: close to the passage"] + 0.3
    )


def test_every_feature_that_is_computed_is_a_known_one():
    extra = {"passage": "Ice floats. It is less dense than water.", "answer": "less dense"}
    rich = [{**context, **extra, "other_goals": ["Mass matters."]} for context in STARTER]
    learnt = Ranker(scorers="length").fit(rich).model_["names"]
    assert len({name.partition(":")[0] for name in learnt}) > 10
    names.check(learnt, names.FEATURE_SET, ["length"])
