from hypothesis import example, given
from hypothesis import strategies as st

from fluency.core.normalising import tidy
from fluency.text.tokens import encode, fingerprints, tokens, words


@given(st.lists(st.text() | st.text("ab '’-.,1?\n\0\u00a0\u0301")), st.booleans())
@example(["", " a  b ", "?", ""], False)
def test_a_batch_is_tokenised_like_its_texts(texts, punctuation):
    batch = encode(texts, punctuation=punctuation)
    found = [
        [batch.vocabulary[i] for i in batch.ids[a:b]]
        for a, b in zip(batch.offsets, batch.offsets[1:], strict=False)
    ]
    assert found == [(tokens if punctuation else words)(text) for text in texts]


def test_words():
    assert words("What’s a 3.5-kg (free-body) ball,then?") == [
        "what's",
        "a",
        "3.5-kg",
        "free-body",
        "ball",
        "then",
    ]
    assert tidy("Why do n't Ann 's cats , like .5 kg ?") == "Why don't Ann's cats, like .5 kg?"


def test_fingerprints_see_words_and_their_order_only():
    a, b, c = fingerprints(["Why is it?", "why IS it", "is why it"])
    assert a == b != c
