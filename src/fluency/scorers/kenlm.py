"""Any ARPA or KenLM binary model, through the kenlm package."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fluency.backends.logprob import LogProbScorer, TokenScores
from fluency.core import bundles
from fluency.core.errors import FluencyError, require
from fluency.core.explanation import locate
from fluency.core.normalising import normalise
from fluency.text.tokens import TOKEN


class KenLm(LogProbScorer):
    """Tokenised as ``ngram`` does. Use ``lowercase=false`` for a cased model."""

    name = "kenlm"
    defaults = {"model": None, "lowercase": True, **LogProbScorer.defaults}
    _training_options = ("model",)

    def _check(self) -> None:
        require("kenlm", "kenlm")

    def _build(self) -> dict[str, Any]:
        path = self._settings["model"]
        if not isinstance(path, str) or not Path(path).is_file():
            cause = f"there is no model file {path}" if path else "kenlm needs a model"
            raise FluencyError(f"{cause}; write kenlm:model=FILE with an ARPA or KenLM binary file")
        return {"files": bundles.pack(Path(path))}

    @cached_property
    def _lm(self) -> Any:
        import kenlm

        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        files = self._model["files"]
        try:
            return kenlm.Model(str(bundles.folder(files, self) / next(iter(files))), config)
        except (OSError, UnicodeDecodeError):
            raise FluencyError(
                f"KenLM cannot read {self._settings['model']}; "
                "give a whole ARPA or KenLM binary model of order 2 or more"
            ) from None

    def _logprobs(self, text: str, unigrams: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
        import kenlm

        text = normalise(text)
        found = TOKEN.findall(text.lower() if self._settings["lowercase"] else text)
        logprobs = np.array([entry[0] for entry in self._lm.full_scores(" ".join(found))])
        found.append("</s>")
        alone = np.zeros(len(found))
        if unigrams:
            nothing, after = kenlm.State(), kenlm.State()
            self._lm.NullContextWrite(nothing)
            alone[:] = [self._lm.BaseScore(nothing, token, after) for token in found]
        return found, logprobs * math.log(10), alone * math.log(10)

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = (self._logprobs(text, self._needs_unigrams) for text in texts)
        p, u, n = np.array([(p.sum(), u.sum(), len(p)) for _, p, u in found]).T
        return p, u, n

    def _shown(self, text: str) -> str:
        return normalise(text)

    def _tokens(self, text: str) -> TokenScores:
        found, logprobs, unigrams = self._logprobs(text, True)
        return TokenScores(found, [*locate(text, found[:-1]), None], logprobs, unigrams)
