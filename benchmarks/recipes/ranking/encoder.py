"""Train the pretrained ranker's encoder, and write it as a graph. build.py calls this."""

from pathlib import Path
from random import Random
from typing import Any

import batches
import lessons  # which puts ../learned on the path
import numpy as np
from export import Graph, _array, _rounded
from joint import Joint, train
from onnx import TensorProto, helper

BASE, LAYERS = "sentence-transformers/all-MiniLM-L12-v2", 5
RATE = 1.5e-4
# Over each kind of batch. Nearly all of the generators' candidates are poor, so one pass will do.
PASSES = {"passage": 3, "dialogue": 2, "short": 1}


def trained(work: Path) -> Joint:
    network, rng, timed = Joint(BASE, LAYERS), Random(0), []
    for row in (row for row in batches.contexts() if not row["dev"]):
        passes = PASSES[row["batch"].partition("-")[0]]
        timed += [((i + rng.random()) / passes, lessons.as_given(row, rng)) for i in range(passes)]
    rows = [row for _, row in sorted(timed, key=lambda entry: entry[0])]
    taught = [lesson for row in rows for _, lesson in lessons.lessons(network.tokenizer, row)]
    print(f"{len(rows):,} contexts, {sum(x.size for x in taught):,} tokens", flush=True)
    train(network, taught, work / "encoder.pt", RATE)
    return network


def _graph(network: Joint) -> np.ndarray:
    """``memory`` is each layer's keys and values for a scene: what reading the scene ``remembered``."""
    g, embeddings = Graph(), network.encoder.embeddings
    steps, scale = _rounded(_array(embeddings.word_embeddings.weight))
    words = g.node("Cast", g.node("Gather", steps, "ids"), to=TensorProto.FLOAT)
    words = g.node("Mul", words, g.node("Gather", scale[:, None].copy(), "ids"))
    x = g.norm(words, g.node("Gather", _array(network.places()), "places"), embeddings.LayerNorm)
    x, kept = g.node("Add", x, g.node("MatMul", "marks", _array(network.marks))), []
    width = steps.shape[1]
    for layer in network.encoder.encoder.layer:
        own, out = layer.attention.self, layer.attention.output
        together = g.linear(x, own.query, own.key, own.value)
        bounds = (np.array([[i * width], [(i + 1) * width], [-1]]) for i in range(3))
        query, *mine = (g.node("Slice", together, *at) for at in bounds)
        seen = [
            g.node("Concat", g.node("Gather", "memory", np.array(len(kept) + i)), part, axis=1)
            for i, part in enumerate(mine)
        ]
        kept += [g.node("Unsqueeze", part, np.array([0])) for part in mine]
        mixed = g.fused("MultiHeadAttention", query, *seen, num_heads=own.num_attention_heads)
        x = g.norm(g.linear(mixed, out.dense), x, out.LayerNorm)
        wide = g.fused("Gelu", g.linear(x, layer.intermediate.dense))
        x = g.norm(g.linear(wide, layer.output.dense), x, layer.output.LayerNorm)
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
    model = helper.make_model(
        helper.make_graph(g.nodes, "reader", inputs, outputs, g.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return np.frombuffer(model.SerializeToString(), np.uint8)


def exported(network: Joint) -> dict[str, Any]:
    """What ``ranking.pretrained.reader.Reader`` runs."""
    heads = {kind: _array(head) for kind, head in network.heads.items()}
    return {"graph": _graph(network), "tokenizer": network.tokenizer.to_str(), "heads": heads}
