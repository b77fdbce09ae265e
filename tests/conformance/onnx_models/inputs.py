"""Made-up inputs to run a model on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

# For a size that the model leaves open, after the number in its name if it has one.
SIZES = (1, 2, 4, 6, 3, 8, 16)
SHAPES_FOR_UNKNOWN_RANK = ([2, 2], [2], [], [1, 2, 2, 2], [2, 2, 2])
INDEX_TYPES = (TensorProto.INT32, TensorProto.INT64)


def fed_ports(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [port for port in model.graph.input if port.name not in weights]


def make_value(kind: onnx.TypeProto, attempt: int, fill: int) -> Any:
    if kind.HasField("sequence_type"):
        return [make_value(kind.sequence_type.elem_type, attempt, fill)] * 2
    if kind.HasField("optional_type"):
        return make_value(kind.optional_type.elem_type, attempt, fill)
    if kind.HasField("map_type"):
        return {"a" if kind.map_type.key_type == TensorProto.STRING else 1: 1.0}

    def size(dim: Any) -> int:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return int(dim.dim_value)
        named = re.search(r"\d+$", dim.dim_param)
        return int(named[0]) if named and attempt == 0 else SIZES[attempt]

    tensor = kind.tensor_type
    guess = SHAPES_FOR_UNKNOWN_RANK[attempt % len(SHAPES_FOR_UNKNOWN_RANK)]
    shape = [*map(size, tensor.shape.dim)] if tensor.HasField("shape") else guess
    if tensor.elem_type == TensorProto.STRING:
        return np.full(shape, "1", object)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if dtype.isbuiltin == 1:
        return np.full(shape, fill, dtype)
    return onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, tensor.elem_type)  # NumPy has no such type.


def feeds(model: onnx.ModelProto) -> Iterator[dict[str, Any]]:
    """Ones and then zeros, in several sizes if the model leaves any open."""
    for attempt, fill in product(range(len(SIZES) if has_open_sizes(model) else 1), (1, 0)):
        yield {port.name: make_value(port.type, attempt, fill) for port in fed_ports(model)}


def feeds_of_sizes(model: onnx.ModelProto, sizes: list[int]) -> Iterator[dict[str, Any]]:
    """Each named size in turn gets each of `sizes`, and the others are 1."""
    ports = fed_ports(model)
    names = {dim.dim_param for port in ports for dim in port.type.tensor_type.shape.dim} - {""}
    for name, size in product(sorted(names), sizes):
        kinds = {port.name: deepcopy(port.type) for port in ports}
        for dim in (dim for kind in kinds.values() for dim in kind.tensor_type.shape.dim if dim.dim_param):
            dim.dim_value = size if dim.dim_param == name else 1
        yield {port: make_value(kind, 0, 1) for port, kind in kinds.items()}


def has_open_sizes(model: onnx.ModelProto) -> bool:
    shapes = [port.type.tensor_type.shape for port in fed_ports(model)]
    return has_open_ranks(model) or any(dim.dim_value <= 0 for shape in shapes for dim in shape.dim)


def has_open_ranks(model: onnx.ModelProto) -> bool:
    return any(not port.type.tensor_type.HasField("shape") for port in fed_ports(model))


def feeds_parameters(model: onnx.ModelProto) -> bool:
    """Whether an input may be a shape, axes, scales or the like, for which ones and zeros prove nothing."""
    vectors = {port.name for port in fed_ports(model) if len(port.type.tensor_type.shape.dim) <= 1}
    indices = {port.name for port in fed_ports(model) if port.type.tensor_type.elem_type in INDEX_TYPES}
    parameters = {
        name for node in model.graph.node for name in node.input[1:] if node.op_type in ("Resize", "Upsample")
    }
    return bool(vectors & (indices | parameters))
