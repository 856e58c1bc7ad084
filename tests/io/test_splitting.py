import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluency import FluencyError
from fluency.corpora.texts import read_corpus
from fluency.io.splitting import records
from fluency.io.streams import MAX_LINE


def test_an_unclosed_quote_swallows_no_rows(file):
    path = file("a.tsv", 'id\ttext\n1\t"Why is it?\n2\tHow?\n3\tIs "it" so?\n')
    assert read_corpus(path) == ['"Why is it?', "How?", 'Is "it" so?']


def test_two_stray_quotes_that_join_rows_are_pointed_out(cli, file):
    path = file("a.tsv", 'id\ttext\n1\t"Why is it?\n2\tHow?\n3\tIs it 5"\n')
    cli("score", path, "-s", "length")
    assert "lines 2 to 4 are read as one row" in cli.err
    cli("score", file("b.csv", 'id,text\n1,"Well, why?\nAnd, how?"\n'), "-s", "length")
    assert not cli.err


@given(st.lists(st.lists(st.text('a ,"\n\r'), min_size=2, max_size=3), max_size=4))
def test_whatever_the_csv_module_writes_is_read_back(rows):
    out = io.StringIO(newline="")
    csv.writer(out).writerows(rows)
    out.seek(0)
    assert [cells for _, cells in records(out, ",")] == rows


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_quoted_cell_of_many_lines_is_whole(file, name):
    passage = 'one, two; ""text"", four\n' * 30_000
    path = file(name, f'A title\npassage,text\n"{passage}",Why?\nshort,How?\n')
    with pytest.warns(match="left out as a title"):
        assert read_corpus(path, "passage") == [passage.replace('""', '"'), "short"]


def test_a_cell_past_the_limit_is_refused(file):
    path = file("a.csv", 'id,text\n1,"' + ("x" * 999 + "\n") * (MAX_LINE // 1000 + 2) + '"\n')
    with pytest.raises(FluencyError, match="line 2 opens a quote"):
        read_corpus(path)
