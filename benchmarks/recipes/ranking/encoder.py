"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import asked
import fitting  # which puts ../learned on the path
import lessons
import numpy as np
import tabular
import twins
from batches import Row
from graphs import Graph, array, bert_rest
from joint import Joint
from onnx import TensorProto, helper

from fluency.ranking.pretrained import PARTS

BASE = "sentence-transformers/all-MiniLM-L12-v2"
NEW_RATE = 8  # the marks and heads start from nothing, so they learn this much faster
TOKENS_PER_STEP = 700
PUBLIC = 600  # contexts from each public corpus
UNLABELLED_UNTIL = 0.7  # the share of the training in which contexts without full labels are met
FOR_EVIDENCE = 2, 3000  # passes over our labels, and contexts of the asked questions


class Plan(NamedTuple):
    layers: int = 4
    rate: float = 1.3e-4
    passes: int = 4  # over our labels
    asked: float = 1.0  # the share of the asked questions


def labelled(rows: list[Row], rng: Random) -> list[Row]:
    """Each call gives other twins, and withholds other things."""
    more = twins.misplaced(twins.crossed([row for row in rows if not row["dev"]], rng), rng)
    return [lessons.as_given(row, rng) for row in more]


def ordered(rows: list[Row], plan: Plan, rng: Random) -> list[Row]:
    others = [row for row in asked.rows(asked.written(), rng) if rng.random() < plan.asked]
    others += rng.sample(asked.rows(asked.fairytaleqa(), rng), PUBLIC)
    others += rng.sample(list(lessons.ncte_uptake()), PUBLIC)
    timed = [(UNLABELLED_UNTIL * rng.random(), row) for row in others]
    for i in range(plan.passes):
        timed += [((i + rng.random()) / plan.passes, row) for row in labelled(rows, rng)]
    return [row for _, row in sorted(timed, key=lambda entry: entry[0])]


def by_evidence(tokenizer: Any, rows: list[Row]) -> dict[str, Any]:
    rng, (passes, most) = Random(0), FOR_EVIDENCE
    own = [row for _ in range(passes) for row in labelled(rows, rng)]
    given = lessons.made(tokenizer, own + rng.sample(asked.rows(asked.written(), rng), most))
    return {kind: tabular.trained([x for x in given if x.kind == kind]) for kind in PARTS}


def trained(rows: list[Row], plan: Plan, checkpoint: Path) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs."""
    network = Joint(BASE, plan.layers)

    def rate(name: str) -> float:
        return plan.rate if name.startswith("encoder") else plan.rate * NEW_RATE

    given = lessons.made(network.tokenizer, ordered(rows, plan, Random(0)))
    fitting.train(network, fitting.steps(given, TOKENS_PER_STEP), checkpoint, rate)
    return packed(network.cpu()) | {"by_evidence": by_evidence(network.tokenizer, rows)}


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
