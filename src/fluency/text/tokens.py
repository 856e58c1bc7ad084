"""Words and tokens, of one text or of a large batch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from fluency.core.arrays import starts_of
from fluency.core.normalising import fold, normalise

WORD = re.compile(r"[^\W_]+(?:(?:['-]|(?<=\d)[.,](?=\d))[^\W_]+)*")
TOKEN = re.compile(rf"{WORD.pattern}|\S")
_WORD_OR_BREAK = re.compile(rf"{WORD.pattern}|\n")
_TOKEN_OR_BREAK = re.compile(rf"{TOKEN.pattern}|\n")
DICT_COST = 4  # of a look-up in Python, in words that Arrow hashes; and Arrow hashes them all


def words(text: str) -> list[str]:
    """The lower-cased words, without punctuation."""
    return WORD.findall(fold(text).lower())


def tokens(text: str) -> list[str]:
    """The lower-cased words and punctuation marks."""
    return TOKEN.findall(fold(text).lower())


@dataclass(frozen=True)
class Encoded:
    """A batch of tokenised texts: text ``i`` is ``ids[offsets[i]:offsets[i + 1]]``."""

    distinct: Any  # the vocabulary, as an Arrow array
    ids: np.ndarray
    offsets: np.ndarray

    @cached_property
    def vocabulary(self) -> list[str]:
        return self.distinct.to_pylist()

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The text that each token belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.lengths)

    def lookup(self, vocabulary: "Vocabulary", missing: int) -> np.ndarray:
        """The tokens' ids in another vocabulary."""
        import pyarrow.compute as pc

        if DICT_COST * len(self.distinct) < len(vocabulary):
            found = np.array([vocabulary.get(word, missing) for word in self.vocabulary])
        else:
            found = pc.index_in(self.distinct, vocabulary.arrow).fill_null(missing).to_numpy()
        return found.astype(np.int64)[self.ids]


class Vocabulary(dict[str, int]):
    """Each word's position in a list."""

    def __init__(self, listed: Sequence[str]) -> None:
        import pyarrow as pa

        super().__init__(zip(listed, range(len(listed)), strict=True))
        self.arrow = pa.array(listed, pa.large_string())


def encode(texts: Sequence[str], *, punctuation: bool) -> Encoded:
    """``tokens`` (or ``words``) of a whole batch, with no Python object made per token.

    No token crosses a space. So Arrow splits on spaces, and the regular expression
    sees each distinct piece once, and only if it is more than a plain word.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        array = pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # a lone surrogate
        array = pa.array([normalise(t) for t in texts], pa.large_string())
    split = pc.ascii_split_whitespace(pc.ascii_lower(array))
    pieces = split.values.dictionary_encode()
    known = pieces.dictionary if punctuation else pc.ascii_trim(pieces.dictionary, '?.,!;:"()')
    plain = pc.ascii_is_alnum(known)  # these are one token each, as they stand
    pattern = _TOKEN_OR_BREAK if punctuation else _WORD_OR_BREAK
    others = [*known.filter(pc.invert(plain)).to_pylist(), ""]
    found = pa.array(["\n", *pattern.findall(fold("\n".join(others)).lower())], pa.large_string())
    distinct = pa.concat_arrays([found, known.filter(plain)]).dictionary_encode()
    flat = distinct.indices.to_numpy()[1:].astype(np.int64) - 1  # -1 ends one of the others
    plain = plain.to_numpy(zero_copy_only=False)
    ends, sizes = np.empty(len(known), np.int64), np.ones(len(known), np.int64)
    ends[~plain] = np.flatnonzero(flat < 0)
    sizes[~plain] = np.diff(ends[~plain], prepend=-1) - 1
    ends[plain] = np.arange(len(found), len(flat) + 1)
    piece = pieces.indices.to_numpy().astype(np.int64)
    sizes = sizes[piece]
    starts = starts_of(sizes)
    ids = flat[np.repeat(ends[piece] - starts[1:], sizes) + np.arange(starts[-1])]
    return Encoded(distinct.dictionary[1:], ids, starts[split.offsets.to_numpy()])


def fingerprints(texts: Sequence[str] | Encoded) -> np.ndarray:
    """A 64-bit hash of each text's words. Model files store these, so it must never change."""
    batch = texts if isinstance(texts, Encoded) else encode(texts, punctuation=False)
    digests = b"".join(blake2b(w.encode(), digest_size=8).digest() for w in batch.vocabulary)
    place = np.arange(len(batch.ids)) - np.repeat(batch.offsets[:-1], batch.lengths)
    mixed = np.frombuffer(digests, "<u8")[batch.ids] + place.astype(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(multiplier)
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed, dtype=np.uint64)])
    return np.diff(totals[batch.offsets])
