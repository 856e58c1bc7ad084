"""Version 1 of the learned scorers."""

import numpy as np
import pytest
from support import needs_corpora, needs_neural

import fluency
import rankstats
from fluency.corpora import catalogue

GOOD = "Why does the ball slow down as it rises?"


@pytest.fixture(scope="module", params=["fast", pytest.param("neural", marks=needs_neural)])
def scorer(request):
    return fluency.load(request.param, version=1)


def test_shortness_repetition_and_noise_earn_nothing(scorer):
    bad = [
        "What?",
        "the",
        "no " * 30,
        "What is the the the force?",
        f"{GOOD[:-1]} {GOOD}",
        "xq zzt 7 ##",
    ]
    good, *others = scorer.score([GOOD, *bad])
    assert good > 0.5 and max(others) < 0.4 and min(others) >= 0


def test_a_rare_name_costs_little(scorer):
    common, rare = scorer.score(
        [f"Where was {name} born?" for name in ("John Smith", "Zyxqul Brzhozovsky")]
    )
    assert rare > 0.7 and common - rare < 0.15


def test_a_statement_lies_between_a_question_and_a_jumble(scorer):
    scores = scorer.score(
        [GOOD, "The ball slows down as it rises.", "Ball the down it as slows rises."]
    )
    assert scores[0] > scores[1] > scores[2]


def test_the_fault_is_blamed(scorer):
    worst = min(scorer.explain("Why does the ball slows down?").parts, key=lambda part: part.value)
    assert worst.label == "slows"


@needs_corpora
def test_scores_track_ratings_on_their_own_scale(scorer):
    rows = list(catalogue.rows("query-wellformedness/dev"))[-400:]
    scores, ratings = scorer.score(r["text"] for r in rows), np.array([r["rating"] for r in rows])
    assert rankstats.spearman(scores, ratings).statistic > 0.6
    for band in (scores < 0.3, scores > 0.7):
        assert abs(scores[band].mean() - ratings[band].mean()) < 0.12


def test_adapting_learns_a_users_taste():
    texts = [row["text"] for row in catalogue.rows("starter")]
    ratings = np.array([1 + 4 * text.startswith("Why") for text in texts])
    adapted = fluency.load("fast:version=1", ratings={"text": texts[::2], "rating": ratings[::2]})
    assert rankstats.spearman(adapted.score(texts[1::2]), ratings[1::2]).statistic > 0.5
