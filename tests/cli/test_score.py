import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

COMMAND = [sys.executable, "-m", "fluency"]


def test_columns_and_rows_are_kept(cli, file):
    path = file("a.csv", 'id,Question,length\n007,"Why, then?",x\n2,,y\n')
    assert (
        cli("score", path, "-s", "length")
        == 'id,Question,length,length_2\n007,"Why, then?",x,2.0\n2,,y,0.0\n'
    )
    assert "1 empty text scored 0" in cli.err


def test_blank_lines_are_counted_or_kept(cli, file):
    path = file("a.txt", "Why?\n\nHow so?\n")
    assert cli("score", path, "-s", "length") == "text\tlength\nWhy?\t1.0\nHow so?\t2.0\n"
    assert "1 blank line" in cli.err
    assert len(cli("score", path, "-s", "length", "--keep-blank").splitlines()) == 4


def test_a_refused_text_is_named_by_line(cli, file):
    path = file("a.txt", "Why?\n\n" + "a " * 60_000)
    assert "line 3 is over" in cli(
        "score", path, "-s", "length", "-o", path.with_name("b.csv"), fails=True
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Why, then?\n", "text\tlength\nWhy, then?\t2.0\n"),
        ("id,text\n1,Why?\n", "id,text,length\n1,Why?,1.0\n"),
        ('{"text": "Why?", "k": [1]}\n', '{"text": "Why?", "k": [1], "length": 1.0}\n'),
    ],
)
def test_standard_input(given, expected):
    assert (
        subprocess.check_output([*COMMAND, "score", "-s", "length"], input=given, text=True)
        == expected
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_table_and_none_of_the_texts_escapes(file):
    path = file("a.txt", "Why [bold]so\x1b]0;title\x07?\n")
    ours, theirs = os.openpty()
    command, written = [*COMMAND, "score", path, "-s", "length"], b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                written += chunk
    os.close(ours)
    shown = written.decode()
    assert "───" in shown and "[bold]" in shown and "\x1b]0" not in shown and "rows" in shown


def test_explain(cli):
    assert "What is the [force zebra]?" in cli("explain", "What is the force zebra?", "-s", "llr")
    assert json.loads(cli("explain", "Why so?", "-s", "length", "--json"))["score"] == 2


def test_demo(cli):
    shown = cli("demo")
    assert "300 model-written" in shown and "[slows]" in shown and "Cochran" in shown


def test_help_loads_no_numerical_library():
    code = "import sys, fluency.cli; fluency.cli.main([]); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")
