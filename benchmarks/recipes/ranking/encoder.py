"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import fitting  # which puts ../learned on the path
import lessons
import numpy as np
import tabular
from batches import Row
from graphs import Graph, array, bert_rest
from joint import Joint, Lesson
from onnx import TensorProto, helper
from transformers import AutoTokenizer

from fluency.backends import hub
from fluency.ranking.pretrained import PARTS

BASE = "sentence-transformers/all-MiniLM-L12-v2"
NEW_RATE = 8  # the marks and heads start from nothing, so they learn this much faster
TOKENS_PER_STEP = 2000
SPOKEN = 400  # replies from ncte-uptake, in each pass over the dialogues
TAUGHT_UNTIL = 0.9  # the share of the training in which the critic's labels are met
PASSES = 5  # over our labels
FOR_EVIDENCE = 2, 3000  # passes over our labels, and lessons from the critic


class Plan(NamedTuple):
    layers: int = 4
    rate: float = 1.8e-4
    passes: int = PASSES  # or fewer
    taught: int = 4  # passes over the critic's labels


class Course(NamedTuple):
    passes: list[list[Lesson]]
    taught: list[Lesson]


def course(rows: list[Row], taught: list[Row]) -> Course:
    rng, spoken = Random(0), list(lessons.ncte_uptake())
    tokenizer = hub.bare(AutoTokenizer.from_pretrained(BASE))
    passes = (
        [x for kind in PARTS for x in lessons.labelled(rows, kind, rng)]
        + [lessons.as_given(row, rng) for row in rng.sample(spoken, SPOKEN)]
        for _ in range(PASSES)
    )
    return Course([lessons.made(tokenizer, x) for x in passes], lessons.made(tokenizer, taught))


def by_evidence(given: Course) -> dict[str, Any]:
    passes, most = FOR_EVIDENCE
    own = [*chain(*given.passes[:passes]), *Random(0).sample(given.taught, most)]
    return {kind: tabular.trained([x for x in own if x.kind == kind]) for kind in PARTS}


def trained(given: Course, plan: Plan, checkpoint: Path) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs."""
    network, rng = Joint(BASE, plan.layers), Random(0)

    def rate(name: str) -> float:
        return plan.rate if name.startswith("encoder") else plan.rate * NEW_RATE

    timed = fitting.spread(given.passes[: plan.passes], rng)
    timed += fitting.spread([given.taught] * plan.taught, rng, TAUGHT_UNTIL)
    steps = fitting.steps(fitting.in_order(timed), TOKENS_PER_STEP)
    fitting.train(network, steps, checkpoint, rate)
    return packed(network.cpu()) | {"by_evidence": by_evidence(given)}


def packed(network: Joint) -> dict[str, Any]:
    heads = {kind: array(head) for kind, head in network.heads.items()}
    return {"graph": _graph(network), "tokenizer": network.tokenizer.to_str(), "heads": heads}


def _graph(network: Joint) -> np.ndarray:
    """``memory`` is each layer's keys and values for a scene: what reading the scene ``remembered``.

    Only the first ``wanted`` tokens go through the last layer, since a scene's states are not used.
    """
    g, embeddings = Graph(), network.encoder.embeddings
    places = g.node("Gather", array(network.places()), "places")
    x = g.norm(g.words(embeddings.word_embeddings), embeddings.LayerNorm, places)
    x, kept = g.node("Add", x, g.node("MatMul", "marks", array(network.marks))), []
    width = network.encoder.config.hidden_size
    for layer in network.encoder.encoder.layer:
        own = layer.attention.self
        query, *mine = g.projected(x, own.query, own.key, own.value)
        seen = [
            g.node("Concat", g.node("Gather", "memory", np.array(len(kept) + i)), part, axis=1)
            for i, part in enumerate(mine)
        ]
        kept += [g.node("Unsqueeze", part, np.array([0])) for part in mine]
        if layer is network.encoder.encoder.layer[-1]:
            x, query = (
                g.node("Slice", y, np.array([0]), "wanted", np.array([1])) for y in (x, query)
            )
        heard = g.fused("MultiHeadAttention", query, *seen, num_heads=own.num_attention_heads)
        x = g.rest(x, heard, *bert_rest(layer))
    g.nodes.append(helper.make_node("Identity", [x], ["states"]))
    g.nodes.append(helper.make_node("Concat", kept, ["remembered"], axis=0))
    whole, real, value = TensorProto.INT64, TensorProto.FLOAT, helper.make_tensor_value_info
    inputs = [
        value("ids", whole, [1, "tokens"]),
        value("marks", real, [1, "tokens", len(network.marks)]),
        value("places", whole, [1, "tokens"]),
        value("wanted", whole, [1]),
        value("memory", real, [len(kept), 1, "scene", width]),
    ]
    outputs = [
        value("states", real, [1, "wanted", width]),
        value("remembered", real, [len(kept), 1, "tokens", width]),
    ]
    return g.packed(inputs, outputs)
