"""A sequence-to-sequence model from the hub, with our adapter. Importing this imports PyTorch."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from fluency.backends import hub
from fluency.backends.encoder import adapted

KIND = "AutoModelForSeq2SeqLM"
BATCH_TOKENS = 2048  # of prompts, counted once for each beam
LONGEST = 96  # tokens; it was trained on single questions, and loses its way in longer texts
SPARE = 12  # tokens by which a rewrite may outgrow its prompt
_WORD = re.compile(r"\S*[^\s?!.,;:]")


def prompt(task: str, text: str) -> str:
    return f"{task}: {text}"


def spelt(tokenizer: Any, text: str) -> bool:
    """Whether the tokenizer can write the text. T5's has no {, \\, ^ or <, for instance."""
    return set(tokenizer.all_special_ids).isdisjoint(tokenizer.encode(text)[:-1])


def _masked(tokenizer: Any, text: str) -> tuple[str, dict[str, str]]:
    """The text with a name in place of each word that can't be written, and those words."""
    hidden: dict[str, str] = {}
    names = (name for n in range(1, len(text) + 2) if (name := f"X{n}") not in text)

    def mask(found: re.Match[str]) -> str:
        if spelt(tokenizer, found[0]):
            return found[0]
        hidden[name := next(names)] = found[0]
        return name

    return (text if spelt(tokenizer, text) else _WORD.sub(mask, text)), hidden


def _unmasked(text: str, hidden: Mapping[str, str]) -> str:
    """Nothing, unless each hidden word is there once."""
    if sorted(x for x in re.findall(r"X\d+", text) if x in hidden) != sorted(hidden):
        return ""
    return re.sub(r"X\d+", lambda found: hidden.get(found[0], found[0]), text)


class Writer:
    def __init__(self, model: Mapping[str, Any], device: str, base: str | None) -> None:
        self._network, self._tokenizer = adapted(model, device, base, KIND)

    @torch.inference_mode()
    def write(self, task: str, texts: Sequence[str], beams: int) -> list[list[str]]:
        """Up to ``beams`` rewrites of each text, likeliest first. A long text gets none."""
        tokenizer, network = self._tokenizer, self._network
        masked = [_masked(tokenizer, text) for text in texts]
        rows = [tokenizer.encode(prompt(task, text), verbose=False) for text, _ in masked]
        short = [i for i, row in enumerate(rows) if len(row) <= LONGEST]
        found: list[list[str]] = [[] for _ in texts]
        for batch in hub.by_length([len(rows[i]) for i in short], BATCH_TOKENS // beams):
            owners = [short[i] for i in batch]
            ids, mask = hub.padded(
                [rows[i] for i in owners], tokenizer.pad_token_id, network.device
            )
            with hub.quiet():
                written = network.generate(
                    input_ids=ids,
                    attention_mask=mask,
                    max_new_tokens=ids.shape[1] + SPARE,
                    num_beams=beams,
                    num_return_sequences=beams,
                )
            for place, row in enumerate(written.tolist()):
                i = owners[place // beams]
                if tokenizer.eos_token_id in row and tokenizer.unk_token_id not in row:
                    text = _unmasked(tokenizer.decode(row, skip_special_tokens=True), masked[i][1])
                    found[i] += [text] if text.strip() and text not in found[i] else []
        return found
