"""A scorer for the tests of long jobs. Certain texts make it refuse, crash or wait.

The `probe` fixture installs it, as the entry point "probe", for this process and its children.
"""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np

from fluency import Fault, Scorer
from fluency.core.errors import TextError


class Probe(Scorer):
    """Scores a text by its length; or with ``device=auto``, by the GPUs that Ray gave it."""

    name = "probe"
    defaults = {"offset": 0.0, "device": "cpu"}
    batch_size = 20
    diagnoses = True

    def _score(self, texts):
        folder = Path(os.environ["PROBE"])
        if "REFUSE" in texts:
            raise TextError(texts.index("REFUSE"), "is refused")
        if "CRASH" in texts:
            with open(folder / "crashes", "a") as crashes:
                crashes.write("x")
            os.kill(os.getpid(), signal.SIGKILL)
        if "HOG" in texts:
            np.empty(2**60, np.uint8)
        if (folder / "gate").exists() and (folder / "gate").read_text() in texts:
            (folder / "gate").unlink()
            (folder / f"waiting-{os.getpid()}").touch()
            time.sleep(3600)
        with open(folder / "scored", "a") as scored:
            scored.write("x" * len(texts))
        if self.uses_gpu:
            import ray

            return np.full(len(texts), len(ray.get_gpu_ids()))
        return np.array([len(text) / 7 + self.settings["offset"] for text in texts])

    def _assess(self, texts):
        doubled = [re.finditer(r"\b(\w+) \1\b", text) for text in texts]
        faults = [[Fault("repetition", *m.span(), 0.75) for m in found] for found in doubled]
        return self._score(texts), faults
