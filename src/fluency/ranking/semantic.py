"""Features that need the neural extra. Each function gives a dict per candidate."""

from collections.abc import Sequence

import numpy as np
import torch

from fluency.backends.embedding import MODEL, embed, fingerprint, shared
from fluency.core.normalising import tidy
from fluency.ranking.contexts import Context
from fluency.text.questions import sentences
from fluency.text.tokens import words

READING, READER = (
    "AutoModelForQuestionAnswering",
    "distilbert/distilbert-base-cased-distilled-squad",
)
ANSWERED = ("the reader's answer matches", "expected match", "log of expected match", "the reader's confidence")  # fmt: skip
WINDOW = 450  # characters of the passage on each side of the answer
LONGEST_ANSWER = 50  # tokens
LONGEST_QUESTION = 300  # characters, so that the passage keeps most of the reader's window
READER_TOKENS = 512  # that window
SPANS = 30  # the likeliest answers, which hold nearly all of the probability
LEAST_MATCH = 1e-3  # keeps the logarithm finite
LOGIT_SCALE = 10  # brings the reader's logit near the range of the other features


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


@torch.inference_mode()
def _read(passage: str, answer: str, text: str) -> list[float]:
    """What ``ANSWERED`` names."""
    network, tokenizer = shared(READING, READER)
    given = tokenizer(
        tidy(text)[:LONGEST_QUESTION] or "?",
        passage,
        truncation=True,
        max_length=READER_TOKENS,
        return_offsets_mapping=True,
    )
    output = network(input_ids=torch.tensor([given["input_ids"]], device=network.device))
    inside = [i for i, part in enumerate(given.sequence_ids()) if part == 1]
    start, end = (x[0].cpu().double().numpy() for x in (output.start_logits, output.end_logits))
    width = np.arange(len(inside)) - np.arange(len(inside))[:, None] + 1
    possible = (width > 0) & (width <= LONGEST_ANSWER)
    logits = np.where(possible, start[inside, None] + end[inside], -np.inf)
    top = np.argsort(-logits, axis=None)[:SPANS]
    chances = np.exp(logits.flat[top] - np.logaddexp.reduce(logits, None))
    offsets, wanted = [given["offset_mapping"][i] for i in inside], set(words(answer))
    spans = [
        set(words(passage[offsets[i][0] : offsets[j][1]]))
        for i, j in zip(*np.divmod(top, len(inside)), strict=True)
    ]
    f1 = np.array([2 * len(span & wanted) / (len(span) + len(wanted) or 1) for span in spans])
    return [f1[0], chances @ f1, np.log(chances @ f1 + LEAST_MATCH), logits.max() / LOGIT_SCALE]


def answered(context: Context) -> list[dict[str, float]]:
    """Whether an extractive reader, given the question, picks the intended answer from the passage."""
    passage, answer = tidy(context.passage), tidy(context.answer)
    if not (passage and words(answer)):
        return [{} for _ in context.candidates]
    at = max(passage.lower().find(answer.lower()), 0)
    passage = passage[max(at - WINDOW, 0) : at + len(answer) + WINDOW]
    return [
        dict(zip(ANSWERED, _read(passage, answer, candidate.text), strict=True))
        for candidate in context.candidates
    ]


def fingerprints(groups: Sequence[str]) -> dict[str, str]:
    """The hash of each model from the hub that these feature groups use."""
    models = {
        "semantic": ("AutoModel", MODEL),
        "answered": (READING, READER),
    }
    return {models[group][1]: fingerprint(*models[group]) for group in groups if group in models}
