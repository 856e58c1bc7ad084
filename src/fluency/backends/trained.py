"""Scorers that remember their training texts, so that a study can leave those out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fluency.core.arrays import find
from fluency.core.scorer import Scorer
from fluency.text.tokens import fingerprints


def training_record(prints: np.ndarray) -> dict[str, np.ndarray]:
    """The model entries that let a study find test questions among the training ones."""
    seen, copies = np.unique(prints, return_counts=True)
    return {"seen": seen, "copies": copies}


def copies_in(record: Mapping[str, Any], texts: Sequence[str]) -> np.ndarray:
    at = find(record["seen"], fingerprints(texts))
    return np.where(at >= 0, record["copies"][at], 0).astype(np.int64)


class Trained(Scorer):
    """Its model may hold a ``training_record``."""

    def copies(self, texts: Sequence[str]) -> np.ndarray:
        return copies_in(self._model, texts) if "seen" in self._model else super().copies(texts)

    def left_out(self, rows: Sequence[Sequence[str]], scores: np.ndarray) -> np.ndarray | None:
        copies = self.copies([text for row in rows for text in row]).reshape(scores.shape)
        seen, result = np.flatnonzero(copies.any(1)).tolist(), scores.copy()
        if seen:
            unseen = self._score_unseen([rows[i] for i in seen])
            if unseen is None:
                return None
            result[seen] = unseen
        return result

    def _score_unseen(self, rows: Sequence[Sequence[str]]) -> np.ndarray | None:
        """Score each row of texts as if none of them had been trained on, if that can be done."""
        return None
