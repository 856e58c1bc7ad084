"""The pretrained ranker's encoder. It reads a scene once, and then each candidate in its light."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from fluency.backends.runtime import session
from fluency.ranking.pretrained.views import MARKS, Piece, View

LONGEST, LONGEST_SCENE = 96, 224  # tokens; a scene's positions follow the longest candidate's


class Encoded(NamedTuple):
    ids: np.ndarray
    marks: np.ndarray
    places: np.ndarray


def _encoded(tokenizer: Any, words: Sequence[str], marks: np.ndarray, most: int) -> Encoded:
    """Between start and end tokens. Too long a text loses its middle."""
    found = tokenizer.encode(list(words), is_pretokenized=True)
    owners = [len(words) if word is None else word for word in found.word_ids]
    kept = np.arange(len(owners))
    if len(kept) > most:
        kept = np.concatenate([kept[: most // 2], kept[-most // 2 :]])
    padded = np.vstack([marks, np.zeros((1, len(MARKS)), np.float32)])
    return Encoded(np.array(found.ids, np.int64)[kept], padded[owners][kept], np.arange(len(kept)))


def encode_candidate(tokenizer: Any, view: View) -> Encoded:
    return _encoded(tokenizer, view.tokens, view.marks, LONGEST)


def encode_scene(tokenizer: Any, scene: Sequence[Piece]) -> Encoded:
    rows = [[mark in roles for mark in MARKS] for words, roles in scene for _ in words]
    marks = np.array(rows, np.float32).reshape(-1, len(MARKS))
    found = _encoded(tokenizer, [w for words, _ in scene for w in words], marks, LONGEST_SCENE)
    return found._replace(places=found.places + LONGEST)


class Reader:
    """Each candidate runs alone, so its result does not depend on its rivals."""

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._session = session(model["graph"].tobytes())
        self._tokenizer = Tokenizer.from_str(model["tokenizer"])
        self._heads = model["heads"]
        depth, _, _, width = self._session.get_inputs()[-1].shape
        self._nothing = np.zeros((depth, 1, 0, width), np.float32)

    def _run(self, output: str, text: Encoded, memory: np.ndarray) -> np.ndarray:
        given = {name: value[None] for name, value in text._asdict().items()}
        return self._session.run([output], {**given, "memory": memory})[0]

    def logits(self, kind: str, views: Sequence[View]) -> np.ndarray:
        """Candidates × (the overall rating, then each part)."""
        pooled = {}
        for scene in {view.scene for view in views}:
            memory = self._run("remembered", encode_scene(self._tokenizer, scene), self._nothing)
            for i, view in enumerate(views):
                if view.scene == scene:
                    states = self._run("states", encode_candidate(self._tokenizer, view), memory)[0]
                    pooled[i] = np.concatenate([states.mean(0), states[0], view.evidence, [1]])
        return np.array([pooled[i] @ self._heads[kind] for i in range(len(views))])
