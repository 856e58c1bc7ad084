"""What ``lm`` and ``mlm`` share: a Hugging Face model by name, folder or object, and a context."""

import copy
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from fluency.backends.logprob import NORMS, LogProbScorer, TokenScores, english_unigrams
from fluency.core import bundles
from fluency.core.errors import FluencyError, TextError, require
from fluency.core.scorer import as_texts
from fluency.text.tokens import WORD

CHOICES = {"norm": NORMS, "precision": ("float32", "bfloat16")}
DEFAULT_WINDOW = 8192  # tokens, for a model that states no limit: attention's memory is quadratic
_FILES = ("*.json", "*.jinja", "*.safetensors", "pytorch_model*.bin", "*.txt", "*.model")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Pretrained(LogProbScorer):
    """Text is taken exactly as given. n counts the model's tokens, but words where u is used."""

    defaults: ClassVar[Mapping[str, Any]] = {
        "model": None,
        "tokenizer": None,
        "context": "",
        "device": "auto",
        "precision": "float32",
        **LogProbScorer.defaults,
    }
    _choices = CHOICES
    _training_options = ("model", "tokenizer")
    batch_size = 2048
    uses_all_cores = True
    _auto_class: ClassVar[str]
    _given: tuple[Any, Any] | None = None  # a model and tokenizer that the caller loaded

    def _logprobs(self, context: list[int], tokens: Any) -> list[np.ndarray]:
        """Each token's log-probability, for each text of the tokenizer's output."""
        raise NotImplementedError

    def _check(self) -> None:
        super()._check()
        require("neural", "torch", "transformers")

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        loaded = {"model": options["model"]} if hasattr(options.get("model"), "config") else {}
        return super()._checked({k: v for k, v in options.items() if k not in loaded}) | loaded

    def _build(self) -> dict[str, Any]:
        model, tokenizer = self._settings["model"], self._settings["tokenizer"]
        if model is None or isinstance(model, str):
            if not model or tokenizer is not None:
                raise FluencyError(
                    f"write {self.name}:model=NAME_OR_DIR; tokenizer goes only with a loaded model"
                )
            return (
                {"files": bundles.pack(Path(model), _FILES)}
                if Path(model).is_dir()
                else {"name": model}
            )
        if not hasattr(model, "config") or not callable(tokenizer):
            raise FluencyError(
                "pass a loaded model with its tokenizer: model=model, tokenizer=tokenizer"
            )
        self._given = model, tokenizer
        return {}

    def _state(self) -> dict[str, Any]:
        if self._given is None:
            return super()._state()
        from fluency.backends import hub

        with tempfile.TemporaryDirectory() as folder, hub.quiet():
            for part in self._given:
                part.save_pretrained(folder)
            files = {name: np.array(data) for name, data in bundles.pack(Path(folder)).items()}
        return {**super()._state(), "model": {"files": files}}

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from fluency.backends import hub

        device, precision = self._settings["device"], self._settings["precision"]
        if self._given is None:
            name = self._model.get("name") or str(bundles.folder(self._model["files"], self))
            network, tokenizer = hub.pretrained(self._auto_class, name)
            if "hash" in self._model:
                hub.check(name, self._model["hash"], network, tokenizer)
        elif (device, precision) == ("auto", "float32"):
            return self._given
        else:  # the caller's own model is never moved or converted
            network, tokenizer = copy.deepcopy(self._given[0]), self._given[1]
        return hub.converted(network.to(hub.device(device)), precision), tokenizer

    def _digest(self) -> str:
        from fluency.backends import hub

        return hub.fingerprint(*self._loaded)

    def stored(self) -> dict[str, Any]:
        """A model from the hub is stored as its name, and the hash that it must have."""
        state = super().stored()
        if state["model"].keys() == {"name"}:
            exact = self._settings["precision"] == "float32"
            whole = self if exact else self.with_options(precision="float32")
            state["model"] = {**state["model"], "hash": whole.digest}
        return state

    def score(self, texts: Iterable[str], context: str | Sequence[str] | None = None) -> np.ndarray:
        """``context``, one for all texts or one for each, precedes the text and is not scored."""
        if context is None:
            return super().score(texts)
        texts = as_texts(texts)
        contexts = (
            [context] * len(texts) if isinstance(context, str) else as_texts(context, "context")
        )
        if len(contexts) != len(texts):
            raise FluencyError(
                f"there are {len(texts)} texts and {len(contexts)} contexts; give one for each"
            )
        members = defaultdict(list)
        for i, given in enumerate(contexts):
            members[given].append(i)
        scores = np.empty(len(texts))
        self.score(["a"])  # loads the model, which the copies below share
        for given, rows in members.items():
            conditioned = object.__new__(type(self))
            vars(conditioned).update(vars(self), _settings={**self._settings, "context": given})
            try:
                scores[rows] = conditioned.score([texts[i] for i in rows])
            except TextError as error:
                raise TextError(rows[error.index], error.reason) from None
        return scores

    def _run(self, texts: list[str], offsets: bool = False) -> tuple[Any, list[np.ndarray]]:
        import torch

        network, tokenizer = self._loaded
        context = self._settings["context"]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        before = tokenizer(_SURROGATE.sub("\ufffd", context), **options)["input_ids"]
        gap = " " if context else ""
        given = [gap + _SURROGATE.sub("\ufffd", text) for text in texts]
        tokens = tokenizer(given, return_offsets_mapping=offsets, **options)
        limit = self._limit() - len(before)
        for index, ids in enumerate(tokens["input_ids"]):
            if not 0 < len(ids) <= limit:
                room = f"{max(limit, 0):,}{' after the context' if before else ''}"
                raise TextError(index, f"has {len(ids):,} tokens; this model takes 1 to {room}")
        training = [module for module in network.modules() if module.training]
        network.eval()
        try:
            with torch.no_grad():
                return tokens, self._logprobs(before, tokens)
        finally:
            for module in training:
                module.training = True

    def _limit(self) -> int:
        """The most tokens of context and text."""
        config = self._loaded[0].config.get_text_config()
        return getattr(config, "max_position_embeddings", None) or DEFAULT_WINDOW

    def _count(self, text: str, tokens: int) -> int:
        return max(len(WORD.findall(text)), 1) if self._needs_unigrams else tokens

    def _totals(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._run(texts)[1]
        n = np.array([self._count(text, len(x)) for text, x in zip(texts, found, strict=True)])
        u = np.zeros(len(texts))
        if self._needs_unigrams:
            u[:] = [english_unigrams(WORD.findall(text)).sum() for text in texts]
        return np.array([logprobs.sum() for logprobs in found]), u, n

    def _shown(self, text: str) -> str:
        return text

    def _tokens(self, text: str) -> TokenScores:
        """Subword tokens are summed into the pieces between spaces."""
        tokens, (logprobs,) = self._run([text], offsets=True)
        pieces = list(re.finditer(r"\S+", text))
        ends = np.array(tokens["offset_mapping"][0])[:, 1] - (1 if self._settings["context"] else 0)
        owner = np.searchsorted([piece.start() for piece in pieces], ends - 1, "right") - 1
        return TokenScores(
            [piece[0] for piece in pieces],
            [piece.span() for piece in pieces],
            np.bincount(owner.clip(0), logprobs, len(pieces)),
            np.array([english_unigrams(WORD.findall(piece[0])).sum() for piece in pieces]),
            self._count(text, len(logprobs)),
        )
