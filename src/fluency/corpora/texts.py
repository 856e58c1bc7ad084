"""Reading one column of texts."""

import os
from collections.abc import Sequence
from typing import Any

from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.corpora.sources import read
from fluency.io import nested
from fluency.io.reader import Source
from fluency.io.table import TEXT, Table, key


def open_columns(source: Any, columns: Sequence[str] = ()) -> tuple[Table, list[str]]:
    """A table, and its columns of texts: those named, or the one with a usual name.

    A column of lists of texts gives a row per text.
    """
    layout = [[column] for column in columns] or [list(TEXT)]
    table = read(source, [layout])
    if not table.columns:
        table.columns = [names[0] for names in layout]
    remedy = "name the one that holds the text with --column"
    if not isinstance(source, Source) or source.header:
        remedy += ", or pass --header N or --no-header"
    found = list(dict.fromkeys(table.column(names, remedy) for names in layout))
    rivals = list({key(c): c for c in table.columns if key(c) in TEXT}.values())
    if not columns and len(rivals) > 1:
        raise FluencyError(
            f"{table.name} has the columns {rivals[0]!r} and {rivals[1]!r}; choose one with --column"
        )
    return nested.reach(table, found), found


def open_texts(source: Any, column: str | None = None) -> tuple[Table, str]:
    table, (found,) = open_columns(source, [column] if column else [])
    return table, found


def read_corpus(corpus: Any, column: str | None = None) -> list[str]:
    """The non-blank texts of a file, a public corpus or a collection of strings."""
    if isinstance(corpus, str | os.PathLike | Source) or hasattr(corpus, "columns"):
        table, found = open_texts(corpus, column)
        name, texts = table.name, table.cells(found, list(table.records))
    else:
        name, texts = "given", list(corpus)
        if not all(isinstance(text, str) for text in texts):
            raise FluencyError("a corpus is a path, a corpus's name or a list of strings")
    texts = [text for text in texts if not is_blank(text)]
    if not texts:
        raise FluencyError(f"the corpus {name} is empty; give one with a question per line or row")
    return texts
