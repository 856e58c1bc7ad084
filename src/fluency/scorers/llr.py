"""Wilson's measure: the sum of Dunning's log-likelihood ratios over a text's bigrams."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fluency.backends.trained import Trained, training_record
from fluency.core.arrays import find
from fluency.core.errors import FluencyError
from fluency.core.explanation import Part, locate
from fluency.core.normalising import normalise
from fluency.corpora.texts import read_corpus
from fluency.text.tokens import Encoded, Vocabulary, encode, fingerprints, words


def dunning(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: Any) -> np.ndarray:
    """G² = 2 Σ O ln(O/E) of each bigram's 2×2 table, negative where it is rarer than chance.

    ``first`` and ``second`` count the two words *in those positions of a bigram*. Plain
    word counts can make a cell negative. An unseen bigram gets 0.
    """
    both, first, second = (np.asarray(x, np.float64) for x in (both, first, second))
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    g2 = np.zeros(len(both))
    with np.errstate(divide="ignore", invalid="ignore"):
        for observed, row, column in cells:
            g2 += np.where(observed > 0, observed * np.log(observed * total / (row * column)), 0.0)
    return np.where(both > 0, 2 * np.maximum(g2, 0) * np.sign(both * total - first * second), 0.0)


def _bigrams(batch: Encoded, ids: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The key and the text of each bigram of known words."""
    owners = batch.owners
    keep = (owners[1:] == owners[:-1]) & (ids[1:] >= 0) & (ids[:-1] >= 0)
    return (ids[:-1] * size + ids[1:])[keep], owners[1:][keep]


class Llr(Trained):
    """Bigrams are of lower-cased words, with no punctuation and no boundary tokens."""

    name = "llr"
    defaults = {"corpus": None, "signed": False, "norm": "sum", "leave_one_out": False}
    empty_score = 0.0
    _choices = {"norm": ("sum", "mean")}
    _training_options = ("corpus",)

    def _build(self) -> dict[str, Any]:
        if self._settings["corpus"] is None:
            return self._use("llr")
        batch = encode(read_corpus(self._settings["corpus"]), punctuation=False)
        keys, _ = _bigrams(batch, batch.ids, len(batch.vocabulary))
        if not len(keys):
            raise FluencyError("the corpus has no bigrams; it needs a text of two words or more")
        keys, counts = np.unique(keys, return_counts=True)
        model = {"vocabulary": batch.vocabulary, "keys": keys, "counts": counts}
        return {**model, **training_record(fingerprints(batch))}

    @cached_property
    def _index(self) -> Vocabulary:
        return Vocabulary(self._model["vocabulary"])

    @cached_property
    def _tables(self) -> np.ndarray:
        """The arguments of ``dunning``, as rows, with a column per known bigram."""
        counts = self._model["counts"]
        first, second = np.divmod(self._model["keys"], len(self._index))
        margins = [np.bincount(side, counts)[side] for side in (first, second)]
        return np.stack([counts, *margins, np.full(len(counts), counts.sum())])

    @cached_property
    def _ratios(self) -> np.ndarray:
        """Each known bigram's ratio, then the 0 that position -1 finds."""
        return np.append(self._signed(dunning(*self._tables)), 0.0)

    def _signed(self, ratios: np.ndarray) -> np.ndarray:
        return ratios if self._settings["signed"] else np.abs(ratios)

    def _divisor(self, bigrams: Any) -> Any:
        return np.maximum(bigrams, 1) if self._settings["norm"] == "mean" else 1

    def _score(self, texts: list[str]) -> np.ndarray:
        batch = encode(texts, punctuation=False)
        keys, owners = _bigrams(batch, batch.lookup(self._index, -1), len(self._index))
        ratios = self._ratios[find(self._model["keys"], keys)]
        scores = np.bincount(owners, ratios, len(texts)).astype(np.float64)
        if self._settings["leave_one_out"]:
            copies = self.copies(texts)
            for i in np.flatnonzero(copies):
                scores[i] = self._terms(texts[i], {texts[i]: copies[i]}).sum()
        return scores / self._divisor(batch.lengths - 1)

    def _terms(self, text: str, held_out: dict[str, int]) -> np.ndarray:
        """Each bigram's ratio, with that many copies of each held-out text taken from the counts."""
        pairs = list(pairwise(words(text)))
        index, size = self._index, len(self._index)
        keys = [index[a] * size + index[b] if a in index and b in index else -1 for a, b in pairs]
        at = find(self._model["keys"], np.array(keys, np.int64))
        both, first, second = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
        for other, copies in held_out.items():
            for a, b in pairwise(words(other)):
                both[a, b] += copies
                first[a] += copies
                second[b] += copies
        removed = [(both[a, b], first[a], second[b], both.total()) for a, b in pairs]
        tables = np.where(at >= 0, self._tables[:, at] - np.reshape(removed, (-1, 4)).T, 0)
        return self._signed(dunning(*tables))

    def bigram_ratios(self, text: str) -> np.ndarray:
        """The ratio of each of the text's bigrams, in order."""
        return self._terms(text, {})

    def _score_unseen(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
        copies = self.copies([text for row in rows for text in row]).reshape(len(rows), -1)
        scores = np.empty(copies.shape)
        for i, row in enumerate(rows):
            held_out = {" ".join(words(t)): n for t, n in zip(row, copies[i], strict=True)}
            for j, text in enumerate(row):
                terms = self._terms(text, held_out)
                scores[i, j] = terms.sum() / self._divisor(len(terms))
        return scores

    def _shown(self, text: str) -> str:
        return normalise(text)

    def _explain(self, text: str) -> list[Part]:
        held_out = {text: self.copies([text])[0]} if self._settings["leave_one_out"] else {}
        terms = self._terms(text, held_out)
        found = words(text)
        spans = [a and b and (a[0], b[1]) for a, b in pairwise(locate(text, found))]
        return [
            Part(" ".join(pair), float(term / self._divisor(len(terms))), span, bool(term <= 0))
            for pair, term, span in zip(pairwise(found), terms, spans, strict=True)
        ]
