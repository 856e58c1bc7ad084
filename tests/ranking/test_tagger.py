import pytest
from ranking_data import PAPERS, STARTER
from sklearn.base import clone

from fluency import Ranker, ranking

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def test_a_tagger_gives_untagged_turns_act_features(cli, tmp_path):
    cli("rank", "tagger", "starter", "-o", tmp_path / "tagger")
    tagger = ranking.ActTagger.load(tmp_path / "tagger")
    assert "ask/yesno/proposition" in tagger.predict(["Is the ball red?"])[0]
    bare = [{**x, "candidates": [{**c, "acts": []} for c in x["candidates"]]} for x in STARTER]
    assert "rf" in Ranker(features=PAPERS).fit(bare).left_out_
    clone(Ranker(features="rf", tagger=tagger)).fit(bare).save(tmp_path / "m")
    assert Ranker.load(tmp_path / "m").score(bare) > 0.5
