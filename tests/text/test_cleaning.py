import pytest
from hypothesis import given
from hypothesis import strategies as st

import fluency
from fluency.text.cleaning import _cleaned, count_leftovers

GOOD = "Where does the river begin?"
LEFTOVERS = [
    f"{GOOD}</s>",
    f"<pad> {GOOD}</s><pad><pad>",
    f"[CLS] {GOOD} [SEP] [PAD]",
    f"<|im_start|>assistant\n{GOOD}<|im_end|>\n",
    f"<|start_header_id|>assistant<|end_header_id|>\n\n{GOOD}<|eot_id|>",
    f"{GOOD}<end_of_turn>",
    f"{GOOD}<\uff5cend\u2581of\u2581sentence\uff5c>",
    f"<think>Rivers.\nAsk where.</think>\n\n{GOOD}",
    f"<|im_start|>assistant\n<think>\n\n</think>\n\n{GOOD}",
    f"Ask about its source.\n</think>\n{GOOD}",
    f"<pad> question: {GOOD}",
    f"**Question 2:** {GOOD}",
    f"Question 2. {GOOD}",
    f"Q: {GOOD}",
    f"12. {GOOD}",
    f"3) Question: {GOOD}",
    f"- {GOOD}",
    "Where does the river begin ?",
]
ORDINARY = [
    "Is 3 < x > 1?",
    "2.5 kg is how many grams?",
    "- 4 is less than what?",
    "What is 3 + 4 = ?",
    "What comes next: 2, 4, ?",
    "What does a ? b : c return?",
    "What is the [CLS] token for, and what does <s> mean?",
    "What does the <think> tag hold?",
    "When is </think> written?",
    "Question marks go where?",
    "Where the river does **begins**? \U0001f60a",
    "What is the <unk> of a wave?",
    "  Why? ",
    "",
]


@pytest.mark.parametrize("text", LEFTOVERS)
def test_leftovers_go(text):
    assert fluency.clean([text]) == [GOOD]


def test_a_tokenizers_spelling_is_undone_but_not_its_english():
    given = ["why do n't bats -LRB- or owls -RRB- sleeps , then ?", "What is `` Ohm 's law '' ?"]
    expected = ["why don't bats (or owls) sleeps, then?", 'What is "Ohm\'s law"?']
    assert fluency.clean(given) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays_whole(text):
    assert fluency.clean([text]) == [text]


def test_reasoning_that_never_ends_leaves_nothing():
    assert fluency.clean(["<think>First I should"]) == [""]


def test_the_count_is_of_texts_that_would_change():
    assert count_leftovers(LEFTOVERS + ORDINARY) == len(LEFTOVERS)


PIECES = [
    *"?-[( \u00a0\u2022\ud800é",
    "Why",
    "Q1:",
    "1. ",
    "</s>",
    "[SEP]",
    "-RRB-",
    "output: ",
    " ?",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=20))
def test_the_quick_search_misses_nothing(texts):
    assert fluency.clean(texts) == [_cleaned(text) for text in texts]


def test_a_single_string_is_refused():
    with pytest.raises(fluency.FluencyError, match="pass a list"):
        fluency.clean(GOOD)
