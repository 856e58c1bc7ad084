"""The network behind ``fast``, in NumPy: a two-layer bidirectional GRU over token features."""

from collections.abc import Mapping

import numpy as np

from fluency.core.arrays import sigmoid


class Recurrent:
    """The weights are named as PyTorch names them in the recipe."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: array.astype(np.float64) for name, array in weights.items()}

    def _linear(self, name: str, x: np.ndarray, suffix: str = "") -> np.ndarray:
        weight, bias = (self._weights[f"{name}.{part}{suffix}"] for part in ("weight", "bias"))
        return (x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:-1], -1)

    def _gru(self, x: np.ndarray, layer: str) -> np.ndarray:
        inputs = self._linear("gru", x, f"_ih_{layer}")
        size = inputs.shape[2] // 3
        states, state = np.empty((*x.shape[:2], size)), np.zeros((len(x), size))
        for t in range(x.shape[1]):
            given, carried = inputs[:, t], self._linear("gru", state, f"_hh_{layer}")
            gates = sigmoid(given[:, : 2 * size] + carried[:, : 2 * size])
            new = np.tanh(given[:, 2 * size :] + gates[:, :size] * carried[:, 2 * size :])
            states[:, t] = state = new + gates[:, size:] * (state - new)
        return states

    def run(self, categories: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, ...]:
        """For texts of one length: their logits, their tokens' logits of fault, and pooled states."""
        embedded = [
            self._weights[f"embed.{i}.weight"][categories[..., i]]
            for i in range(categories.shape[2])
        ]
        x = np.maximum(self._linear("mix", np.concatenate([*embedded, numbers], 2)), 0)
        for layer in ("l0", "l1"):
            backward = self._gru(x[:, ::-1], f"{layer}_reverse")[:, ::-1]
            x = np.concatenate([self._gru(x, layer), backward], 2)
        faults = self._linear("token", x)[..., 0]
        faulty = np.log1p(np.logaddexp(0, faults).sum(1, keepdims=True))
        pooled = np.concatenate([x.mean(1), x.max(1), -faulty], 1)
        return self._linear("text", pooled)[:, 0], faults, pooled
