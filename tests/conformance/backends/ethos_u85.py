"""Vela again, for the Ethos-U85, and for the Ethos-U65, which has the Ethos-U55's checks."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import tflite_models
from harness import Oracle
from tflite_models import Draft, Recipe, Tensor, layers
from tflite_models.draft import NUMERIC
from tflite_models.graph import Quantization, pack

from backends import ethos_u55
from backends.ethos_u55 import feature_map, near


def load_oracle() -> Oracle:
    return ethos_u55.load_oracle("ethos-u85-256")


def wide_resize(d: Draft, _: str) -> None:
    corners, half_pixel = d.pick((False, False), (True, False), (False, True))
    sizes = [d.pick(1, 2, 3), d.pick(1, 2, 3)]
    factors = d.random.sample([d.pick(1, 2, 3, 4), d.pick(1, 2, 6, 32, 1024, 1025, 2048, 2049, 4096)], 2)
    resized = [(n - 1) * k + 1 if corners and n > 1 else n * k for n, k in zip(sizes, factors, strict=True)]
    x = feature_map(d, [d.usually(1, 2, times=4), *sizes, 2], ("INT8", "INT16", "UINT8", "INT32"))
    op, y = d.pick("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"), d.like(x, [x.shape[0], *resized, 2])
    d.add(op, [x, d.parameter(resized)], y, align_corners=corners, half_pixel_centers=half_pixel)


def wider_bias(d: Draft, _: str) -> None:
    x = d.input("INT16", [1, 4])
    bias = Tensor("INT64", [2], data=pack("INT64", [1, near(d, (1 << 48) - 1)]))
    d.add("FULLY_CONNECTED", [x, layers.weights(d, x, [2, 4], 0, per_channel=0), bias], d.result(x, [1, 2]))


def scattered_rows(d: Draft, _: str) -> None:
    """Indices in any order, which may repeat, and may address elements instead of rows."""
    count, depth = d.pick(1, 2, 3, 4), d.usually(1, 2, times=5)
    rows = [d.random.randrange(6) for _ in range(count * depth)]
    updates = d.source_of_shape(NUMERIC, [count, 6][: 3 - depth])
    positions = d.parameter(rows, [count, depth], d.index_type())
    d.add("SCATTER_ND", [positions, updates, d.parameter([6, 6])], d.like(updates, [6, 6]))


def wide_integers(d: Draft, _: str) -> None:
    """Any op of the NPU, on the types that the Ethos-U55 refuses."""
    op, usual, first_node = d.pick(*NPU_OPS), d.bias, len(d.graph.nodes)
    earlier = {tensor for node in d.graph.nodes for tensor in node.outputs}
    element = d.pick("INT32", "INT32", "INT64", "INT32" if op in ("LOGISTIC", "TANH") else "BOOL")  # Those hang.
    d.bias = replace(usual, types=dict.fromkeys(usual.types, 1e-9) | {"INT8": 1}, oddness=0)
    tflite_models.RECIPES[op](d, op)
    d.bias = usual
    quantization = d.pick(None, None, Quantization([0.05], [0]))
    for node in d.graph.nodes[first_node:]:
        for tensor in [*node.inputs, *node.outputs]:
            if tensor and tensor.type == "INT8" and tensor not in earlier:
                tensor.type, tensor.quantization = element, quantization
                tensor.data = tensor.data and d.values(element, math.prod(tensor.shape))


LIMITS: dict[str, Recipe] = {
    recipe.__name__: recipe for recipe in (scattered_rows, wide_integers, wide_resize, wider_bias)
}
ADDED_OPS = """
    CAST DIV EQUAL GATHER GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_NOT LOGICAL_OR NOT_EQUAL REDUCE_ALL
    REDUCE_ANY SCATTER_ND SELECT SELECT_V2 VAR_HANDLE
"""
NPU_OPS = [*ethos_u55.NPU_OPS.split(), *ADDED_OPS.split()]
BIAS = replace(
    ethos_u55.BIAS,
    ops={**ethos_u55.BIAS.ops}
    | dict.fromkeys([*ADDED_OPS.split(), *LIMITS], 1)
    | {"CAST": 3, "DIV": 2, "GATHER": 3, "wide_integers": 6, "wide_resize": 3},
    recipes=ethos_u55.LIMITS | LIMITS,
)

(U55,) = ethos_u55.PROFILES
PROFILES = [
    replace(U55, name="ethos-u65@5.2", load_oracle=partial(ethos_u55.load_oracle, "ethos-u65-256")),
    replace(U55, name="ethos-u85@5.2", sets=tflite_models.model_sets(BIAS), load_oracle=load_oracle),
]
