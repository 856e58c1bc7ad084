"""Runs and look-ups in NumPy arrays."""

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs begins, then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Each wanted value's position in the sorted ``keys``, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(wanted)  # sorted searches stay in the cache
    wanted = wanted[order]
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = np.empty_like(at)
    found[order] = np.where(keys[at] == wanted, at, -1)
    return found


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)
