import numpy as np
import pytest

import fluency
import rankstats
from fluency.core.errors import FluencyWarning
from fluency.corpora import catalogue

TEXTS = [row["text"] for row in catalogue.rows("starter")]
TASTE = np.array([2 + 3 * text.startswith("Why") for text in TEXTS])
FAULTY = ["Why the kettle does whistles?", "Why is the the sky blue?", "Why does ice floats on?"]


@pytest.fixture(scope="module")
def adapted():
    return fluency.load("fast", ratings={"text": TEXTS[::2], "rating": TASTE[::2]})


def test_adapting_learns_a_users_taste_and_reports_the_gain(adapted):
    assert rankstats.spearman(adapted.score(TEXTS[1::2]), TASTE[1::2]).statistic > 0.5
    assert adapted.cross_validation["after"] > adapted.cross_validation["before"] + 0.3


def test_adapting_keeps_what_the_model_knew(adapted):
    assert adapted.score(FAULTY).max() < 0.5


def test_an_adapted_scorer_is_small_and_opens_whole(adapted, tmp_path):
    adapted.save(path := tmp_path / "mine.fluency")
    opened = fluency.load(path)
    assert path.stat().st_size < 100_000
    assert opened.score(TEXTS[:9]).tolist() == adapted.score(TEXTS[:9]).tolist()
    assert opened.cross_validation == adapted.cross_validation


def test_ratings_that_teach_nothing_change_nothing():
    noise = np.random.default_rng(0).integers(1, 6, 80)
    with pytest.warns(FluencyWarning, match="did not help"):
        scorer = fluency.load("fast", ratings={"text": TEXTS[:80], "rating": noise})
    assert scorer.score(FAULTY).tolist() == fluency.score(FAULTY).tolist()
