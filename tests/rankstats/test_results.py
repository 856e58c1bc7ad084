"""A result is short in a terminal, and is a table in pandas."""

import numpy as np
import pytest

import rankstats as rs

X, Y = [1, 4, 2, 5, 3, 2, 5, 1], [2, 4, 1, 3, 3, 1, 4, 3]


@pytest.mark.parametrize(
    "result",
    [
        rs.wilcoxon(X, Y),
        rs.mrr([X, Y], [Y, Y]),
        rs.tag_agreement([["<a>"], ["b"]], [["<a>"], ["b"]]),
    ],
    ids=lambda result: type(result).__name__,
)
def test_a_result_is_one_row(result):
    assert result.to_frame()["statistic"].tolist() == [result.statistic]
    assert result._repr_html_().startswith("<p>") and "<a>" not in result._repr_html_()


def test_systems_are_a_row_per_pair():
    scores = np.random.default_rng(0).normal(size=(8, 30))
    result = rs.compare_systems({f"<s{i}>": row for i, row in enumerate(scores)})
    frame = result.to_frame().set_index(["a", "b"])
    assert frame["adjusted"].to_dict() == result.adjusted
    assert (
        tuple(frame.loc[("<s0>", "<s7>"), ["low", "high"]]) == result.pairs["<s0>", "<s7>"].interval
    )
    assert len(repr(result)) < 200 and "&lt;s7&gt;" in result._repr_html_()
