"""A report, before it is given a look. A plain string is a paragraph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def numeric(self) -> list[bool]:
        return [
            all(isinstance(row[i], int | float | None) for row in self.rows)
            for i in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Plot:
    """``draw`` is given an empty Matplotlib figure. Only the HTML view calls it."""

    caption: str
    draw: Callable[[Any], None]


Block = str | Heading | Caution | Table | Plot


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]


def cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def interval(bounds: Sequence[float] | None) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""


def p(value: float | None) -> str:
    if value is None or value != value:
        return ""
    return "< 1e-300" if value < 1e-300 else f"{value:.2g}"
