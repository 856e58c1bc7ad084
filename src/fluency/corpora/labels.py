"""Texts labelled good or bad. Rows may be left unlabelled."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.core.normalising import normalise
from fluency.corpora.judgement_rows import finite, numbered, optional
from fluency.corpora.judgements import RATING, linked
from fluency.corpora.outputs import DOCUMENT
from fluency.corpora.sources import read
from fluency.io.table import TEXT, Table

LABEL = ("label", "labels", *RATING, "fluent", "acceptable", "good", "keep")
_WORDS = {
    **dict.fromkeys("y t good ok keep pass accept accepted acceptable fluent".split(), "yes"),
    **dict.fromkeys("n f bad drop fail reject rejected unacceptable disfluent".split(), "no"),
}


@dataclass(frozen=True)
class Labels:
    """Each text once. Those from one document share a cluster."""

    name: str
    texts: list[str]
    good: np.ndarray
    clusters: np.ndarray


def label_values(table: Table, column: str) -> np.ndarray:
    """A column of numbers, in which words such as good and bad are 1 and 0."""
    cells = zip(table.load(), table.labels(column), strict=True)
    records = [(number, {column: _WORDS.get(cell.lower(), cell)}) for (number, _), cell in cells]
    return finite(replace(table, records=records), column)


def read_labels(source: Any, column: str | None = None, label: str | None = None) -> Labels:
    """Of two values, the higher is good. A text labelled several times goes by the majority."""
    text, labelled = [column] if column else TEXT, [label] if label else LABEL
    table = read(source, [[text, labelled], [text], [TEXT, labelled]])
    name = table.column(labelled, "name the one that holds the labels with --label")
    found = table.find(text) or table.column(TEXT, "name the one that holds the text with --column")
    values = label_values(table, name)
    rows = np.flatnonzero(~np.isnan(values))
    levels = np.unique(values[rows])
    if len(levels) != 2:
        raise FluencyError(
            f"{name!r} in {table.name} has {len(levels):,} different values; "
            "give it two, such as yes and no, or 1 and 0"
        )
    texts, groups = table.texts(found), optional(table, DOCUMENT)
    owners = numbered([normalise(texts[i]) for i in rows])[1]
    votes = np.bincount(owners, np.where(values[rows] == levels[1], 1, -1))
    if split := np.count_nonzero(votes == 0):
        message = f"texts whose labels split evenly are left out of {table.name} ({split:,})"
        warnings.warn(message, FluencyWarning, stacklevel=2)
    clusters = linked([(str(owner),) for owner in owners], [groups[i] for i in rows])
    first = np.unique(owners, return_index=True)[1][votes != 0]
    return Labels(
        table.name, [texts[i] for i in rows[first]], votes[votes != 0] > 0, clusters[first]
    )
