"""One self-contained page: no script, and nothing to fetch."""

import base64
import io
import warnings
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from fluency.report.blocks import Document, Plot, cell
from fluency.report.terminal import safe

_STYLE = {
    "text.parse_math": False,  # a "$" in a user's label is a dollar sign
    "text.usetex": False,
    "svg.hashsalt": "fluency",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _image(plot: Plot) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(layout="constrained")
        plot.draw(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def html(document: Document, whole: bool = True) -> str:
    """A page; or if not ``whole``, an element whose styles leave the page round it alone."""
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        image=_image, text=lambda value: safe(cell(value)), kind=lambda block: type(block).__name__
    )
    return environment.from_string(source).render(document=document, whole=whole)
