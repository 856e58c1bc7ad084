"""The user's own rows, with each candidate's score and rank added."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fluency.core.explanation import Explanation
from fluency.io.table import Row, key, unused
from fluency.ranking.contexts import Context
from fluency.ranking.ranker import Ranker, check_minimum, ranks_of

REASONS = 5  # the features that moved a candidate most: as many as can be read in one cell


def applied(
    ranker: Ranker, contexts: Sequence[Context], explain: bool, minimum: float | None
) -> tuple[list[np.ndarray], list[list[Explanation]] | None, list[int | None] | None]:
    """The scores and, if wanted, the reasons and the choices. Each candidate is scored once."""
    if minimum is not None:
        check_minimum(minimum)
    reasons = ranker.explain(contexts) if explain else None
    scores = (
        [np.array([found.score for found in own]) for own in reasons]
        if reasons
        else ranker.predict(contexts)
    )
    return scores, reasons, None if minimum is None else ranker._chosen(contexts, scores, minimum)


def added_names(contexts: Sequence[Context]) -> dict[str, str]:
    """The new columns' names: score_2, say, where the user has a score already."""
    taken = {name for x in contexts for c in x.candidates for name in c.row}
    taken.update(name for x in contexts for name in x.row or ())
    return {name: unused(name, taken) for name in ("score", "rank", "ask", "reasons")}


def annotated(
    contexts: Sequence[Context],
    scores: Sequence[np.ndarray],
    explanations: Sequence[Sequence[Explanation]] | None,
    flatten: bool,
    chosen: Sequence[int | None] | None = None,
) -> list[Row]:
    """In the input's shape and order. ``flatten`` gives nested input a row per candidate."""
    numbered: list[tuple[int, Row]] = []
    names = added_names(contexts)
    inner = {name for x in contexts for c in x.candidates for name in c.row}
    for i, (context, own) in enumerate(zip(contexts, scores, strict=True)):
        rows: list[Row] = []
        for j, (candidate, rank) in enumerate(
            zip(context.candidates, ranks_of(own).tolist(), strict=True)
        ):
            added: dict[str, Any] = {
                "score": float(own[j]),
                "rank": int(rank) if rank.is_integer() else rank,
            }
            if chosen:
                added["ask"] = j == chosen[i]
            if explanations:
                added["reasons"] = {
                    p.label: round(p.value, 3) for p in explanations[i][j].parts[:REASONS]
                }
            rows.append({**candidate.row, **{names[k]: v for k, v in added.items()}})
        if context.row is None:
            numbered += zip((c.line for c in context.candidates), rows, strict=True)
            continue
        name = next(name for name in context.row if key(name) == "candidates")
        if flatten:
            taken = {*inner, *context.row}
            shared = {
                unused(f"context_{k}", taken) if k in inner else k: v
                for k, v in context.row.items()
                if k != name
            }
            numbered += [(i, {**shared, **row}) for row in rows]
        else:
            numbered.append((i, {**context.row, name: rows}))
    return [row for _, row in sorted(numbered, key=lambda entry: entry[0])]
