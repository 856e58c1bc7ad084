"""The Kneser-Ney n-gram scorer."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fluency.backends import kneser_ney as kn
from fluency.backends.logprob import BackOffScorer, TokenScores
from fluency.backends.trained import training_record
from fluency.core.arrays import starts_of
from fluency.core.errors import FluencyError
from fluency.core.explanation import locate
from fluency.core.files import replacing
from fluency.core.normalising import normalise
from fluency.corpora.texts import read_corpus
from fluency.text.tokens import Vocabulary, encode, fingerprints, tokens

MAX_ORDER = 6  # KenLM's own default limit
FOLDS = 20  # each re-estimate lacks only a twentieth of the rows, so is near leave-one-out
WEAK = 0.5  # nats: backing off all the way leaves a token about this far below its lowest order


class Ngram(BackOffScorer):
    """ln P of the lower-cased words and punctuation marks and a final </s>, given <s>."""

    name = "ngram"
    defaults = {"corpus": None, "order": 3, **BackOffScorer.defaults}
    _training_options = ("corpus", "order")

    def _build(self) -> dict[str, Any]:
        order = self._settings["order"]
        if not 1 <= order <= MAX_ORDER:
            raise FluencyError(f"order must be from 1 to {MAX_ORDER}, not {order}")
        if self._settings["corpus"] is None:
            model = self._use("ngram")
            if order > len(model["keys"]):
                raise FluencyError(
                    f"the shipped counts stop at order {len(model['keys'])}; give corpus=FILE"
                )
            return {**model, "keys": model["keys"][:order], "counts": model["counts"][:order]}
        texts = read_corpus(self._settings["corpus"])
        batch = encode(texts, punctuation=True)
        vocabulary = [*kn.SPECIAL, *batch.vocabulary]
        stream = kn.bounded(batch.ids + len(kn.SPECIAL), batch.lengths)
        keys, counts = kn.count(stream, len(vocabulary), order)
        model = {"vocabulary": vocabulary, "keys": keys, "counts": counts}
        return {**model, **training_record(fingerprints(texts))}

    @cached_property
    def _index(self) -> Vocabulary:
        return Vocabulary(self._model["vocabulary"])

    @cached_property
    def _lm(self) -> kn.KneserNey:
        return kn.KneserNey.estimate(self._model["keys"], self._model["counts"])

    @cached_property
    def _unigrams(self) -> np.ndarray:
        if self._settings["unigrams"] == "model":
            return self._lm.logprobs[0]
        return kn.frequencies(self._model["counts"][0])

    def _stream(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        batch = encode(texts, punctuation=True)
        return kn.bounded(batch.lookup(self._index, kn.UNK), batch.lengths), batch.lengths

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        stream, lengths = self._stream(texts)
        starts = starts_of(lengths + 2)[:-1]
        p = np.add.reduceat(self._lm.token_logprobs(stream), starts)
        u = np.add.reduceat(np.where(stream == kn.BOS, 0, self._unigrams[stream]), starts)
        return p, u, lengths + 1

    def _shown(self, text: str) -> str:
        return normalise(text)

    def _tokens(self, text: str) -> TokenScores:
        stream, _ = self._stream([text])
        found = tokens(text)
        logprobs, unigrams = self._lm.token_logprobs(stream), self._unigrams[stream]
        return TokenScores(
            [*found, "</s>"], [*locate(text, found), None], logprobs[1:], unigrams[1:]
        )

    def _weak(self, found: TokenScores) -> np.ndarray:
        ids = [self._index.get(label, kn.UNK) for label in found.labels]
        return found.logprobs < self._lm.logprobs[0][ids] - WEAK

    def _score_unseen(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
        """Re-estimating for every row would be quadratic, so rows are left out in folds."""
        scores = np.empty((len(rows), len(rows[0])))
        for fold in range(min(FOLDS, len(rows))):
            texts = [text for row in rows[fold::FOLDS] for text in row]
            distinct = [texts[i] for i in np.unique(fingerprints(texts), return_index=True)[1]]
            held_out = [
                t for t, n in zip(distinct, self.copies(distinct), strict=True) for _ in range(n)
            ]
            found = kn.positions(self._model["keys"], self._stream(held_out)[0])
            counts = [
                np.maximum(full - np.bincount(at[at >= 0], minlength=len(full)), 0)
                for full, at in zip(self._model["counts"], found, strict=True)
            ]
            counts[0][[kn.BOS, kn.EOS]] = np.maximum(counts[0][[kn.BOS, kn.EOS]], 1)
            rest = self.restore(
                {"settings": self._settings, "model": {**self._model, "counts": counts}}
            )
            scores[fold::FOLDS] = rest.score(texts).reshape(-1, scores.shape[1])
        return scores

    def write_arpa(self, path: str | os.PathLike[str]) -> None:
        """Write the model in ARPA format. KenLM reads orders of 2 and more."""
        with (
            replacing(path) as temporary,
            open(temporary, "w", encoding="utf-8", newline="") as out,
        ):
            out.writelines(self._lm.arpa(self._model["vocabulary"]))
