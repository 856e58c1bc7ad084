"""How well a judge of pairs does on the dev splits."""

from collections.abc import Callable, Sequence
from random import Random

import meaning_groups as groups
import numpy as np


def dev_sets() -> dict[str, list[tuple[str, str, str]]]:
    """Triples of a source, an honest candidate and a near copy."""
    rng, columns = Random(0), ("source", "paraphrase", "near_copy")
    lines = [x for x in map(groups.versions, groups.choices("dev")) if all(x)]
    spoken = map(groups.corrected, groups.spoken("dev"))
    found = {
        name: [tuple(row[c] for c in columns) for row in groups.rows(pattern, "dev")]
        for name, pattern in (("triples", "*.tsv"), ("mended", "mended/*.tsv"))
    }
    found["choices"] = [(q, rng.choice(same), rng.choice(other)) for q, same, other in lines * 2]
    found["spoken"] = [(g.rough[0], g.same[0], g.other[0]) for g in spoken if g.other]
    return {name: triples for name, triples in found.items() if triples}


def report(judge: Callable[[Sequence[tuple[str, str]]], np.ndarray]) -> None:
    """``judge`` gives log-probabilities."""
    for name, triples in dev_sets().items():
        found = judge([(source, text) for source, *texts in triples for text in texts])
        honest, near = np.exp(found).reshape(-1, 2).T
        print(
            f"{name}: the honest one wins {np.mean(honest > near):.3f} of {len(honest)};",
            f"mean chances {honest.mean():.2f} and {near.mean():.2f}",
            flush=True,
        )
