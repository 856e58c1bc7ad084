"""A grammar with latent annotations, held as expected counts so that it can be adapted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from fluency.core.arrays import starts_of
from fluency.core.errors import FluencyError
from fluency.grammar.lexicon import Lexicon

RULE_SMOOTHING = 0.02  # towards the same rule under the parent's other annotations
_STEPS = 8  # stored counts are rounded to this many steps per doubling
_LEAST = -12  # and dropped below 2 to this power
_UNUSED = 1e-12  # the count of an annotation that never occurs, so that it can be divided by
_TINY = 1e-30  # stands for 0 under a logarithm


@dataclass(frozen=True)
class Grammar:
    symbols: list[str]  # tags, then phrases ("@X" is part of an X), then ROOT
    tags: int
    sizes: np.ndarray  # annotations per symbol
    rules: np.ndarray  # (parent, left, right or -1): binary by parent, then unary, then ROOT's
    chains: list[list[str]]  # the labels that each unary rule passes through
    counts: np.ndarray  # per rule, [left][right][parent]
    words: list[str]
    classes: list[str]
    class_of: np.ndarray
    pairs: np.ndarray
    pair_counts: np.ndarray
    ancestors: np.ndarray  # symbols × annotations: the coarser annotation used for pruning

    @cached_property
    def shapes(self) -> np.ndarray:
        return np.append(self.sizes, 1)[self.rules[:, [1, 2, 0]]]

    @cached_property
    def offsets(self) -> np.ndarray:
        return starts_of(self.shapes.prod(1))

    def tensors(self, flat: np.ndarray) -> list[np.ndarray]:
        """Each rule's part of ``counts`` or ``weights``, as a view."""
        bounds = self.offsets.tolist()
        return [
            flat[a:b].reshape(shape)
            for a, b, shape in zip(bounds, bounds[1:], self.shapes.tolist(), strict=False)
        ]

    @cached_property
    def totals(self) -> np.ndarray:
        """How often each annotation of each symbol occurs."""
        totals = np.zeros(self.ancestors.shape)
        np.add.at(totals, self.pairs % self.tags, self.pair_counts)
        for parent, tensor in zip(self.rules[:, 0], self.tensors(self.counts), strict=True):
            totals[parent, : tensor.shape[2]] += tensor.sum((0, 1))
        return totals + _UNUSED

    @cached_property
    def shares(self) -> np.ndarray:
        return self.totals / self.totals.sum(1, keepdims=True)

    @cached_property
    def weights(self) -> np.ndarray:
        """The rules' probabilities."""
        weights = self.counts.astype(np.float64)
        for parent, tensor in zip(self.rules[:, 0], self.tensors(weights), strict=True):
            totals = self.totals[parent, : tensor.shape[2]]
            pooled = tensor.sum(2, keepdims=True) * (RULE_SMOOTHING / totals.sum())
            tensor *= (1 - RULE_SMOOTHING) / totals
            tensor += pooled
        return weights

    def lexicon(self) -> Lexicon:
        return Lexicon(
            self.classes, self.class_of, self.pairs, self.pair_counts, self.sizes[: self.tags]
        )

    def mapped(self, maps: Sequence[np.ndarray]) -> "Grammar":
        """Split, merge or project: ``maps[s][old, new]`` is the share of an old annotation's counts."""
        sizes = np.array([matrix.shape[1] for matrix in maps])
        extended = [*maps, np.ones((1, 1))]
        counts = []
        for (a, b, c), tensor in zip(self.rules.tolist(), self.tensors(self.counts), strict=True):
            tensor = extended[c].T @ (tensor @ extended[a])
            counts.append((extended[b].T @ tensor.reshape(len(tensor), -1)).ravel())
        pair_counts = np.zeros((len(self.pairs), sizes.max()))
        ancestors = np.zeros((len(sizes), sizes.max()), np.int64)
        tag = self.pairs % self.tags
        for s, matrix in enumerate(maps):
            ancestors[s, : sizes[s]] = self.ancestors[s, matrix.argmax(0)]
            if s < self.tags:
                pair_counts[tag == s, : sizes[s]] = (
                    self.pair_counts[tag == s, : len(matrix)] @ matrix
                )
        return replace(
            self,
            sizes=sizes,
            counts=np.concatenate(counts),
            pair_counts=pair_counts,
            ancestors=ancestors,
        )

    def projected(self, targets: np.ndarray) -> "Grammar":
        """The grammar in which annotation x of symbol s has become ``targets[s, x]``."""
        rows = [row[:size] for row, size in zip(targets, self.sizes, strict=True)]
        return self.mapped([np.eye(row.max() + 1)[row] for row in rows])

    def to_model(self) -> dict[str, Any]:
        """Plain data. Counts become one byte each, on a log scale."""
        model = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in ("counts", "pair_counts"):
            steps = (np.log2(np.maximum(model[name], _TINY)) - _LEAST) * _STEPS
            model[name] = np.clip(np.round(steps), 0, 255).astype(np.uint8)
        return model

    @classmethod
    def from_model(cls, model: Mapping[str, Any]) -> "Grammar":
        values = np.append(0, 2.0 ** (np.arange(1, 256) / _STEPS + _LEAST))
        data = {field.name: model[field.name] for field in fields(cls)}
        grammar = cls(
            **{**data, "counts": values[data["counts"]], "pair_counts": values[data["pair_counts"]]}
        )
        # The kernels check no bounds, so a file's indices are checked here.
        rules, sizes = grammar.rules, grammar.sizes
        place = np.where(rules[:, 2] < 0, rules[:, 0] + len(sizes), rules[:, 0])  # unary rules last
        if not (
            len(sizes) == len(grammar.symbols) > grammar.tags > 0
            and rules[:, :2].min() >= 0
            and -1 <= rules.min() <= rules.max() < len(sizes)
            and (np.diff(place) >= 0).all()
            and 1 == sizes[-1] == sizes.min() <= sizes.max() == grammar.pair_counts.shape[1]
            and grammar.offsets[-1] == len(grammar.counts)
        ):
            raise FluencyError("the grammar is damaged; copy it again, or train a new one")
        return grammar
