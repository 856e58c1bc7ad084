"""Features that need the neural extra. Each function gives a dict per candidate."""

import numpy as np
import torch

from fluency.questions import sentences
from fluency.ranking.contexts import Context
from fluency.scorers import hub
from fluency.scorers.embedding import embed, shared
from fluency.text import tidy, words

READER = "distilbert/distilbert-base-cased-distilled-squad"
WRITER = "google/flan-t5-base"
WINDOW = 450  # characters of the passage on each side of the answer
LONGEST_ANSWER = 50  # tokens


def semantic(context: Context) -> list[dict[str, float]]:
    """Each candidate's cosine with the texts around it, and with its rivals."""
    answer = tidy(context.answer)
    others = {
        "the passage": context.passage,
        "the answer": answer,
        "the answer's sentence": next(
            (s for s in sentences(tidy(context.passage)) if answer in s), ""
        )
        if answer
        else "",
        "the goal": context.goal,
        "the student's turn": context.last("student").text,
        "the tutor's turn": context.last("tutor").text,
    }
    others = {name: text for name, text in others.items() if text}
    vectors = embed(
        [tidy(text) for text in [*(c.text for c in context.candidates), *others.values()]]
    )
    own, around = np.split(vectors, [len(context.candidates)])
    rivals = (own @ own.sum(0) - 1) / max(len(own) - 1, 1)
    return [
        {
            "close to its rivals": rival,
            **{f"close to {name}": value for name, value in zip(others, row, strict=True)},
        }
        for row, rival in zip((own @ around.T).tolist(), rivals.tolist(), strict=True)
    ]


def _around(passage: str, answer: str) -> str:
    at = max(passage.lower().find(answer.lower()), 0)
    return passage[max(at - WINDOW, 0) : at + len(answer) + WINDOW]


@torch.inference_mode()
def answered(context: Context) -> list[dict[str, float]]:
    """Whether an extractive reader, given the question, picks the intended answer from the passage."""
    passage, answer = tidy(context.passage), tidy(context.answer)
    if not (passage and words(answer)):
        return [{} for _ in context.candidates]
    passage = _around(passage, answer)
    network, tokenizer = shared("AutoModelForQuestionAnswering", READER)
    wanted, found = set(words(answer)), []
    for candidate in context.candidates:
        given = tokenizer(
            tidy(candidate.text)[:300] or "?",
            passage,
            truncation=True,
            max_length=512,
            return_offsets_mapping=True,
        )
        output = network(input_ids=torch.tensor([given["input_ids"]], device=network.device))
        inside = [i for i, part in enumerate(given.sequence_ids()) if part == 1]
        start, end = (
            x[0, inside].cpu().double().numpy() for x in (output.start_logits, output.end_logits)
        )
        width = np.arange(len(inside)) - np.arange(len(inside))[:, None] + 1
        logits = np.where((width > 0) & (width <= LONGEST_ANSWER), start[:, None] + end, -np.inf)
        top = np.argsort(-logits, axis=None)[:30]
        chances = np.exp(logits.flat[top] - np.logaddexp.reduce(logits, None))
        offsets = [given["offset_mapping"][i] for i in inside]
        spans = [
            set(words(passage[offsets[i][0] : offsets[j][1]]))
            for i, j in zip(*np.divmod(top, len(inside)), strict=True)
        ]
        f1 = np.array([2 * len(span & wanted) / (len(span) + len(wanted)) for span in spans])
        found.append(
            {
                "the reader's answer matches": f1[0],
                "expected match": chances @ f1,
                "log of expected match": np.log(chances @ f1 + 1e-3),
                "the reader's confidence": logits.max() / 10,
            }
        )
    return found


@torch.inference_mode()
def _written(prompt: str, texts: list[str]) -> list[np.ndarray]:
    """The log-probability of each token of each text, as the writer's reply to the prompt."""
    network, tokenizer = shared("AutoModelForSeq2SeqLM", WRITER)
    given, *rows = (
        tokenizer(text, truncation=True, max_length=limit, split_special_tokens=True)["input_ids"]
        for text, limit in [(prompt, 512), *((text, 96) for text in texts)]
    )
    read = network.get_encoder()(input_ids=torch.tensor([given], device=network.device))[0]
    found: dict[int, np.ndarray] = {}
    for batch in hub.by_length(list(map(len, rows)), 256):
        ids, _ = hub.padded([rows[i] for i in batch], tokenizer.pad_token_id, network.device)
        logits = network(
            encoder_outputs=(read.expand(len(batch), -1, -1),), labels=ids, use_cache=False
        ).logits
        chosen = logits.log_softmax(-1).gather(-1, ids[..., None])[..., 0].cpu().numpy()
        found |= {i: own[: len(rows[i])] for i, own in zip(batch, chosen, strict=True)}
    return [found[i] for i in range(len(rows))]


def asked(context: Context) -> list[dict[str, float]]:
    """How likely a question writer is to ask each candidate, and how much the answer adds to that."""
    passage, answer = tidy(context.passage), tidy(context.answer)[:WINDOW]
    if not passage:
        return [{} for _ in context.candidates]
    texts = [tidy(candidate.text) for candidate in context.candidates]
    prompt = f"{_around(passage, answer)}\n\nWrite a question"
    unaimed = _written(f"{prompt} about this.", texts)
    aimed = _written(f'{prompt} whose answer is "{answer}".', texts) if answer else unaimed
    return [
        {
            "log-probability per token": own.mean(),
            "log-probability": own.sum() / 10,
            "its least likely token": own.min() / 5,
            "gain from knowing the answer": (own - other).mean(),
        }
        for own, other in zip(aimed, unaimed, strict=True)
    ]
