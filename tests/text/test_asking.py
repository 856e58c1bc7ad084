import pytest

from fluency.text.asking import questions, without_emphasis


@pytest.mark.parametrize(
    ("said", "text", "kind"),
    [
        ("OK so how fast is it?", "How fast is it?", "how"),
        ("Priya, how did you know?", "How did you know?", "how"),
        ("Good, Mr. Okafor, so why not?", "Why not?", "why"),
        ("Priya what did you get?", "What did you get?", "what"),
        ("Hi Priya, how are you?", "How are you?", "how"),
        ("José, where is it?", "Where is it?", "where"),
        ("Mary-Jane how do you know?", "How do you know?", "how"),
        ("Mr. O'Neil, why?", "Why?", "why"),
        ("OK, so far, what have we found?", "So far, what have we found?", "what"),
        ("Now that we know it, what is next?", None, "what"),
        ("Now that we know it what is next?", None, "what"),
        ("When water boils, what happens?", None, "what"),
        ("When exactly did it stop, do you think?", None, "when"),
        ("Student B, why?", "Why?", "why"),
        ("It has ten so how many are left?", None, "how"),
        ("Firstly could you add them?", "Could you add them?", "yes/no"),
        ("Today, what did we learn?", None, "what"),
        ("Here, what is the unit?", None, "what"),
        ("So if it freezes, where does it go?", "If it freezes, where does it go?", "where"),
        ("if it freezes where does it go?", "If it freezes where does it go?", "where"),
        ("When you push it, what happens?", None, "what"),
        ("When it boils what happens?", None, "what"),
        ("You wrote 12 - why?", None, "why"),
        ("At what speed does it land?", None, "what"),
        ("Next to the cart, what do you see?", None, "what"),
        ("Step 2: how far is it?", "How far is it?", "how"),
        ("If x = 3: what is y?", None, "what"),
        ("Which is more: how far, or how fast?", None, "which"),
        ("You got it 😊 What comes next?", "What comes next?", "what"),
        ('What is meant by "work?"', None, "what"),
        ("So, do you agree?", "Do you agree?", "yes/no"),
        ("Do you know what it is?", None, "yes/no"),
        ("When you push it, does it move?", None, "yes/no"),
        ("It sinks, doesn't it?", None, "yes/no"),
        ("The cart, which is red, moves?", None, "other"),
        ("Guess what is next?", None, "other"),
        ("Right angles are what?", None, "other"),
        ("-3 is what?", None, "other"),
        ("x is what?", None, "other"),
        ("Okay?", None, "other"),
        ("Why does it sink.", None, "unmarked"),
    ],
)
def test_a_question_and_its_kind(said, text, kind):
    assert [q[:2] for q in questions(said)] == [(text or said, kind)]


def test_statements_are_not_questions():
    assert list(questions("What a throw! When it lands, it stops. What you did is right.")) == []


def test_each_question_knows_where_it_starts():
    assert [q.start for q in questions("Why? Good.\nWhy?")] == [0, 11]


def test_only_paired_emphasis_is_removed():
    assert without_emphasis("**What** is *mass*, or ***_this_***?") == "What is mass, or this?"
    assert without_emphasis("**What is 3*4?**") == "What is 3*4?"
    for text in ("Is 2*3*4 more than 2 ** 4?", "Is x_1 less than x_2?", "It is ___ or ___?"):
        assert without_emphasis(text) == text
