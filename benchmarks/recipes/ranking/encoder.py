"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from pathlib import Path
from random import Random
from typing import Any

import batches
import lessons  # which puts ../learned on the path
import numpy as np
import twins
from graphs import Graph, array, bert_rest
from joint import Joint, train
from onnx import TensorProto, helper

BASE, LAYERS = "sentence-transformers/all-MiniLM-L12-v2", 5
RATE = 1.5e-4
# The passes over each kind of batch, and the stretch of the training that they lie in.
EARLY, LATE = (1, 0, 0.6), (2, 0, 1)
ONCE = ("short", "fairytaleqa", "ncte-uptake")
PUBLIC = 600  # contexts from each public corpus


def trained(work: Path) -> Joint:
    network, rng, timed = Joint(BASE, LAYERS), Random(0), []
    rows = twins.crossed([row for row in batches.contexts() if not row["dev"]], rng)
    for corpus in (lessons.fairytaleqa, lessons.ncte_uptake):
        rows += rng.sample([row for row in corpus() if not row["dev"]], PUBLIC)
    for row in rows:
        passes, start, end = EARLY if row["batch"].startswith(ONCE) else LATE
        times = (start + (end - start) * (i + rng.random()) / passes for i in range(passes))
        timed += [(time, lessons.as_given(row, rng)) for time in times]
    rows = [row for _, row in sorted(timed, key=lambda entry: entry[0])]
    taught = [lesson for row in rows for _, lesson in lessons.lessons(network.tokenizer, row)]
    print(f"{len(rows):,} contexts, {sum(x.size for x in taught):,} tokens", flush=True)
    train(network, taught, work / "encoder.pt", RATE)
    return network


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


def exported(network: Joint) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs."""
    heads = {kind: array(head) for kind, head in network.heads.items()}
    return {"graph": _graph(network), "tokenizer": network.tokenizer.to_str(), "heads": heads}
