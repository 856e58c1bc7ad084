"""What a trainer hands over: messages, a model's reasoning, and prompts with instructions in them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fluency.text.questions import WH_WORDS, sentences
from fluency.text.tokens import words

OPEN, CLOSE = "<think>", "</think>"

_REQUEST = r"(?:paraphras|rephras|rewrit|restat)(?:e|ing)|reword(?:ing)?"
# These words ask for a rewrite wherever they stand. "Fix" and the like do so only as a command:
# "How do I fix a tyre?" is a question to be rewritten.
_INSTRUCTION = re.compile(
    rf"\b(?:{_REQUEST}|in (?:other|different|your own) words)\b"
    r"|^\W*(?:please |(?:can|could|would) you )*(?:correct|fix|mend|repair|improve|edit)(?= th| my | it\b|\W*$)"
    r"|^\W*(?:please )?(?:write|say|put|give|make|turn|express|ask)\b"
    r"(?=.*\b(?:(?:this|following) question|differently|another (?:way|version))\b)",
    re.IGNORECASE,
)
_BREAK = re.compile(r"\n|:(?!\d)|```")
# A capital shows where a question begins, after an instruction with no full stop.
_RUNS_ON = re.compile(rf"(\b[a-z]+)[ ,'‘–—-]+(?=(?:{'|'.join(WH_WORDS).title()}) [a-z])")
_QUOTED_QUESTION = re.compile(r'["“]([^"“”]*\?)["”]')


def said(value: Any, role: str) -> str:
    """A string as it is, or the text of a conversation's last message by ``role``."""
    if isinstance(value, Mapping):
        value = [value]
    if value is None or isinstance(value, str):
        return value or ""
    content = next((m.get("content") for m in reversed(value) if m.get("role", role) == role), None)
    if content is None or isinstance(content, str):
        return content or ""
    return " ".join(part.get("text") or "" for part in content)


def without_reasoning(text: str) -> str:
    """The text outside its <think> blocks, or nothing if their tags do not pair up."""
    first, *opened = text.split(OPEN)
    kept = [first.partition(CLOSE)[2] if CLOSE in first else first]  # the prompt may open a block
    for block in opened:
        _, closed, after = block.partition(CLOSE)
        if not closed:
            return ""
        kept.append(after)
    return "" if any(CLOSE in piece for piece in kept) else " ".join(kept)


def _pieces(prompt: str) -> list[str]:
    """A prompt's sentences, also parted at lines, labels and quoted questions."""
    prompt = _RUNS_ON.sub(r"\1\n", prompt.rstrip().removesuffix(OPEN))
    lines = (line for part in _BREAK.split(prompt) for line in _QUOTED_QUESTION.split(part))
    return [piece for line in lines for piece in sentences(line) if words(piece)]


def instructions(prompt: str) -> list[str]:
    """The sentences of a prompt that ask for a rewrite."""
    return [piece for piece in _pieces(prompt) if _INSTRUCTION.search(piece)]


def question_in(prompt: str) -> tuple[str, list[str]]:
    """A prompt's one question, and its other sentences. If there is doubt, the question is ""."""
    pieces = _pieces(prompt)
    plain = [piece for piece in pieces if not _INSTRUCTION.search(piece)]
    questions = [piece for piece in plain if piece.endswith("?")] or plain
    if len(questions) != 1:
        return "", pieces
    return questions[0], [piece for piece in pieces if piece != questions[0]]


def _repeats(completion: str, others: Sequence[str], source: str) -> bool:
    """Whether a completion gives back one of a prompt's other sentences, or its request."""
    written, given = (f" {' '.join(words(text))} " for text in (completion, source))
    requests = [word for piece in others for word in words(piece) if re.fullmatch(_REQUEST, word)]
    phrases = (f" {' '.join(words(piece))} " for piece in (*others, *requests))
    return any(phrase in written and phrase not in given for phrase in phrases)


def answer(completion: str, prompt: str, source: str, others: Sequence[str]) -> str:
    """What is to be judged of a completion: nothing, if it repeats the prompt's ``others``."""
    thinking = prompt.rstrip().endswith(OPEN)  # some templates open the block for the model
    text = without_reasoning(OPEN + completion if thinking else completion)
    return "" if _repeats(text, others, source) else text
