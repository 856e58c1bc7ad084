import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fluency.text.turns import split


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Good try. How did you get 12?", ["Good try.", "How did you get 12?"]),
        ("Is Dr. Lee's 3.5 kg enough?", ["Is Dr. Lee's 3.5 kg enough?"]),
        ("what did it cost ?", ["What did it cost?"]),
        ("Nice 🎉 What is **3*4**?", ["Nice", "What is 3*4?"]),
        ("Try these:\n- Add 2.\n- Halve it.", ["Try these:", "Add 2.", "Halve it."]),
        ("What does `snake_case` mean\nin Python?", ["What does snake_case mean in Python?"]),
    ],
)
def test_sentences(text, sentences):
    assert [sentence.text for sentence in split(text)] == sentences


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(min_size=1).filter(str.strip))
def test_spans_run_forward_through_the_text(text):
    edges = [edge for sentence in split(text) for span in sentence.spans for edge in span]
    assert edges == sorted(edges) and edges[-1] <= len(text)
    assert all(sentence.text for sentence in split(text))
