"""Markdown and LaTeX. Users' text stays text."""

import re
from collections.abc import Iterable
from typing import Any

from fluency.report.blocks import Caution, Document, Heading, Table, cell
from fluency.report.terminal import safe

_TEX = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\, these would be read as its options
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}\allowbreak{}", "`": r"\textasciigrave{}",
    "ρ": r"$\rho$", "τ": r"$\tau$", "χ": r"$\chi$", "α": r"$\alpha$", "κ": r"$\kappa$",
    "²": "$^2$", "√": r"$\surd$", "−": "$-$",
}  # fmt: skip


def _md(value: Any) -> str:
    return re.sub(
        r"[\\`*_\[\]<>|&#~$!]|^[-+](?= )|(?<=:)/|(?<=^\d)\.(?= )", r"\\\g<0>", safe(cell(value))
    )


def _tex(value: Any) -> str:
    return safe(cell(value)).translate(str.maketrans(_TEX))


def markdown(document: Document) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    parts = [f"# {_md(document.title)}"]
    for block in document.blocks:
        if isinstance(block, Table):
            rule = row("---:" if numeric else "---" for numeric in block.numeric())
            head, *body = (row(map(_md, cells)) for cells in [block.columns, *block.rows])
            parts.append("\n".join([head, rule, *body]))
        elif isinstance(block, Heading | Caution):
            parts.append(
                f"{'##' if isinstance(block, Heading) else '> **Caution.**'} {_md(block.text)}"
            )
        elif isinstance(block, str):
            parts.append(_md(block))
    return "\n\n".join(parts) + "\n"


def _tabular(table: Table) -> str:
    wide = [any(len(cell(row[i])) > 32 for row in table.rows) for i in range(len(table.columns))]
    share = max(0.9 - 0.13 * wide.count(False), 0.2) / max(sum(wide), 1)
    layout = "".join(
        "r" if numeric else f"p{{{share:.2f}\\linewidth}}" if long else "l"
        for numeric, long in zip(table.numeric(), wide, strict=True)
    )
    head, *body = (" & ".join(map(_tex, cells)) + r" \\" for cells in [table.columns, *table.rows])
    lines = [rf"\begin{{longtable}}{{{layout}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}"])


def latex(document: Document) -> str:
    parts = [
        "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{booktabs,longtable}",
        "\\begin{document}\n\\small\n\\setlength{\\parindent}{0pt}\\setlength{\\parskip}{1ex}",
        f"\\section*{{{_tex(document.title)}}}",
    ]
    for block in document.blocks:
        if isinstance(block, Table):
            parts.append(_tabular(block))
        elif isinstance(block, Heading):
            parts.append(f"\\subsection*{{{_tex(block.text)}}}")
        elif isinstance(block, Caution):
            parts.append(f"\\textbf{{Caution.}} {_tex(block.text)}")
        elif isinstance(block, str):
            parts.append(_tex(block))
    return "\n\n".join([*parts, "\\end{document}\n"])
