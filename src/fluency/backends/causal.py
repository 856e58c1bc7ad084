"""Token log-probabilities from a causal model: a plain way, and one that shares prefixes.

A row is a tuple of token ids. Its first token and the ``skip`` after it are not scored.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from fluency.backends import hub
from fluency.core.errors import FluencyError

Row = tuple[int, ...]
NODES = 256  # attention grows with the square of this; matrix products like it large
VOCABULARY_BLOCK = 2048  # logits are reduced while they are still in the cache
PLAIN_TOKENS = 256  # per padded batch, each of which has a whole vocabulary of logits
LEAST_LOGIT = -60  # below the greatest: less adds nothing, and its exp is a slow subnormal
LONGEST_SHARED = 1024  # tokens; the mask of a longer row costs more than sharing saves
# Nats by which round-off alone may part the two ways on the probe.
FLOAT32_TOLERANCE, HALF_TOLERANCE = 1e-3, 0.5


def plain(network: Any, rows: Sequence[Row], skip: int) -> dict[Row, np.ndarray]:
    found = {}
    for batch in hub.by_length([len(row) for row in rows], PLAIN_TOKENS):
        ids, mask = hub.padded([rows[i] for i in batch], 0, network.device)
        logits = network(input_ids=ids[:, :-1], attention_mask=mask[:, :-1], use_cache=False).logits
        for i, own, targets in zip(batch, logits, ids, strict=True):
            end = len(rows[i])
            losses = torch.nn.functional.cross_entropy(
                own[skip : end - 1].float(), targets[skip + 1 : end], reduction="none"
            )
            found[rows[i]] = -losses.cpu().double().numpy()
    return found


def _tries(rows: Sequence[Row]) -> Iterator[tuple[list[tuple[int, int]], dict[Row, list[int]]]]:
    """Sorted rows as small prefix trees: each node's (parent, token), and each row's path."""
    nodes: dict[tuple[int, int], int] = {}
    paths: dict[Row, list[int]] = {}
    for row in rows:
        path = [-1]
        for token in row[:-1]:  # nothing is predicted from the last token
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths[row] = path[1:]
        if len(nodes) >= NODES + len(row):
            yield list(nodes), paths
            nodes, paths = {}, {}
    if paths:
        yield list(nodes), paths


def shared(network: Any, rows: Sequence[Row], skip: int) -> dict[Row, np.ndarray]:
    """A prefix tree runs as one unpadded sequence, in which each node attends to its ancestors."""
    found: dict[Row, np.ndarray] = {}
    device = network.device
    for nodes, paths in _tries(rows):
        head = network.get_output_embeddings()
        sees = np.eye(len(nodes), dtype=bool)
        for i, (parent, _) in enumerate(nodes):
            if parent >= 0:
                sees[i] |= sees[parent]
        depths = sees.sum(1) - 1
        mask = torch.zeros(sees.shape, dtype=network.dtype, device=device)
        mask.masked_fill_(torch.tensor(~sees, device=device), torch.finfo(mask.dtype).min)
        states = network.base_model(
            input_ids=torch.tensor([[token for _, token in nodes]], device=device),
            position_ids=torch.tensor(depths[None], device=device),
            attention_mask=mask[None, None],
            use_cache=False,
        )[0][0]
        used = torch.tensor(depths >= skip, device=device)
        totals = torch.zeros(len(nodes), device=device)
        totals[used] = _log_partition(states[used], head)
        at = [node for path in paths.values() for node in path[skip:]]
        targets = [token for row in paths for token in row[skip + 1 :]]
        logits = (states[at].float() * head.weight[targets].float()).sum(1)
        logits += 0 if head.bias is None else head.bias[targets]
        logprobs = (logits - totals[at]).cpu().double().numpy()
        ends = np.cumsum([len(row) - skip - 1 for row in paths])
        found.update(zip(paths, np.split(logprobs, ends[:-1]), strict=True))
    return found


def _log_partition(states: Any, head: Any) -> Any:
    blocks = []
    for start in range(0, len(head.weight), VOCABULARY_BLOCK):
        block = slice(start, start + VOCABULARY_BLOCK)
        bias = None if head.bias is None else head.bias[block]
        logits = torch.nn.functional.linear(states, head.weight[block], bias).float()
        top = logits.amax(1, keepdim=True)
        blocks.append(logits.sub_(top).clamp_(min=LEAST_LOGIT).exp_().sum(1).log_() + top[:, 0])
    return torch.stack(blocks).logsumexp(0)


def shareable_length(network: Any) -> int:
    """The longest row that ``shared`` may take: 0 unless it equals ``plain`` on a probe.

    Recurrent models, ALiBi and rescaled logits fail the probe. A custom mask would
    override a sliding window, so rows longer than the window are not shared either.
    """
    rows: list[Row] = [(5, 11, 12, 13, 14), (5, 11, 12, 23, 24, 25), (5, 31, 32, 33)]
    tolerance = FLOAT32_TOLERANCE if network.dtype == torch.float32 else HALF_TOLERANCE
    expected = plain(network, rows, 0)
    if not np.allclose(expected[rows[0]][:2], expected[rows[1]][:2], 0, tolerance):
        raise FluencyError("this model reads in both directions; use mlm instead of lm")
    try:
        found = shared(network, rows, 0)
    except (RuntimeError, TypeError, ValueError, IndexError, AttributeError, AssertionError):
        return 0
    if not all(np.allclose(found[row], expected[row], 0, tolerance) for row in rows):
        return 0
    names = ("sliding_window", "window_size", "attention_chunk_size")
    config = network.config.get_text_config()  # a multimodal model keeps these one level down
    return min(getattr(config, name, None) or LONGEST_SHARED for name in names)
