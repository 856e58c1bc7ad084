"""The Berkeley neural parser's confidence in its best tree."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fluency.backends.logprob import LogProbScorer, english_unigrams
from fluency.core import bundles
from fluency.core.errors import FluencyError, TextError, first_line, require
from fluency.core.explanation import Part
from fluency.core.normalising import tidy
from fluency.grammar.trees import tokenise
from fluency.text.tokens import WORD

MAX_TOKENS = 300


def tree_logprob(scores: np.ndarray) -> float:
    """ln P(best tree) from span scores, indexed [first word, last word, label].

    Label 0 means that the span is no constituent, and the whole sentence must be one.
    """
    gains = scores[..., 1:].astype(np.float64) - scores[..., :1]
    return _chart(gains, np.maximum) - _chart(gains, np.logaddexp)


def _chart(gains: np.ndarray, plus: np.ufunc) -> float:
    """The best tree's score, or the log of the sum over trees.

    A constituent's children are a first child and then all the rest. That is one
    derivation per tree, where a binary chart has one for every binarisation.
    """
    n = len(gains)
    label = plus.reduce(gains, axis=2)
    child, run = np.empty((n, n)), np.empty((n, n))  # exactly one child; one or more
    for i in range(n):
        child[i, i] = run[i, i] = plus(0.0, label[i, i])
    for width in range(1, n):
        for i in range(n - width):
            j = i + width
            several = plus.reduce(child[i, i:j] + run[i + 1 : j + 1, j])
            child[i, j] = label[i, j] + several
            run[i, j] = plus(child[i, j], several)
    return float(child[0, -1] if n > 1 else label[0, 0])


def _with_special_tokens(self: Any, first: list[int], second: list[int] | None = None) -> list[int]:
    """``build_inputs_with_special_tokens`` of transformers 4.57, read off the tokenizer's template."""
    pieces = [first] if second is None else [first, second]
    sample = self(*["a"] * len(pieces))
    built: list[int] = []
    previous = None
    for token, piece in zip(sample["input_ids"], sample.sequence_ids(), strict=True):
        built += [token] if piece is None else [] if piece == previous else pieces[piece]
        previous = piece
    return built


@contextmanager
def compatible() -> Iterator[None]:
    """While benepar builds a parser, lend tokenizers the method that transformers 5 removed."""
    import transformers

    from fluency.backends import hub

    base, name = transformers.PreTrainedTokenizerFast, "build_inputs_with_special_tokens"
    missing = not hasattr(base, name)
    if missing:
        setattr(base, name, _with_special_tokens)
    try:
        with hub.quiet(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        if missing:
            delattr(base, name)


class Benepar(LogProbScorer):
    """ln P(best tree | tokens): how sure the parser is, not how likely the words are."""

    name = "benepar"
    defaults = {"model": None, **LogProbScorer.defaults}
    _training_options = ("model",)
    batch_size = 16
    uses_all_cores = True

    def _check(self) -> None:
        require("benepar", "torch", "benepar")

    def _build(self) -> dict[str, Any]:
        name = self._settings["model"]
        if not isinstance(name, str):
            raise FluencyError("benepar needs a model; write benepar:model=NAME_OR_DIR")
        if not Path(name).exists():
            import nltk

            try:
                name = nltk.data.find(f"models/{name}").path
            except (LookupError, ValueError):
                raise FluencyError(
                    f"there is no benepar model {name}; name its folder, or fetch it with benepar.download({name!r})"
                ) from None
        if not (Path(name) / "benepar_model.bin").is_file():
            raise FluencyError(f"{name} holds no benepar_model.bin; name a benepar model's folder")
        return {"files": bundles.pack(Path(name))}

    @cached_property
    def _parser(self) -> Any:
        files = self._model["files"]
        if any(b'"auto_map"' in files[name].tobytes() for name in files if "config" in name):
            raise FluencyError("this benepar model asks to run code of its own; use another")
        try:
            with compatible():
                import benepar

                return benepar.Parser(str(bundles.folder(files, self)))
        except Exception as error:  # torch, transformers and benepar each raise their own types
            raise FluencyError(
                f"benepar cannot load {self._settings['model']} ({first_line(error)}); copy it again"
            ) from error

    def _span_scores(self, tokens: list[str]) -> np.ndarray:
        """benepar has no public way to these, which is why its version is pinned."""
        from benepar import InputSentence

        sentence = self._parser._with_missing_fields_filled(InputSentence(escaped_words=tokens))  # noqa: SLF001
        return self._parser._parser.parse([sentence], return_scores=True)[0]  # noqa: SLF001

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        _ = self._parser
        found = np.empty((3, len(texts)))
        for index, text in enumerate(map(tidy, texts)):
            tokens = tokenise(text.replace("\ufffd", "*"))[0]  # T5's tokenizer would drop it
            if len(tokens) > MAX_TOKENS:
                raise TextError(index, f"has {len(tokens):,} tokens; benepar takes {MAX_TOKENS}")
            try:
                scores = self._span_scores(tokens)
            except (ValueError, AssertionError) as error:
                raise TextError(index, f"was refused by benepar: {first_line(error)}") from None
            unigrams = english_unigrams(WORD.findall(text) or ["?"])
            found[:, index] = tree_logprob(scores), unigrams.sum(), len(unigrams)
        return found[0], found[1], found[2]

    def _explain(self, text: str) -> list[Part]:
        return self._by_deletion(text)  # the parser gives no score per word
