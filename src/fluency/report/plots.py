"""The reports' plots."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fluency.report.blocks import Plot
from fluency.report.terminal import safe

BLUE, ORANGE, GREY = "#0b6aa2", "#d55e00", "#767676"
POINTS = 1500  # per panel; more would only hide one another

Estimate = tuple[float, Sequence[float] | None]


def _label(text: str, width: int = 38) -> str:
    return "\n".join(textwrap.wrap(safe(text), width, max_lines=3, placeholder="…"))


def intervals(
    caption: str, axis: str, values: Mapping[str, Estimate], others: Mapping[str, Estimate]
) -> Plot:
    """A dot and a bar for each estimate. ``others`` are baselines or ceilings, in grey."""

    def draw(figure: Any) -> None:
        rows = [
            (*item, colour)
            for found, colour in ((values, BLUE), (others, GREY))
            for item in found.items()
        ]
        figure.set_size_inches(8, 0.8 + 0.36 * len(rows))
        axes = figure.subplots()
        for y, (_, (value, bounds), colour) in enumerate(rows):
            axes.plot(bounds or (value, value), (y, y), color=colour, linewidth=2)
            axes.plot(value, y, "o", color=colour)
        axes.set_yticks(range(len(rows)), [_label(row[0]) for row in rows])
        axes.set(xlabel=axis, xlim=(min(axes.get_xlim()[0], 0), 1.02), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)

    return Plot(caption, draw)


def against_length(lengths: np.ndarray, scores: Mapping[str, np.ndarray]) -> Plot:
    def draw(figure: Any) -> None:
        across = min(len(scores), 3)
        down = -(-len(scores) // across)
        figure.set_size_inches(8, 2.6 * down)
        rng = np.random.default_rng(0)
        x = lengths.reshape(len(lengths), -1)
        rows = rng.permutation(len(x))[: POINTS // x.shape[1]]
        for place, (name, values) in enumerate(scores.items(), 1):
            axes = figure.add_subplot(down, across, place)
            for side, y in enumerate(values.reshape(x.shape).T):
                spread = x[rows, side] + rng.uniform(-0.25, 0.25, len(rows))
                axes.plot(
                    spread,
                    y[rows],
                    ".x"[side],
                    color=(BLUE, ORANGE)[side],
                    alpha=0.5,
                    markersize=4,
                    label=("better", "worse")[side],
                )
            axes.set_title(_label(name, 28), fontsize=10)
            axes.set_xlabel("words")
            if place == 1 and x.shape[1] == 2:
                axes.legend(fontsize=8)

    return Plot("Each measure's score against length", draw)


def histograms(
    caption: str, axis: str, series: Mapping[str, np.ndarray], edges: np.ndarray
) -> Plot:
    def draw(figure: Any) -> None:
        figure.set_size_inches(8, 2.8)
        axes = figure.subplots()
        kept = [values[np.isfinite(values)] for values in series.values()]
        axes.hist(
            kept, edges, label=[_label(name) for name in series], color=(GREY, BLUE)[-len(kept) :]
        )
        axes.set(xlabel=axis, ylabel="contexts")
        axes.legend()

    return Plot(caption, draw)
