"""Split-merge EM (Petrov, Barrett, Thibaux and Klein, 2006)."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fluency.core.arrays import find, starts_of
from fluency.core.errors import FluencyError, FluencyWarning
from fluency.grammar import chart
from fluency.grammar.latent import Grammar
from fluency.grammar.lexicon import word_class
from fluency.grammar.trees import Node

MAX_TOKENS = 100  # longer trees could underflow
PRUNING_ROUND = 2  # the annotations after this round prune for the finer ones
SHARDS = 2  # fixed, so that the sums, and so the grammar, are the same on any machine
JITTER = (0.7, 1.3)  # factors on the counts of a split, without which EM could not part its halves
# Counts for ROOT over a bare tag, so that any single word has a parse: at first, and in each step.
LONE_WORD, LONE_WORD_STATE = 0.01, 0.002
SETTLING = 3  # a merge changes little, so it gets a third of a split's iterations

Symbol = tuple[bool, str]  # (is a phrase, label)
# A node: its symbol, its children, and its word or unary chain.
Step = tuple[Symbol, int, int, str | tuple[str, ...]]


def _steps(tree: Node) -> list[Step]:
    """A tree's nodes, children first: binarised to the left, with unary chains collapsed."""
    steps: list[Step] = []

    def add(symbol: Symbol, left: int, right: int, extra: str | tuple[str, ...] = ()) -> int:
        steps.append((symbol, left, right, extra))
        return len(steps) - 1

    def visit(node: Node) -> int:
        if node.word:
            plain = not steps and not node.label.startswith("NNP") and node.word != "I"
            return add((False, node.label), -1, -1, node.word.lower() if plain else node.word)
        if len(node.children) == 1:
            below, chain = node.children[0], []
            while len(below.children) == 1:
                chain.append(below.label)
                below = below.children[0]
            return add((True, node.label), visit(below), -1, tuple(chain))
        left = visit(node.children[0])
        for i, child in enumerate(node.children[1:], 2):
            label = node.label if i == len(node.children) else f"@{node.label}"
            left = add((True, label), left, visit(child))
        return left

    add(
        (True, "ROOT"),
        visit(tree.children[0] if len(tree.children) == 1 else Node("X", tree.children)),
        -1,
    )
    return steps


@dataclass(frozen=True)
class _Forest:
    edges: np.ndarray
    bounds: np.ndarray
    symbols: np.ndarray


def _forest(grammar: Grammar, trees: Sequence[list[Step]]) -> _Forest:
    symbols = {(i >= grammar.tags, label): i for i, label in enumerate(grammar.symbols)}
    rules = {tuple(rule): i for i, rule in enumerate(grammar.rules.tolist())}
    words = {word: i for i, word in enumerate(grammar.words)}
    edges, labels = [], []
    for steps in trees:
        ids = [symbols[step[0]] for step in steps] + [-1]
        labels += ids[:-1]
        for v, (_, left, right, extra) in enumerate(steps):
            if isinstance(extra, str):
                edges.append((v, words[extra] * grammar.tags + ids[v], -1, chart.LEAF))
            else:
                edges.append((v, left, right, rules[ids[v], ids[left], ids[right]]))
    table = np.array(edges)
    leaves = table[:, 3] == chart.LEAF
    table[leaves, 1] = find(grammar.pairs, table[leaves, 1])
    return _Forest(table, starts_of(np.array([len(steps) for steps in trees])), np.array(labels))


def _with_words(grammar: Grammar, trees: Sequence[list[Step]]) -> Grammar:
    """The grammar with the trees' words counted, spread over annotations as their tags are."""
    tags = {label: i for i, label in enumerate(grammar.symbols[: grammar.tags])}
    words = {word: i for i, word in enumerate(grammar.words)}
    keys = [
        words.setdefault(word, len(words)) * len(tags) + tags[symbol[1]]
        for steps in trees
        for symbol, _, _, word in steps
        if isinstance(word, str)
    ]
    new, seen = np.unique(keys, return_counts=True)
    pairs = np.union1d(grammar.pairs, new)
    counts = np.zeros((len(pairs), grammar.pair_counts.shape[1]))
    counts[find(pairs, grammar.pairs)] = grammar.pair_counts
    counts[find(pairs, new)] += seen[:, None] * grammar.shares[new % len(tags)]
    classes = {name: i for i, name in enumerate(grammar.classes)}
    added = [
        classes.setdefault(word_class(word), len(classes))
        for word in list(words)[len(grammar.words) :]
    ]
    class_of = np.append(grammar.class_of, added).astype(np.int64)
    return replace(
        grammar,
        words=list(words),
        classes=list(classes),
        class_of=class_of,
        pairs=pairs,
        pair_counts=counts,
    )


