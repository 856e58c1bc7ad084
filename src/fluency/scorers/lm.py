"""Causal language models."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fluency.backends.pretrained import CHOICES, Pretrained
from fluency.core.errors import FluencyError

END_OF_TEXT = "<|endoftext|>"


def _taken_over_for_chat(tokenizer: Any, token: str) -> bool:
    """Whether a mark of chat turns has taken the place of <|endoftext|>, as in SmolLM2 and Qwen."""
    opens_every_text = tokenizer("a")["input_ids"][0] == tokenizer.convert_tokens_to_ids(token)
    marks_turns = token in str(tokenizer.chat_template or "")
    return marks_turns and not opens_every_text and END_OF_TEXT in tokenizer.get_added_vocab()


class Lm(Pretrained):
    """ln P of every token, the first included, given the start token and any context.

    ``start=document`` is the token that came before a text in pretraining. ``start=bos`` is
    the tokenizer's own, which in some chat models opens a turn instead.
    """

    name = "lm"
    defaults = {**Pretrained.defaults, "model": "distilbert/distilgpt2", "start": "document"}
    _choices = {**CHOICES, "start": ("document", "bos")}
    _auto_class = "AutoModelForCausalLM"

    @cached_property
    def _shareable(self) -> int:
        from fluency.backends import causal

        return causal.shareable_length(self._loaded[0])

    @classmethod
    def _implied(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"start": "bos"}

    @cached_property
    def _start(self) -> int:
        tokenizer = self._loaded[1]
        token = tokenizer.bos_token or tokenizer.eos_token
        if token is None:
            raise FluencyError(
                "this model has no start or end token; if it is a masked model, use mlm"
            )
        if self._settings["start"] == "document" and _taken_over_for_chat(tokenizer, token):
            token = END_OF_TEXT
        return tokenizer.convert_tokens_to_ids(token)

    def _logprobs(self, context: list[int], tokens: Any) -> list[np.ndarray]:
        from fluency.backends import causal

        network = self._loaded[0]
        rows = [(self._start, *context, *ids) for ids in tokens["input_ids"]]
        distinct, skip = sorted(set(rows)), len(context)
        found = causal.shared(network, [r for r in distinct if len(r) <= self._shareable], skip)
        found |= causal.plain(network, [r for r in distinct if len(r) > self._shareable], skip)
        return [found[row] for row in rows]
