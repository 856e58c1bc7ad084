"""From a trained network to a model file."""

from pathlib import Path
from random import Random
from typing import Any

import labelled
import numpy as np
import progress
from network import LowRank, Network
from onnx import TensorProto, helper, numpy_helper
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from fluency.backends.trained import training_record
from fluency.core import modelfile
from fluency.text.tokens import fingerprints

ANCHORS = 300
# 7 bits: without VNNI instructions, ONNX Runtime's sums of 8-bit products can saturate.
WEIGHT_STEPS = 63
INPUT_STEPS = 127


def calibrated(network: Network) -> dict[str, np.ndarray]:
    """The heads, with the score's logit scaled to fit the dev split. The line does not move."""
    rows = labelled.rows("dev")
    scores = logit(progress.predictions(network, rows)[0].clip(1e-6, 1 - 1e-6))
    sent = [row["rating"] > 3 for row in rows]
    slope = LogisticRegression(fit_intercept=False).fit(scores[:, None], sent).coef_[0, 0]
    heads = network.heads()
    heads["sentence"][:, 0] *= slope
    print(f"the logit is scaled by {slope:.2f}")
    return heads


def _write(path: Path, name: str, network: Network, seen: list[str], own: dict[str, Any]) -> None:
    written = [row for row in labelled.rows("train") if "ref" not in row and row["rating"] <= 3]
    faulty = [x.text for row in written for x in labelled.sentences(row) if x.score < 0.5]
    record = training_record(fingerprints(list(dict.fromkeys(seen))))
    model = {
        **own,
        "heads": calibrated(network),
        "anchors": Random(0).sample([text for text in faulty if len(text) < 80], ANCHORS),
        "seen": record["seen"],
        "copies": record["copies"].clip(max=255).astype(np.uint8),
    }
    modelfile.write(path, "scorer", {"name": name, "settings": {}, "model": model})


def neural(path: Path, network: Network, seen: list[str]) -> None:
    adapter = {
        name: [factor.detach().half().numpy() for factor in (module.up, module.down)]
        for name, module in network.encoder.named_modules()
        if isinstance(module, LowRank)
    }
    own = {"base": network.base, "base_hash": network.base_hash, "config": network.config}
    _write(
        path,
        "neural",
        network,
        seen,
        {"architecture": "adapter-by-sentence", **own, "adapter": adapter},
    )


class Graph:
    """A BERT encoder, written with ONNX Runtime's fused operators, for sentences of one length."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        names = []
        for given in inputs:
            if isinstance(given, np.ndarray):
                self.constants.append(numpy_helper.from_array(given, f"c{len(self.constants)}"))
                given = self.constants[-1].name
            names.append(given)
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.node(kind, *inputs, domain="com.microsoft", **attributes)

    def linear(self, x: str, *layers: Any) -> str:
        """The layers' outputs, side by side.

        Each token is rounded on its own scale. That is more exact than ONNX Runtime's one scale
        for the whole input, and a sentence's result does not depend on its batch.
        """
        steps, scale = _rounded(np.concatenate([_array(layer.weight) for layer in layers]))
        largest = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        step, middle = np.array(1 / INPUT_STEPS, np.float32), np.array(INPUT_STEPS + 1, np.uint8)
        whole = self.node("QuantizeLinear", self.node("Div", x, largest), step, middle)
        product = self.fused("MatMulIntegerToFloat", whole, steps.T.copy(), step, scale, middle)
        bias = np.concatenate([_array(layer.bias) for layer in layers])
        return self.node("Add", self.node("Mul", product, largest), bias)

    def attention(self, x: str, layer: Any) -> str:
        together = self.linear(x, layer.query, layer.key, layer.value)
        width = layer.query.out_features
        bounds = (np.array([[i * width], [(i + 1) * width], [-1]]) for i in range(3))
        parts = (self.node("Slice", together, *own) for own in bounds)
        return self.fused("MultiHeadAttention", *parts, num_heads=layer.num_attention_heads)

    def norm(self, x: str, skip: str, layer: Any) -> str:
        weights = _array(layer.weight), _array(layer.bias)
        return self.fused("SkipLayerNormalization", x, skip, *weights, epsilon=layer.eps)


def _array(weights: Any) -> np.ndarray:
    return weights.detach().float().numpy()


def _rounded(matrix: np.ndarray, steps: int = WEIGHT_STEPS) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and each row's scale."""
    scale = np.abs(matrix).max(1) / steps + np.float32(1e-12)
    return np.round(matrix / scale[:, None]).astype(np.int8), scale


def onnx_graph(encoder: Any, word_steps: int = WEIGHT_STEPS) -> np.ndarray:
    """Fewer ``word_steps`` round the word vectors more coarsely, for a smaller file."""
    g, embeddings = Graph(), encoder.embeddings
    steps, scale = _rounded(_array(embeddings.word_embeddings.weight), word_steps)
    words = g.node("Cast", g.node("Gather", steps, "ids"), to=TensorProto.FLOAT)
    words = g.node("Mul", words, g.node("Gather", scale[:, None].copy(), "ids"))
    length = g.node("Shape", "ids", start=1)
    places = g.node(
        "Slice", _array(embeddings.position_embeddings.weight)[:300], np.array([0]), length
    )
    capitals = g.node("Gather", _array(embeddings.token_type_embeddings.weight), "capitals")
    x = g.norm(g.node("Add", words, places), capitals, embeddings.LayerNorm)
    for layer in encoder.encoder.layer:
        mixed = g.attention(x, layer.attention.self)
        x = g.norm(
            g.linear(mixed, layer.attention.output.dense), x, layer.attention.output.LayerNorm
        )
        wide = g.fused("Gelu", g.linear(x, layer.intermediate.dense))
        x = g.norm(g.linear(wide, layer.output.dense), x, layer.output.LayerNorm)
    inputs = [
        helper.make_tensor_value_info(n, TensorProto.INT64, ["sentences", "tokens"])
        for n in ("ids", "capitals")
    ]
    output = helper.make_tensor_value_info(
        x, TensorProto.FLOAT, ["sentences", "tokens", steps.shape[1]]
    )
    model = helper.make_model(
        helper.make_graph(g.nodes, "encoder", inputs, [output], g.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return np.frombuffer(model.SerializeToString(), np.uint8)


def fast(path: Path, network: Network, seen: list[str]) -> None:
    own = {"graph": onnx_graph(network.encoder), "tokenizer": network.tokenizer.to_str()}
    _write(path, "fast", network, seen, {"architecture": "int8-encoder", **own})
