"""What every report's result shares."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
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


@dataclass(frozen=True, eq=False)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """Plain Python values. Fields that start with "_" are raw material for plots, and left out."""
        return {f.name: plain(getattr(self, f.name)) for f in fields(self) if f.name[0] != "_"}


def useful(clusters: np.ndarray) -> np.ndarray | None:
    """The clusters, unless every row is alone or all are one."""
    return clusters if 1 < len(np.unique(clusters)) < len(clusters) else None
