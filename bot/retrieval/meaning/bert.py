"""Turns a BERT encoder's published weights into an ONNX graph with 8-bit matrices, so torch is not needed."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

LEVELS = 63  # of a signed byte; with all 127, products overflow on processors without VNNI
RUNTIME = "com.microsoft"  # ONNX Runtime's own operators


class _Graph:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        published = load_file(folder / "model.safetensors")
        self.weights = {
            name.removeprefix("bert."): array.astype(np.float32, copy=False) for name, array in published.items()
        }
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, and return its output's name. Inputs are other operators' outputs, or arrays."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def embeddings(self) -> str:
        rows, scales = _narrowed(self.weights["embeddings.word_embeddings.weight"], levels=127)
        words = self.apply("Cast", self.apply("Gather", rows, "tokens"), to=TensorProto.FLOAT)
        words = self.apply("Mul", words, self.apply("Gather", scales[:, None], "tokens"))
        # A single text has one token type.
        positions = self.weights["embeddings.position_embeddings.weight"]
        positions = positions + self.weights["embeddings.token_type_embeddings.weight"][0]
        return self.normed_sum(words, self.apply("Gather", positions, "positions"), "embeddings")

    def linear(self, x: str, name: str) -> str:
        rows, scales = _narrowed(self.weights[f"{name}.weight"], LEVELS)
        return self.apply("DynamicQuantizeMatMul", x, rows.T, scales, "", self.weights[f"{name}.bias"], domain=RUNTIME)

    def normed_sum(self, x: str, y: str, name: str) -> str:
        weights = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return self.apply(
            "LayerNormalization", self.apply("Add", x, y), *weights, epsilon=self.config["layer_norm_eps"]
        )

    def layer(self, x: str, name: str) -> str:
        parts = (self.linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = self.apply("MultiHeadAttention", *parts, num_heads=self.config["num_attention_heads"], domain=RUNTIME)
        x = self.normed_sum(x, self.linear(heads, f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = self.apply("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=RUNTIME)
        return self.normed_sum(x, self.linear(wide, f"{name}.output.dense"), f"{name}.output")

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def _narrowed(matrix: NDArray[np.float32], levels: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """A matrix in signed bytes, and the scale of each row."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-9) / levels
    matrix /= scales[:, None]  # in place, since the vocabulary's matrix is most of the model
    return matrix.round(out=matrix).astype(np.int8), scales


def encoder_graph(folder: Path) -> bytes:
    """A model that takes unpadded texts of one length, and gives a vector for each token."""
    graph = _Graph(folder)
    x = graph.embeddings()
    for number in range(graph.config["num_hidden_layers"]):
        x = graph.layer(x, f"encoder.layer.{number}")
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.INT64, ["texts", "length"]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
    ]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["texts", "length", graph.config["hidden_size"]])
    whole = helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
    return bytes(helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString())
