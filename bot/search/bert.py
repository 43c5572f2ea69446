"""Turns a BERT cross-encoder's published weights into an ONNX graph with 8-bit matrices, so torch is not needed."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

LEVELS = 63  # of a signed byte; with all 127, products overflow on processors without VNNI
RUNTIME = "com.microsoft"  # ONNX Runtime's own operators


class _Graph:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = load_file(folder / "model.safetensors")
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs are other operators' outputs, or arrays."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def linear(self, x: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / LEVELS
        narrow = (matrix / scale).round().astype(np.int8)
        return self.apply("DynamicQuantizeMatMul", x, narrow, scale, "", self.weights[f"{name}.bias"], domain=RUNTIME)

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


def cross_encoder(folder: Path) -> bytes:
    """A model that takes one unpadded pair of texts and gives one logit."""
    graph, inputs = _Graph(folder), {"word": "input_ids", "position": "position_ids", "token_type": "token_type_ids"}
    word, position, kind = (
        graph.apply("Gather", graph.weights[f"bert.embeddings.{table}_embeddings.weight"], ids)
        for table, ids in inputs.items()
    )
    x = graph.normed_sum(graph.apply("Add", word, position), kind, "bert.embeddings")
    for number in range(graph.config["num_hidden_layers"]):
        x = graph.layer(x, f"bert.encoder.layer.{number}")
    first = graph.apply("Gather", x, np.int64(0), axis=1)
    logit = graph.linear(graph.apply("Tanh", graph.linear(first, "bert.pooler.dense")), "classifier")
    whole = helper.make_graph(
        graph.nodes,
        "cross-encoder",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in inputs.values()],
        [helper.make_tensor_value_info(logit, TensorProto.FLOAT, [1, 1])],
        graph.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
    return bytes(helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString())
