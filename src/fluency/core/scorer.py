"""The one interface that every fluency measure has."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import metadata
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from fluency.core import modelfile, shipped
from fluency.core.errors import EmptyTextWarning, FluencyError, TextError, unknown
from fluency.core.explanation import Explanation, Part
from fluency.core.faults import Fault
from fluency.core.normalising import is_blank, tidy
from fluency.core.spec import coerce, format_spec, format_value

MAX_CHARACTERS = 100_000
_MOST_DELETIONS = 500  # explaining by deletion is quadratic in the words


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

    Attributes:
        scale: "unit" if scores run from 0 to 1, with 0.5 the line between good and bad;
            "open" if they only put texts in order.
        empty_score: What a blank text gets.
        batch_size: How many texts are best scored at once.
        uses_all_cores: Whether it spreads its own work, so that more processes would not help.
        label: A name that stands for the spec, such as the path of a saved model.
    """

    name: ClassVar[str] = ""
    defaults: ClassVar[Mapping[str, Any]] = {}
    scale: ClassVar[str] = "open"
    empty_score: float = -np.inf
    batch_size: ClassVar[int] = 32_768
    uses_all_cores: ClassVar[bool] = False

    _choices: ClassVar[Mapping[str, Sequence[str]]] = {}
    _training_options: ClassVar[tuple[str, ...]] = ()  # fixed once the model is built

    def __init__(self, **options: Any) -> None:
        self._settings = {**self.defaults, **self._checked(options)}
        self.label: str | None = None
        self._rests_on: dict[str, Any] = {}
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
        return self._by_deletion(text)

    def _by_deletion(self, text: str) -> list[Part]:
        """A word's part is what the score loses when the word is deleted."""
        pieces = text.split(" ")
        if not 1 < len(pieces) <= _MOST_DELETIONS:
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
        scores = np.full(len(texts), self.empty_score, np.float64)
        for places, found in self._batched(texts, self._score):
            scores[places] = found
        return scores

    def diagnose(self, texts: Iterable[str]) -> list[list[Fault]]:
        """Each text's faults, likeliest first. Their spans refer to the text as it was given."""
        return self.assess(texts)[1]

    def assess(self, texts: Iterable[str]) -> tuple[np.ndarray, list[list[Fault]]]:
        """``score`` and ``diagnose``, for the cost of one."""
        if not self.diagnoses:
            raise FluencyError(f"{self.spec} does not name faults; use the newest fast or neural")
        texts = as_texts(texts)
        scores = np.full(len(texts), self.empty_score, np.float64)
        faults: list[list[Fault]] = [[] for _ in texts]
        for places, (found, named) in self._batched(texts, self._assess):
            scores[places] = found
            for place, own in zip(places, named, strict=True):
                faults[place] = own
        return scores, faults

    @property
    def diagnoses(self) -> bool:
        """Whether this scorer names faults."""
        return False

    @property
    def uses_gpu(self) -> bool:
        """Whether it would run on a GPU, given one."""
        return str(self._settings.get("device")).startswith(("auto", "cuda"))

    def _assess(self, texts: list[str]) -> tuple[np.ndarray, list[list[Fault]]]:
        """``_score``, and each text's faults."""
        raise NotImplementedError

    def _batched(
        self, texts: list[str], work: Callable[[list[str]], Any]
    ) -> Iterator[tuple[np.ndarray, Any]]:
        """The positions of each batch of texts that are not blank, and what ``work`` made of it."""
        if max(map(len, texts), default=0) > MAX_CHARACTERS:
            index = next(i for i, text in enumerate(texts) if len(text) > MAX_CHARACTERS)
            raise TextError(index, f"is over {MAX_CHARACTERS:,} characters; split it")
        blank = [i for i, text in enumerate(texts) if not text[:1].isalnum() and is_blank(text)]
        filled = np.delete(np.arange(len(texts)), blank)
        if blank:
            warnings.warn(EmptyTextWarning(len(blank), self.empty_score), stacklevel=3)
            texts = [texts[i] for i in filled]
        for start in range(0, len(texts), self.batch_size):
            batch = slice(start, start + self.batch_size)
            try:
                yield filled[batch], work(texts[batch])
            except TextError as error:
                raise TextError(int(filled[start + error.index]), error.reason) from None

    def explain(self, text: str) -> Explanation:
        """What each token, bigram or feature contributed, with the weak ones flagged."""
        score = float(self.score([text])[0])
        shown = self._shown(text)
        return Explanation(shown, score, () if is_blank(text) else tuple(self._explain(shown)))

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every option's value. One that was given as an object shows only its type."""
        return MappingProxyType(self._settings)

    @property
    def version(self) -> int | None:
        """The version of the shipped model that this scorer starts from, if there is one."""
        return self._rests_on.get(self.name, {}).get("version")

    @property
    def spec(self) -> str:
        """The string that ``fluency.load`` reads back as this scorer."""
        changed = {k: v for k, v in self._settings.items() if v != self.defaults[k]}
        if "version" in self.defaults and self.version not in (
            None,
            *shipped.versions(self.name)[-1:],
        ):
            changed["version"] = self.version
        return self.label or format_spec(self.name, changed)

    @property
    def signature(self) -> str:
        """The spec, every setting, the model's version and hash, and the library's version."""
        settings = {**self._settings}
        if "version" in self.defaults:
            del settings["version"]
            settings["model_version"] = self.version
        listed = [f"{k}={format_value(v)}" for k, v in settings.items() if v is not None]
        release = metadata.version("fluency-rankstats")
        return "|".join([self.spec, *listed, f"hash={self.digest}", f"version={release}"])

    @cached_property
    def digest(self) -> str:
        """A short hash of all the weights, counts and files that the scores come from."""
        return self._digest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file whose path is a spec. It holds data, never code."""
        modelfile.write(path, "scorer", {**self.stored(), "label": None})

    def stored(self) -> dict[str, Any]:
        """The scorer as data, to keep inside another model. ``restore`` reads it back."""
        return {**self._state(), "label": self.label}

    def with_options(self, **options: Any) -> Self:
        """The same model, with other values for the options that training did not fix."""
        return self.restore(self._state(), options)

    def name_sources(self, **names: str) -> None:
        """Say where data that was given as an object came from, for the signature."""
        self._settings.update(names)

    def copies(self, texts: Sequence[str]) -> np.ndarray:
        """How often each text occurs in the training data; 0 if that was not recorded."""
        return np.zeros(len(texts), np.int64)

    def left_out(self, rows: Sequence[Sequence[str]], scores: np.ndarray) -> np.ndarray | None:
        """The rows' ``scores`` as if no row had been trained on, or None if that can't be done."""
        return scores.copy()

    def score_rows(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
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

    def _digest(self) -> str:
        return modelfile.digest(self._model)

    def _use(self, name: str, version: int | str | None = None) -> dict[str, Any]:
        """A shipped model, noted among those that this scorer rests on."""
        found = shipped.get(name, version)
        self._rests_on[name] = found.record
        return found.model

    def _state(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "settings": self._settings,
            "model": self._model,
            "shipped": self._rests_on,
        }

    def _from_format_1(self) -> None:
        """Note what a scorer rests on, for a file from before that was recorded."""

    @classmethod
    def _implied(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """Values that keep a stored scorer's results, for options that are newer than its file."""
        return {}

    @classmethod
    def restore(cls, state: Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Self:
        """A scorer of this class, from what ``stored`` gave."""
        self = cls.__new__(cls)
        changes = self._checked(options or {})
        if fixed := [key for key in changes if key in cls._training_options]:
            raise FluencyError(
                f"{fixed[0]} is fixed in a saved model; train a new one to change it"
            )
        if strange := [key for key in state["settings"] if key not in cls.defaults]:
            raise FluencyError(
                f"the model sets {strange[0]}, which this release's {cls.name} does not know; "
                "upgrade fluency-rankstats"
            )
        self._settings = {
            **cls.defaults,
            **cls._implied(state["settings"]),
            **state["settings"],
            **changes,
        }
        self.label = state.get("label")
        self._model = state["model"]
        self._rests_on = dict(state.get("shipped", {}))
        if "shipped" not in state:
            self._from_format_1()
        self._check()
        return self

    _restore = restore  # the name that pickles of format 1 call

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, ({**self._state(), "label": self.label},)

    def __repr__(self) -> str:
        return f"fluency.load({self.spec!r})"

    def __str__(self) -> str:
        return self.spec
