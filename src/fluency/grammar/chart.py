"""The compiled kernels.

A dense inside-outside pass with the unsplit grammar prunes the chart to a hypergraph.
``sweep`` then runs inside-outside with latent annotations on any hypergraph: a pruned
chart when parsing, or one tree when training.

An edge is (parent node, left node, right node or -1, rule), children before parents, and
the last node is the root. A span takes at most one unary rule, from its "bottom" nodes
to its "top" ones. Word weights are ratios to the word's own probability, which keeps
every product within float64 without rescaling.
"""

from typing import Any

import numpy as np
from numba import njit

COPY, LEAF = -1, -2  # in place of a rule; a LEAF edge's left is a row of ``leaves``
LEAST_POSTERIOR = 1e-6  # a pair of annotations with less has no say in what is merged
LEAST_RATIO = 1e-12  # of likelihoods after and before a merge; round-off could make it 0


def kernel(function: Any) -> Any:
    options = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # numba found no folder that it may write to: compile on every run
        return njit(function, **options)


Array = np.ndarray


@kernel
def _inside(
    words: Array, rules: Array, probs: Array, first: Array, cells: Array, unary: int
) -> tuple[Array, Array]:
    """Unsigned indices need no wrap-around check, so the inner loops vectorise."""
    n, tags = words.shape
    size, binary = len(first) - 1, first[-1]
    bottom, top = np.zeros((n, n + 1, size)), np.zeros((n, n + 1, size))
    pairs = np.zeros((size, size))
    flat = pairs.ravel()
    for width in range(1, n + 1):
        for i in range(n - width + 1):
            j = i + width
            if width == 1:
                for t in range(tags):
                    bottom[i, j, t] = words[i, t]
            else:
                pairs.fill(0.0)
                for k in range(i + 1, j):
                    least = np.uint64(0 if j - k == 1 else tags)  # only one word can be a tag
                    for b in range(np.uint64(size)):
                        left = top[i, k, b]
                        if left > 0:
                            for c in range(least, np.uint64(size)):
                                pairs[b, c] += left * top[k, j, c]
                for a in range(size):
                    total = 0.0
                    for r in range(np.uint64(first[a]), np.uint64(first[a + 1])):
                        total += probs[r] * flat[cells[r]]
                    bottom[i, j, a] = total
            for a in range(size):
                top[i, j, a] = bottom[i, j, a]
            for r in range(binary, unary):
                top[i, j, rules[r, 0]] += probs[r] * bottom[i, j, rules[r, 1]]
    return bottom, top


@kernel
def _outside(
    top: Array, rules: Array, probs: Array, roots: Array, first: Array, cells: Array, unary: int
) -> tuple[Array, Array]:
    n, _, size = top.shape
    below, above = np.zeros((n, n + 1, size)), np.zeros((n, n + 1, size))
    pairs = np.zeros((size, size))
    flat = pairs.ravel()
    for r in range(unary, len(rules)):
        above[0, n, rules[r, 1]] = roots[r - unary]
    for width in range(n, 0, -1):
        for i in range(n - width + 1):
            j = i + width
            for a in range(size):
                below[i, j, a] = above[i, j, a]
            for r in range(first[-1], unary):
                below[i, j, rules[r, 1]] += probs[r] * above[i, j, rules[r, 0]]
            if width == 1:
                continue
            pairs.fill(0.0)
            for a in range(size):
                outer = below[i, j, a]
                if outer > 0:
                    for r in range(np.uint64(first[a]), np.uint64(first[a + 1])):
                        flat[cells[r]] += probs[r] * outer
            for k in range(i + 1, j):
                for b in range(np.uint64(size)):
                    left = top[i, k, b]
                    if left > 0:
                        total = 0.0
                        for c in range(np.uint64(size)):
                            total += pairs[b, c] * top[k, j, c]
                            above[k, j, c] += pairs[b, c] * left
                        above[i, k, b] += total
    return below, above


