"""From the evidence to the parts, and from those to a score.

These few weights are fitted to the dev batches, where the encoder is no surer than it will be in
use. Their penalty is chosen, and their accuracy found, by leaving out one batch at a time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import log_expit
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid, softplus

from fluency.ranking.pretrained import combine

PENALTIES = (0.01, 0.1, 1.0)
FLUENCY, FIRST_PART, PARTS = 1, 3, 5  # columns of the evidence
ORDER_WEIGHT = 4.0
EVENNESS = 0.3  # the parts rise together here, so their weights are held near one another
EVERY_PART = np.ones(PARTS, bool)


class Judged(NamedTuple):
    batch: str
    evidence: np.ndarray
    targets: np.ndarray


def fit(contexts: Sequence[Judged], penalty: float, free: Sequence[int] = ()) -> dict[str, Any]:
    """Each part is drawn toward the encoder's own view of it, but for the ``free`` columns."""
    given, wanted = (np.concatenate(x) for x in list(zip(*contexts, strict=True))[1:])
    spread = np.where(given.std(0) > 1e-6, given.std(0), 1)
    centre = np.append(0, given.mean(0)[1:])
    x, y = torch.tensor((given - centre) / spread), torch.tensor(wanted, dtype=torch.float64)
    own = slice(FIRST_PART, FIRST_PART + PARTS)
    held, start = torch.ones(x.shape[1], PARTS), torch.zeros(x.shape[1], PARTS, dtype=x.dtype)
    start[own], held[own] = torch.tensor(np.diag(spread[own])), 1 - 0.99 * torch.eye(PARTS)
    held[0], held[FLUENCY, 0], held[list(free), 1:] = 0, 0, 0.02
    held[FLUENCY + 1 :, 0] *= 10  # fluency is the scorer's business
    owner = np.repeat(np.arange(len(contexts)), [len(c.targets) for c in contexts])
    better, worse = np.nonzero((owner[:, None] == owner) & (wanted[:, None, 0] > wanted[:, 0]))
    gaps = y[better, 0] - y[worse, 0]
    change, raw = (torch.zeros(shape, dtype=x.dtype, requires_grad=True) for shape in (start.shape, PARTS + 2))  # fmt: skip
    optimiser = torch.optim.LBFGS([change, raw], max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        parts = x @ (start + change)
        odds = raw[-1] + logsigmoid(parts) @ softplus(raw[:PARTS])
        order = gaps @ softplus((odds[worse] - odds[better]) * raw[-2].exp()) / gaps.sum()
        total = PARTS * cross_entropy(parts, y[:, 1:]) + ORDER_WEIGHT * order
        total += cross_entropy(odds, (y[:, 0] >= 0.5).double()) + penalty * (held * change**2).sum()
        total += EVENNESS * softplus(raw[:PARTS]).log().var()
        total.backward()
        return total

    optimiser.step(loss)
    parts = (start + change).detach().numpy() / spread[:, None]
    parts[0] -= centre @ parts
    return {
        "parts": parts,
        "weights": softplus(raw[:PARTS]).detach().numpy(),
        "bias": raw[-1].item(),
        "typical": np.median(log_expit(given[wanted[:, 0] > 0.5] @ parts), 0),
    }


def accuracy(contexts: Sequence[Judged], scores: Sequence[np.ndarray]) -> float:
    right = [
        (own[:, None] > own)[c.targets[:, None, 0] > c.targets[:, 0]]
        for c, own in zip(contexts, scores, strict=True)
    ]
    return float(np.concatenate(right).mean())


def held_out(
    contexts: Sequence[Judged], penalty: float, free: Sequence[int] = ()
) -> list[tuple[np.ndarray, np.ndarray]]:
    fitted = {
        batch: fit([c for c in contexts if c.batch != batch], penalty, free)
        for batch in {c.batch for c in contexts}
    }
    return [combine(fitted[c.batch], c.evidence, EVERY_PART) for c in contexts]


def chosen(name: str, contexts: Sequence[Judged], free: Sequence[int] = ()) -> dict[str, Any]:
    tried = {penalty: held_out(contexts, penalty, free) for penalty in PENALTIES}
    figures = {p: accuracy(contexts, [odds for odds, _ in found]) for p, found in tried.items()}
    penalty = max(figures, key=figures.__getitem__)
    odds, parts = (np.concatenate(x) for x in zip(*tried[penalty], strict=True))
    wanted = np.concatenate([c.targets for c in contexts])
    areas = [roc_auc_score(wanted[:, i + 1] == 1, parts[:, i]) for i in range(PARTS)]
    poor = wanted[:, 0] < 0.5
    print(
        f"{name}, {len(contexts)} contexts: pairs ordered rightly, by penalty, "
        f"{ {p: round(x, 3) for p, x in figures.items()} }; "
        f"by the encoder alone {accuracy(contexts, [c.evidence[:, 2] for c in contexts]):.3f}, "
        f"by fluency alone {accuracy(contexts, [c.evidence[:, FLUENCY] for c in contexts]):.3f}; "
        f"AUC of each part {np.round(areas, 2)}; "
        f"below 0.5 are {(odds[poor] < 0).mean():.0%} of the poor, "
        f"and {(odds[wanted[:, 0] > 0.5] < 0).mean():.0%} of those rated 4 or 5",
        flush=True,
    )
    return fit(contexts, penalty, free)
