"""The pretrained ranker's networks.

The encoder reads a scene once, and then each candidate in its light. The other network sees only
the evidence, so it is not swayed by a turn of phrase.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from fluency.backends.runtime import session
from fluency.core.cores import threads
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


def by_evidence(network: Mapping[str, np.ndarray], evidence: np.ndarray) -> np.ndarray:
    return np.maximum(evidence @ network["first"] + network["bias"], 0) @ network["second"]


class Reader:
    """Each candidate runs alone, so its result does not depend on its rivals."""

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._session = session(model["graph"].tobytes())
        self._tokenizer = Tokenizer.from_str(model["tokenizer"])
        self._heads, self._by_evidence = model["heads"], model["by_evidence"]
        depth, _, _, width = self._session.get_inputs()[-1].shape
        self._nothing = np.zeros((depth, 1, 0, width), np.float32)

    def _run(self, output: str, text: Encoded, memory: np.ndarray) -> np.ndarray:
        given = {name: value[None] for name, value in text._asdict().items()}
        wanted = np.array([len(text.ids) if output == "states" else 1])
        return self._session.run([output], {**given, "memory": memory, "wanted": wanted})[0]

    def _both(self, kind: str, memory: np.ndarray, view: View) -> np.ndarray:
        states = self._run("states", encode_candidate(self._tokenizer, view), memory)[0]
        pooled = np.concatenate([states.mean(0), states[0], view.evidence, [1]])
        return (
            pooled @ self._heads[kind] + by_evidence(self._by_evidence[kind], view.evidence)
        ) / 2

    def logits(self, kind: str, views: Sequence[View]) -> np.ndarray:
        """Candidates × (the overall rating, then each part): the mean of the two networks."""
        found: dict[int, np.ndarray] = {}
        with ThreadPoolExecutor(min(threads(), len(views))) as pool:
            for scene in {view.scene for view in views}:
                memory = self._run(
                    "remembered", encode_scene(self._tokenizer, scene), self._nothing
                )
                own = {i: view for i, view in enumerate(views) if view.scene == scene}
                found |= zip(
                    own, pool.map(partial(self._both, kind, memory), own.values()), strict=True
                )
        return np.array([found[i] for i in range(len(views))])
