"""Interpolated modified Kneser-Ney (Chen and Goodman), on arrays.

An n-gram's key is ``position of its prefix among the (n−1)-grams × vocabulary size + last
word``, so each order is one sorted array, and a batch is looked up by binary search.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fluency.core.arrays import find, starts_of

SPECIAL = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)
FALLBACK = (0.0, 0.5, 1.0, 1.5)  # discounts for a corpus too small to estimate them from


def bounded(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Consecutive texts' ids, with <s> before and </s> after each."""
    starts = starts_of(lengths + 2)
    stream = np.full(starts[-1], EOS, np.int64)
    stream[starts[:-1]] = BOS
    stream[np.arange(len(ids)) + 2 * np.repeat(np.arange(len(lengths)), lengths) + 1] = ids
    return stream


def _extend(previous: np.ndarray, stream: np.ndarray, size: int) -> np.ndarray:
    """The key of the next longer n-gram that ends at each position, or -1."""
    prefix = np.concatenate([[-1], previous[:-1]])
    return np.where((prefix >= 0) & (stream != BOS), prefix * size + stream, -1)


def count(stream: np.ndarray, size: int, order: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The sorted keys and the counts of each order."""
    keys, counts = [np.arange(size)], [np.bincount(stream, minlength=size)]
    at = stream
    for _ in range(1, order):
        longer = _extend(at, stream, size)
        distinct, totals = np.unique(longer[longer >= 0], return_counts=True)
        keys.append(distinct)
        counts.append(totals)
        at = find(distinct, longer)
    return keys, counts


def positions(keys: Sequence[np.ndarray], stream: np.ndarray) -> list[np.ndarray]:
    """For each order, where the n-gram that ends at each token lies in ``keys``, or -1."""
    found = [stream]
    for table in keys[1:]:
        found.append(find(table, _extend(found[-1], stream, len(keys[0]))))
    return found


def _discounts(counts: np.ndarray) -> np.ndarray:
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if not n[1:5].all():
        return np.array(FALLBACK)
    y = n[1] / (n[1] + 2 * n[2])
    found = np.array([0.0] + [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)])
    return found if (found[1:] > 0).all() else np.array(FALLBACK)


@dataclass(frozen=True)
class KneserNey:
    """Natural-log probabilities and back-off weights per order, as in an ARPA file."""

    keys: Sequence[np.ndarray]
    logprobs: list[np.ndarray]
    backoffs: list[np.ndarray]

    @classmethod
    def estimate(cls, keys: Sequence[np.ndarray], counts: Sequence[np.ndarray]) -> "KneserNey":
        size, order = len(keys[0]), len(keys)
        prefixes, suffixes = [np.zeros(size, np.int64)], [np.zeros(size, np.int64)]
        initial = [keys[0] == BOS]
        for k in range(1, order):
            prefix, word = np.divmod(keys[k], size)
            shorter = word if k == 1 else find(keys[k - 1], suffixes[-1][prefix] * size + word)
            prefixes.append(prefix)
            suffixes.append(shorter)
            initial.append(initial[-1][prefix])

        # One share for each word but <s>, and one for <unk>.
        probability = np.array([1 / np.count_nonzero(counts[0])])
        logprobs, backoffs = [], []
        for k in range(order):
            adjusted = np.array(counts[k], np.int64)
            if k + 1 < order:  # lower orders count distinct predecessors, which <s> cannot have
                predecessors = np.bincount(
                    suffixes[k + 1][counts[k + 1] > 0], minlength=len(adjusted)
                )
                adjusted = np.where(initial[k], adjusted, predecessors)
            if k == 0:
                adjusted[BOS] = 0
            discount = _discounts(adjusted)[np.minimum(adjusted, 3)]
            total = np.bincount(prefixes[k], adjusted, len(probability))
            spare = np.bincount(prefixes[k], discount, len(probability))
            weight = np.where(total > 0, spare / np.maximum(total, 1), 1.0)
            own = (adjusted - discount) / np.maximum(total, 1)[prefixes[k]]
            probability = own + weight[prefixes[k]] * probability[suffixes[k]]
            logprobs.append(np.log(probability))
            backoffs.append(np.log(weight))
        return cls(keys, logprobs, backoffs[1:])

    def token_logprobs(self, stream: np.ndarray) -> np.ndarray:
        """ln P(token | the tokens before it) at each position of a bounded stream; 0 at <s>."""
        found = positions(self.keys, stream)
        result = self.logprobs[0][stream]
        for k in range(1, len(found)):
            context = np.concatenate([[-1], found[k - 1][:-1]])
            result[context >= 0] += self.backoffs[k - 1][context[context >= 0]]
            result[found[k] >= 0] = self.logprobs[k][found[k][found[k] >= 0]]
        return np.where(stream == BOS, 0.0, result)

    def arpa(self, vocabulary: Sequence[str]) -> Iterator[str]:
        """The lines of an ARPA file, in base 10."""
        yield "\\data\\\n"
        yield from (f"ngram {k + 1}={len(keys)}\n" for k, keys in enumerate(self.keys))
        names = list(vocabulary)
        for k, keys in enumerate(self.keys):
            logprobs = self.logprobs[k] / np.log(10)
            if k:
                pairs = zip(*np.divmod(keys, len(vocabulary)), strict=True)
                names = [f"{names[prefix]} {vocabulary[word]}" for prefix, word in pairs]
            else:
                logprobs[BOS] = -99
            yield f"\n\\{k + 1}-grams:\n"
            for i, name in enumerate(names):
                backoff = (
                    f"\t{self.backoffs[k][i] / np.log(10):.9g}" if k < len(self.backoffs) else ""
                )
                yield f"{logprobs[i]:.9g}\t{name}{backoff}\n"
        yield "\n\\end\\\n"


def frequencies(counts: np.ndarray) -> np.ndarray:
    """Each word's log relative frequency, discounted to leave a share for <unk>."""
    return KneserNey.estimate([np.arange(len(counts))], [counts]).logprobs[0]
