"""What the pretrained ranker is shown of a context and a candidate.

A small encoder cannot learn to match words from a few thousand contexts, so each word comes
marked with where else it occurs. Version 1 learnt with these results, so they must not change.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fluency.ranking.contexts import Context
from fluency.ranking.pretrained import clues
from fluency.ranking.pretrained.wording import Wording, share, spaced, wording
from fluency.text.questions import sentences

ROLES = ("source", "its answer", "its sentence", "answer", "goal", "tutor", "student", "latest")
MATCHES = {
    "passage": (
        "in the answer", "only in the answer", "in the sentence", "in the passage", "not in the passage",
        "just before the answer", "just after the answer", "bigram in the sentence", "bigram in the passage",
    ),
    "dialogue": (
        "the student's", "brought in by the student", "the tutor's", "not yet said", "new number",
        "unsaid, in the goal", "unsaid, in the answer", "the tutor's bigram", "the student's bigram",
    ),
}  # fmt: skip
MARKS = (*ROLES, "capital", "content", *MATCHES, *MATCHES["passage"], *MATCHES["dialogue"])
# How many words of each text the encoder reads. The marks rest on the whole of it.
ROUND_THE_ANSWER, WITHOUT_AN_ANSWER, OF_AN_ANSWER, OF_A_GOAL = 64, 120, 24, 36
OF_THE_OPENING, OF_THE_TUTOR, OF_THE_STUDENT = 44, 24, 56
FOR_A_WRITER = 38  # beside the answer itself; the writer is slow
NEARNESS = 6  # words over which nearness to the answer falls by e: about a clause
RECENT_TURNS = 40
Piece = tuple[tuple[str, ...], tuple[str, ...]]  # words, and their roles


class View(NamedTuple):
    scene: tuple[Piece, ...]  # candidates with the same scene share one reading of it
    tokens: tuple[str, ...]
    marks: np.ndarray  # tokens × MARKS
    evidence: np.ndarray  # the marks summed up, and what no single word shows


def _view(
    kind: str,
    scene: Sequence[Piece],
    own: Wording,
    matches: Mapping[str, Sequence[float]],
    facts: Sequence[float],
) -> View:
    table = np.array([matches[name] for name in MATCHES[kind]], np.float32).T
    marks = np.zeros((len(own), len(MARKS)), np.float32)
    first = MARKS.index(MATCHES[kind][0])
    marks[:, first : first + table.shape[1]] = table
    marks[:, MARKS.index("capital")] = [token[0].isupper() for token in own.tokens]
    marks[:, MARKS.index("content")] = own.telling
    marks[:, MARKS.index(kind)] = 1
    totals, content = table.sum(0), sum(own.telling)
    sizes = [len(own) if "bigram" in name else content for name in MATCHES[kind]]
    general = (
        math.log1p(len(own)) - 2.5,
        math.log1p(content) - 1.5,
        math.log1p(content - len(own.content)),
        own.tokens[-1:] == ("?",),
        "?" in own.tokens,
        own.tokens.count("?") > 1,
    )
    evidence = [*np.log1p(totals), *totals / np.maximum(sizes, 1), *general, *facts]
    return View(tuple(p for p in scene if p[0]), own.tokens, marks, np.array(evidence, np.float32))


def _among(own: Wording, stems: frozenset[str]) -> list[float]:
    return [telling and stem in stems for stem, telling in zip(own.stems, own.telling, strict=True)]


def _follows(own: Wording, bigrams: frozenset[tuple[str, str]]) -> list[float]:
    return [pair in bigrams for pair in zip(("", *own.stems), own.stems, strict=False)]


class Passage:
    """A question is read beside the sentence that it is most like, of those that hold the answer."""

    def __init__(self, passage: str, answer: str) -> None:
        self._sentences = found = [wording(sentence) for sentence in sentences(passage)]
        self._whole = Wording(
            tuple(t for s in found for t in s.tokens),
            tuple(t for s in found for t in s.stems),
            tuple(t for s in found for t in s.telling),
        )
        self._answer = wording(answer.rstrip(" .,;"))
        self.unknown = None if len(self._answer) else "intended"  # a part that cannot be judged
        ends = np.cumsum([len(sentence) for sentence in found]).tolist()
        bounds = list(zip([0, *ends], ends, strict=False))
        self._places = [
            (start, first, last, end, self._whole[start:end])
            for start, first, last, end in self._answers(bounds)
        ]

    def _answers(self, bounds: list[tuple[int, int]]) -> Iterator[tuple[int, int, int, int]]:
        """Each place of the answer, inside its sentences. One that is not quoted has no width."""
        stems, wanted = self._whole.stems, self._answer.stems
        quoted = False
        for start, end in bounds if wanted else ():
            for i in range(start, end):
                if stems[i] == wanted[0] and stems[i : i + len(wanted)] == wanted:
                    quoted, last = True, i + len(wanted)
                    yield start, i, last, next(b for _, b in bounds if b >= last)
        if not quoted:
            held = [len(self._whole[a:b].content & self._answer.content) for a, b in bounds]
            most = max(held)
            yield from ((a, a, a, b) for (a, b), n in zip(bounds, held, strict=True) if n == most)

    def _window(self, own: Wording, size: int) -> tuple[int, int, int, int, int, int]:
        """The bounds of a window of about ``size`` words, of the sentence, and of the answer."""
        start, first, last, end, _ = max(
            self._places, key=lambda place: len(own.content & place[4].content)
        )
        middle = (first + last if last > first else start + end) // 2
        # More of what comes before, which is where a sentence's pronouns point.
        left = max(0, min(middle - size * 3 // 5, len(self._whole) - size))
        return left, start, first, last, end, min(left + size, len(self._whole))

    def excerpt(self, text: str) -> str:
        """The stretch round the answer on which a writer is to ask a question."""
        size = FOR_A_WRITER + min(len(self._answer), OF_AN_ANSWER)
        left, *_, right = self._window(wording(text), size)
        return "".join(spaced(self._whole.tokens[left:right]))

    def view(self, text: str) -> View:
        own, whole, answer = wording(text), self._whole, self._answer
        size = ROUND_THE_ANSWER if len(answer) else WITHOUT_AN_ANSWER
        left, start, first, last, end, right = self._window(own, size)
        cuts = np.clip([left, start, first, last, end, right], left, right).tolist()
        roles = ((), ("its sentence",), ("its sentence", "its answer"), ("its sentence",), ())
        scene = [
            (whole.tokens[a:b], ("source", *role))
            for a, b, role in zip(cuts, cuts[1:], roles, strict=False)
        ]
        if not len(answer):
            scene = [(whole.tokens[left:right], ("source",))]
        elif first == last:
            scene.append((answer.tokens[:OF_AN_ANSWER], ("its answer",)))
        sentence = whole[start:first].content | whole[last:end].content
        reach = NEARNESS * 5 if last > first else 0
        near = [
            {stem: math.exp(-gap / NEARNESS) for gap, stem in reversed(list(enumerate(side)))}
            for side in (whole.stems[max(first - reach, 0) : first][::-1], whole.stems[last : last + reach])
        ]  # fmt: skip
        before, after = (
            [side.get(stem, 0) * telling for stem, telling in zip(own.stems, own.telling, strict=True)]
            for side in near
        )  # fmt: skip
        matches = (
            _among(own, answer.content),
            _among(own, answer.content - sentence),
            _among(own, sentence),
            _among(own, whole.content),
            _among(own, own.content - whole.content),
            before,
            after,
            _follows(own, whole[start:end].bigrams),
            _follows(own, whole.bigrams),
        )
        at = clues.Place(start, first, last, end)
        facts = clues.of_a_question(own, whole, self._sentences, answer, at)
        return _view(
            "passage", scene, own, dict(zip(MATCHES["passage"], matches, strict=True)), facts
        )


def _ends(text: Wording, size: int) -> tuple[str, ...]:
    """A long text's start, and more of its end."""
    if len(text) <= size:
        return text.tokens
    return text.tokens[: size // 3] + text.tokens[size // 3 - size :]


class Dialogue:
    """A passage, if there is one, counts as what the tutor opened with."""

    def __init__(self, context: Context) -> None:
        said = [("tutor", context.passage), *((t.speaker, t.text) for t in context.history)]
        said = [(speaker, text) for speaker, text in said if text.strip()]
        turns = [(who, wording(text)) for who, text in said[:1] + said[1:][-RECENT_TURNS:]]
        tutor = [text for speaker, text in turns if speaker == "tutor"]
        student = [text for speaker, text in turns if speaker == "student"]
        self._goal, self._answer = wording(context.goal), wording(context.answer)
        self._replies, self._student = student, student[-1] if student else wording("")
        self.unknown = None if student else "uptake"
        self._tutor = frozenset[str]().union(*(text.content for text in tutor))
        self._bigrams = frozenset[tuple[str, str]]().union(*(text.bigrams for text in tutor))
        self._said = self._tutor.union(*(text.content for text in student))
        self._asked = [
            wording(sentence)
            for turn in context.history[-RECENT_TURNS:]
            if turn.speaker == "tutor"
            for sentence in list(sentences(turn.text))[-2:]
        ]
        self._scene: list[Piece] = [
            (_ends(self._goal, OF_A_GOAL), ("goal",)),
            (self._answer.tokens[:OF_AN_ANSWER], ("answer",)),
        ]
        # The problem is in the opening or, after greetings, in the tutor's longest turn.
        problem = max(tutor, key=lambda text: len(text.content), default=wording(""))
        self._problem = problem
        for i, (speaker, text) in enumerate(turns):
            latest = text is self._student and i >= len(turns) - 2
            size = OF_THE_OPENING if text is problem else OF_THE_STUDENT if latest else OF_THE_TUTOR
            if text is problem or i >= len(turns) - 3:
                self._scene.append((_ends(text, size), (speaker, *["latest"] * latest)))
        self._scene = self._scene[:2] + self._scene[2:][-4:]

    def view(self, text: str) -> View:
        text = text.replace("!", ".")  # cheer earns nothing, and costs nothing
        own, student = wording(text), self._student
        new, wanted = own.content - self._said, self._answer.content - self._said
        matches = (
            _among(own, student.content),
            _among(own, student.content - self._tutor),
            _among(own, self._tutor),
            _among(own, new),
            _among(own, frozenset(stem for stem in new if stem[0].isdigit())),
            _among(own, self._goal.content - self._said),
            _among(own, wanted),
            _follows(own, self._bigrams),
            _follows(own, student.bigrams),
        )
        facts = (
            share(wanted, own.content),
            share(self._goal.content - self._said, own.content),
            not len(self._goal),
            not len(self._answer),
            *clues.of_a_turn(text, self._problem, self._replies, self._said, self._asked),
        )
        named = dict(zip(MATCHES["dialogue"], matches, strict=True))
        return _view("dialogue", self._scene, own, named, facts)
