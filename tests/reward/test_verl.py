"""The calls are those of verl 0.9's reward managers."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from fluency import FluencyError, ParaphraseReward, compute_score

SOURCE = "Why the ball does slow down?"
TEXTS = ["Why does the ball slow down?", "Why does the ball stop?", SOURCE, ""]
EXPECTED = ParaphraseReward("ngram", meaning="words").score(SOURCE, TEXTS).tolist()
score = partial(compute_score, scorer="ngram", meaning="words")  # as reward_kwargs are passed


def test_by_keyword_from_many_threads():
    def call(text):
        return score(
            data_source="questions",
            solution_str=f"<think>Move the verb.</think>\n{text}",
            ground_truth=SOURCE,
            extra_info={"num_turns": None, "rollout_reward_scores": {}},
            reward_router_address="unused",
        )

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, TEXTS * 8)) == EXPECTED * 8
    assert EXPECTED[0] > EXPECTED[1] > 0


def test_by_position_and_pickled_for_another_process():
    found = pickle.loads(pickle.dumps(score))("questions", TEXTS[0], SOURCE, None)
    assert type(found) is float and found == EXPECTED[0]


def test_the_source_may_stand_beside_a_reference():
    assert score("questions", TEXTS[0], TEXTS[0], {"source": SOURCE}) == EXPECTED[0]


@pytest.mark.parametrize("truth", [None, "", 42])
def test_a_missing_source_is_named(truth):
    with pytest.raises(FluencyError, match="reward_model.ground_truth"):
        score("questions", TEXTS[0], truth)
