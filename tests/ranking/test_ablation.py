import copy
from random import Random

import pytest
from ranking_data import CONTEXT, STARTER
from support import needs_corpora

from fluency import Ranker, ranking, render
from fluency.ranking.ablation import splits
from fluency.ranking.reading import read_contexts

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def test_shuffled_ratings_give_chance():
    data, rng = copy.deepcopy(STARTER * 4), Random(0)
    data = [
        {**x, "candidates": [{**c, "ratings": rng.random()} for c in x["candidates"]]} for x in data
    ]
    result = ranking.evaluate(data, Ranker(features="-fluency"), ablation=False)
    assert abs(result.ranker.tau) < 0.12


def test_folds_keep_groups_and_passages_apart():
    data = [{**CONTEXT, "group": i // 2, "passage": f"{i % 8} " * 50} for i in range(16)]
    for train, test in splits(read_contexts(data), 10)[0]:
        for key in ("group", "passage"):
            assert not {data[i][key] for i in train} & {data[i][key] for i in test}


@needs_corpora
def test_public_corpora():
    assert (
        ranking.evaluate("mrbench", Ranker(features="baseline"), folds=3, ablation=False).ranker.tau
        > 0.2
    )
    assert len(ranking.agreement("qg-stec-plus").raters.raters) == 3
    assert len(ranking.ActTagger().fit("mathdial").model_["tutor"]["tags"]) == 4


def test_tests_rest_on_groups_not_contexts():
    rng = Random(0)

    def context(i):
        acts = rng.sample([("Ask/Justify/Process", 9), ("Ask/Describe/None", 1)], 2)
        candidates = [{"text": "Why is it so?", "acts": [a], "ratings": r} for a, r in acts]
        return {"group": i % 4, "candidates": candidates}

    ranker = Ranker(features="baseline,discuss")
    result = ranking.evaluate([context(i) for i in range(60)], ranker, ablation=False)
    assert (result.ranker.tau, result.baseline.tau, result.groups) == (1, 0, 4)
    assert result.ranker.tau_test.pvalue == result.ranker.mrr_test.pvalue == pytest.approx(2 / 2**4)
    assert "no p-value can be below 0.12" in render(result)
