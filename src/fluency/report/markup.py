"""Markdown. Users' text stays text."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fluency.report.blocks import Block, Caution, Document, Fold, Heading, Table, cell
from fluency.report.terminal import safe


def _md(value: Any) -> str:
    return re.sub(
        r"[\\`*_\[\]<>|&#~$!]|^[-+](?= )|(?<=:)/|(?<=^\d)\.(?= )", r"\\\g<0>", safe(cell(value))
    )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _parts(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Table):
            rule = _row("---:" if numeric else "---" for numeric in block.numeric())
            head, *body = (_row(map(_md, cells)) for cells in [block.columns, *block.rows])
            yield "\n".join([head, rule, *body])
        elif isinstance(block, Heading):
            yield f"## {_md(block.text)}"
        elif isinstance(block, Caution):
            yield f"> **Caution.** {_md(block.text)}"
        elif isinstance(block, Fold):
            yield f"<details><summary>{html.escape(safe(block.title))}</summary>"
            yield from _parts(block.blocks)
            yield "</details>"
        elif isinstance(block, str):
            yield _md(block)


def markdown(document: Document) -> str:
    return "\n\n".join([f"# {_md(document.title)}", *_parts(document.blocks)]) + "\n"
