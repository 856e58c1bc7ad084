import bz2
import gzip
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluency import FluencyError
from fluency.corpora.texts import open_texts, read_corpus
from fluency.io import parquet, streams, table, writer

PACKERS = {"gz": gzip, "bz2": bz2}


@given(st.lists(st.text("a\r\n\u2028", min_size=1)))
def test_lines_do_not_depend_on_where_chunks_end(chunks):
    expected = [line.decode() for line in "".join(chunks).encode().splitlines(keepends=True)]
    assert list(streams.split_lines("a", chunks)) == expected


@pytest.mark.parametrize("kind", PACKERS)
def test_compressed_in_and_out(cli, file, tmp_path, kind):
    path = file(f"a.CSV.{kind}", PACKERS[kind].compress(b"id;text\r\n007;Who won?\r\n"))
    first, second = (tmp_path / f"{name}.jsonl.{kind}" for name in "bc")
    for output in (first, second):
        cli("score", path, "-s", "length", "-o", output)
    row = json.loads(PACKERS[kind].decompress(first.read_bytes()))
    assert row == {"id": "007", "text": "Who won?", "length": 2}
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("kind", PACKERS)
def test_damage_is_named(file, kind):
    whole = PACKERS[kind].compress(b"".join(b"Why %d?\n" % i for i in range(500)))
    for content in (whole[:-20], whole[:30] + bytes(20) + whole[50:], b"Who won?\n"):
        with pytest.raises(FluencyError, match=f"damaged or is not a .{kind} file"):
            read_corpus(file(f"a.txt.{kind}", content))


@pytest.mark.parametrize("kind", PACKERS)
def test_a_bomb_is_refused_before_its_first_row(file, monkeypatch, kind):
    monkeypatch.setattr(streams, "FREE_EXPANSION", 30_000_000)
    member = PACKERS[kind].compress(b"a\n" * 2_000_000)
    with pytest.raises(FluencyError, match="expands more than 200 times"):
        open_texts(file(f"a.txt.{kind}", member * 1000))
    assert open_texts(file(f"b.txt.{kind}", member))[1] == "text"


def test_an_endless_line_is_refused(file):
    with pytest.raises(FluencyError, match="a line of over 10,000,000"):
        read_corpus(file("a.txt.gz", gzip.compress(b"a" * 1_000_000) * 11))


@pytest.mark.parametrize(
    ("name", "column", "output"),
    [
        ("a.csv.gz", "text", "b.parquet"),
        ("a.jsonl.bz2", "text", "b.csv.gz"),
        ("a.parquet", "text", "b.json"),
        ("list.json", "text", "b.jsonl"),
        ("object.json", "data.text", "b.tsv"),
    ],
)
def test_memory_is_flat_at_ten_times_the_rows(tmp_path, monkeypatch, name, column, output):
    monkeypatch.setattr(table, "PEEK", 100)  # small buffers, so that few rows outgrow them
    monkeypatch.setattr(parquet, "BATCH", 100)
    monkeypatch.setattr(streams, "CHUNK", 4096)
    monkeypatch.setattr("fluency.io.jsonl.SNIFF", 4096)
    path = tmp_path / name

    def peak(count):
        rows = [{"id": i, "text": f"Why is {i} so{' very' * 40} large?"} for i in range(count)]
        if name == "a.parquet":
            pq.write_table(pa.Table.from_pylist(rows), path)
        elif name.endswith(".json"):
            path.write_text(json.dumps(rows if name == "list.json" else {"data": rows, "v": 1}))
        else:
            writer.write(path, ["id", "text"], [rows])
        tracemalloc.start()
        opened, _ = open_texts(path, column)
        batches = ([row for _, row in batch] for batch in opened.batches(100))
        writer.write(tmp_path / output, opened.columns, batches, opened.schema)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(read_corpus(tmp_path / output)) == count
        return highest

    peak(1)  # imports
    assert peak(6000) < 1.3 * peak(600)
