"""A shipped encoder, run in 8-bit integers by ONNX Runtime. No graph is ever read from a user's file."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from fluency.backends.heads import WINDOW, Tokens, joined, windows
from fluency.core.cores import threads
from fluency.core.shipped import Shipped

BATCH_TOKENS = 192  # larger batches leave the processor's cache, and gain nothing
WORTH_A_THREAD = 4  # sentences


def session(graph: bytes) -> Any:
    # Unless told before its import, ONNX Runtime keeps an id in the home folder and reports its use.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches are spread over threads instead
    options.enable_mem_pattern = False  # a pattern is kept per shape, and gains nothing
    slower = ["SkipLayerNormFusion"]  # its kernel takes several times as long as the two it joins
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=slower
    )


def _batches(sentences: Sequence[Tokens]) -> Iterator[list[int]]:
    """Only sentences of one length go together, so none is padded or changed by the others."""
    by_length = defaultdict(list)
    for i, tokens in enumerate(sentences):
        by_length[len(tokens.ids)].append(i)
    for length, members in by_length.items():
        size = max(BATCH_TOKENS // length, 1)
        yield from (members[i : i + size] for i in range(0, len(members), size))


class SmallEncoder:
    def __init__(self, graph: bytes, tokenizer: str) -> None:
        self._session, self.tokenizer = session(graph), Tokenizer.from_str(tokenizer)

    def _run(self, ids: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"ids": ids})[0]

    def _states(self, batch: Sequence[Tokens]) -> list[np.ndarray]:
        ids = np.array([tokens.ids for tokens in batch], np.int64)
        if ids.shape[1] < WINDOW:
            return list(self._run(ids))
        pieces = [self._run(ids[:, at]) for at in windows(ids.shape[1])]
        return [joined(own) for own in zip(*pieces, strict=True)]

    def states(self, sentences: Sequence[Tokens]) -> list[np.ndarray]:
        places = list(_batches(sentences))
        batches = [[sentences[i] for i in members] for members in places]
        workers = min(threads(), len(sentences) // WORTH_A_THREAD)
        if workers < 2:
            results = list(map(self._states, batches))
        else:
            with ThreadPoolExecutor(workers) as pool:
                results = list(pool.map(self._states, batches))
        found = dict(zip(chain(*places), chain(*results), strict=True))
        return [found[i] for i in range(len(sentences))]


@cache
def encoder_of(source: Shipped) -> SmallEncoder:
    """Built once per process."""
    return SmallEncoder(source.model["graph"].tobytes(), source.model["tokenizer"])
