"""The Berkeley neural parser's preference for its best tree over the others."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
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

MAX_TOKENS = 300  # the chart's time is cubic in this, and its memory quadratic


def tree_logprob(scores: np.ndarray) -> float:
    """The best tree's log-softmax, from span scores indexed [first word, last word, label].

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
        if piece is None:
            built.append(token)
        elif piece != previous:
            built += pieces[piece]
        previous = piece
    return built


def _load_without_position_ids(self: Any, state: Mapping[str, Any]) -> Any:
    """Older transformers saved this constant among the weights, where newer ones refuse it."""
    import torch

    own = self.state_dict()
    kept = {k: v for k, v in state.items() if k in own or not k.endswith(".position_ids")}
    return torch.nn.Module.load_state_dict(self, kept)


@contextmanager
def _lent(owner: type, name: str, method: Callable[..., Any]) -> Iterator[None]:
    setattr(owner, name, method)
    try:
        yield
    finally:
        delattr(owner, name)


@contextmanager
def compatible() -> Iterator[None]:
    """While benepar builds a parser, make up for what transformers has since changed."""
    import transformers

    from fluency.backends import hub

    base, name = transformers.PreTrainedTokenizerFast, "build_inputs_with_special_tokens"
    with hub.quiet(), warnings.catch_warnings(), ExitStack() as loans:
        warnings.simplefilter("ignore")
        from benepar.parse_chart import ChartParser

        loans.enter_context(_lent(ChartParser, "load_state_dict", _load_without_position_ids))
        if not hasattr(base, name):
            loans.enter_context(_lent(base, name, _with_special_tokens))
        yield


class Benepar(LogProbScorer):
    """How far the best tree stands above the rest: its log-softmax over all trees.

    The span scores were trained with a margin loss, so this is no calibrated probability,
    of the tree or of the words.
    """

    name = "benepar"
    defaults = {"model": None, **LogProbScorer.defaults}
    _training_options = ("model",)
    batch_size = 16
    uses_all_cores = True

    def _check(self) -> None:
        super()._check()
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
