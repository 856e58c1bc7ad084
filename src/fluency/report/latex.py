"""A table to paste into a paper, and a whole report as an article."""

from collections.abc import Mapping
from typing import Any

from fluency.report.blocks import Caution, Document, Heading, Marked, Spelt, Summary, Table, cell
from fluency.report.terminal import safe
from fluency.report.tex import FALLBACK, escape

_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}  # the marks of a p-value below each level
_WRAPPED = 32  # a column with a cell of more characters than this wraps
_CHARACTER = 0.0105  # a character's share of an article's line, at \small

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,longtable}"""
_CHINESE = r"\ifdefined\Umathcode\else\IfFileExists{c70gbsn.fd}{\usepackage{CJKutf8}}{}\fi"


def _stars(value: Any) -> str:
    if not isinstance(value, Marked) or value.pvalue is None:
        return ""
    return next((stars for level, stars in _STARS.items() if value.pvalue < level), "")


def _cell(value: Any) -> str:
    if isinstance(value, Spelt) and len(value.numbers) == 2 and value:
        return f"[{_cell(value.numbers[0])}, {_cell(value.numbers[1])}]"
    text = escape(cell(value))
    if isinstance(value, float | Marked):
        text = text.replace("-", "$-$")
    if isinstance(value, Marked) and value.best:
        text = rf"\textbf{{{text}}}"
    if stars := _stars(value):
        text += rf"\rlap{{$^{{{stars}}}$}}"  # in the gap, so that the digits stay in line
    return text


def _widths(table: Table) -> list[int]:
    """Each column's longest cell, in characters."""
    return [
        max(len(cell(x)) for x in cells) for cells in zip(table.columns, *table.rows, strict=True)
    ]


def _rules(table: Table) -> list[str]:
    head, *body = (" & ".join(map(_cell, cells)) + r" \\" for cells in [table.columns, *table.rows])
    # The braces keep a row that opens with an interval from being read as an option of \\.
    body = ["{}" + row if row.startswith("[") else row for row in body]
    return [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]


def _layout(table: Table, wrapped: list[bool], share: float) -> str:
    layout = ""
    for i, numeric in enumerate(table.numeric()):
        if wrapped[i]:
            layout += rf"p{{{share:.2f}\linewidth}}"
        else:
            layout += "r" if numeric else "l"
        if any(_stars(row[i]) for row in table.rows):
            layout += r"@{\hspace{2em}}"
    return layout


def _long_columns(table: Table) -> list[bool]:
    return [
        any(len(cell(row[i])) > _WRAPPED for row in table.rows) for i in range(len(table.columns))
    ]


def _comment(name: str, signature: str) -> str:
    """With no backslash, so that it runs no command even if an editor wraps the line."""
    return safe(f"% Signature of {name}: {signature}").replace("\\", "/")


def paper_table(summary: Summary, signatures: Mapping[str, str]) -> str:
    """A float that needs only booktabs. Where graphicx is loaded, it shrinks to fit its column."""
    table, caption = summary.table, escape(summary.caption)
    cells = [value for row in table.rows for value in row]
    if any(isinstance(value, Marked) and value.best for value in cells):
        caption += " The best is in bold."
    if any(map(_stars, cells)):
        levels = ", ".join(f"$^{{{stars}}}p<{level}$" for level, stars in reversed(_STARS.items()))
        caption += f" {escape(summary.test)}: {levels}."
    wrapped = _long_columns(table)
    body = [
        rf"\caption{{{caption}}}\smallskip",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{{_layout(table, wrapped, 0.4 / max(sum(wrapped), 1))}}}",
        *_rules(table),
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth \ifdefined\resizebox \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\usebox0",
    ]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        *(_comment(name, signature) for name, signature in signatures.items()),
        r"\begin{table}[htbp]",
        r"\centering\small",
    ]
    if any(r"\fluencychar" in line for line in body):
        lines.append(FALLBACK)
    return "\n".join([*lines, *body, r"\end{table}", ""])


def _long_table(table: Table) -> str:
    wrapped = _long_columns(table)
    gap = 3  # characters between columns
    fixed = sum(w + gap for w, long in zip(_widths(table), wrapped, strict=True) if not long)
    share = max(0.9 - _CHARACTER * fixed, 0.2) / max(sum(wrapped), 1)
    start = rf"\begin{{longtable}}{{{_layout(table, wrapped, share)}}}"
    return "\n".join([start, *_rules(table), r"\end{longtable}"])


def article(document: Document, table: str) -> str:
    """The whole report but its plots. It opens with the answer and the paper's ``table``."""
    parts = []
    for block in document.unfolded():
        if isinstance(block, Table):
            parts.append(_long_table(block))
        elif isinstance(block, Heading):
            parts.append(rf"\subsection*{{{escape(block.text)}}}")
        elif isinstance(block, Caution):
            parts.append(rf"\textbf{{Caution.}} {escape(block.text)}")
        elif isinstance(block, str):
            parts.append(escape(block))
    parts = [rf"\section*{{{escape(document.title)}}}", *parts[:1], table, *parts[1:]]
    preamble = [_PREAMBLE, r"\usepackage{graphicx}"]
    if any(r"\fluencychar" in part for part in parts):
        preamble += [_CHINESE, FALLBACK]
    opening = r"\begin{document}\small\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}"
    return "\n\n".join(["\n".join(preamble), opening, *parts, "\\end{document}\n"])
