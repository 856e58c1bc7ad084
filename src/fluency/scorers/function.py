"""A user's function as a scorer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, TextError
from fluency.core.normalising import tidy
from fluency.core.scorer import Scorer


class Function(Scorer):
    """Calls ``function(texts)`` on normalised, non-blank texts."""

    name = "function"

    def __init__(
        self,
        function: Callable[[list[str]], Any],
        entry_point: str | None = None,
        /,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._function = function
        self._entry_point = entry_point
        self.label = entry_point or getattr(function, "__name__", type(function).__name__)

    def _score(self, texts: list[str]) -> np.ndarray:
        result = self._function([tidy(text) for text in texts])
        scores = np.asarray(result)
        if scores.shape != (len(texts),) or scores.dtype.kind not in "biuf":
            raise FluencyError(
                f"{self.spec} must take a list of texts and return one number for each"
            )
        if np.isnan(scores).any():
            raise TextError(int(np.isnan(scores).argmax()), f"got NaN from {self.spec}")
        return scores.astype(np.float64)

    def _state(self) -> dict[str, Any]:
        if self._entry_point is None:
            raise FluencyError(
                f"{self.spec} is a function, and model files hold no code; "
                "register it as a fluency.scorers entry point, or use pickle"
            )
        return {**super()._state(), "name": self._entry_point}

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._function, self._entry_point)
