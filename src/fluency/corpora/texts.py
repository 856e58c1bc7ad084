"""Reading one column of texts."""

import os
from typing import Any

from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.corpora.sources import read
from fluency.io.reader import Source
from fluency.io.table import TEXT, Table, key


def open_texts(source: Any, column: str | None = None) -> tuple[Table, str]:
    """A table, and its column of texts: the one named, or one with a usual name."""
    names = [column] if column else TEXT
    table = read(source, [[names]])
    if not table.columns:
        table.columns = [names[0]]
    found = table.column(
        names, "name the one that holds the text with --column, or pass --no-header"
    )
    rivals = list({key(c): c for c in table.columns if key(c) in TEXT}.values())
    if not column and len(rivals) > 1:
        raise FluencyError(
            f"{table.name} has the columns {rivals[0]!r} and {rivals[1]!r}; choose one with --column"
        )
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
