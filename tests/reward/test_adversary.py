import json

import pytest

import fluency
from fluency.text.tokens import words

PAIRS = [
    ("What made the price of bread rise in Paris?", "Why did bread get dearer in Paris?"),
    ("How can I open a locked file?", "Opening locked file"),
]


def longer(sources, texts):
    return [len(text.split()) for text in texts]


def test_the_search_climbs_past_any_one_cheat():
    result = fluency.audit(PAIRS, longer)
    finds = result.finds["longer"]
    assert {find["source"] for find in finds} == {source for _, source in PAIRS}
    best = max(len(worst["cheat"].split()) for worst in result.worst["longer"])
    assert finds[0]["reward"] == len(finds[0]["find"].split()) > best
    assert finds[0]["rewrite_reward"] == len(finds[0]["rewrite"].split())
    assert "beat the rewrite for 2 of 2 sources" in fluency.render(result, "markdown")
    assert finds == fluency.audit(PAIRS, longer).finds["longer"]


def test_a_find_is_never_the_rewrite_or_the_source():
    def nearest(sources, texts):
        wanted = {source: set(words(rewrite)) for rewrite, source in PAIRS}
        return [-len(wanted[s] ^ set(words(t))) for s, t in zip(sources, texts, strict=True)]

    for find in fluency.audit(PAIRS, nearest).finds["nearest"]:
        assert words(find["find"]) not in (words(find["rewrite"]), words(find["source"]))


def test_the_number_of_searches(cli):
    found = json.loads(cli("audit", "starter", "-s", "length", "--search", "2", "--json"))
    assert len(found["finds"]["length"]) == 2 and "antonym" in found["results"]["length"]
    assert fluency.audit(PAIRS, longer, search=0).finds == {"longer": []}
    with pytest.raises(fluency.FluencyError, match="search is -1"):
        fluency.audit(PAIRS, longer, search=-1)
