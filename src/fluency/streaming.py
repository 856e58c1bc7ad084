"""Scoring a table batch by batch, in constant memory."""

from collections.abc import Iterator, Mapping, Sequence

from fluency.errors import FluencyError, TextError
from fluency.io.table import Row, Table
from fluency.scorer import Scorer

MAX_BATCH = 16_384


def score_columns(table: Table, scorers: Sequence[Scorer]) -> dict[str, Scorer]:
    """Name a new column after each scorer's spec, never in place of one of the input's."""
    named: dict[str, Scorer] = {}
    for scorer in scorers:
        name, copy = scorer.spec, 1
        while name in table.columns or name in named:
            copy += 1
            name = f"{scorer.spec}_{copy}"
        named[name] = scorer
    return named


def scored_batches(table: Table, column: str, scorers: Mapping[str, Scorer]) -> Iterator[list[Row]]:
    """The table's rows, in order, with a score under each scorer's name."""
    size = min(MAX_BATCH, *(scorer._batch_size for scorer in scorers.values()))
    for batch in table.batches(size):
        texts = table.cells(column, batch)
        rows = [row for _, row in batch]
        for name, scorer in scorers.items():
            try:
                scores = scorer.score(texts).tolist()
            except TextError as error:
                raise FluencyError(f"{table.where(batch[error.index][0])} {error.reason}") from None
            for row, value in zip(rows, scores, strict=True):
                row[name] = value
        yield rows
