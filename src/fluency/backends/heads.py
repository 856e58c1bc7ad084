"""From an encoder's states to a sentence's score, its kinds of fault, and where they lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fluency.core.faults import KINDS, NOT_A_QUESTION

WINDOW = 256  # tokens; a longer sentence is read in pieces
SOUND = KINDS.index(NOT_A_QUESTION)  # no word has that fault, so its column means "no fault here"


@dataclass
class Tokens:
    """A sentence as an encoder takes it, between its start and end tokens."""

    text: str
    encoding: Any

    @cached_property
    def ids(self) -> list[int]:
        return self.encoding.ids

    @cached_property
    def words(self) -> np.ndarray:
        """Which of the text's words each token is part of, or -1."""
        spaces = [i for i, character in enumerate(self.text) if character == " "]
        ends = np.array([end for _, end in self.encoding.offsets])
        return np.where(self.encoding.special_tokens_mask, -1, np.searchsorted(spaces, ends))


def tokenise(tokenizer: Any, texts: Sequence[str]) -> list[Tokens]:
    tokenizer.encode_special_tokens = True  # so a "[SEP]" or "</s>" in the text is only text
    return list(map(Tokens, texts, map(tokenizer.encode, texts)))


def windows(length: int) -> list[np.ndarray]:
    """The positions to read at once. Each piece has the sentence's start and end tokens."""
    inner = np.arange(1, length - 1)
    pieces = np.array_split(inner, 1 + len(inner) // WINDOW)
    return [np.concatenate([[0], piece, [length - 1]]) for piece in pieces]


def joined(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """The windows' states as one sentence's."""
    return np.concatenate([pieces[0][:1], *(piece[1:-1] for piece in pieces), pieces[-1][-1:]])


class Judgement(NamedTuple):
    """What the heads make of one sentence."""

    logits: np.ndarray  # of its being fit to send, then of each of KINDS
    odds: np.ndarray  # tokens × KINDS: the log-odds of each fault against none
    state: np.ndarray


def judge(heads: Mapping[str, np.ndarray], states: np.ndarray) -> Judgement:
    """``states`` is tokens × width. Each head's last row is its bias."""
    words = states @ heads["word"][:-1] + heads["word"][-1]
    odds = words - words[:, SOUND, None]
    totals = np.exp(odds[:, :SOUND], dtype=np.float64).sum(0)
    mean = states.mean(0)
    pooled = np.concatenate([mean, states[0], np.log(totals), [np.log(totals.sum()), 1]])
    return Judgement(pooled @ heads["sentence"], odds, mean)
