"""Causal language models."""

from functools import cached_property
from typing import Any

import numpy as np

from fluency.backends.pretrained import Pretrained
from fluency.core.errors import FluencyError


class Lm(Pretrained):
    """ln P of every token, the first included, given the start token and any context."""

    name = "lm"
    defaults = {**Pretrained.defaults, "model": "distilbert/distilgpt2"}
    _auto_class = "AutoModelForCausalLM"

    @cached_property
    def _shareable(self) -> int:
        from fluency.backends import causal

        return causal.shareable_length(self._loaded[0])

    def _logprobs(self, context: list[int], tokens: Any) -> list[np.ndarray]:
        from fluency.backends import causal

        network, tokenizer = self._loaded
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if start is None:
            raise FluencyError(
                "this model has no start or end token; if it is a masked model, use mlm"
            )
        rows = [(start, *context, *ids) for ids in tokens["input_ids"]]
        distinct, skip = sorted(set(rows)), len(context)
        found = causal.shared(network, [r for r in distinct if len(r) <= self._shareable], skip)
        found |= causal.plain(network, [r for r in distinct if len(r) > self._shareable], skip)
        return [found[row] for row in rows]
