"""The one interface that every fluency measure has."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any, ClassVar, Self

import numpy as np

from fluency.errors import EmptyTextWarning, FluencyError, TextError, unknown
from fluency.explanation import Explanation, Part
from fluency.io import modelfile
from fluency.spec import coerce, format_spec, format_value
from fluency.text import find, fingerprints, is_blank, tidy

MAX_CHARACTERS = 100_000


def as_texts(texts: Iterable[str], argument: str = "texts") -> list[str]:
    """A list of strings from a list, array, Series or generator, or an error that says where not."""
    if isinstance(texts, str | bytes):
        raise FluencyError(f"{argument} is a single string; pass a list, as in [text]")
    if hasattr(texts, "columns") or isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise FluencyError(f"{argument} is a {type(texts).__name__}; pass one column of texts")
    found = texts.to_pylist() if hasattr(texts, "to_pylist") else list(texts)
    if set(map(type, found)) - {str}:
        for index, text in enumerate(found):
            if not isinstance(text, str):
                raise FluencyError(f'{argument}[{index}] is {text!r}, not text; use "" for none')
        found = [str(text) for text in found]
    return found


class Scorer:
    """A fluency measure. Get one from ``fluency.load``.

    To write your own, set ``name`` and ``defaults`` and implement ``_score``. Put what
    it learns in the dict that ``_build`` returns (JSON values and NumPy arrays): that
    is what is hashed, saved and pickled.
    """

    name: ClassVar[str] = ""
    defaults: ClassVar[Mapping[str, Any]] = {}
    empty_score: float = -np.inf

    _choices: ClassVar[Mapping[str, Sequence[str]]] = {}
    _training_options: ClassVar[tuple[str, ...]] = ()  # fixed once the model is built
    _batch_size: ClassVar[int] = 32_768
    _uses_all_cores: ClassVar[bool] = False  # if so, worker processes would not help

    def __init__(self, **options: Any) -> None:
        self._settings = {**self.defaults, **self._checked(options)}
        self._label: str | None = None
        self._check()
        self._model = self._build()
        for key, value in self._settings.items():  # objects are in the model now; keep a name
            if not isinstance(value, str | int | float | None):
                self._settings[key] = f"<{type(value).__name__}>"

    def _check(self) -> None:
        """Refuse settings that make no sense, or a back end that is not installed."""

    def _build(self) -> dict[str, Any]:
        return {}

    def _score(self, texts: list[str]) -> np.ndarray:
        """Score texts, none of them blank."""
        raise NotImplementedError

    def _explain(self, text: str) -> list[Part]:
        """By default, a word's part is what the score loses when the word is deleted."""
        pieces = text.split(" ")
        if not 1 < len(pieces) <= 500:
            return [Part(text, float(self._score([text])[0]), (0, len(text)))]
        shortened = [" ".join(pieces[:i] + pieces[i + 1 :]) for i in range(len(pieces))]
        whole, *others = self._score([text, *shortened])
        starts = np.cumsum([0] + [len(piece) + 1 for piece in pieces]).tolist()
        return [
            Part(piece, float(whole - other), (start, start + len(piece)), bool(other > whole))
            for piece, other, start in zip(pieces, others, starts, strict=False)
        ]

    def _shown(self, text: str) -> str:
        """The text that an explanation's spans refer to."""
        return tidy(text)

    def score(self, texts: Iterable[str]) -> np.ndarray:
        """One float64 per text, in order. Higher is more fluent; logarithms are natural.

        A blank text gets ``empty_score``, and a warning counts them. A text that is too
        long for the measure raises an error that names its position.
        """
        texts = as_texts(texts)
        if max(map(len, texts), default=0) > MAX_CHARACTERS:
            index = next(i for i, text in enumerate(texts) if len(text) > MAX_CHARACTERS)
            raise TextError(index, f"is over {MAX_CHARACTERS:,} characters; split it")
        blank = [i for i, text in enumerate(texts) if not text[:1].isalnum() and is_blank(text)]
        filled = np.delete(np.arange(len(texts)), blank)
        scores = np.full(len(texts), self.empty_score, np.float64)
        if len(filled) < len(texts):
            warnings.warn(
                EmptyTextWarning(len(texts) - len(filled), self.empty_score), stacklevel=2
            )
            texts = [texts[i] for i in filled]
        for start in range(0, len(texts), self._batch_size):
            batch = slice(start, start + self._batch_size)
            try:
                scores[filled[batch]] = self._score(texts[batch])
            except TextError as error:
                raise TextError(int(filled[start + error.index]), error.reason) from None
        return scores

    def explain(self, text: str) -> Explanation:
        """What each token, bigram or feature contributed, with the weak ones flagged."""
        score = float(self.score([text])[0])
        shown = self._shown(text)
        return Explanation(shown, score, () if is_blank(text) else tuple(self._explain(shown)))

    @property
    def spec(self) -> str:
        """The string that ``fluency.load`` reads back as this scorer."""
        changed = {k: v for k, v in self._settings.items() if v != self.defaults[k]}
        return self._label or format_spec(self.name, changed)

    @cached_property
    def signature(self) -> str:
        """The spec, every setting, a hash of the model, and the library's version."""
        settings = [f"{k}={format_value(v)}" for k, v in self._settings.items() if v is not None]
        release = version("fluency-rankstats")
        return "|".join([self.spec, *settings, f"hash={self._digest()}", f"version={release}"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained file whose path is a spec. It holds data, never code."""
        modelfile.write(path, "scorer", self._state())

    def _digest(self) -> str:
        return modelfile.digest(self._model)

    def _copies(self, texts: Sequence[str]) -> np.ndarray:
        """How often each text occurs in the training corpus; 0 if that was not recorded."""
        if "seen" not in self._model:
            return np.zeros(len(texts), np.int64)
        at = find(self._model["seen"], fingerprints(texts))
        return np.where(at >= 0, self._model["copies"][at], 0).astype(np.int64)

    def _score_unseen(self, rows: Sequence[Sequence[str]]) -> np.ndarray | None:
        """Score each row of texts as if none of them had been trained on, if that can be done."""
        return None

    def _left_out(self, rows: Sequence[Sequence[str]], scores: np.ndarray) -> np.ndarray | None:
        """The rows' ``scores``, but with ``_score_unseen``'s for rows that were trained on."""
        copies = self._copies([text for row in rows for text in row]).reshape(scores.shape)
        seen, result = np.flatnonzero(copies.any(1)).tolist(), scores.copy()
        if len(seen):
            unseen = self._score_unseen([rows[i] for i in seen])
            if unseen is None:
                return None
            result[seen] = unseen
        return result

    def _score_rows(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
        """Rows of texts. Each distinct text is scored once, so equal texts tie exactly."""
        place = {text: i for i, text in enumerate(dict.fromkeys(t for row in rows for t in row))}
        try:
            scores = self.score(list(place))
        except TextError as error:
            raise FluencyError(
                f"the text {list(place)[error.index][:50]!r}… {error.reason}"
            ) from None
        return scores[np.array([[place[text] for text in row] for row in rows], np.int64)]

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        checked = {}
        for key, value in options.items():
            if key not in self.defaults:
                raise unknown(f"{self.name} option", key, self.defaults)
            checked[key] = coerce(key, value, self.defaults[key])
            if key in self._choices:
                checked[key] = checked[key].lower()
                if checked[key] not in self._choices[key]:
                    raise unknown(key, checked[key], self._choices[key])
        return checked

    def _state(self) -> dict[str, Any]:
        return {"name": self.name, "settings": self._settings, "model": self._model}

    @classmethod
    def _restore(cls, state: Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Self:
        self = cls.__new__(cls)
        changes = self._checked(options or {})
        if fixed := [key for key in changes if key in cls._training_options]:
            raise FluencyError(
                f"{fixed[0]} is fixed in a saved model; train a new one to change it"
            )
        self._settings = {**cls.defaults, **state["settings"], **changes}
        self._label = state.get("label")
        self._model = state["model"]
        self._check()
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._restore, ({**self._state(), "label": self._label},)

    def __repr__(self) -> str:
        return f"fluency.load({self.spec!r})"

    def __str__(self) -> str:
        return self.spec


def training_record(prints: np.ndarray) -> dict[str, np.ndarray]:
    """The model entries that let a study find test questions among the training ones."""
    seen, copies = np.unique(prints, return_counts=True)
    return {"seen": seen, "copies": copies}
