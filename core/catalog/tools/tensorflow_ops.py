"""Regenerates the mechanical part of tensorflow.ops.json from the installed TensorFlow's op registry."""

import math
from typing import Any

import entries
import numpy as np
from entries import Json
from tensorflow.core.framework import op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session

ELEMENT_NAMES = {
    "invalid": "",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "float4e2m1fn": "float4e2m1",
}
# By the registry's name for an attribute's type: the catalog's name, and the field of AttrValue that holds it.
ATTRIBUTE_TYPES = {
    "bool": ("bool", "b"),
    "float": ("float", "f"),
    "func": ("graph", "func"),
    "int": ("int", "i"),
    "shape": ("shape", "shape"),
    "string": ("string", "s"),
    "tensor": ("tensor", "tensor"),
    "type": ("type", "type"),
}


def element_name(code: int) -> str:
    name: str = types_pb2.DataType.Name(code).removeprefix("DT_").removesuffix("_REF").lower().replace("_", "")
    return ELEMENT_NAMES.get(name, name)


def shape_text(shape: Any) -> str:
    dims = ",".join(str(dim.size) if dim.size >= 0 else "?" for dim in shape.dim)
    return "" if shape.unknown_rank else f"[{dims}]"


def default_item(field: str, value: Any) -> Any:
    match field:
        case "f":
            return float(str(np.float32(value))) if math.isfinite(value) else str(value)
        case "func":
            return value.name
        case "s":
            return value.decode()
        case "shape":
            return shape_text(value)
        case "tensor":
            return element_name(value.dtype) + shape_text(value.tensor_shape)
        case "type":
            return element_name(value)
    return value


def attribute(attr: Any) -> Json:
    is_list = attr.type.startswith("list(")
    kind, field = ATTRIBUTE_TYPES[attr.type.removeprefix("list(").removesuffix(")")]
    if attr.allowed_values.list.s:
        kind = "enum"
    entry = {"name": attr.name, "type": kind + ("[]" if is_list else "")}
    if not attr.HasField("default_value"):
        return entry | {"required": True}
    if is_list:
        return entry | {"default": [default_item(field, item) for item in getattr(attr.default_value.list, field)]}
    return entry | {"default": default_item(field, getattr(attr.default_value, field))}


def operand(arg: Any) -> Json:
    entry = {"name": arg.name, "type": arg.type_list_attr or arg.type_attr or element_name(arg.type)}
    if count := arg.type_list_attr or arg.number_attr:
        entry |= {"arity": "variadic", "count": count}
    return entry | ({"heterogeneous": True} if arg.type_list_attr else {})


def registered_ops() -> Any:
    """Unlike Python's own registry, the C API lists the internal ops too."""
    return op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())).op


def regenerate() -> None:
    """Ops that this release has dropped stay, since older files use them."""
    data_types = [{"name": name, "code": code, "type": element_name(code)} for name, code in types_pb2.DataType.items()]
    ops = [
        {
            "op": op.name,
            "inputs": [operand(arg) for arg in op.input_arg],
            "outputs": [operand(arg) for arg in op.output_arg],
            "attributes": [attribute(attr) for attr in op.attr],
        }
        for op in registered_ops()
    ]
    entries.regenerate("tensorflow", {"data_types": data_types}, ops, mechanical=("inputs", "outputs", "attributes"))
