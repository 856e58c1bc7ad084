import pytest

from fluency.text.articles import misused


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("What is an force?", 2),
        ("Is an cat a mammal?", 1),
        ("Who needs a umbrella?", 2),
        ("It took a hour.", 2),
        ("Is that a acute angle?", 2),
    ],
)
def test_a_plain_mix_up_is_found(text, position):
    assert misused(text.split()) == position


@pytest.mark.parametrize(
    "text",
    [
        "What is an hour, a euro, a unit or a one-way street?",
        "Is an mri or an rna test an historic step?",
        "What is an nth root?",
        "Is a odd?",
        "What does a equal?",
        "Does vitamin a affect sight?",
        "Show that an converges if n grows.",
        "Is it a",
    ],
)
def test_variables_abbreviations_and_odd_spellings_are_left_alone(text):
    assert misused(text.split()) is None
