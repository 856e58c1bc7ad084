"""One result, many views."""

import io
from importlib import import_module
from typing import Any

from rich.console import Console

from fluency.core.errors import FluencyError, unknown
from fluency.io.writer import to_json
from fluency.report import latex, markup, summaries, terminal
from fluency.report.blocks import Document, Spelt

FORMATS = ("text", "json", "markdown", "latex", "latex-table", "html")
_INTERVAL = "95% interval"
_REPORTS = {  # a result's class -> the module and function that lay it out
    "Comparison": ("studies", "comparison"),
    "Evaluation": ("studies", "evaluation"),
    "Grid": ("studies", "grid"),
    "Plan": ("rating_studies", "plan"),
    "Handout": ("rating_studies", "handout"),
    "Merged": ("rating_studies", "merged"),
    "RatingStudy": ("rating_studies", "findings"),
    "Systems": ("systems", "systems"),
    "Filtering": ("filterings", "filtering"),
    "Audit": ("audits", "audit"),
    "Ablation": ("rankings", "ablation"),
    "Reliability": ("rankings", "reliability"),
    "RaterModels": ("rankings", "rater_models"),
}


def document(result: Any) -> Document:
    if type(result).__name__ not in _REPORTS:
        raise FluencyError(
            f"a {type(result).__name__} has no report; pass a result such as that of compare"
        )
    module, function = _REPORTS[type(result).__name__]
    return getattr(import_module(f"fluency.report.{module}"), function)(result)


def render(result: Any, format: str = "text", *, full: bool = False) -> str:
    """A result as "text", "json", "markdown", "latex" or a self-contained "html" page.

    "latex-table" is its main table alone, to paste into a paper. Text leaves out the long
    breakdowns, unless ``full``.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    laid_out = document(result)
    if format == "json":
        return to_json({"verdict": result.verdict, **result.to_dict()}, 1) + "\n"
    if format == "html":
        return import_module("fluency.report.html").html(laid_out)
    if format == "markdown":
        return markup.markdown(laid_out)
    if format == "text":
        out = io.StringIO()
        Console(file=out, width=120, force_jupyter=False, color_system=None).print(
            terminal.report(laid_out, full)
        )
        return out.getvalue()
    summary = summaries.summary(result, laid_out)
    table = latex.paper_table(summary, getattr(result, "signatures", {}))
    return table if format == "latex-table" else latex.article(laid_out, table)


def fragment(result: Any) -> str | None:
    """The report as a notebook shows it. A part of a result has none."""
    if type(result).__name__ not in _REPORTS:
        return None
    return import_module("fluency.report.html").html(document(result), whole=False)


def frame(result: Any) -> Any:
    """The main table, with an interval as two columns. A part of a result is one row."""
    import pandas as pd

    if type(result).__name__ not in _REPORTS:
        return pd.json_normalize(result.to_dict())
    table = document(result).main_table()
    columns: dict[str, list[Any]] = {}
    for i, name in enumerate(table.columns):
        cells = [row[i] for row in table.rows]
        width = max((len(x.numbers) for x in cells if isinstance(x, Spelt)), default=0)
        if not width:
            columns[name] = cells
            continue
        numbers = [x.numbers if isinstance(x, Spelt) else (None,) * width for x in cells]
        names = [name]
        if width == 2:
            ends = ("low", "high")
            names = [
                name.replace(_INTERVAL, end) if _INTERVAL in name else f"{name} {end}"
                for end in ends
            ]
            if names[0] in columns:  # a second interval is named after the figure before it
                names = [f"{table.columns[i - 1]} {end}" for end in ends]
        for part, values in zip(names, zip(*numbers, strict=True), strict=True):
            columns[part] = pd.Series(values, dtype=float)
    return pd.DataFrame(columns)
