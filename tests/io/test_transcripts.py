import json

import pytest

import fluency

SRT = """1
00:00:01,000 --> 00:00:03,000
Welcome back. <i>How does</i>

2
00:00:03,000 --> 00:00:05,500
{\\an8}a lever work?

3
00:00:05,500 --> 00:00:06,000

4
00:01:06,000 --> 00:01:08,000
[door closes]
Why is 3 < x > 1 odd?
"""
VTT = """WEBVTT

NOTE Why is this here?

intro
00:01.000 --> 00:03.000 align:start
<v.loud Tutor>Where do salt &amp; sand</v>

00:03.000 --> 00:04.000
<v Tutor>differ?</v> <v Student>What is sand?</v>

00:05.000 --> 00:07.000
Tutor: How would you

00:07.000 --> 00:08.000
Tutor: part them?
"""
SCROLLING = """WEBVTT

00:00.000 --> 00:02.000
\x20
why<00:00:00.500><c> does</c><00:00:01.000><c> it</c>

00:02.000 --> 00:02.010
why does it

00:02.010 --> 00:04.000
why does it
roll?
"""
CHAT = """@UTF8
@Begin
@Participants:\tINS Rosa Teacher, CHI Child
*INS:\t&-uh how does <the seed> [/] the seed
\tgro:w ? \x1561200_63400\x15
%com:\twhy not ?
*CHI:\twhat is a seed ?
*INS:\tthe root is +...
*INS:\tNoor ‡ why is the tree+top (.) green [!] +..?
@End
"""


def rows(path, *args, **options):
    found = fluency.extract_rows(path, *args, **options)
    return [(row["text"], row["line"], row["time"]) for row in found]


@pytest.mark.parametrize("name", ["a.srt", "A.SRT", "a.txt"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_subrip(file, name, end):
    assert rows(file(name, "\ufeff" + ("\n" + SRT).replace("\n", end))) == [
        ("How does a lever work?", 4, "00:00:01.000"),
        ("Why is 3 < x > 1 odd?", 16, "00:01:06.000"),
    ]


def test_webvtt(file):
    path = file("a.vtt", VTT)
    assert fluency.extract(path) == ["Where do salt & sand differ?", "How would you part them?"]
    assert rows(path, "student") == [("What is sand?", 10, "00:00:03.000")]
    assert fluency.extract(file("b.vtt", SCROLLING)) == ["Why does it roll?"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", SRT.replace("03,000 --> 00:00:05", "03 --> 00:00:05"), "line 6: this cue"),
        ("a.srt", SRT.replace("\n2\n", "\n"), "line 5: this cue"),
        ("a.vtt", VTT.replace("05.000 -->", "05,000 -->"), "line 12: this cue"),
        ("a.vtt", "Why?\n", "should begin with WEBVTT"),
        ("a.cha", CHAT.replace("*CHI:", "CHI:"), "line 7 is not CHAT"),
        ("a.jsonl", '{"messages": [{"role": "user"}]}', "line 1: message 1"),
        ("a.jsonl", '{"messages": []}\n{"id": 2}', "line 2 has no list"),
    ],
)
def test_nothing_damaged_is_passed_over(cli, file, name, text, message):
    assert message in cli("extract", file(name, text), fails=True)


@pytest.mark.parametrize("speaker", [None, "INS", "rosa"])
def test_chat(file, speaker):
    assert rows(file("a.cha", CHAT), speaker) == [
        ("How does the seed grow?", 4, "00:01:01.200"),
        ("Why is the tree top green?", 9, ""),
    ]


MESSAGES = [
    {"role": "system", "content": "What should you do? Teach."},
    {"role": "user", "content": "Why is it 9?"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "assistant", "content": "<think>What now?</think>## Try this\n1. **What is 3*3?**"},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Why ask?"},
            {"type": "text", "text": "```\n# why loop?\n```\nHow can you check?"},
        ],
    },
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", json.dumps({"messages": MESSAGES})),
        ("a.json", json.dumps({"model": "m", "messages": MESSAGES}, indent=2)),
        ("a.json", json.dumps(MESSAGES, indent=2)),
        ("a.csv", 'id,Messages\n1,"{}"\n'.format(json.dumps(MESSAGES).replace('"', '""'))),
        (
            "a.jsonl",
            '{"conversations": [{"from": "human", "value": "Why?"},'
            '{"from": "gpt", "value": "What is 3*3? How can you check?"}]}',
        ),
    ],
    ids=["lines", "document", "bare", "csv", "sharegpt"],
)
def test_chat_logs(file, name, text):
    assert fluency.extract(file(name, text)) == ["What is 3*3?", "How can you check?"]


def test_a_label_within_a_turn_is_no_speaker():
    lines = [
        "Tutor: Two parts",
        "Part A: How long is it?",
        "Q2: why so?",
        "At 10:30 it stops. What then?",
        "Student 1: Why me?",
    ]
    assert fluency.extract(lines) == ["How long is it?", "Why so?", "What then?"]
    assert fluency.extract(["Question: Why?", "Answer: How?"], "question") == ["Why?"]


def test_a_name_and_time_above_the_words(file):
    path = file("a.txt", "Tutor  0:03\nWhy is it\nwarm?\n\nStudent  0:09\nWhat?\n")
    assert rows(path) == [("Why is it warm?", 2, "0:03")]


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("<b>Why is it warm?</b>&nbsp;", ["Why is it warm?"]),
        ('<p class="a">Good. <em>Why?</em></p><p>How so?</p>', ["Why?", "How so?"]),
        ("Why?<br>How?<br />", ["Why?", "How?"]),
        ("What does <b>x</b> do in <p>?", ["What does <b>x</b> do in <p>?"]),
    ],
)
def test_html_around_a_question(said, asked):
    assert fluency.extract([{"speaker": "Tutor", "text": said}]) == asked


def test_chat_pasted_with_no_break_spaces(file):
    path = file("a.cha", "@Begin\n*TEA:\t&-um\u00a0why\u00a0is it warm ?\n@End\n")
    assert fluency.extract(path, "TEA") == ["Why is it warm?"]
