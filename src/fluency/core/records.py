"""What every report's result shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def raw() -> Any:
    """Marks a field as raw material for plots: it is left out of ``to_dict`` and ``repr``."""
    return field(repr=False)


@dataclass(frozen=True, eq=False)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, without the fields that are raw material for plots."""
        return {f.name: plain(getattr(self, f.name)) for f in fields(self) if f.repr}


def useful(clusters: np.ndarray) -> np.ndarray | None:
    """The clusters, unless every row is alone or all are one."""
    return clusters if 1 < len(np.unique(clusters)) < len(clusters) else None
