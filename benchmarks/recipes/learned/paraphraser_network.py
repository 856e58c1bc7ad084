"""FLAN-T5 with a low-rank adapter: its samples, and the log-probabilities of given rewrites."""

from collections.abc import Sequence
from typing import Any

import torch
from loop import HALF
from lowrank import LowRank, adapter_of

from fluency.backends import hub, seq2seq

BASE, RANK = "google/flan-t5-small", 12


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.t5, self.tokenizer = hub.pretrained(seq2seq.KIND, BASE)
        self.base_hash = hub.fingerprint(self.t5, self.tokenizer)
        self.t5.requires_grad_(False).to(torch.bfloat16 if HALF else torch.float32)
        for name, module in list(self.t5.named_modules()):
            if isinstance(module, torch.nn.Linear) and name != "lm_head":
                self.t5.set_submodule(name, adapter := LowRank(module, RANK))
                adapter.weight = module.weight  # T5 reads its type

    def _padded(self, texts: Sequence[str]) -> tuple[Any, Any]:
        return hub.padded(self.tokenizer(list(texts))["input_ids"], 0, "cpu")

    @torch.autocast("cpu", enabled=HALF)
    def log_probabilities(self, prompts: Sequence[str], rows: Sequence[Sequence[int]]) -> Any:
        """Of each row of tokens, after its prompt. A prompt that recurs is encoded once."""
        distinct = list(dict.fromkeys(prompts))
        ids, mask = self._padded(distinct)
        owners = torch.tensor([distinct.index(prompt) for prompt in prompts])
        read = self.t5.encoder(input_ids=ids, attention_mask=mask)[0]
        targets, real = hub.padded(rows, 0, "cpu")
        states = self.t5.decoder(
            input_ids=torch.nn.functional.pad(targets, (1, -1)),
            encoder_hidden_states=read[owners],
            encoder_attention_mask=mask[owners],
            use_cache=False,
        )[0]
        logits = self.t5.lm_head(states[real.bool()]).float()
        costs = torch.nn.functional.cross_entropy(logits, targets[real.bool()], reduction="none")
        return torch.zeros(len(rows)).index_add(0, real.nonzero()[:, 0], -costs)

    @torch.no_grad()
    @torch.autocast("cpu", enabled=HALF)
    def sample(self, prompts: Sequence[str], each: int) -> list[tuple[int, ...]]:
        """Rows of tokens, at temperature 1. One that ends in time has its end token."""
        ids, mask = self._padded(prompts)
        written = self.t5.generate(
            input_ids=ids,
            attention_mask=mask,
            do_sample=True,
            top_k=0,
            num_return_sequences=each,
            max_new_tokens=ids.shape[1] + seq2seq.SPARE // 2,
        )
        end = self.tokenizer.eos_token_id
        rows = written[:, 1:].tolist()
        return [tuple(row[: row.index(end) + 1] if end in row else row) for row in rows]

    def exported(self) -> dict[str, Any]:
        adapter = adapter_of(self.t5)
        return {"base": BASE, "base_hash": self.base_hash, "config": {}, "adapter": adapter}
