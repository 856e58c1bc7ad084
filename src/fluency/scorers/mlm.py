"""Masked language models."""

from typing import Any

import numpy as np

from fluency.backends.pretrained import Pretrained
from fluency.core.errors import FluencyError

BATCH_TOKENS = 1024  # enough for efficient matrix products, in little memory


class Mlm(Pretrained):
    """Pseudo-log-likelihood: the sum of each token's log-probability when it is masked.

    ``within_word`` also masks the rest of the token's word (Kauf and Ivanova's PLL-word-l2r),
    so that the later pieces of a rare word don't give its first piece away.
    """

    name = "mlm"
    defaults = {**Pretrained.defaults, "model": "FacebookAI/roberta-base", "within_word": False}
    batch_size = 128
    _auto_class = "AutoModelForMaskedLM"

    def _limit(self) -> int:
        return min(super()._limit(), self._loaded[1].model_max_length) - 2

    def _logprobs(self, context: list[int], tokens: Any) -> list[np.ndarray]:
        from fluency.backends import hub

        network, tokenizer = self._loaded
        first, last, mask = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id
        if None in (first, last, mask):
            raise FluencyError("this model has no mask token; if it is a causal model, use lm")
        rows = [(first, *context, *ids, last) for ids in tokens["input_ids"]]
        distinct, skip = {row: i for i, row in enumerate(rows)}, 1 + len(context)
        found = {row: np.empty(len(row) - skip - 1) for row in distinct}
        jobs = []  # a row, the token to predict, and the end of what is masked
        for row, i in distinct.items():
            words = tokens.word_ids(i) if self._settings["within_word"] else range(len(found[row]))
            ends = {word: at + 1 for at, word in enumerate(words)}
            jobs += [(row, skip + at, skip + ends[word]) for at, word in enumerate(words)]
        for batch in hub.by_length([len(row) for row, _, _ in jobs], BATCH_TOKENS):
            chosen = [jobs[j] for j in batch]
            masked = [[*row[:at], *[mask] * (end - at), *row[end:]] for row, at, end in chosen]
            ids, attention = hub.padded(masked, tokenizer.pad_token_id, network.device)
            logits = _logits_at(network, ids, attention, [at for _, at, _ in chosen])
            for (row, at, _), logprobs in zip(chosen, logits.float().log_softmax(1), strict=True):
                found[row][at - skip] = logprobs[row[at]]
        return [found[row] for row in rows]


def _logits_at(network: Any, ids: Any, attention: Any, places: list[int]) -> Any:
    """One position's logits per row. The output layer is spared all the other positions."""
    rows = list(range(len(places)))

    def select(_: Any, inputs: tuple[Any, ...]) -> Any:
        return inputs[0][rows, places][:, None]

    with network.get_output_embeddings().register_forward_pre_hook(select):
        logits = network(input_ids=ids, attention_mask=attention).logits
    return logits[:, 0] if logits.shape[1] == 1 else logits[rows, places]