@kernel
def prune(
    words: Array,
    rules: Array,
    probs: Array,
    roots: Array,
    first: Array,
    unary: int,
    threshold: float,
) -> tuple[Array, Array]:
    """The edges whose posterior exceeds the threshold, and each node's (symbol, start, end).

    ``rules`` holds binary rules by parent (``first[a]`` is where a's begin), then unary
    rules, then from ``unary`` on the root's, whose weights are ``roots``.
    """
    n, tags = words.shape
    size, binary = len(first) - 1, first[-1]
    cells = np.empty(binary, np.uint32)  # where each rule's children meet, in a size × size table
    for r in range(binary):
        cells[r] = rules[r, 1] * size + rules[r, 2]
    bottom, top = _inside(words, rules, probs, first, cells, unary)
    below, above = _outside(top, rules, probs, roots, first, cells, unary)
    floor = 0.0
    for a in range(size):
        floor += threshold * above[0, n, a] * top[0, n, a]
    low, high = np.full((n, n + 1, size), -1), np.full((n, n + 1, size), -1)
    edges, nodes = [(0, 0, 0, 0)], [(0, 0, 0)]  # these two give the lists their types
    edges.pop()
    nodes.pop()
    for width in range(1, n + 1):
        for i in range(n - width + 1):
            j = i + width
            for a in range(size):
                if not below[i, j, a] * bottom[i, j, a] > floor:
                    continue
                low[i, j, a] = len(nodes)
                nodes.append((a, i, j))
                if width == 1:
                    edges.append((low[i, j, a], i * tags + a, -1, LEAF))
                for k in range(i + 1, j):
                    for r in range(first[a], first[a + 1]):
                        b, c = rules[r, 1], rules[r, 2]
                        if high[i, k, b] < 0 or high[k, j, c] < 0:
                            continue
                        if below[i, j, a] * probs[r] * top[i, k, b] * top[k, j, c] > floor:
                            edges.append((low[i, j, a], high[i, k, b], high[k, j, c], r))
            for a in range(size):
                if above[i, j, a] * top[i, j, a] > floor:
                    high[i, j, a] = len(nodes)
                    nodes.append((a, i, j))
                    if low[i, j, a] >= 0:
                        edges.append((high[i, j, a], low[i, j, a], -1, COPY))
            for r in range(binary, unary):
                a, b = rules[r, 0], rules[r, 1]
                kept = high[i, j, a] >= 0 and low[i, j, b] >= 0
                if kept and above[i, j, a] * probs[r] * bottom[i, j, b] > floor:
                    edges.append((high[i, j, a], low[i, j, b], -1, r))
    for r in range(unary, len(rules)):
        if roots[r - unary] > 0 and high[0, n, rules[r, 1]] >= 0:
            edges.append((len(nodes), high[0, n, rules[r, 1]], -1, r))
    nodes.append((size - 1, 0, n))
    edge_table, node_table = (
        np.empty((len(edges), 4), np.int64),
        np.empty((len(nodes), 3), np.int64),
    )
    for e in range(len(edges)):
        edge_table[e, 0], edge_table[e, 1], edge_table[e, 2], edge_table[e, 3] = edges[e]
    for v in range(len(nodes)):
        node_table[v, 0], node_table[v, 1], node_table[v, 2] = nodes[v]
    return edge_table, node_table


