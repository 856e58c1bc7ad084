"""What ``fast`` sees of each token. Saved scorers depend on every column, so none may change."""

from collections.abc import Mapping
from functools import lru_cache
from zlib import crc32

import numpy as np

from fluency.grammar.parser import Parse
from fluency.grammar.trees import Node
from fluency.text.morphology import readings

BUCKETS = (
    0,
    1024,
    256,
    256,
    256,
)  # the word, then hashes of: its ending, tag, phrases opened and closed
NUMBERS = 32
_READINGS = ("NN", "NNS", "VB", "VBD", "VBN", "VBG", "VBZ", "JJ", "JJR", "RB")


def _hash(text: str, buckets: int) -> int:
    return crc32(text.encode()) % buckets


@lru_cache(65_536)
def _word(word: str) -> tuple[str, int, tuple[float, ...]]:
    """The word's stem, its ending, and what dictionaries say of it."""
    from wordfreq import zipf_frequency

    lower = word.lower()
    found = readings(lower)
    zipf = zipf_frequency(lower[:40], "en")
    shape = (word[0].isupper(), word[0].isdigit(), not word[0].isalnum(), word[1:].isupper())
    stem = min(found.values(), key=len, default=lower)
    numbers = (*(tag in found for tag in _READINGS), *shape, zipf / 4 - 1, zipf < 2)
    return stem, _hash(lower[-3:], BUCKETS[1]) if found else 0, tuple(map(float, numbers))


def _structure(tree: Node) -> list[tuple[str, list[str], list[str], int]]:
    """Each leaf's tag, the phrases that it opens and closes (widest first), and its depth."""
    leaves = []

    def visit(node: Node, opens: list[str], closes: list[str], depth: int) -> None:
        if node.word:
            leaves.append((node.label, opens, closes, depth))
        for i, child in enumerate(node.children):
            first, last = i == 0, i == len(node.children) - 1
            visit(
                child,
                [*opens, node.label] if first else [],
                [*closes, node.label] if last else [],
                depth + 1,
            )

    for piece in tree.children:
        visit(piece, [], [], 0)
    return leaves


def token_features(parse: Parse, vocabulary: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Tokens × categories, and tokens × numbers."""
    words = [leaf.word for leaf in parse.tree.leaves()]
    known = [_word(word) for word in words]
    stems, n = [stem for stem, _, _ in known], len(words)
    repeats = []  # whether the 1, 2 or 3 tokens that end here ended earlier too
    for size in (1, 2, 3):
        first: dict[tuple[str, ...], int] = {}
        grams = (tuple(stems[max(i + 1 - size, 0) : i + 1]) for i in range(n))
        repeats.append([first.setdefault(gram, i) < i for i, gram in enumerate(grams)])
    gain = float(parse.gains.sum())
    whole = (
        parse.question,
        np.tanh(gain / n / 2),
        np.tanh((parse.total - parse.best) / 4),
        np.tanh((parse.total - parse.coarse) / 8),
        np.tanh((parse.total - parse.coarse) / n),
        np.tanh(gain / 30),
    )
    categories, numbers = [], []
    leaves = zip(
        words, known, _structure(parse.tree), parse.gains.clip(-8, 6).tolist(), strict=True
    )
    for i, (word, (stem, ending, facts), (tag, opens, closes, depth), own) in enumerate(leaves):
        labels = (tag, " ".join(opens[:2]), " ".join(closes[-2:]))
        categories.append(
            [vocabulary.get(word.lower(), 0), ending, *(_hash(x, 256) for x in labels)]
        )
        again = (*(column[i] for column in repeats), i > 0 and stem == stems[i - 1])
        numbers.append(
            [
                *facts,
                *again,
                own / 3,
                min(depth, 12) / 6,
                min(len(closes), 6) / 3,
                len(opens) / 2,
                i == 0,
                i == n - 1,
                *whole,
            ]
        )
    return np.array(categories), np.array(numbers, np.float32)
