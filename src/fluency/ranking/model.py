"""A fitted model, as plain data: feature names, transition counts, and a learner's weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fluency.core.errors import FluencyError
from fluency.ranking import learners
from fluency.ranking.contexts import Context, clusters
from fluency.ranking.discourse import TRANSITIONS, Transitions
from fluency.ranking.features import PRETRAINED, Design, group_of

_INDICATORS = ("wh:", "pos:", "da:", "rf:", "pt:", 'words: "', "faults:")
_FOLDS = 5  # so that a training context's transition table is nearly the size of the final one


def _learnable(name: str, count: int) -> bool:
    """A word that only one candidate has could teach nothing but that candidate's rating."""
    return count > 1 if name.startswith('words: "') else count > 0


def _transition_rows(contexts: Sequence[Context], tables: Sequence[Transitions]) -> Any:
    rows = [
        tables[i % len(tables)].features(context, candidate)
        for i, context in enumerate(contexts)
        for candidate in context.candidates
    ]
    return sparse.csr_matrix(np.reshape(rows, (-1, len(TRANSITIONS))))


def train(
    design: Design, golds: Sequence[np.ndarray], groups: Sequence[str], learner: str
) -> dict[str, Any]:
    """Nothing outside ``design`` is seen, so a fold's transitions and words are its own."""
    counts = design.matrix.getnnz(0)
    columns = [
        i
        for i, name in enumerate(design.names)
        if group_of(name) in groups and _learnable(name, counts[i])
    ]
    names, matrix, transitions = [design.names[i] for i in columns], design.matrix[:, columns], None
    if "transitions" in groups:
        # A context's own best move must not be in the table that describes it.
        others = [[i for i in range(len(golds)) if i % _FOLDS != fold] for fold in range(_FOLDS)]
        tables = [
            Transitions.estimate((design.contexts[i] for i in x), (golds[i] for i in x))
            for x in others
        ]
        matrix = sparse.hstack([matrix, _transition_rows(design.contexts, tables)], "csr")
        transitions = Transitions.estimate(design.contexts, golds).counts
        names += [f"transitions: {name}" for name in TRANSITIONS]
    if not names:
        raise FluencyError(
            "the data has nothing for the chosen features; add a group such as baseline"
        )
    unscaled = np.array([name.startswith(_INDICATORS) or " with a " in name for name in names])
    starts = [names.index(f"{g}: score") for g in PRETRAINED if f"{g}: score" in names]
    prior = starts[-1] if starts else None
    fitted = learners.fit(learner, matrix, golds, clusters(design.contexts), unscaled, prior)
    return {**fitted, "names": names, "transitions": transitions}


def matrix_for(model: Mapping[str, Any], design: Design) -> Any:
    """The design in the model's columns. A feature that training never saw is dropped."""
    place = {name: i for i, name in enumerate(model["names"])}
    shared = np.array(
        [(i, place[name]) for i, name in enumerate(design.names) if name in place], np.int64
    )
    width = len(place) if model["transitions"] is None else len(place) - len(TRANSITIONS)
    chooser = sparse.csr_matrix(
        (np.ones(len(shared)), shared.reshape(-1, 2).T), (len(design.names), width)
    )
    parts = [design.matrix @ chooser]
    if model["transitions"] is not None:
        parts.append(_transition_rows(design.contexts, [Transitions(model["transitions"])]))
    return sparse.hstack(parts, "csr")


def predict(model: Mapping[str, Any], design: Design) -> list[np.ndarray]:
    return learners.predict(model, matrix_for(model, design), design.starts)


def influences(model: Mapping[str, Any]) -> dict[str, float]:
    """A linear model's weights, per typical difference between candidates, the largest first."""
    values = model["weights"] * model["spread"]
    return {model["names"][i]: float(values[i]) for i in np.argsort(-np.abs(values), kind="stable")}