@kernel
def sweep(
    edges: Array, sizes: Array, offsets: Array, weights: Array, leaves: Array, counts: Array
) -> tuple[Array, Array, Array]:
    """Inside and outside vectors per node, and each edge's posterior.

    ``sizes`` gives each node's number of annotations. A rule's weights lie at its offset,
    as [left][right][parent]. Outside vectors are divided by the total. If ``counts`` is
    not empty, the rules' expected counts are added to it, short of a factor ``weights``.
    """
    inside, outside = (
        np.zeros((len(sizes), leaves.shape[1])),
        np.zeros((len(sizes), leaves.shape[1])),
    )
    posterior = np.zeros(len(edges))
    for e in range(len(edges)):
        parent, left, right, rule = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
        # Unsigned indices need no wrap-around check, so the loops vectorise.
        width = np.uint64(sizes[parent])
        if rule < 0:
            for a in range(width):
                inside[parent, a] += inside[left, a] if rule == COPY else leaves[left, a]
            continue
        at = np.uint64(offsets[rule])
        for b in range(sizes[left]):
            for c in range(sizes[right] if right >= 0 else 1):
                both = inside[left, b] * (inside[right, c] if right >= 0 else 1.0)
                if both > 0:
                    for a in range(width):
                        inside[parent, a] += both * weights[at + a]
                at += width
    if not inside[-1, 0] > 0:
        return inside, outside, posterior
    outside[-1, 0] = 1 / inside[-1, 0]
    for e in range(len(edges) - 1, -1, -1):
        parent, left, right, rule = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
        width = np.uint64(sizes[parent])
        if rule < 0:
            for a in range(width):
                posterior[e] += outside[parent, a] * (
                    inside[left, a] if rule == COPY else leaves[left, a]
                )
                if rule == COPY:
                    outside[left, a] += outside[parent, a]
            continue
        at = np.uint64(offsets[rule])
        for b in range(sizes[left]):
            for c in range(sizes[right] if right >= 0 else 1):
                other = inside[right, c] if right >= 0 else 1.0
                both = inside[left, b] * other
                if both > 0:
                    down = 0.0
                    for a in range(width):
                        down += outside[parent, a] * weights[at + a]
                    outside[left, b] += down * other
                    if right >= 0:
                        outside[right, c] += down * inside[left, b]
                    posterior[e] += down * both
                    if len(counts):
                        for a in range(width):
                            counts[at + a] += both * outside[parent, a]
                at += width
    return inside, outside, posterior


@kernel
def decode(edges: Array, posterior: Array, count: int) -> Array:
    """Which edges make the best tree of the plain PCFG closest to the posteriors.

    This is Matsuzaki's variational decoding; with no annotations, it is exactly Viterbi.
    """
    mass, best, chosen = np.zeros(count), np.full(count, -np.inf), np.full(count, -1)
    for e in range(len(edges)):
        mass[edges[e, 0]] += posterior[e]
    for e in range(len(edges)):
        parent, left, right, rule = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
        if posterior[e] > 0:
            value = np.log(posterior[e] / mass[parent])
            value += (best[left] if rule != LEAF else 0.0) + (best[right] if right >= 0 else 0.0)
            if value > best[parent]:
                best[parent], chosen[parent] = value, e
    used, reached = np.zeros(len(edges), np.bool_), np.zeros(count, np.bool_)
    reached[-1] = True
    for node in range(count - 1, -1, -1):
        e = chosen[node]
        if reached[node] and e >= 0:
            used[e] = True
            if edges[e, 3] != LEAF:
                reached[edges[e, 1]] = True
            if edges[e, 2] >= 0:
                reached[edges[e, 2]] = True
    return used


@kernel
def expect(
    edges: Array,
    bounds: Array,
    symbols: Array,
    sizes: Array,
    offsets: Array,
    weights: Array,
    leaves: Array,
    shares: Array,
) -> tuple[Array, Array, Array]:
    """The E step on trees: rule counts, leaf counts, and the loss from merging sibling annotations.

    Tree t is ``edges[bounds[t]:bounds[t + 1]]``, with one edge per node. ``shares`` holds
    each annotation's share of its symbol.
    """
    counts, leaf_counts = np.zeros(len(weights)), np.zeros(leaves.shape)
    loss = np.zeros(shares.shape)
    for t in range(len(bounds) - 1):
        tree, labels = edges[bounds[t] : bounds[t + 1]], symbols[bounds[t] : bounds[t + 1]]
        inside, outside, _ = sweep(tree, sizes[labels], offsets, weights, leaves, counts)
        for v in range(len(tree)):
            s = labels[v]
            if tree[v, 3] == LEAF:
                for a in range(sizes[s]):
                    leaf_counts[tree[v, 1], a] += inside[v, a] * outside[v, a]
            for a in range(0, sizes[s] - 1, 2):
                apart = inside[v, a] * outside[v, a] + inside[v, a + 1] * outside[v, a + 1]
                if apart > LEAST_POSTERIOR:
                    mixed = shares[s, a] * inside[v, a] + shares[s, a + 1] * inside[v, a + 1]
                    joined = (
                        mixed
                        / (shares[s, a] + shares[s, a + 1])
                        * (outside[v, a] + outside[v, a + 1])
                    )
                    loss[s, a] -= np.log(max(1 - apart + joined, LEAST_RATIO))
    return counts * weights, leaf_counts, loss
