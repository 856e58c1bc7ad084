"""What every report's result shares."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from fluency.core.presentation import presenter

SIGNIFICANT = 0.05  # the level of every test that a report puts into words
LINE = 0.5  # between good and bad, for a scorer whose scale is "unit"
_REPR_WIDTH = 300  # a few lines of a terminal


def plain(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def raw() -> Any:
    """Marks a field as raw material for plots: it is left out of ``to_dict`` and ``repr``."""
    return field(repr=False)


def _brief(result: Any) -> str:
    return f"<{type(result).__name__}: {textwrap.shorten(result.verdict, _REPR_WIDTH)}>"


@dataclass(frozen=True, eq=False)
class Record:
    """A result, or a part of one. A result has a ``verdict``, which is also its repr."""

    def __init_subclass__(cls) -> None:
        # Set on each class, since @dataclass would write over a repr that was only inherited.
        if hasattr(cls, "verdict") and "__repr__" not in vars(cls):
            cls.__repr__ = _brief  # type: ignore[method-assign]

    def to_frame(self) -> Any:
        """The report's main table as a pandas DataFrame, with its numbers unrounded."""
        return presenter().frame(self)

    def _repr_html_(self) -> str | None:
        return presenter().fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, without the fields that are raw material for plots."""
        return {f.name: plain(getattr(self, f.name)) for f in fields(self) if f.repr}


def listed(names: Sequence[str], most: int = 5) -> str:
    """Names as a sentence gives them: "a, b and c", or "a, b and 7 others"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def useful(clusters: np.ndarray) -> np.ndarray | None:
    """The clusters, unless every row is alone or all are one."""
    return clusters if 1 < len(np.unique(clusters)) < len(clusters) else None
