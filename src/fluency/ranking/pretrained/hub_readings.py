"""What two models from the hub make of a question on a passage. Importing this imports PyTorch.

One answers the question, to see whether it finds the intended answer, or any. The other is asked for a
question with that answer, to see how likely it was to write this one.
"""

from collections.abc import Sequence

import numpy as np
import torch

from fluency.backends import hub
from fluency.backends.embedding import fingerprint, shared
from fluency.core.normalising import tidy
from fluency.ranking import semantic
from fluency.ranking.pretrained.views import Passage

READER = semantic.READING, "deepset/roberta-base-squad2"
WRITER = "AutoModelForSeq2SeqLM", "google/flan-t5-base"
ASK = '{passage}\n\nWrite a question whose answer is "{answer}".'
OF_AN_ANSWER, OF_A_PROMPT, OF_A_QUESTION = 200, 256, 48  # characters, tokens, tokens
ROWS = 16  # questions at once
COUNT = len(semantic.ANSWERED) + 3


def fingerprints() -> dict[str, str]:
    return {name: fingerprint(kind, name) for kind, name in (READER, WRITER)}


@torch.inference_mode()
def _likelihoods(excerpt: str, answer: str, texts: Sequence[str]) -> np.ndarray:
    """Each question's log-probability: its mean by token, and its total."""
    network, tokenizer = shared(*WRITER)
    options = {"truncation": True, "split_special_tokens": True}
    asked = ASK.format(passage=excerpt, answer=tidy(answer)[:OF_AN_ANSWER])
    prompt = tokenizer([asked], max_length=OF_A_PROMPT, **options)["input_ids"]
    read = network.encoder(input_ids=torch.tensor(prompt, device=network.device))[0]
    rows = tokenizer(list(map(tidy, texts)), max_length=OF_A_QUESTION, **options)["input_ids"]
    found = []
    for start in range(0, len(rows), ROWS):
        ids, mask = hub.padded(rows[start : start + ROWS], tokenizer.pad_token_id, network.device)
        given = (read.expand(len(ids), -1, -1),)
        logits = network(encoder_outputs=given, labels=ids, use_cache=False).logits.float()
        totals = (logits.log_softmax(2).gather(2, ids[..., None])[..., 0] * mask).sum(1)
        found += torch.stack([totals / mask.sum(1), totals], 1).tolist()
    return np.array(found)


def readings(setting: Passage, answer: str, texts: Sequence[str]) -> np.ndarray:
    """Texts × ``COUNT``."""
    found, excerpts = np.empty((len(texts), COUNT)), [setting.excerpt(text) for text in texts]
    for excerpt in set(excerpts):
        places = [i for i, own in enumerate(excerpts) if own == excerpt]
        own = [texts[i] for i in places]
        answers = [semantic.read(READER[1], excerpt, tidy(answer), text) for text in own]
        found[places] = np.hstack([answers, _likelihoods(excerpt, answer, own)])
    return found
