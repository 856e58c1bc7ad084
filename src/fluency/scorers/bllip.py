"""The parser that Wilson used, through bllipparser."""

import json
import math
import subprocess
import sys
import threading
import warnings
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fluency.backends import bllip_worker
from fluency.backends.logprob import LogProbScorer, english_unigrams
from fluency.core import bundles
from fluency.core.errors import FluencyError, FluencyWarning, TextError, require
from fluency.core.explanation import Part
from fluency.core.normalising import tidy
from fluency.grammar.trees import tokenise
from fluency.text.tokens import WORD

MAX_TOKENS = 397  # the parser's chart has a fixed size, and a longer text crashes it
MAX_WORD = 200  # bytes; the parser copies words into buffers of a fixed size


class _Worker:
    """A child process that is started when needed, and again if it dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._child: Any = None
        self._lock = threading.Lock()

    def _start(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", bllip_worker.__file__, self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._stop = weakref.finalize(self, _end, self._child)
        if not self._child.stdout.readline():
            self._stop()
            raise FluencyError("Charniak's parser cannot load this model; copy its folder again")

    def parse(self, tokens: list[str]) -> tuple[float, str] | None:
        """The best parse's base-2 score and its brackets, or None if the parser finds none."""
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self._start()
            reply = ""
            try:
                with suppress(BrokenPipeError):
                    print(json.dumps(tokens), file=self._child.stdin, flush=True)
                    reply = self._child.stdout.readline()
            finally:
                if not reply:  # after an interrupt, a late reply would go to the next text
                    self._stop()
            return json.loads(reply or "null")


def _end(child: "subprocess.Popen[str]") -> None:
    child.kill()
    with suppress(OSError):
        child.communicate()


class Bllip(LogProbScorer):
    """ln P(best tree, tokens). n counts words, and u is from general English."""

    name = "bllip"
    defaults = {"model": None, **LogProbScorer.defaults}
    _training_options = ("model",)
    batch_size = 32

    def _check(self) -> None:
        super()._check()
        require("bllip", "bllipparser")

    def _build(self) -> dict[str, Any]:
        given = self._settings["model"]
        for folder in (Path(str(given)) / "parser", Path(str(given))):
            if (folder / "terms.txt").is_file():
                return {"files": bundles.pack(folder)}
        cause = f"{given} holds no parser model" if given else "bllip needs a model"
        raise FluencyError(
            f"{cause}; write bllip:model=DIR, with a folder such as NLTK's bllip_wsj_no_aux"
        )

    def _parse(self, tokens: list[str]) -> tuple[float, str] | None:
        if "_worker" not in vars(self):
            self._worker = _Worker(bundles.folder(self._model["files"], self))
        return self._worker.parse(tokens)

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        texts = [tidy(text) for text in texts]
        sentences = [tuple(tokenise(text)[0]) for text in texts]
        for index, tokens in enumerate(sentences):
            if len(tokens) > MAX_TOKENS:
                raise TextError(index, f"has {len(tokens):,} tokens; bllip takes {MAX_TOKENS}")
            if max(len(token.encode()) for token in tokens) > MAX_WORD:
                raise TextError(index, f"has a word of over {MAX_WORD} bytes, the limit for bllip")
        found = {tokens: self._parse(list(tokens)) for tokens in set(sentences)}
        if None in found.values():
            message = "bllip found no parse for some texts, which scored -inf"
            warnings.warn(message, FluencyWarning, stacklevel=4)
        parses = [found[tokens] for tokens in sentences]
        p = np.array([parse[0] if parse else -math.inf for parse in parses]) * math.log(2)
        unigrams = [english_unigrams(WORD.findall(text) or ["?"]) for text in texts]
        return p, np.array([u.sum() for u in unigrams]), np.array([len(u) for u in unigrams])

    def _explain(self, text: str) -> list[Part]:
        return self._by_deletion(text)  # the parser gives no score per word
