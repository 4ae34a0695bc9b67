"""BERT with mean pooling as an ONNX graph, made straight from its weights. Rows have one length, and no padding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..storage import Json
from .frozen import inner_states

WORD_TABLE = "embeddings.word_embeddings.weight"
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operations
_OPSET, _IR_VERSION = 17, 8


def weight_shapes(config: Json) -> dict[str, tuple[int, ...]]:
    """Return the weights that the graph needs."""
    size, inner = config["hidden_size"], config["intermediate_size"]
    tables = {"word": "vocab_size", "position": "max_position_embeddings", "token_type": "type_vocab_size"}
    shapes: dict[str, tuple[int, ...]] = {
        f"embeddings.{table}_embeddings.weight": (config[rows], size) for table, rows in tables.items()
    }
    layers: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (size,)}
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        square = ("self.query", "self.key", "self.value", "output.dense")
        layers |= {f"{layer}.attention.{name}": (size, size) for name in square}
        layers |= {f"{layer}.intermediate.dense": (inner, size), f"{layer}.output.dense": (size, inner)}
        layers |= {f"{layer}.{name}.LayerNorm": (size,) for name in ("attention.output", "output")}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


class _Builder:
    """Adds to a graph in place, since ONNX's helpers would copy all of its weights twice more."""

    def __init__(self, graph: Any, config: Json, weights: Mapping[str, np.ndarray]) -> None:
        from onnx import helper, numpy_helper

        self.config, self.weights, self._helper, self._tensor = config, weights, helper, numpy_helper.from_array
        self.nodes, self.constants = graph.node, graph.initializer

    def node(self, operation: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add an operation, and return the name of its result."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(self._helper.make_node(operation, names, [result := f"v{len(self.nodes)}"], **attributes))
        return result

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(self._tensor(array, name := f"c{len(self.constants)}"))
        return name

    def embeddings(self, words: str | np.ndarray) -> str:
        places, kinds = (self.weights[f"embeddings.{name}_embeddings.weight"] for name in ("position", "token_type"))
        of_places = self.node("Slice", places + kinds[0], np.array([0]), self.node("Shape", "pieces", start=1))
        summed, norm = self.node("Add", self.node("Gather", words, "pieces"), of_places), "embeddings.LayerNorm"
        return self.node("LayerNormalization", summed, *self._both(norm), epsilon=self.config["layer_norm_eps"])

    def layer(self, states: str, name: str) -> str:
        heads, parts = self.config["num_attention_heads"], []
        for part, order in {"query": (0, 2, 1, 3), "key": (0, 2, 3, 1), "value": (0, 2, 1, 3)}.items():
            weight, bias = self._both(f"{name}.attention.self.{part}")
            scale = np.float32((len(bias) / heads) ** -0.5 if part == "query" else 1)
            found = self.node("MatMul", states, scale * weight.T)
            # The keys' bias adds the same to each of a query's scores, which softmax ignores.
            found = found if part == "key" else self.node("Add", found, scale * bias)
            parts.append(self.node("Transpose", self.node("Reshape", found, np.array([0, 0, heads, -1])), perm=order))
        mixed = self.node("MatMul", self.node("Softmax", self.node("MatMul", *parts[:2]), axis=-1), parts[2])
        mixed = self.node("Reshape", self.node("Transpose", mixed, perm=(0, 2, 1, 3)), np.array([0, 0, -1]))
        states = self._added(states, mixed, f"{name}.attention.output")
        weight, bias = self._both(f"{name}.intermediate.dense")
        inner = self.node("BiasGelu", self.node("MatMul", states, weight.T), bias, domain=_RUNTIME)
        return self._added(states, inner, f"{name}.output")

    def _added(self, states: str, inner: str, name: str) -> str:
        weight, bias = self._both(f"{name}.dense")
        summed = self.node("Add", self.node("Add", self.node("MatMul", inner, weight.T), bias), states)
        norm = self._both(f"{name}.LayerNorm")
        return self.node("LayerNormalization", summed, *norm, epsilon=self.config["layer_norm_eps"])

    def _both(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


def bert_graph(config: Json, weights: Mapping[str, np.ndarray], holds_words: bool) -> bytes:
    """Return a graph from `pieces` to both vectors. Unless it `holds_words`, their table is its input `words`."""
    from onnx import TensorProto, helper

    inputs = [helper.make_tensor_value_info("pieces", TensorProto.INT64, ["rows", "length"])]
    if not holds_words:
        inputs.append(helper.make_tensor_value_info("words", TensorProto.FLOAT, weights[WORD_TABLE].shape))
    versions = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME, 1)]
    model = helper.make_model(helper.make_graph([], "bert", inputs, []), opset_imports=versions, ir_version=_IR_VERSION)
    builder = _Builder(model.graph, config, weights)
    states = [builder.embeddings(weights[WORD_TABLE] if holds_words else "words")]
    for number in range(config["num_hidden_layers"]):
        states.append(builder.layer(states[-1], f"encoder.layer.{number}"))
    means = (builder.node("ReduceMean", of, axes=[1]) for of in (states[-1], inner_states(states)))
    vectors = builder.node("LpNormalization", builder.node("Concat", *means, axis=1), p=2)
    model.graph.output.append(
        helper.make_tensor_value_info(vectors, TensorProto.FLOAT, ["rows", 2, config["hidden_size"]])
    )
    return model.SerializeToString()
