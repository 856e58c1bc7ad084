import pytest
from ranking_data import STARTER

import fluency
from fluency import Ranker, ranking

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def test_agreement_of_raters_and_taggers():
    acts = {"A": ["Ask/Describe/Process"], "B": ["Ask/Justify/Process"]}
    candidates = [
        {"text": str(i), "acts": acts, "ratings": {"A": i, "B": -i}, "repeat_ratings": {"A": i}}
        for i in range(3)
    ]
    found = ranking.agreement([{"candidates": candidates}])
    assert found.raters.statistic == -1 and found.raters.self_agreement["A"] == 1
    assert {level: x.exact for level, x in found.tags.items()} == {"DA": 1, "RF": 0, "PT": 1}
    assert "self" in fluency.render(found)


def test_each_raters_model_shows_what_they_weigh():
    def rated(c):
        return {**c, "ratings": {"long": len(c["text"].split()), "why": "why" in c["text"].lower()}}

    data = [{**x, "candidates": list(map(rated, x["candidates"]))} for x in STARTER]
    found = ranking.rater_models(data, Ranker(features="length,wh"), folds=3)
    assert [next(iter(x.weights)) for x in found.raters.values()] == ["length: words", "wh: why"]
    assert "What why weighs" in fluency.render(found)
