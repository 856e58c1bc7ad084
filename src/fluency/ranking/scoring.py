"""The candidates' fluency scores and faults, found once however many features ask for them."""

import threading
from collections.abc import Sequence

import numpy as np

from fluency.core.errors import FluencyError, TextError
from fluency.core.faults import Fault
from fluency.core.normalising import is_blank
from fluency.core.scorer import Scorer
from fluency.ranking.contexts import Context

# Hub models and their tokenizers are shared by the whole process, and a user's scorer may
# keep state. So only one thread is in any of them at a time.
MODELS = threading.RLock()


class Assessor:
    """Results come for every candidate of every context, in order. Equal texts tie exactly."""

    def __init__(self, contexts: Sequence[Context]) -> None:
        self._all = [candidate.text for context in contexts for candidate in context.candidates]
        self._texts = [text for text in dict.fromkeys(self._all) if not is_blank(text)]
        self._assessed: dict[str, tuple[np.ndarray, list[list[Fault]]]] = {}

    def _assess(self, scorer: Scorer) -> tuple[np.ndarray, list[list[Fault]]]:
        with MODELS:
            try:
                if not scorer.diagnoses:
                    return scorer.score(self._texts), []
                if scorer.digest not in self._assessed:
                    self._assessed[scorer.digest] = scorer.assess(self._texts)
                return self._assessed[scorer.digest]
            except TextError as error:
                text = self._texts[error.index]
                raise FluencyError(f"the text {text[:50]!r}… {error.reason}") from None

    def scores(self, scorer: Scorer) -> np.ndarray:
        """A blank text, or one that the scorer could not score, has its ``empty_score``."""
        found = dict(zip(self._texts, self._assess(scorer)[0], strict=True))
        scores = np.array([found.get(text, np.nan) for text in self._all])
        return np.where(np.isnan(scores), scorer.empty_score, scores)

    def faults(self, scorer: Scorer) -> list[list[Fault]]:
        found = dict(zip(self._texts, self._assess(scorer)[1], strict=True))
        return [found.get(text, []) for text in self._all]
