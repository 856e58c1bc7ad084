"""One result, many views."""

import io
from importlib import import_module
from typing import Any

from rich.console import Console

from fluency.core.errors import FluencyError, unknown
from fluency.io.writer import to_json
from fluency.report import markup, terminal
from fluency.report.blocks import Document

FORMATS = ("text", "json", "markdown", "latex", "html")
_REPORTS = {  # a result's class -> the module and function that lay it out
    "Comparison": ("studies", "comparison"),
    "Evaluation": ("studies", "evaluation"),
    "Grid": ("studies", "grid"),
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


def render(result: Any, format: str = "text") -> str:
    """A result as "text", "json", "markdown", "latex" or a self-contained "html" page."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    laid_out = document(result)
    if format == "json":
        return to_json({"verdict": result.verdict, **result.to_dict()}, 1) + "\n"
    if format == "html":
        return import_module("fluency.report.html").html(laid_out)
    if format == "text":
        out = io.StringIO()
        Console(file=out, width=120, force_jupyter=False, color_system=None).print(
            terminal.report(laid_out)
        )
        return out.getvalue()
    return getattr(markup, format)(laid_out)
