"""The texts of a study, by item. An item's outputs are sampled and handed out together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fluency.corpora.judgement_rows import ITEM, numbered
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
    labels = table.names(item) if item else [str(i + 1) for i in range(len(texts))]
    codes = numbered(labels)[1]
    items = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return Material(table, text_column, item, texts, labels, items)
