"""A report, before it is given a look. A plain string is a paragraph."""

from collections.abc import Callable, Iterator, Sequence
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
            all(isinstance(row[i], int | float | Marked | None) for row in self.rows)
            for i in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Plot:
    """``draw`` is given an empty Matplotlib figure. Only the HTML view calls it."""

    caption: str
    draw: Callable[[Any], None]


@dataclass(frozen=True)
class Fold:
    """A long breakdown. A page shows it on a click, and a terminal only when asked for all."""

    title: str
    blocks: Sequence["Block"]


Block = str | Heading | Caution | Table | Plot | Fold


class Spelt(str):
    """A cell's text, with the ``numbers`` that it stands for, which a data frame gets instead."""

    numbers: tuple[float | None, ...]

    @classmethod
    def of(cls, text: str, *numbers: float | None) -> "Spelt":
        found = cls(text)
        found.numbers = numbers
        return found


@dataclass(frozen=True)
class Marked:
    """A figure in a paper's table: bold if ``best``, and starred by its ``pvalue``."""

    value: float | None
    best: bool = False
    pvalue: float | None = None


@dataclass(frozen=True)
class Summary:
    """The one table that a paper would print. ``test`` says what its stars are a test of."""

    caption: str
    table: Table
    test: str = ""


@dataclass(frozen=True)
class Document:
    """``data`` is what ``to_frame`` gives, and ``summary`` what a paper gets, if not the first table."""

    title: str
    blocks: Sequence[Block]
    data: Table | None = None
    summary: Summary | None = None

    def unfolded(self) -> Iterator[Block]:
        """The blocks, with each fold as a heading and its contents."""
        for block in self.blocks:
            if isinstance(block, Fold):
                yield Heading(block.title)
                yield from block.blocks
            else:
                yield block

    def main_table(self) -> Table:
        """``data``, or else the first table."""
        tables = (block for block in self.unfolded() if isinstance(block, Table))
        return self.data or next(tables, Table([], []))


def cell(value: Any) -> str:
    if isinstance(value, Marked):
        return cell(value.value)
    if value is None or value != value:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def interval(bounds: Sequence[float] | None) -> str:
    if not bounds:
        return Spelt.of("", None, None)
    return Spelt.of(f"{bounds[0]:.3f} to {bounds[1]:.3f}", *bounds)


def percent(share: float) -> str:
    """With a decimal only where a whole number would hide that there are some."""
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def p(value: float | None) -> str:
    if value is None or value != value:
        return Spelt.of("", None)
    return Spelt.of("< 1e-300" if value < 1e-300 else f"{value:.2g}", value)
