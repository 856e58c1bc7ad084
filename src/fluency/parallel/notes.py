"""Warnings as plain data, so that another process, or a resumed job, can repeat them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fluency.core.errors import CountedWarning, EmptyTextWarning, FluencyWarning

Note = list[Any]  # a kind of warning, then its arguments
_KINDS = {kind.__name__: kind for kind in (CountedWarning, EmptyTextWarning, FluencyWarning)}


def note(warning: Warning) -> Note:
    kind = type(warning).__name__
    return [kind, *warning.args] if kind in _KINDS else [FluencyWarning.__name__, str(warning)]


@contextmanager
def caught() -> Iterator[list[Warning]]:
    """The block's warnings for the user, once it has succeeded."""
    found: list[Warning] = []
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        yield found
    found += [each.message for each in raised if isinstance(each.message, UserWarning)]


def repeat(notes: Iterable[Note]) -> None:
    for kind, *arguments in notes:
        warnings.warn(_KINDS[kind](*arguments), stacklevel=2)
