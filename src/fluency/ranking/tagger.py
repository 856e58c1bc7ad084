"""A trainable dialogue-act tagger, so that untagged turns get act features."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from fluency.core import modelfile
from fluency.core.errors import FluencyError
from fluency.corpora.sources import read
from fluency.io.reader import Layout
from fluency.io.table import TEXT
from fluency.ranking.contexts import Context, Turn
from fluency.ranking.reading import parse_acts, read_contexts, speaker_of
from fluency.text.tokens import tokens

MAX_TAGS = 500  # each needs a regression; more suggests that the column holds something else
LENGTH_STEP, LONGEST = 4, 10  # a turn's length is a term too, in so many steps of so many tokens
FEW_TURNS = 300  # past this, a term that occurs once is more noise than evidence
MOST_TERMS = 30_000  # bounds the saved file, which has a weight for each tag and term
STRENGTH = 3  # C: tf-idf rows have unit length, so the default would shrink too much
CERTAIN = 10  # the logit of a tag that every training turn has


def _terms(text: str) -> Iterator[str]:
    items = ["<s>", *("0" if token[0].isdigit() else token for token in tokens(text)), "</s>"]
    yield f"<{min(len(items) // LENGTH_STEP, LONGEST)} long>"
    yield from items
    yield from map(" ".join, pairwise(items))


def _turns(source: Any) -> list[Turn]:
    """The turns of ranking data, or of a table with text, acts and perhaps speaker."""
    layouts: list[Layout] = [[TEXT], [["candidates"]]]
    try:
        table = read(source, layouts, "ranking")
    except FluencyError:
        if not isinstance(getattr(source, "path", source), str):
            raise
        table = read(source, layouts, "transcript")  # a corpus of dialogues has no candidates
    if table.find(["candidates"]):
        return [turn for x in read_contexts(table) for turn in (*x.history, *x.candidates)]
    texts = table.texts(table.column(TEXT))
    speaker, acts = table.find(["speaker"]), table.find(["acts", "act", "tags", "tag"])
    speakers = table.names(speaker) if speaker else ["tutor"] * len(texts)
    turns = []
    for (line, row), who, text in zip(table.load(), speakers, texts, strict=True):
        try:
            turns.append(Turn(speaker_of(who), text, parse_acts(row.get(acts or ""))))
        except FluencyError as error:
            raise FluencyError(f"{table.where(line)}: {error}") from None
    return turns


class ActTagger(BaseEstimator):
    """Logistic regression on words and bigrams, for each speaker and tag.

    ``X`` is ranking data, or a table of speaker, text and acts. A turn gets several tags
    only if some training turns of its speaker had several.
    """

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from the turns that have ``acts``. ``y`` is unused, and there for scikit-learn."""
        turns = dict.fromkeys((t.speaker, t.text, t.acts) for t in _turns(X) if t.acts)
        if not turns:
            raise FluencyError('no turn has a tag; give some turns "acts"')
        self.model_: dict[str, Any] = {}
        for speaker in sorted({turn[0] for turn in turns}):
            texts, acts = zip(*(turn[1:] for turn in turns if turn[0] == speaker), strict=True)
            tags = sorted(Counter(act for own in acts for act in own))
            if len(tags) > MAX_TAGS:
                raise FluencyError(
                    f"there are {len(tags):,} different tags; use at most {MAX_TAGS}"
                )
            vectoriser = TfidfVectorizer(
                analyzer=_terms,
                sublinear_tf=True,
                min_df=2 if len(texts) > FEW_TURNS else 1,
                max_features=MOST_TERMS,
            )
            matrix = vectoriser.fit_transform(texts)
            weights = np.zeros((len(tags), matrix.shape[1] + 1), np.float32)
            for row, tag in zip(weights, tags, strict=True):
                has = [tag in own for own in acts]
                row[-1] = CERTAIN
                if not all(has):
                    fitted = LogisticRegression(
                        C=STRENGTH, class_weight="balanced", solver="liblinear"
                    ).fit(matrix, has)
                    row[:] = np.append(fitted.coef_, fitted.intercept_)
            self.model_[speaker] = {
                "tags": [
                    "/".join(level or "none" for level in tag).removesuffix("/none/none")
                    for tag in tags
                ],
                "terms": vectoriser.get_feature_names_out().tolist(),
                "idf": vectoriser.idf_,
                "weights": weights,
                "several": any(len(own) > 1 for own in acts),
            }
        self._vectorisers: dict[str, Any] = {}
        return self

    def _tag(self, turns: Sequence[Turn]) -> list[list[str]]:
        if not hasattr(self, "model_"):
            raise NotFittedError("this tagger is not trained; call fit, or ActTagger.load")
        found: list[list[str]] = [[] for _ in turns]
        for speaker, model in self.model_.items():
            if speaker not in self._vectorisers:
                self._vectorisers[speaker] = TfidfVectorizer(
                    analyzer=_terms, sublinear_tf=True, vocabulary=model["terms"]
                )
                self._vectorisers[speaker].idf_ = model["idf"]
            if rows := [i for i, turn in enumerate(turns) if turn.speaker == speaker]:
                matrix = self._vectorisers[speaker].transform([turns[i].text for i in rows])
                for i, logits in zip(
                    rows, matrix @ model["weights"][:, :-1].T + model["weights"][:, -1], strict=True
                ):
                    chosen = {logits.argmax()}
                    if model["several"]:
                        chosen.update(np.flatnonzero(logits > 0))
                    found[i] = [model["tags"][j] for j in sorted(chosen)]
        return found

    def predict(self, X: Any) -> list[list[str]]:
        """Each turn's tags, in lower case. A speaker who had none in training gets none."""
        return self._tag(_turns(X))

    def _fill(self, contexts: Sequence[Context]) -> list[Context]:
        tags = iter(
            self._tag([t for x in contexts for t in (*x.history, *x.candidates) if not t.acts])
        )

        def filled(turns: Sequence[Turn]) -> tuple[Turn, ...]:
            return tuple(t if t.acts else replace(t, acts=parse_acts(next(tags))) for t in turns)

        return [
            replace(x, history=filled(x.history), candidates=filled(x.candidates)) for x in contexts
        ]

    def __sklearn_clone__(self) -> Self:
        """A ranker's tagger is trained beforehand, and must stay so when the ranker is cloned."""
        return self._restore(self.model_) if hasattr(self, "model_") else type(self)()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for ``load``, or for a ranker's ``tagger``. It holds data, never code."""
        self._tag([])
        modelfile.write(path, "tagger", self.model_)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A tagger that ``save`` wrote, in this release or an earlier one."""
        return cls._restore(modelfile.read(path, "tagger"))

    @classmethod
    def _restore(cls, model: dict[str, Any]) -> Self:
        self = cls()
        self.model_, self._vectorisers = model, {}
        return self
