"""The reports' plots."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fluency.report.blocks import Plot
from fluency.report.terminal import safe

BLUE, ORANGE, GREY = "#0b6aa2", "#d55e00", "#767676"
POINTS = 1500  # per panel; more would only hide one another
_DARK = 0.6  # of a shading's span: beyond it, white figures read better than black
_UPRIGHT = 4  # column labels that fit side by side without a slant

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


def shaded(
    caption: str,
    columns: Sequence[str],
    rows: Mapping[str, Sequence[float | None]],
    span: tuple[float, float],
    spelt: str = ".0%",
) -> Plot:
    """A table whose cells darken as their values run across ``span``."""

    def draw(figure: Any) -> None:
        values = np.array(list(rows.values()), float)
        figure.set_size_inches(max(8, 2 + 0.5 * len(columns)), 1.2 + 0.32 * len(rows))
        axes = figure.subplots()
        axes.pcolormesh(values, cmap="Blues", vmin=span[0], vmax=span[1], edgecolors="white")
        for y, x in np.argwhere(~np.isnan(values)):
            dark = values[y, x] > span[0] + _DARK * (span[1] - span[0])
            style = {"color": "white" if dark else "black", "fontsize": 9}
            axes.text(
                x + 0.5, y + 0.5, f"{values[y, x]:{spelt}}", ha="center", va="center", **style
            )
        slant = {"rotation": 40, "ha": "left"} if len(columns) > _UPRIGHT else {}
        axes.xaxis.tick_top()
        axes.set_xticks(np.arange(len(columns)) + 0.5, [_label(x, 20) for x in columns], **slant)
        axes.set_yticks(np.arange(len(rows)) + 0.5, [_label(name) for name in rows])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.invert_yaxis()

    return Plot(caption, draw)


def curves(
    found: Mapping[str, Any], base_rate: float, chosen: tuple[float, float] | None = None
) -> Plot:
    """Precision against recall. ``chosen`` is a (recall, precision) to mark."""

    def draw(figure: Any) -> None:
        figure.set_size_inches(8, 3.6)
        axes = figure.subplots()
        lines = [axes.plot(x.recall, x.precision, drawstyle="steps-pre")[0] for x in found.values()]
        lines.append(axes.axhline(base_rate, color=GREY, linestyle="--"))
        labels = [*map(_label, found), "guessing"]
        if chosen:
            lines += axes.plot(*chosen, "o", color=ORANGE)
            labels.append("held out, at the threshold")
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01))
        axes.grid(alpha=0.3)
        figure.legend(lines, labels, loc="outside right upper", frameon=False)

    return Plot("Precision and recall of the texts kept, as the threshold falls", draw)


def systems(name: str, means: Mapping[str, Estimate], groups: Sequence[Sequence[str]]) -> Plot:
    """Each system's mean, beside a line through each group that can't be told apart."""

    def draw(figure: Any) -> None:
        figure.set_size_inches(8, 0.9 + 0.34 * len(means))
        ratios = [max(24 - len(groups), 12), 2 + len(groups)]
        axes, beside = figure.subplots(1, 2, sharey=True, width_ratios=ratios)
        place = {system: y for y, system in enumerate(means)}
        for y, (value, bounds) in enumerate(means.values()):
            axes.plot(bounds or (value, value), (y, y), color=BLUE, linewidth=2)
            axes.plot(value, y, "o", color=BLUE)
        for x, group in enumerate(groups):
            beside.plot([x] * len(group), [place[s] for s in group], "o-", color=GREY, markersize=5)
        axes.set_yticks(range(len(means)), [_label(system) for system in means])
        axes.set(xlabel=_label(f"mean of {name}", 70), ylim=(len(means) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
        beside.set(xlim=(-1, len(groups)), xticks=[], xlabel="groups")
        beside.tick_params(length=0)
        beside.spines[:].set_visible(False)

    return Plot(
        "Means with 95% intervals. Systems that a grey line joins can't be told apart", draw
    )
