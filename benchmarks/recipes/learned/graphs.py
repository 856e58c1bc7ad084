"""Encoders as ONNX graphs in 8-bit integers, for sentences of one length."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# 7 bits: without VNNI instructions, ONNX Runtime's sums of 8-bit products can saturate.
WEIGHT_STEPS = 63
WORD_STEPS = 24  # word vectors can be coarser, and are half of a file
INPUT_STEPS = 127


class Graph:
    """Written with ONNX Runtime's fused operators."""

    def __init__(self, weight_steps: int = WEIGHT_STEPS, word_steps: int = WORD_STEPS) -> None:
        self.weight_steps, self.word_steps = weight_steps, word_steps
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
        weights = np.concatenate([array(layer.weight) for layer in layers])
        steps, scale = rounded(weights, self.weight_steps)
        largest = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        step, middle = np.array(1 / INPUT_STEPS, np.float32), np.array(INPUT_STEPS + 1, np.uint8)
        whole = self.node("QuantizeLinear", self.node("Div", x, largest), step, middle)
        product = self.fused("MatMulIntegerToFloat", whole, steps.T.copy(), step, scale, middle)
        bias = np.concatenate([array(layer.bias) for layer in layers])
        return self.node("Add", self.node("Mul", product, largest), bias)

    def projected(self, x: str, *layers: Any) -> list[str]:
        """Each layer's output, from one product."""
        together, width = self.linear(x, *layers), layers[0].out_features
        bounds = (np.array([[i * width], [(i + 1) * width], [-1]]) for i in range(len(layers)))
        return [self.node("Slice", together, *own) for own in bounds]

    def words(self, table: Any) -> str:
        steps, scale = rounded(array(table.weight), self.word_steps)
        found = self.node("Cast", self.node("Gather", steps, "ids"), to=TensorProto.FLOAT)
        return self.node("Mul", found, self.node("Gather", scale[:, None].copy(), "ids"))

    def rest(self, x: str, heard: str, *modules: Any) -> str:
        """All of a layer that follows its attention."""
        mix, mixed, widen, narrow, done = modules
        x = self.norm(self.linear(heard, mix), mixed, x)
        return self.norm(self.linear(self.fused("Gelu", self.linear(x, widen)), narrow), done, x)

    def packed(self, inputs: list[Any], outputs: list[Any]) -> np.ndarray:
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        return np.frombuffer(model.SerializeToString(), np.uint8)

    def norm(self, x: str, layer: Any, skip: str = "") -> str:
        weights = array(layer.weight), array(layer.bias)
        x = self.node("Add", x, skip) if skip else x
        return self.node("LayerNormalization", x, *weights, epsilon=layer.eps)


def array(weights: Any) -> np.ndarray:
    return weights.detach().float().numpy()


def rounded(matrix: np.ndarray, steps: int = WEIGHT_STEPS) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and each row's scale."""
    scale = np.abs(matrix).max(1) / steps + np.float32(1e-12)
    return np.round(matrix / scale[:, None]).astype(np.int8), scale


def round_words(table: Any) -> None:
    steps, scale = rounded(array(table.weight), WORD_STEPS)
    table.weight.detach().numpy()[:] = steps * scale[:, None]


def _from_ids(g: Graph, states: str) -> np.ndarray:
    value, shape = helper.make_tensor_value_info, ["sentences", "tokens"]
    given = value("ids", TensorProto.INT64, shape)
    return g.packed([given], [value(states, TensorProto.FLOAT, [*shape, "width"])])


def bert_rest(layer: Any) -> tuple[Any, ...]:
    mix, narrow = layer.attention.output, layer.output
    return mix.dense, mix.LayerNorm, layer.intermediate.dense, narrow.dense, narrow.LayerNorm


def bert(encoder: Any) -> np.ndarray:
    g, own = Graph(), encoder.embeddings
    table = own.position_embeddings.weight[:300] + own.token_type_embeddings.weight[0]
    places = g.node("Slice", array(table), np.array([0]), g.node("Shape", "ids", start=1))
    x = g.norm(g.words(own.word_embeddings), own.LayerNorm, places)
    for layer in encoder.encoder.layer:
        own = layer.attention.self
        parts = g.projected(x, own.query, own.key, own.value)
        heard = g.fused("MultiHeadAttention", *parts, num_heads=own.num_attention_heads)
        x = g.rest(x, heard, *bert_rest(layer))
    return _from_ids(g, x)


def deberta(encoder: Any, *steps: int) -> np.ndarray:
    """Of `backends/deberta.py`'s encoder, once `pruning.shortsighted` has cut its tables."""
    g, heads, (rows, width) = Graph(*steps), encoder.layers[0].heads, encoder.layers[0].keyed.shape
    scale, reach = (3 * width // heads) ** -0.5, np.array(rows // 2)
    length = g.node("Gather", g.node("Shape", "ids"), np.array(1))
    across = g.node("Range", np.array(0), length, np.array(1))
    down = g.node("Unsqueeze", across, np.array([1]))
    apart = g.node(
        "Add", g.node("Clip", g.node("Sub", down, across), np.array(-reach), reach), reach
    )
    # A token's products with all the distances lie in a row, and a sentence's rows end to end.
    places = [g.node("Add", apart, g.node("Mul", own, np.array(rows))) for own in (down, across)]
    batch = g.node("Shape", "ids", end=1)
    by_sentence = g.node("Concat", np.array([heads]), batch, np.array([-1]), axis=0)

    def by_distance(tokens: str, table: Any, at: str) -> str:
        tokens = g.node("Reshape", tokens, np.array([-1, heads, width // heads]))
        table = (array(table) * scale).reshape(rows, heads, -1).transpose(1, 2, 0)
        table = g.node("Cast", table.astype(np.float16, order="C"), to=TensorProto.FLOAT)
        each = g.node("MatMul", g.node("Transpose", tokens, perm=[1, 0, 2]), table)
        return g.node("Gather", g.node("Reshape", each, by_sentence), at, axis=2)

    x = g.norm(g.words(encoder.words), encoder.norm)
    for layer in encoder.layers:
        query, key, value = g.projected(x, layer.query, layer.key, layer.value)
        placed = map(by_distance, (query, key), (layer.keyed, layer.queried), places)
        bias = g.node("Transpose", g.node("Add", *placed), perm=[1, 0, 2, 3])
        given = query, key, value, "", "", bias
        heard = g.fused("MultiHeadAttention", *given, num_heads=heads, scale=scale)
        x = g.rest(x, heard, layer.mix, layer.mixed, layer.widen, layer.narrow, layer.done)
    return _from_ids(g, x)
