"""Tiny ONNX backbones, written in protobuf's wire format so that the tests need no onnx package."""

from pathlib import Path

import numpy as np
from support.tools import installed

FLOAT, UINT8 = 1, 2
INT, INTS = 2, 7


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    """The numbers are those of onnx.proto."""
    out = b""
    for value in values:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def node(operator, inputs, output, key, value):
    typed = (
        field(3, value) + field(20, INT)
        if isinstance(value, int)
        else field(8, *value) + field(20, INTS)
    )
    return (
        field(1, *inputs) + field(2, output) + field(4, operator) + field(5, field(1, key) + typed)
    )


def tensor_info(name, kind):
    return field(1, name) + field(2, field(1, field(1, kind)))


def tiny_backbone(channels=16, patch_px=4, seed=0, stated_px=None, output="features"):
    """One convolution of random filters."""
    filters = np.random.default_rng(seed).normal(
        0, 0.006 / patch_px, (channels, 3, patch_px, patch_px)
    )
    nodes = [
        node("Cast", ["image"], "floats", "to", FLOAT),
        node("Transpose", ["floats"], "planes", "perm", [0, 3, 1, 2]),
        node("Conv", ["planes", "filters"], "maps", "strides", [patch_px] * 2),
        node("Transpose", ["maps"], output, "perm", [0, 2, 3, 1]),
    ]
    constant = field(1, *filters.shape) + field(2, FLOAT) + field(8, "filters")
    graph = (
        field(1, *nodes)
        + field(2, "tiny")
        + field(5, constant + field(9, filters.astype("<f4").tobytes()))
    )
    graph += field(11, tensor_info("image", UINT8)) + field(12, tensor_info(output, FLOAT))
    metadata = field(1, "patch_px") + field(2, str(patch_px) if stated_px is None else stated_px)
    return field(1, 8) + field(7, graph) + field(8, field(2, 17)) + field(14, metadata)


def install(folder: Path, graph: bytes) -> Path:
    """Makes a backbone folder in which the graph is called tiny."""
    runtime = installed("backbones/libonnxruntime.so")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tiny.onnx").write_bytes(graph)
    if not (folder / runtime.name).exists():
        (folder / runtime.name).symlink_to(runtime)
    return folder
