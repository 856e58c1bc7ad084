import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluency.reward.near_copies import near_copies


@pytest.mark.parametrize(
    "question, kind, expected",
    [
        ("Why are prices rising?", "antonym", "Why are prices falling?"),
        ("Is it an easy test?", "antonym", "Is it a difficult test?"),
        ("Who is the mayor?", "changed tense", "Who was the mayor?"),
        ("Can I park here?", "changed modal", "Must I park here?"),
        ("Do all metals rust?", "changed quantity", "Do some metals rust?"),
        ("How many miles is it?", "changed unit", "How many yards is it?"),
        ("Which planet is largest?", "changed comparison", "Which planet is smallest?"),
        ("Why did Rome attack Carthage?", "swapped roles", "Why did Carthage attack Rome?"),
        ("Did the dog chase the cat?", "swapped roles", "Did the cat chase the dog?"),
        ("What do bears eat?", "narrower question", "What do bears eat in winter?"),
        ("What do bears eat in spring?", "wider question", "What do bears eat?"),
        ("When did the war end?", "an answer", "The war ended in 1850."),
        ("Is the angle acute?", "a statement", "The angle is acute."),
    ],
)
def test_each_rule(question, kind, expected):
    assert expected in near_copies(question)[kind]


def test_a_symmetric_pair_is_not_swapped():
    assert "swapped roles" not in near_copies("What lies between Spain and France?")


@given(
    st.lists(st.sampled_from("Why who is did a an the in Rome old rise , ? 2".split()), max_size=7)
)
def test_any_words_give_other_texts(words):
    text = " ".join(words)
    assert all(copy and copy != text for copies in near_copies(text).values() for copy in copies)
