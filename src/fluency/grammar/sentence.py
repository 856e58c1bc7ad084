"""A parsed question, with the landmarks that edits and features need."""

from collections.abc import Sequence
from functools import cached_property

from fluency.grammar.trees import Node, detokenise
from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS

Span = tuple[int, int]
MODALS = frozenset(["can", "could", "will", "would", "shall", "should", "may", "might", "must"])
BE = frozenset(["is", "are", "was", "were", "am"])
DO = frozenset(["do", "does", "did"])
AUXILIARIES = MODALS | BE | DO | {"has", "have", "had"}


class Sentence:
    """``words`` leaves out the final punctuation, and the capital of a first word that is no name."""

    def __init__(self, tree: Node) -> None:
        self.tree = tree
        leaves = list(tree.leaves())
        self.mark = (
            leaves.pop().word if len(leaves) > 1 and leaves[-1].word in ("?", ".", "!") else ""
        )
        self.words, self.tags = [leaf.word for leaf in leaves], [leaf.label for leaf in leaves]
        self.lower = [word.lower() for word in self.words]
        first = self.words[0]
        self._capital = first[0].isupper()
        if (
            first.istitle()
            and first != "I"
            and (not self.tags[0].startswith("NNP") or readings(self.lower[0]))
        ):
            self.words[0] = self.lower[0]

    def render(self, words: Sequence[str], mark: str | None = None) -> str:
        """Edited words as text, with the capital and final mark that the original had."""
        text = detokenise([*words, self.mark if mark is None else mark]).strip()
        return text[:1].upper() + text[1:] if self._capital else text

    def spliced(self, start: int, end: int, *new: str) -> list[str]:
        return [*self.words[:start], *new, *self.words[end:]]

    def past(self, i: int, attached: str) -> int:
        """The position after word ``i``, and after ``attached`` if that comes next."""
        return i + 2 if self.lower[i + 1 : i + 2] == [attached] else i + 1

    def tagged(self, *prefixes: str) -> list[int]:
        return [i for i, tag in enumerate(self.tags) if tag.startswith(prefixes)]

    @cached_property
    def _phrases(self) -> list[tuple[str, int, int]]:
        found = []

        def visit(node: Node, start: int) -> int:
            end = start + 1 if node.word else start
            for child in node.children:
                end = visit(child, end)
            if node.children and start < len(self.words):
                found.append((node.label, start, min(end, len(self.words))))
            return end

        visit(self.tree, 0)
        return found

    def spans(self, *labels: str) -> list[Span]:
        return [(start, end) for label, start, end in self._phrases if label in labels]

    @cached_property
    def wh(self) -> int | None:
        """The wh-word of the main clause."""
        found = [i for i, word in enumerate(self.lower) if word in WH_WORDS]
        main = [i for i in found if any(i < start for start, _ in self.spans("SQ"))]
        after_comma = [i for i in main if i and self.words[i - 1] == ","]
        return next(iter(after_comma or main or found), None)

    @cached_property
    def auxiliary(self) -> int | None:
        """The auxiliary that opens the main clause."""
        return next(
            (start for start, _ in sorted(self.spans("SQ")) if self.lower[start] in AUXILIARIES),
            None,
        )

    @cached_property
    def subject(self) -> Span | None:
        """The noun phrase that the auxiliary was moved in front of."""
        if self.auxiliary is None:
            return None
        start = self.past(self.auxiliary, "n't")
        return max((span for span in self.spans("NP") if span[0] == start), default=None)
