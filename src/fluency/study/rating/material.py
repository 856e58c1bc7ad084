"""The texts of a study, by item. An item's outputs are sampled and handed out together."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from fluency.core.errors import FluencyWarning
from fluency.core.normalising import normalise
from fluency.corpora.judgement_rows import ITEM, SYSTEM, numbered
from fluency.corpora.texts import open_texts
from fluency.io.table import Table


@dataclass(frozen=True)
class Material:
    """``texts`` and ``labels`` have an entry per row. ``items`` holds each item's rows."""

    table: Table
    text_column: str
    item_column: str | None
    texts: list[str]
    labels: list[str]
    items: list[np.ndarray]


def read_material(source: Any, column: str | None, item: str | None) -> Material:
    """Without a column of items, each row is one."""
    table, text_column = open_texts(source, column)
    texts = table.texts(text_column)
    item = table.column([item], "check the name") if item else table.find(ITEM)
    labels = (
        list(map(normalise, table.names(item))) if item else [str(i + 1) for i in range(len(texts))]
    )
    if not item and table.find(SYSTEM):
        message = (
            f"{table.name} names systems but no items, so each output is an item by itself; "
            "to keep the outputs for one input together, name its column with --item"
        )
        warnings.warn(message, FluencyWarning, stacklevel=2)
    codes = numbered(labels)[1]
    items = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return Material(table, text_column, item, texts, labels, items)
