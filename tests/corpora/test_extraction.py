import gzip

import pytest

import fluency
from fluency.ranking.reading import read_contexts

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


LESSON = """session,time,speaker,text
1,0:01,T,Why is the sky blue?
1,0:04,S,What is light?
1,0:09,T2,"Noor, what scatters? Is it dust? Which gas? Why is that."
2,0:02,T,Why is the sky blue?
2,0:05,T,Good. It bends?
"""


def test_several_speakers_and_what_was_left_out(cli, file):
    path = file("t.csv", LESSON)
    assert cli("extract", path, "--speaker", "T", "--speaker", "t2", "--unique") == (
        "Why is the sky blue?\nWhat scatters?\n"
    )
    assert cli.err.splitlines()[1] == (
        "left out: 1 yes/no question, 1 question with which, 1 question of another form, "
        '1 wh-sentence with no "?", 1 repeat, 1 question from other speakers (s)'
    )
    assert fluency.extract(path, ["T2", "S"]) == ["What is light?", "What scatters?"]


def test_a_speaker_need_be_in_only_one_of_the_files(cli, file):
    paths = file("a.txt", "Ana: Why?\nS: How?"), file("b.txt", "Bo: Where?")
    both = ("--speaker", "ana", "--speaker", "bo")
    assert cli("extract", *paths, *both) == "Why?\nWhere?\n"
    assert "no speaker 'Cy'" in cli("extract", *paths, *both, "--speaker", "Cy", fails=True)


def test_a_folder_and_its_bad_files(cli, file, tmp_path):
    file("a.srt.gz", gzip.compress(b"1\n00:00:01,000 --> 00:00:02,000\nWhy?\n"))
    file("a.mp4", b"\xff")
    file("b.vtt", "Not subtitles")
    file("c.txt", "Tutor: How?")
    assert "b.vtt is not valid" in cli("extract", tmp_path, fails=True)
    assert cli("extract", tmp_path, "--on-error", "skip") == "Why?\nHow?\n"
    assert "b.vtt is not valid" in cli.err and "1 file in" in cli.err


def test_every_question_or_whole_turns(file):
    path = file("t.csv", LESSON)
    assert fluency.extract(path, "T2", take="questions") == [
        "What scatters?",
        "Is it dust?",
        "Which gas?",
    ]
    assert fluency.extract(path, "T", take="turns")[-1] == "Good. It bends?"
    assert fluency.extract(["It is", "warm.", "Why?"], take="turns") == ["It is warm.", "Why?"]


def test_details_and_history(file):
    path = file("t.csv", LESSON)
    _, second, third = fluency.extract_rows(path, history=2)
    assert second == {
        "text": "What scatters?",
        "kind": "what",
        "speaker": "T2",
        "file": str(path),
        "line": 4,
        "time": "0:09",
        "group": f"{path}#1",
        "context_id": f"{path}:3",
        "history": [
            {"speaker": "tutor", "text": "Why is the sky blue?"},
            {"speaker": "student", "text": "What is light?"},
        ],
    }
    assert third["history"] == []  # another session


@pytest.mark.parametrize("name", ["q.jsonl", "q.csv", "q.parquet", "q.xlsx"])
def test_rank_reads_what_extract_writes(cli, file, tmp_path, name):
    path = file("t.csv", LESSON)
    cli("extract", path, "--take", "questions", "--history", 1, "-o", tmp_path / name)
    contexts = read_contexts(tmp_path / name)
    assert [len(context.candidates) for context in contexts] == [1, 3, 1, 1]
    assert [(t.speaker, t.text) for t in contexts[1].history] == [("student", "What is light?")]
