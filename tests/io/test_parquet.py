import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fluency import FluencyError
from fluency.io import writer

INSTANT = 1_700_000_000_123_456_789


@pytest.fixture
def scored(cli, tmp_path):
    def run(ending="parquet"):
        cli("score", tmp_path / "a.parquet", "-s", "length", "-o", tmp_path / f"b.{ending}")
        return tmp_path / f"b.{ending}"

    return run


def test_types_pass_through(tmp_path, scored):
    columns = {
        "small": pa.array([1, None], pa.int8()),
        "tags": [["a"], []],
        "price": [Decimal("1.50"), None],
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "raw": [b"\xff", b""],
        "key": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid())
        if hasattr(pa, "uuid")
        else [1, 2],
        "counts": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
        "at": pa.array([INSTANT, None], pa.timestamp("ns", "Europe/Paris")),
        "round": pa.array([10**18, 0], pa.timestamp("ns")),
        "took": pa.array([1, -1001], pa.duration("ns")),
        "clock": pa.array([1, 5], pa.time64("ns")),
        "log": pa.array([[{"at": INSTANT}], None], pa.list_(pa.struct({"at": pa.timestamp("ns")}))),
        "text": pa.array(["Who won?", "Why?"], pa.large_string()),
    }
    pq.write_table(pa.table(columns, metadata={"by": "me"}), tmp_path / "a.parquet")
    result = pq.read_table(scored())
    assert result.drop_columns("length").equals(pq.read_table(tmp_path / "a.parquet"))
    assert result.schema.metadata[b"by"] == b"me" and result["length"].to_pylist() == [2, 1]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_nanoseconds_are_spelt_out(tmp_path, scored, ending):
    table = pa.table({"at": pa.array([INSTANT], pa.timestamp("ns")), "text": ["Why?"]})
    pq.write_table(table, tmp_path / "a.parquet")
    assert "2023-11-14 22:13:20.123456789" in scored(ending).read_text()


@pytest.mark.parametrize("name", [None, "id"])
@pytest.mark.parametrize("index", [["a", "b"], range(10, 30, 10)])
def test_a_pandas_index_passes_through(tmp_path, scored, index, name):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["Who won?", "Why?"]}, pandas.Index(index, name=name))
    frame["n"] = pandas.array([1, None], "Int64")
    frame.to_parquet(tmp_path / "a.parquet")
    pandas.testing.assert_frame_equal(pandas.read_parquet(scored()).drop(columns="length"), frame)
    if name:
        assert pandas.read_csv(scored("csv"))[name].tolist() == list(index)


@pytest.mark.parametrize(
    "cells",
    [[None, "007"], [None, 7], [1, 2.5], [[], ["a"]], [1, 2**63], [{"a": None}, {"a": [True]}]],
)
def test_a_type_that_shows_late_is_kept(tmp_path, cells):
    writer.write(tmp_path / "a.parquet", ["x"], [[{"x": cell}] for cell in cells])
    assert pq.read_table(tmp_path / "a.parquet")["x"].to_pylist() == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([7, "007"], "holds text where the column has a number"),
        (["a", 7], "holds a number where the column has text"),
        ([1.5, True], "holds true or false"),
        ([[1], ["1"]], "holds text"),
        ([0.5, 2**60 + 1], "does not fit"),
        ([1, 2**70], "does not fit"),
        ([None, {}], "holds {}"),
        ([{"a": []}, {"a": [{}]}], "holds {}"),
        ([None, json.loads("[" * 40 + "]" * 40)], "is nested"),
        ([None, {"\ud83d": 1}], "holds half of a character"),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_a_cell_that_would_change_is_refused(tmp_path, cells, message, together):
    rows = [{"x": cell} for cell in cells]
    with pytest.raises(FluencyError) as error:
        writer.write(tmp_path / "a.parquet", ["x"], [rows] if together else [[row] for row in rows])
    assert str(error.value).startswith(f"row 2, column 'x' {message}")
