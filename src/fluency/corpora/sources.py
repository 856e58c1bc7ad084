"""Opening what a user names: a file, data in memory, or a corpus."""

import os
from collections.abc import Sequence
from typing import Any

from fluency.corpora import catalogue
from fluency.io import reader
from fluency.io.reader import Layout, Source
from fluency.io.table import TEXT, Table


def read(source: Any, layouts: Sequence[Layout] = ([TEXT],), view: str = "texts") -> Table:
    """A file wins over a corpus of the same name. ``view`` is the shape wanted of a corpus."""
    name = source.path if isinstance(source, Source) else source
    if isinstance(name, str | os.PathLike):
        name = os.fspath(name)
        a_file = os.path.exists(name) and not os.path.isdir(name)
        several = isinstance(source, Source) and source.more
        if not (a_file or several) and catalogue.is_corpus(name):
            return Table.of(name, catalogue.rows(name, view))
    return reader.read(source, layouts)
