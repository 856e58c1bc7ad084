"""A scorer whose scores and faults can be worked out by hand."""

import re

import numpy as np

from fluency import Fault, Scorer

_FAULTS = {  # kind -> what shows it, and what it costs
    "repetition": (r"\b(\w+) \1\b", 0.6),
    "spelling": (r"\b\w*zz\w*", 0.25),
    "mechanics": (r"^[a-z]| \?$", 0.125),
    "not_a_question": (r"^[^?]*$", 0),
}


class Toy(Scorer):
    """1, less the cost of each fault. A text with "skip" in it gets no score."""

    name = "toy"
    scale = "unit"
    empty_score = 0.0
    batch_size = 3
    diagnoses = True

    def _assess(self, texts):
        scores, faults = [], []
        for text in texts:
            found = [(k, m, c) for k, (x, c) in _FAULTS.items() for m in re.finditer(x, text)]
            scores.append(np.nan if "skip" in text else max(1 - sum(c for *_, c in found), 0))
            faults.append([Fault(kind, *match.span(), 0.9) for kind, match, _ in found])
        return np.array(scores, float), faults

    def _score(self, texts):
        return self._assess(texts)[0]
