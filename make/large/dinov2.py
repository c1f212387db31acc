"""Writes DINOv2 as an ONNX backbone that keeps the contract in docs/large-model.md.

    dinov2.py model.safetensors out.onnx [--precision int8|float32]

The net is the vision transformer of Oquab et al., "DINOv2: Learning Robust Visual Features without
Supervision" (2023), with its weights named as in facebook/dinov2-small.
"""

import argparse
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save
from safetensors.numpy import load_file

Floats = NDArray[np.float32]

HEAD_CHANNELS = 64
NORM_EPSILON = 1e-6
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
FEATURE_DEVIATION = 2.4  # of the last layer's channels, on photographs
MAX_LEVEL = 63  # AVX2 adds two products of a byte and a weight in 16 bits, and saturates
CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's fused operators


class Graph:
    def __init__(self, weights: dict[str, Floats], int8: bool) -> None:
        self.weights = weights
        self.int8 = int8
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name_of(self, operand: str | NDArray[Any] | list[int]) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def add(self, operator: str, *operands: str | NDArray[Any] | list[int], **keys: Any) -> str:
        output: str = keys.pop("output", f"{operator}_{len(self.nodes)}")
        inputs = [self.name_of(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, inputs, [output], **keys))
        return output

    def layer(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def normalise(self, tokens: str) -> str:
        ones = np.ones_like(self.weights["layernorm.weight"])
        return self.add("LayerNormalization", tokens, ones, 0 * ones, epsilon=NORM_EPSILON)

    def linear(self, tokens: str, name: str, norm: str = "", gain: Floats | float = 1) -> str:
        """Takes in the scale and shift of the layer norm before it, and a gain after it. That
        leaves the input's channels of like size, so that they lose less in 8 bits."""
        weight, bias = self.layer(name)
        if norm:
            scale, shift = self.layer(norm)
            weight, bias = weight * scale, bias + weight @ shift
        weight, bias = weight.T * gain, bias * gain
        if not self.int8:
            return self.add("Add", self.add("MatMul", tokens, weight), bias)
        steps = np.maximum(np.abs(weight).max(0), np.float32(1e-12)) / MAX_LEVEL
        levels = np.rint(weight / steps).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", tokens, levels, steps, "", bias, domain=CONTRIB)


def flatten(graph: Graph, planes: str) -> str:
    """[1, channels, rows, columns] to [1, patches, channels]."""
    return graph.add("Transpose", graph.add("Reshape", planes, [1, 0, -1]), perm=[0, 2, 1])


def resampler(graph: Graph, count: int, new_count: str) -> str:
    """The matrix of bicubic resizing along one axis. Two products cost a twentieth of a Resize."""
    shape = graph.add("Concat", [count], new_count, axis=0)
    return graph.add("Resize", np.eye(count, dtype=np.float32), "", "", shape, mode="cubic")


def embed(graph: Graph, image: str) -> tuple[str, str]:
    """The tokens, of which the first is the class token, and the shape of the patches' planes."""
    pixels = graph.add("Cast", image, to=TensorProto.FLOAT)
    pixels = graph.add("Sub", pixels, 255 * IMAGENET_MEAN)
    pixels = graph.add("Div", pixels, 255 * IMAGENET_DEVIATION)
    pixels = graph.add("Transpose", pixels, perm=[0, 3, 1, 2])
    filters, biases = graph.layer("embeddings.patch_embeddings.projection")
    patches = graph.add("Conv", pixels, filters, biases, strides=filters.shape[2:])
    shape = graph.add("Shape", patches)

    positions = graph.weights["embeddings.position_embeddings"]
    side = math.isqrt(positions.shape[1] - 1)
    grid = positions[:, 1:].reshape(1, side, side, -1).transpose(0, 3, 1, 2)
    rows, columns = (resampler(graph, side, graph.add("Gather", shape, [axis])) for axis in (2, 3))
    resized = graph.add("MatMul", graph.add("Transpose", rows), grid)
    patches = graph.add("Add", patches, graph.add("MatMul", resized, columns))
    first = graph.weights["embeddings.cls_token"] + positions[:, :1]
    return graph.add("Concat", first, flatten(graph, patches), axis=1), shape


def transform(graph: Graph, tokens: str, block: str) -> str:
    gains = [graph.weights[f"{block}.layer_scale{i}.lambda1"] for i in (1, 2)]
    normed = graph.normalise(tokens)
    parts = [
        graph.linear(normed, f"{block}.attention.attention.{part}", f"{block}.norm1")
        for part in ("query", "key", "value")
    ]
    heads = gains[0].size // HEAD_CHANNELS
    mixed = graph.add("MultiHeadAttention", *parts, num_heads=heads, domain=CONTRIB)
    mixed = graph.linear(mixed, f"{block}.attention.output.dense", gain=gains[0])
    tokens = graph.add("Add", tokens, mixed)

    hidden = graph.linear(graph.normalise(tokens), f"{block}.mlp.fc1", f"{block}.norm2")
    hidden = graph.add("Gelu", hidden, domain=CONTRIB)
    return graph.add("Add", tokens, graph.linear(hidden, f"{block}.mlp.fc2", gain=gains[1]))


def write(weights: dict[str, Floats], path: str, int8: bool) -> None:
    graph = Graph(weights, int8)
    tokens, shape = embed(graph, "image")
    for index in range(sum(name.endswith("norm1.weight") for name in weights)):
        tokens = transform(graph, tokens, f"encoder.layer.{index}")
    scale, shift = (part / FEATURE_DEVIATION for part in graph.layer("layernorm"))
    tokens = graph.add("LayerNormalization", tokens, scale, shift, epsilon=NORM_EPSILON)
    patches = graph.add("Slice", tokens, [1], [2**31], [1])  # all but the class token
    rows_first = graph.add("Gather", shape, [0, 2, 3, 1])
    graph.add("Reshape", patches, rows_first, output="features")

    channels = weights["layernorm.weight"].size
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])
    features = helper.make_tensor_value_info(
        "features", TensorProto.FLOAT, [1, "rows", "columns", channels]
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", [image], [features], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
        ir_version=8,
    )
    patch_px = weights["embeddings.patch_embeddings.projection.weight"].shape[-1]
    helper.set_model_props(model, {"patch_px": str(patch_px)})
    save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes DINOv2 as an ONNX backbone.")
    parser.add_argument("weights")
    parser.add_argument("out")
    parser.add_argument("--precision", choices=["int8", "float32"], default="int8")
    arguments = parser.parse_args()
    write(load_file(arguments.weights), arguments.out, arguments.precision == "int8")


if __name__ == "__main__":
    main()
