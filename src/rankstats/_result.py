"""Frozen results that print as a sentence and convert to a dict or a data frame."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

Interval = tuple[float, float]


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {" vs ".join(k) if isinstance(k, tuple) else k: _plain(v) for k, v in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def figure(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 1e-3 else f"{value + 0:.2g}"


def p_text(pvalue: float) -> str:
    return "p < 1e-300" if pvalue < 1e-300 else f"p = {pvalue:.3g}"


def interval_text(interval: Interval | None, level: float) -> str:
    return (
        f", {level * 100:g}% CI [{figure(interval[0])}, {figure(interval[1])}]" if interval else ""
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    def __post_init__(self) -> None:
        for own in fields(self):
            value = getattr(self, own.name)
            if isinstance(value, np.generic):
                object.__setattr__(self, own.name, value.item())
            elif isinstance(value, np.ndarray):
                value.flags.writeable = False

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values only."""
        return {own.name: _plain(getattr(self, own.name)) for own in fields(self)}

    def to_frame(self) -> Any:
        """A pandas DataFrame of one row, with the interval as ``low`` and ``high``."""
        import pandas as pd

        row = {own.name: _plain(getattr(self, own.name)) for own in fields(self) if own.repr}
        if "interval" in row:
            row["low"], row["high"] = row.pop("interval") or (math.nan, math.nan)
        return pd.json_normalize(row)

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(str(self))}</p>"


@dataclass(frozen=True, kw_only=True)
class Result(Record):
    """A test or an estimate. ``interval`` is that of ``effect_size``.

    Where the data leave the statistic undefined, it is NaN and ``reason`` says why.
    """

    name: str
    symbol: str
    statistic: float
    n: int
    method: str
    effect_size: float
    effect_name: str = ""  # empty when the statistic is its own effect size
    pvalue: float | None = None
    alternative: str | None = None
    df: int | None = None
    interval: Interval | None = None
    confidence_level: float = 0.95
    clusters: int | None = None
    reason: str | None = None

    def __str__(self) -> str:
        if self.reason:
            return f"{self.name} is undefined: {self.reason} (n = {self.n:,})."
        interval = interval_text(self.interval, self.confidence_level)
        symbol = f"{self.symbol}({self.df})" if self.df else self.symbol
        text = f"{self.name}: {symbol} = {figure(self.statistic)}{'' if self.effect_name else interval}"
        text += f", n = {self.n:,}" + (f" in {self.clusters:,} clusters" if self.clusters else "")
        text += "" if self.pvalue is None else f", {p_text(self.pvalue)}"
        side = {None: "", "two-sided": ", two-sided"}.get(
            self.alternative, f", one-sided: {self.alternative}"
        )
        text += f" ({self.method}{side})"
        if self.effect_name:
            text += f"; {self.effect_name} = {figure(self.effect_size)}{interval}"
        return text + "."


def undefined(name: str, symbol: str, n: int, reason: str) -> Result:
    nan = math.nan
    return Result(
        name=name,
        symbol=symbol,
        statistic=nan,
        effect_size=nan,
        pvalue=nan,
        n=n,
        method="none",
        reason=reason,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupResult(Record):
    """A metric averaged over the ``n`` groups where it is defined.

    ``values`` follows ``groups``, which are sorted; it is NaN for the ``undefined`` ones.
    ``ties`` names the rule for tied scores.
    """

    name: str
    statistic: float
    values: np.ndarray = field(repr=False)
    groups: np.ndarray = field(repr=False)
    n: int
    undefined: int
    chance: float
    method: str
    ties: str = ""
    why_undefined: str = "as undefined"
    interval: Interval | None
    confidence_level: float

    def __float__(self) -> float:
        return self.statistic

    def __str__(self) -> str:
        left_out = f"; {self.undefined:,} left out, {self.why_undefined}" if self.undefined else ""
        groups = "1 group" if self.n == 1 else f"{self.n:,} groups"
        return (
            f"{self.name} = {figure(self.statistic)}{interval_text(self.interval, self.confidence_level)}, "
            f"over {groups} (ties: {self.ties}; chance {figure(self.chance)}{left_out})."
        )
