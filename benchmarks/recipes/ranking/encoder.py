"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import fitting  # which puts ../learned on the path
import lessons
import numpy as np
import tabular
import twins
from batches import Row
from graphs import Graph, array, bert_rest
from joint import Joint, Lesson
from onnx import TensorProto, helper

from fluency.backends import hub

BASE = "sentence-transformers/all-MiniLM-L12-v2"
NEW_RATE = 8  # the marks and heads start from nothing, so they learn this much faster
VARIANTS = 6  # of each labelled context, with different twins and different things withheld
SPOKEN = 400  # replies from ncte-uptake, in each pass over the dialogues
TAUGHT_UNTIL = 0.9  # the share of the training in which the teacher's labels are met
Course = dict[str, list[list[Lesson]]]  # for each source, its variants


class Plan(NamedTuple):
    layers: int = 4
    rate: float = 2e-4
    taught: int = 3  # passes over the teacher's labels
    passage: int = 3  # and over ours
    dialogue: int = 4


def tokenizer() -> Any:
    return hub.pretrained("AutoModel", BASE, num_hidden_layers=0, add_pooling_layer=False)[1].backend_tokenizer  # fmt: skip


def course(rows: list[Row], taught: list[Row]) -> Course:
    rng, spoken, own = Random(0), list(lessons.ncte_uptake()), tokenizer()
    found: Course = {"taught": [lessons.made(lessons.lessons, own, taught)]}
    for _ in range(VARIANTS):
        more = twins.misplaced(twins.crossed([x for x in rows if not x["dev"]], rng), rng)
        given = [lessons.as_given(row, rng) for row in more + rng.sample(spoken, SPOKEN)]
        made = lessons.made(lessons.lessons, own, given)
        for kind in ("passage", "dialogue"):
            found.setdefault(kind, []).append([x for x in made if x.kind == kind])
    return found


def ordered(given: Course, plan: Plan) -> list[Lesson]:
    rng, timed = Random(0), []
    for source, variants in given.items():
        passes, end = getattr(plan, source), TAUGHT_UNTIL if source == "taught" else 1
        for i in range(passes):
            timed += [(end * (i + rng.random()) / passes, x) for x in variants[i % len(variants)]]
    return [lesson for _, lesson in sorted(timed, key=lambda entry: entry[0])]


def trained(given: Course, plan: Plan, checkpoint: Path) -> Joint:
    network = Joint(BASE, plan.layers)

    def rate(name: str) -> float:
        return plan.rate if name.startswith("encoder") else plan.rate * NEW_RATE

    fitting.train(network, ordered(given, plan), checkpoint, rate)
    return network


def by_evidence(given: Course) -> dict[str, Any]:
    def first(*sources: str) -> Sequence[Lesson]:
        return [x for source in sources for variant in given[source][:2] for x in variant]

    return {kind: tabular.trained(first(kind)) for kind in ("passage", "dialogue")}


def packed(network: Joint) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs, but for ``by_evidence``."""
    own = tokenizer()
    own.no_padding()
    own.no_truncation()
    heads = {kind: array(head) for kind, head in network.cpu().heads.items()}
    return {"graph": _graph(network), "tokenizer": own.to_str(), "heads": heads}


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
