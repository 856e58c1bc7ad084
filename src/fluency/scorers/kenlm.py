"""Any ARPA or KenLM binary model, through the kenlm package."""

import math
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fluency.backends import kneser_ney as kn
from fluency.backends.logprob import BackOffScorer, TokenScores, english_unigrams
from fluency.core import bundles
from fluency.core.errors import FluencyError, require
from fluency.core.explanation import locate
from fluency.core.normalising import normalise
from fluency.corpora.texts import read_corpus
from fluency.text.tokens import TOKEN

END = "</s>"
END_FREQUENCY = 1 / 20  # a sentence of general English has about 20 tokens


class KenLm(BackOffScorer):
    """Tokenised as ``ngram`` does. Use ``lowercase=false`` for a cased model.

    A model's file holds no counts. So u is counted in the corpus that ``frequencies`` names,
    or else is general English.
    """

    name = "kenlm"
    defaults = {"model": None, "lowercase": True, "frequencies": None, **BackOffScorer.defaults}
    _training_options = ("model", "frequencies")

    def _check(self) -> None:
        super()._check()
        require("kenlm", "kenlm")

    def _build(self) -> dict[str, Any]:
        path = self._settings["model"]
        if not isinstance(path, str) or not Path(path).is_file():
            cause = f"there is no model file {path}" if path else "kenlm needs a model"
            raise FluencyError(f"{cause}; write kenlm:model=FILE with an ARPA or KenLM binary file")
        model: dict[str, Any] = {"files": bundles.pack(Path(path))}
        if self._settings["frequencies"] is not None:
            texts = read_corpus(self._settings["frequencies"])
            counts = Counter(token for text in texts for token in self._split(text))
            model["vocabulary"] = [*kn.SPECIAL, *counts]
            model["counts"] = np.array([0, len(texts), len(texts), *counts.values()])
        return model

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

    @cached_property
    def _counted(self) -> dict[str, float]:
        logprobs = kn.frequencies(self._model["counts"]).tolist()
        return dict(zip(self._model["vocabulary"], logprobs, strict=True))

    def _split(self, text: str) -> list[str]:
        text = normalise(text)
        return TOKEN.findall(text.lower() if self._settings["lowercase"] else text)

    def _lowest_order(self, tokens: list[str]) -> np.ndarray:
        import kenlm

        nothing, after = kenlm.State(), kenlm.State()
        self._lm.NullContextWrite(nothing)
        return np.array([self._lm.BaseScore(nothing, t, after) for t in tokens]) * math.log(10)

    def _unigrams(self, tokens: list[str]) -> np.ndarray:
        """``tokens`` end in </s>."""
        if self._settings["unigrams"] == "model":
            return self._lowest_order(tokens)
        if "counts" in self._model:
            unknown = self._counted[kn.SPECIAL[kn.UNK]]
            return np.array([self._counted.get(token, unknown) for token in tokens])
        english = np.append(english_unigrams(tokens[:-1]), math.log(END_FREQUENCY))
        # The model reads a word that it lacks as <unk>. Unless u does too, nonsense gains.
        known = [token in self._lm for token in tokens]
        return np.where(known, english, self._lowest_order(tokens))

    def _logprobs(self, text: str, unigrams: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
        found = self._split(text)
        logprobs = np.array([entry[0] for entry in self._lm.full_scores(" ".join(found))])
        found.append(END)
        alone = self._unigrams(found) if unigrams else np.zeros(len(found))
        return found, logprobs * math.log(10), alone

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = (self._logprobs(text, self._needs_unigrams) for text in texts)
        p, u, n = np.array([(p.sum(), u.sum(), len(p)) for _, p, u in found]).T
        return p, u, n

    def _shown(self, text: str) -> str:
        return normalise(text)

    def _tokens(self, text: str) -> TokenScores:
        found, logprobs, unigrams = self._logprobs(text, True)
        return TokenScores(found, [*locate(text, found[:-1]), None], logprobs, unigrams)
