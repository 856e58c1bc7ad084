"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from pathlib import Path
from random import Random
from typing import Any

import batches
import lessons  # which puts ../learned on the path
import numpy as np
import tabular
import twins
from batches import Row
from graphs import Graph, array, bert_rest
from joint import Joint, Lesson, train, warm_start
from onnx import TensorProto, helper

BASE, LAYERS = "sentence-transformers/all-MiniLM-L12-v2", 5
RATE = 1.5e-4
# The passes over each kind of batch, and the stretch of the training that they lie in.
EARLY, LATE = (1, 0, 0.6), (2, 0, 1)
ONCE = ("short", "dialogue", "tutors", "fairytaleqa", "ncte-uptake")
PUBLIC = 600  # contexts from each public corpus
BRIEF, REPLAYED = "brief", 600  # the second stage: its batches, and lessons of the first


def _lessons(network: Joint, rows: list[Row]) -> list[Lesson]:
    return [lesson for row in rows for _, lesson in lessons.lessons(network.tokenizer, row)]


def first_stage(rows: list[Row], rng: Random) -> list[Row]:
    """In the order of training."""
    timed, rows = [], twins.misplaced(twins.crossed(rows, rng), rng)
    for corpus in (lessons.fairytaleqa, lessons.ncte_uptake):
        rows += rng.sample([row for row in corpus() if not row["dev"]], PUBLIC)
    for row in rows:
        passes, start, end = EARLY if row["batch"].startswith(ONCE) else LATE
        times = (start + (end - start) * (i + rng.random()) / passes for i in range(passes))
        timed += [(time, lessons.as_given(row, rng)) for time in times]
    return [row for _, row in sorted(timed, key=lambda entry: entry[0])]


def trained(work: Path) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs.

    The first stage's short passages come mostly with poor questions, so a second adds good ones.
    """
    network, rng = Joint(BASE, LAYERS), Random(0)
    rows = [row for row in batches.contexts() if not row["dev"]]
    first = _lessons(
        network, first_stage([x for x in rows if not x["batch"].startswith(BRIEF)], rng)
    )
    brief = [lessons.as_given(x, rng) for x in rows * 2 if x["batch"].startswith(BRIEF)]
    new = _lessons(network, brief)
    second, given = new + rng.sample(first[-len(first) // 3 :], REPLAYED), first + new
    print(f"{len(given):,} lessons, {sum(x.size for x in given):,} tokens", flush=True)
    warm_start(network, first)
    train(network, first, work / "encoder.pt", RATE)
    train(network, rng.sample(second, len(second)), work / "brief.pt", RATE / 3)
    return {
        "graph": _graph(network),
        "tokenizer": network.tokenizer.to_str(),
        "heads": {kind: array(head) for kind, head in network.heads.items()},
        "by_evidence": {
            kind: tabular.trained([x for x in given if x.kind == kind]) for kind in network.heads
        },
    }


def _graph(network: Joint) -> np.ndarray:
    """``memory`` is each layer's keys and values for a scene: what reading the scene ``remembered``."""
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
        heard = g.fused("MultiHeadAttention", query, *seen, num_heads=own.num_attention_heads)
        x = g.rest(x, heard, *bert_rest(layer))
    g.nodes.append(helper.make_node("Identity", [x], ["states"]))
    g.nodes.append(helper.make_node("Concat", kept, ["remembered"], axis=0))
    whole, real, value = TensorProto.INT64, TensorProto.FLOAT, helper.make_tensor_value_info
    inputs = [
        value("ids", whole, [1, "tokens"]),
        value("marks", real, [1, "tokens", len(network.marks)]),
        value("places", whole, [1, "tokens"]),
        value("memory", real, [len(kept), 1, "scene", width]),
    ]
    outputs = [
        value("states", real, [1, "tokens", width]),
        value("remembered", real, [len(kept), 1, "tokens", width]),
    ]
    return g.packed(inputs, outputs)
