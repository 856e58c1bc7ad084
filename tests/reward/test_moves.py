"""Each move, apart from any policy or scorer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fluency.core.faults import KINDS
from fluency.core.normalising import tidy
from fluency.grammar.parsing import sentences_of
from fluency.reward.learning.directed import REPAIRS, REWORDINGS
from fluency.reward.learning.typed import as_typed, is_heading, punctuated
from fluency.text.tokens import words

REPAIRING = sorted({m for group in REPAIRS.values() for m in group}, key=lambda m: m.__name__)


def made(move, text, at=None):
    """The words of all that a move makes of a text. By default the fault is all of it."""
    (s,) = sentences_of([tidy(text)])
    edits = move(s) if move in REWORDINGS else move(s, at or range(len(s.words)))
    return [words(s.render(s.spliced(start, end, *new))) for start, end, new in edits]


@pytest.mark.parametrize("move", [*REPAIRING, *REWORDINGS], ids=lambda move: move.__name__)
def test_a_move_does_what_its_docstring_shows(move):
    before, after = move.__doc__.replace("<->", "->").split(" -> ")[:2]
    at = range(4, 7) if move.__name__ == "cut_disfluency" else None
    at = range(6, 7) if move.__name__ == "drop_span" else at
    at = range(4, 5) if move.__name__ == "add_word" else at
    if move.__name__ == "possessive":
        before, after = f"What is {before}?", f"What is {after}?"
    assert words(after.partition("?")[0]) in made(move, before, at)


def test_only_faults_that_cannot_be_mended_have_no_moves():
    assert set(KINDS) - set(REPAIRS) == {"truncation", "not_english"}


def test_a_spelling_is_changed_only_at_the_fault():
    (respell,) = (move for move in REPAIRING if move.__name__ == "respell")
    found = made(respell, "Does frction slow down the big elefant?", range(1, 2))
    assert found and all("elefant" in text for text in found)


PIECES = "why how to what is does not n't the a ball falling , : - ? no sorry ( x² can I in".split()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7), st.data())
def test_every_edit_lies_inside_any_text(pieces, data):
    (s,) = sentences_of([tidy(" ".join(pieces))])
    first = data.draw(st.integers(0, len(s.words) - 1))
    at = range(first, data.draw(st.integers(first + 1, len(s.words))))
    for edits in [*(move(s, at) for move in REPAIRING), *(move(s) for move in REWORDINGS)]:
        assert all(0 <= start <= end <= len(s.words) for start, end, _ in edits)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("what did newton find ?", "What did newton find?"),
        ("how can i stop it", "How can I stop it?"),
        ("What is i squared?", "What is i squared?"),
        ("WHY DID MY CAKE SINK??", "Why did my cake sink?"),
        ("Do your homework.", "Do your homework."),
        ("iPhone battery life", "iPhone battery life"),
    ],
)
def test_punctuating(typed, expected):
    assert punctuated(typed) == expected


def test_a_heading_is_neither_asked_nor_closed():
    texts = ["Cropping a video", "And the denominator?", "Explain your answer.", "why it falls"]
    assert [text for text in texts if is_heading(text)] == texts[:1]


def test_the_writers_own_characters_come_back():
    assert as_typed("Why x² isn’t ½?", "Why isn't x2 1⁄2?") == "Why isn’t x² ½?"
