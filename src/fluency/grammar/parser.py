"""Coarse-to-fine parsing of tokens."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from fluency.core.cores import threads
from fluency.grammar import chart
from fluency.grammar.latent import Grammar
from fluency.grammar.lexicon import LEAST_PRIOR
from fluency.grammar.trees import Node
from fluency.text.morphology import readings

SEGMENT = 60  # longer texts are parsed in pieces, so that time is linear in their length
THRESHOLDS = (2e-5, 3e-4)  # least posterior of an edge, under the unsplit and the middle grammar
LOOSENINGS = (1, 1e-3, 1e-9)  # of the thresholds, tried in turn until a tree survives the pruning
CUTS = {".": 3, "?": 3, "!": 3, ";": 2, ":": 2, ",": 1}  # how surely each mark ends a piece
MARGIN = 5  # no piece is under a fifth of the whole, so that cutting soon ends
SHORTEST_QUESTION = 3  # tokens; a shorter text may have no question tree at all
QUESTIONS = ("SBARQ", "SQ")
_NO_COUNTS = np.zeros(0)


@dataclass(frozen=True)
class Parse:
    tree: Node
    gains: np.ndarray  # each token's share of ln P(tree, tokens), less its unigram
    unigrams: np.ndarray  # ln P(token)
    total: float  # ln P(tokens), over all the trees that pruning kept
    coarse: float  # the same under the middle grammar
    question: float  # the posterior probability of being a question

    @property
    def best(self) -> float:
        return float(self.gains.sum() + self.unigrams.sum())


class Parser:
    """Words that were seen fewer than ``least`` times in training are parsed as unknown."""

    def __init__(
        self, grammar: Grammar, thresholds: tuple[float, float] = THRESHOLDS, least: float = 0
    ) -> None:
        self.grammar = grammar
        self._thresholds = thresholds
        self._middle = grammar.projected(grammar.ancestors)
        self._plain = self._middle.projected(np.zeros_like(self._middle.ancestors)).weights
        self._lexicon = grammar.lexicon()
        seen = np.bincount(grammar.pairs // grammar.tags, grammar.pair_counts.sum(1))
        self._index = {word: i for i, word in enumerate(grammar.words) if seen[i] >= least}
        parents, binary = grammar.rules[:, 0], grammar.rules[:, 2] >= 0
        self._first = np.searchsorted(parents[binary], np.arange(len(grammar.sizes) + 1))
        self._unary = int((parents < len(grammar.sizes) - 1).sum())
        self._asks = np.isin(np.array(grammar.symbols)[grammar.rules[self._unary :, 1]], QUESTIONS)
        self._to_middle = np.eye(self._middle.sizes.max())[grammar.ancestors[: grammar.tags]]
        self._middle_prior = np.maximum(
            np.einsum("tx,txy->ty", self._lexicon.prior, self._to_middle), LEAST_PRIOR
        )
        self._word = lru_cache(8192)(self._ratios)
        for level in (grammar, self._middle):  # computed here, before threads can race for them
            _ = level.weights, level.shares

    def _ratios(self, word: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """P(word | tag) / P(word) at each of the three levels, and ln P(word)."""
        given, unigram = self._lexicon.lookup(word, self._index.get(word))
        middle = np.einsum("tx,txy->ty", given, self._to_middle)
        prior = self._lexicon.prior
        return given.sum(1) / prior.sum(1), middle / self._middle_prior, given / prior, unigram

    def _keys(self, tokens: Sequence[str]) -> list[str]:
        """The first word loses its capital, unless it seems to be a name."""
        first, lower = tokens[0], tokens[0].lower()
        plain = first != "I" and (
            lower in self._index or (first not in self._index and readings(lower))
        )
        return [lower if plain else first, *tokens[1:]]

    def parse_all(
        self, sentences: Sequence[Sequence[str]], *, question: bool = False
    ) -> list[Parse]:
        """Parse on all cores; a repeated sentence is parsed once."""
        distinct = list(dict.fromkeys(map(tuple, sentences)))
        with ThreadPoolExecutor(threads()) as pool:
            found = dict(
                zip(
                    distinct,
                    pool.map(partial(self.parse, question=question), distinct),
                    strict=True,
                )
            )
        return [found[tuple(tokens)] for tokens in sentences]

    def parse(self, tokens: Sequence[str], *, question: bool = False) -> Parse:
        """Never fails: what has no parse is cut in two. ``question`` admits only question trees."""
        if len(tokens) <= SEGMENT:
            for looser in LOOSENINGS:
                if found := self._attempt(tokens, looser, question):
                    return found
        n = len(tokens)
        cut = max(
            range(max(n // MARGIN, 1), n - n // MARGIN),
            key=lambda i: (CUTS.get(tokens[i - 1], 0), -abs(2 * i - n)),
        )
        a, b = self.parse(tokens[:cut]), self.parse(tokens[cut:])
        return Parse(
            Node("ROOT", a.tree.children + b.tree.children),
            np.concatenate([a.gains, b.gains]),
            np.concatenate([a.unigrams, b.unigrams]),
            a.total + b.total,
            a.coarse + b.coarse,
            b.question,
        )

    def _attempt(self, tokens: Sequence[str], looser: float, question: bool) -> Parse | None:
        grammar = self.grammar
        plain, middle, fine, unigrams = map(
            np.array, zip(*map(self._word, self._keys(tokens)), strict=True)
        )
        roots = self._plain[self._unary :]
        if question and len(tokens) >= SHORTEST_QUESTION:
            roots = np.where(self._asks, roots, 0)
        edges, nodes = chart.prune(
            plain,
            grammar.rules,
            self._plain,
            roots,
            self._first,
            self._unary,
            looser * self._thresholds[0],
        )

        def sweep(level: Grammar, leaves: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
            leaves = leaves.reshape(-1, leaves.shape[2])
            return chart.sweep(
                edges, level.sizes[nodes[:, 0]], level.offsets, level.weights, leaves, _NO_COUNTS
            )

        rough, _, posterior = sweep(self._middle, middle, edges)
        edges = edges[posterior > looser * self._thresholds[1]]
        inside, _, posterior = sweep(grammar, fine, edges)
        best = edges[chart.decode(edges, posterior, len(nodes))]
        tree = sweep(grammar, fine, best)[0]
        if not tree[-1, 0] > 0:
            return None

        # A node's gain is its log inside score less its children's. These sum to the tree's, and
        # each goes to the token that completes the evidence for it: the first of its right child.
        parent, left, right, rule = best.T
        level = np.zeros(len(nodes) + 1)
        level[parent] = np.log((tree[parent] * grammar.shares[nodes[parent, 0]]).sum(1))
        gain = level[parent] - level[np.where(rule == chart.LEAF, -1, left)] - level[right]
        gains = np.bincount(nodes[np.where(right < 0, parent, right), 1], gain, len(tokens))
        at_root = edges[:, 3] >= self._unary
        asks = float(posterior[at_root] @ self._asks[edges[at_root, 3] - self._unary])
        total, coarse = (math.log(table[-1, 0]) + unigrams.sum() for table in (inside, rough))
        return Parse(self._tree(best, nodes, tokens), gains, unigrams, total, coarse, asks)

    def _tree(self, edges: np.ndarray, nodes: np.ndarray, tokens: Sequence[str]) -> Node:
        built: dict[int, tuple[Node, ...]] = {-1: ()}
        for (parent, left, right, rule), (symbol, start, _) in zip(
            edges.tolist(), nodes[edges[:, 0]].tolist(), strict=True
        ):
            label = self.grammar.symbols[symbol]
            if rule == chart.LEAF:
                built[parent] = (Node(label, (), tokens[start]),)
                continue
            children = built[left] + built[right]
            if rule != chart.COPY and not label.startswith("@"):
                for step in [*reversed(self.grammar.chains[rule]), label]:
                    children = (Node(step, children),)
            built[parent] = children
        return built[len(nodes) - 1][0]
