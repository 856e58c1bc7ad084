import pytest

import fluency

TRANSCRIPT = """Session 4

Tutor: Good. Now, why does it fall? Is it heavy? So what is
  the net force on Dr. Lee's cart?
Student: What is a force?
[00:02:10] TUTOR: OK so how fast is 3.5 m/s? What a throw! Which one?
"""
EXPECTED = ["Why does it fall?", "What is the net force on Dr. Lee's cart?", "How fast is 3.5 m/s?"]


def test_text(file):
    path = file("t.txt", TRANSCRIPT)
    assert fluency.extract(path) == EXPECTED
    assert fluency.extract(path, "student") == ["What is a force?"]
    assert fluency.extract(TRANSCRIPT.splitlines(), wh=["which"]) == ["Which one?"]
    with pytest.raises(fluency.FluencyError, match="its speakers: tutor, student"):
        fluency.extract(path, "Ann")


def test_table_and_counts(cli, file):
    path = file(
        "t.csv", 'Speaker,Text\nTeacher,"So, why?"\n,"Well, how? Somehow?"\nStudent,Where?\n'
    )
    assert cli("extract", path) == "Why?\nHow?\n"
    assert "2 questions: why 1, how 1" in cli.err


def test_a_coloured_log():
    assert fluency.extract(["\x1b[32mTutor:\x1b[0m Why is it zero?\x00"]) == ["Why is it zero?"]
