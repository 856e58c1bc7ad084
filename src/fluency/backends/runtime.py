"""A shipped encoder, run in 8-bit integers by ONNX Runtime. No graph is ever read from a user's file."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from fluency.backends.heads import WINDOW, Tokens, joined, windows
from fluency.core.cores import threads
from fluency.core.shipped import Shipped

WORTH_A_THREAD = 4  # sentences


class SmallEncoder:
    """Each sentence runs alone. In a batch, its rounding to 8 bits would depend on its neighbours."""

    def __init__(self, graph: bytes, tokenizer: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # sentences are spread over threads instead
        options.enable_mem_pattern = False  # a pattern is kept per length, and gains nothing
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_str(tokenizer)

    def _run(self, ids: np.ndarray, capitals: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"ids": ids[None], "capitals": capitals[None]})[0][0]

    def _states(self, tokens: Tokens) -> np.ndarray:
        ids = np.array(tokens.ids, np.int64)
        if len(ids) < WINDOW:
            return self._run(ids, tokens.capitals)
        return joined([self._run(ids[at], tokens.capitals[at]) for at in windows(len(ids))])

    def states(self, sentences: Sequence[Tokens]) -> list[np.ndarray]:
        workers = min(threads(), len(sentences) // WORTH_A_THREAD)
        if workers < 2:
            return [self._states(tokens) for tokens in sentences]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(self._states, sentences))


@cache
def encoder_of(source: Shipped) -> SmallEncoder:
    """Built once per process."""
    return SmallEncoder(source.model["graph"].tobytes(), source.model["tokenizer"])
