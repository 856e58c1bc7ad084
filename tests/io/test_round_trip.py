"""Awkward tables go through every pair of formats, cell for cell, or a refusal names the cell."""

import csv
import json
import re
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from itertools import product
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fluency import FluencyError
from fluency.io import writer
from fluency.io.reader import read

ENDINGS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
PIECES = [
    *'a,;|\t"\n\r =-?\\\x00\x1b\x85\xa0é\u2028\ufeff\uffff😀',
    *(
        "007",
        "1e5",
        "NA",
        "#N/A",
        "true",
        "text",
        "question",
        "_x000D_",
        "_x005F_",
        "x005F_",
        "<&>",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
INTEGERS = st.integers(-(2**63), 2**63 - 1)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
KINDS = [
    TEXTS,
    TEXTS,
    INTEGERS,
    FLOATS,
    st.booleans(),
    st.datetimes(datetime(1850, 1, 1), datetime(2100, 1, 1)),
    st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
    st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)),
    st.decimals(-1000, 1000, places=2).map(lambda d: d + 0),
    st.lists(TEXTS, max_size=2),
    st.fixed_dictionaries({"a": INTEGERS, "b": st.lists(st.booleans(), max_size=2)}),
]
UNFIT = st.sampled_from([{}, "\ud83d", b"\xff", 10**30, "x" * 40_000, 7, "007", True])


@st.composite
def tables(draw):
    """The rows, and whether one cell was put there that some format may refuse."""
    count = draw(st.integers(1, 4))
    columns = {"id": st.just("r"), "text": TEXTS}
    for name in ("", 'a "b", c;d', "=é\n_x0041_"):
        columns[name] = st.none() | draw(st.sampled_from(KINDS))
    rows = [{name: draw(cells) for name, cells in columns.items()} for _ in range(count)]
    if odd := draw(st.integers(0, 3)) == 3:
        rows[-1][""] = draw(UNFIT)
    return rows, odd


def held(value, ending):
    """What docs/files.md says that a value becomes."""
    nested = isinstance(value, list | dict)
    text = json.dumps(value, ensure_ascii=False) if nested else "" if value is None else str(value)
    if ending in ("csv", "tsv"):
        return text
    if ending in ("json", "jsonl"):
        return text if isinstance(value, datetime | Decimal) else value
    if ending == "parquet":
        return value
    if isinstance(value, datetime):
        exact = value.year > 1900 and not value.tzinfo and value.microsecond % 1000 == 0
    else:
        exact = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15)
    return value if exact else text or None


def by_its_own_library(path, ending):
    if ending == "parquet":
        return pq.read_table(path).to_pylist()
    with open(path, encoding="utf-8", newline="") as lines:
        if ending in ("csv", "tsv"):
            return list(csv.DictReader(lines, delimiter="," if ending == "csv" else "\t"))
        return json.load(lines) if ending == "json" else list(map(json.loads, lines))


def typed(rows):
    return [[(name, type(cell), cell) for name, cell in row.items()] for row in rows]


@pytest.mark.filterwarnings("ignore:.*would run as a formula")
@pytest.mark.parametrize("route", list(product(ENDINGS, repeat=2)), ids="-".join)
@settings(max_examples=12)
@given(tables())
def test_every_pair_of_formats(route, drawn):
    rows, odd = drawn
    expected, columns, schema = rows, list(rows[0]), None
    with tempfile.TemporaryDirectory() as folder:
        for step, ending in enumerate(route):
            path = Path(folder, f"{step}.{ending}")
            try:
                writer.write(path, columns, [rows[:1], rows[1:]], schema)
            except FluencyError as error:
                # xlsx holds long numbers and fine times as text, so a column may have two types.
                assert odd or route == ("xlsx", "parquet")
                assert re.match(r"row \d, column '", str(error)) and not path.exists()
                return
            expected = [
                {name: held(cell, ending) for name, cell in row.items()} for row in expected
            ]
            table = read(path)
            rows, columns, schema = [row for _, row in table.load()], table.columns, table.schema
            assert rows == expected
            if not (odd and ending == "parquet"):  # there, 7 among floats is 7.0
                assert typed(rows) == typed(expected)
            if ending != "xlsx":
                assert by_its_own_library(path, ending) == expected
            expected = rows
