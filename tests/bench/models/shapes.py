"""The shapes of the made-up models, in no format. All use one mix of ops: matmul, add, softmax and mul."""

import struct
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

INPUT = "input"
CONDITION = "condition"
NAME_PREFIX = "model/layer_"


class Op(NamedTuple):
    """Its one output has its name. An "if" reads CONDITION, and passes its other input to a branch as INPUT."""

    kind: str
    name: str
    inputs: list[str]
    branches: tuple["Graph", ...] = ()


@dataclass
class Graph:
    """Every value is a float32 row of `width`, but for the weights, which are square, and the output of a concat."""

    name: str
    width: int
    ops: list[Op]
    layers: range  # Each has one weight.

    @property
    def output(self) -> str:
        return self.ops[-1].name

    @property
    def branches(self) -> list["Graph"]:
        return [branch for op in self.ops for branch in op.branches]

    def weight_bytes(self, layer: int) -> bytes:
        return struct.pack("<f", 1 / (layer + 2)) * self.width**2


def rows_of(op: Op) -> int:
    return len(op.inputs) if op.kind == "concat" else 1


def weight_name(layer: int) -> str:
    return f"{NAME_PREFIX}{layer}/dense/kernel"


def residual_blocks(name: str, layers: range, width: int = 4) -> Graph:
    ops, x = [], INPUT
    for layer in layers:
        dense, add, soft, gate = (f"{NAME_PREFIX}{layer}/{leaf}" for leaf in ("dense", "add", "softmax", "gate"))
        ops += [
            Op("matmul", dense, [x, weight_name(layer)]),
            Op("add", add, [dense, x]),
            Op("softmax", soft, [add]),
            Op("mul", gate, [soft, add]),
        ]
        x = gate
    return Graph(name, width, ops, layers)


def deep(nodes: int, width: int = 4) -> Graph:
    return residual_blocks("main", range(nodes // 4), width)


def wide(nodes: int) -> Graph:
    """The input feeds that many nodes, all in one scope, and one more node gathers them."""
    layers = range(nodes // 4)
    ops = [
        Op(kind, f"{NAME_PREFIX}{layer}_{kind}", [INPUT, *more])
        for layer in layers
        for kind, more in (("matmul", [weight_name(layer)]), ("add", [INPUT]), ("softmax", []), ("mul", [INPUT]))
    ]
    return Graph("main", 4, [*ops, Op("concat", f"{NAME_PREFIX}all", [op.name for op in ops])], layers)


def graphs(count: int) -> Graph:
    """A chain of conditionals with that many branches between them, of one block each."""
    ops, x = [], INPUT
    for first in range(0, count, 2):
        branches = tuple(residual_blocks(f"branch_{layer}", range(layer, layer + 1)) for layer in (first, first + 1))
        ops.append(Op("if", f"{NAME_PREFIX}{first}_choice", [CONDITION, x], branches))
        x = ops[-1].name
    return Graph("main", 4, ops, range(0))


SHAPES = {
    "deep-20k": partial(deep, 20_000),
    "deep-100k": partial(deep, 100_000),
    "deep-200k": partial(deep, 200_000),
    "deep-1m": partial(deep, 1_000_000),
    "wide-20k": partial(wide, 20_000),
    "wide-200k": partial(wide, 200_000),
    "graphs-1k": partial(graphs, 1_000),
    "graphs-10k": partial(graphs, 10_000),
    "heavy-1g": partial(deep, 1024, width=1024),
    "weight-268m": partial(deep, 4, width=8192),
}
