"""Tables and explanations for a terminal. Users' text is never read as markup or as escapes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from fluency.core.explanation import Explanation
from fluency.core.faults import NOT_A_QUESTION
from fluency.report import blocks

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Show control characters instead of obeying them."""
    return _UNSAFE.sub(lambda found: found.group().encode("unicode_escape").decode(), text)


def grid(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, column in enumerate(columns):
        numeric = all(isinstance(row[i], int | float | None) for row in rows)
        table.add_column(
            Text(safe(column)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(safe(blocks.cell(value))) for value in row))
    return table


def explanation(spec: str, found: Explanation, *, by_fault: bool = False) -> RenderableType:
    """The text with its weak spots in red brackets, then its faults or else every part."""
    marked, position = Text(), 0
    for start, end in found.weak_spans():
        marked.append(safe(found.text[position:start]))
        marked.append(f"[{safe(found.text[start:end])}]", "bold red")
        here = (f.kind for f in found.faults if f.start < end and start < f.end)
        if kind := next((kind for kind in here if kind != NOT_A_QUESTION), None):
            marked.append(f"({kind})", "red")
        position = end
    marked.append(safe(found.text[position:]))
    heading = Text(f"{safe(spec)}: {found.score:.3f}", "bold")
    details: RenderableType = Text("no fault found")
    if not by_fault:
        parts = [(part.label, part.value, "weak" if part.weak else "") for part in found.parts]
        details = grid(["part", "contribution", ""], parts)
    elif found.faults:
        faults = [(f.kind, found.text[f.start : f.end], f.probability) for f in found.faults]
        details = grid(["fault", "at", "probability"], faults)
    return Group(marked, heading, details, Text())


def report(document: blocks.Document, full: bool = False) -> RenderableType:
    """Unless ``full``, the folds are only named, in a last line."""
    parts: list[RenderableType] = [Text(safe(document.title), "bold"), Text()]
    for block in document.unfolded() if full else document.blocks:
        if isinstance(block, blocks.Heading):
            parts.append(Text(safe(block.text), "bold underline"))
        elif isinstance(block, blocks.Caution):
            parts.append(Text(f"! {safe(block.text)}", "yellow"))
        elif isinstance(block, blocks.Table):
            parts.append(grid(block.columns, block.rows))
        elif isinstance(block, str):
            parts.append(Text(safe(block)))
        else:
            continue
        parts.append(Text())
    folded = [block.title for block in document.blocks if isinstance(block, blocks.Fold)]
    if folded and not full:
        parts += [Text(safe(f"More with --full or --html: {'; '.join(folded)}."), "dim"), Text()]
    return Group(*parts[:-1])