def _unsplit(trees: Sequence[list[Step]]) -> Grammar:
    found = sorted({step[0] for steps in trees for step in steps} - {(True, "ROOT")})
    index = {symbol: i for i, symbol in enumerate([*found, (True, "ROOT")])}
    tags = sum(not phrase for phrase, _ in found)
    counts: dict[tuple[int, int, int], float] = defaultdict(float)
    chains: dict[tuple[int, int, int], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for steps in trees:
        ids = [index[step[0]] for step in steps] + [-1]
        for v, (_, left, right, extra) in enumerate(steps):
            if not isinstance(extra, str):
                counts[ids[v], ids[left], ids[right]] += 1
                chains[ids[v], ids[left], ids[right]][extra] += 1
    for tag in range(tags):
        counts[len(found), tag, -1] += LONE_WORD
        chains[len(found), tag, -1][()] += 1
    rules = sorted(counts, key=lambda rule: (rule[2] < 0, rule))
    nothing = np.zeros(0, np.int64)
    grammar = Grammar(
        symbols=[label for _, label in index],
        tags=tags,
        sizes=np.ones(len(index), np.int64),
        rules=np.array(rules),
        chains=[list(chains[rule].most_common(1)[0][0]) for rule in rules],
        counts=np.array([counts[rule] for rule in rules]),
        words=[],
        classes=[],
        class_of=nothing,
        pairs=nothing,
        pair_counts=np.zeros((0, 1)),
        ancestors=np.zeros((len(index), 1), np.int64),
    )
    return _with_words(grammar, trees)


def _step(grammar: Grammar, forest: _Forest) -> tuple[Grammar, np.ndarray]:
    """One round of EM, and what merging each pair of sibling annotations would cost."""
    tables = (
        grammar.sizes,
        grammar.offsets,
        grammar.weights,
        grammar.lexicon().pair_ratios(),
        grammar.shares,
    )
    cuts = np.searchsorted(forest.bounds, np.linspace(0, forest.bounds[-1], SHARDS + 1))
    with ThreadPoolExecutor(SHARDS) as pool:
        jobs = [
            pool.submit(
                chart.expect, forest.edges, forest.bounds[a : b + 1], forest.symbols, *tables
            )
            for a, b in pairwise(cuts)
        ]
    counts, pair_counts, loss = (
        np.sum(parts, 0) for parts in zip(*(job.result() for job in jobs), strict=True)
    )
    for rule in np.flatnonzero(
        (grammar.rules[:, 0] == len(grammar.sizes) - 1) & (grammar.rules[:, 1] < grammar.tags)
    ):
        counts[grammar.offsets[rule] : grammar.offsets[rule + 1]] += LONE_WORD_STATE
    return replace(grammar, counts=counts, pair_counts=pair_counts), loss


def _split(grammar: Grammar, rng: np.random.Generator) -> Grammar:
    maps = [np.repeat(np.eye(size), 2, 1) / 2 for size in grammar.sizes[:-1]]
    grammar = grammar.mapped([*maps, np.ones((1, 1))])
    return replace(grammar, counts=grammar.counts * rng.uniform(*JITTER, len(grammar.counts)))


def _merge(grammar: Grammar, loss: np.ndarray) -> Grammar:
    """Undo the less useful half of the last splits."""
    pairs = [(s, a) for s, size in enumerate(grammar.sizes) for a in range(0, size - 1, 2)]
    opens = np.ones(loss.shape, np.int64)
    for s, a in sorted(pairs, key=lambda pair: loss[pair])[: len(pairs) // 2]:
        opens[s, a + 1] = 0
    return grammar.projected(opens.cumsum(1) - 1)


def usable(trees: Sequence[Node]) -> list[Node]:
    kept = [tree for tree in trees if sum(1 for _ in tree.leaves()) <= MAX_TOKENS]
    if not kept:
        raise FluencyError(f"every tree has over {MAX_TOKENS} tokens; give one tree per sentence")
    if len(kept) < len(trees):
        warnings.warn(
            f"left out {len(trees) - len(kept)} trees of over {MAX_TOKENS} tokens",
            FluencyWarning,
            stacklevel=2,
        )
    return kept


def train(trees: Sequence[Node], rounds: int = 4, iterations: int = 24, seed: int = 0) -> Grammar:
    steps = [_steps(tree) for tree in trees]
    grammar = _unsplit(steps)
    forest = _forest(grammar, steps)
    rng = np.random.default_rng(seed)
    for done in range(1, rounds + 1):
        grammar = _split(grammar, rng)
        for _ in range(iterations):
            grammar, loss = _step(grammar, forest)
        grammar = _merge(grammar, loss)
        for _ in range(iterations // SETTLING):
            grammar, _loss = _step(grammar, forest)
        if done <= PRUNING_ROUND:
            grammar = replace(
                grammar,
                ancestors=np.minimum(np.arange(grammar.sizes.max()), grammar.sizes[:, None] - 1),
            )
    return grammar


def adapt(grammar: Grammar, parses: Sequence[Node], weight: float) -> Grammar:
    """Self-training: add the expected counts of the grammar's own parses, ``weight`` times."""
    steps = [_steps(tree) for tree in parses]
    wider = _with_words(grammar, steps)
    found, _ = _step(wider, _forest(wider, steps))
    pair_counts = weight * found.pair_counts
    pair_counts[find(wider.pairs, grammar.pairs)] += grammar.pair_counts
    return replace(wider, counts=grammar.counts + weight * found.counts, pair_counts=pair_counts)
