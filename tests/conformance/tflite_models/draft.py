"""A model being drawn, and the random choices that recipes share."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from tflite_models.graph import STRUCT_CODES, Graph, Node, Quantization, Tensor, pack

T = TypeVar("T")
Recipe = Callable[["Draft", str], None]

QUANTIZED = ("INT8", "UINT8", "INT16")
REAL = ("FLOAT32", *QUANTIZED)
NUMERIC = (*REAL, "INT32", "INT64")
EVERY_TYPE = tuple(STRUCT_CODES)
ZERO_POINTS = {"INT8": (-128, 127), "UINT8": (0, 255)}
# The oldest versions that the standard kernels accept, where that is not 1.
FIRST_VERSIONS = {"BROADCAST_TO": 2}
MAX_ELEMENTS = 1 << 17


def usual_types() -> dict[str, float]:
    return {"FLOAT32": 8, "INT8": 8, "UINT8": 2, "INT16": 2, "INT32": 2, "INT64": 0.7, "BOOL": 0.5}


@dataclass(frozen=True)
class Bias:
    """How a backend steers the generator towards its own limits."""

    ops: Mapping[str, float] = field(default_factory=dict)  # Weights, by op.
    other_ops: float = 1.0  # The weight of each op that `ops` leaves out.
    recipes: Mapping[str, Recipe] = field(default_factory=dict)  # Added, or used instead.
    types: Mapping[str, float] = field(default_factory=usual_types)  # Weights; 0.1 if left out.
    oddness: float = 0.05  # The chance that any one choice takes an unusual value.
    large_sizes: Sequence[int] = (64, 65, 127, 128, 255, 256, 257, 1024, 4097, 65535, 65536)
    multi_node: float = 0.3  # The share of models with several recipes.
    max_ops: int = 6


class Draft:
    def __init__(self, random: Random, bias: Bias) -> None:
        self.random = random
        self.bias = bias
        self.graph = Graph()
        self.graphs = [self.graph]
        self.unused: list[Tensor] = []  # Results that do not become graph outputs.
        self._results: list[Tensor] = []  # What a later recipe may consume.

    # Choices.

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def odd(self, times: float = 1) -> bool:
        return self.chance(self.bias.oddness * times)

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def usually(self, usual: T, *unusual: T, times: float = 1) -> T:
        return self.pick(*unusual) if self.odd(times) else usual

    def element_type(self, usual: Collection[str]) -> str:
        if self.odd(1.5):
            return self.pick(*EVERY_TYPE, "FLOAT16", *NUMERIC)
        return self.weighted({name: self.bias.types.get(name, 0.1) for name in usual})

    def index_type(self) -> str:
        return self.usually("INT32", "INT64", "INT64", "INT64", "INT16", times=2)

    def axis(self, rank: int) -> tuple[int, int]:
        """An axis, and the way that the file spells it."""
        axis = self.random.randrange(rank)
        return axis, axis - rank if self.chance(0.25) else axis

    def shape(self, rank: int) -> list[int]:
        sizes = (1, 2, 3, 4, 5, 6, 8, 12, 16) if rank <= 4 else (1, 2, 2, 3)
        shape = [self.pick(*sizes) for _ in range(rank)]
        if rank >= 3 and self.chance(0.75):
            shape[0] = 1
        if rank and self.odd():
            shape = [min(size, 2) for size in shape]
            shape[self.random.randrange(rank)] = self.pick(*self.bias.large_sizes)
            while math.prod(shape) > MAX_ELEMENTS and 2 in shape:
                shape[shape.index(2)] = 1
        return shape

    def activation(self) -> str:
        usual = self.pick("NONE", "NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")
        return self.usually(usual, "TANH", "SIGN_BIT")

    def scale(self, near: float = 0.05) -> float:
        """Odd scales fall on both sides of the powers of two that bound scale ratios."""
        if not self.odd(2):
            return near * self.random.uniform(0.5, 2)
        exponent = self.pick(-17, -16, -15, -14, -10, -9, -8, -7, 7, 8, 9, 10, 15)
        return near * 2.0**exponent * self.pick(0.9, 1, 1.1)

    def quantization(self, element: str, near: float = 0.05) -> Quantization | None:
        if element == "INT32" and self.odd(2):
            return Quantization([self.scale(near)], [0])
        if element not in QUANTIZED or self.odd(0.3):
            return None
        if element == "INT16":
            return Quantization([self.scale(near)], [self.usually(0, 5, -3)])
        low, high = ZERO_POINTS[element]
        zero_point = self.pick(0, low, self.random.randint(low, high))
        return Quantization([self.scale(near)], [self.usually(zero_point, high + 1, times=0.1)])

    # Tensors.

    def values(self, element: str, count: int) -> bytes:
        """Small and positive, so that no kernel fails on the data itself."""
        pattern = [self.random.randint(1, 7) for _ in range(min(count, 16))]
        return pack(element, (pattern * (count // 16 + 1))[:count])

    def input(self, element: str, shape: Sequence[int]) -> Tensor:
        tensor = Tensor(element, list(shape), self.quantization(element))
        if shape and element in QUANTIZED and shape[-1] <= 16 and self.odd(0.3):
            scales = [self.scale() for _ in range(shape[-1])]
            tensor.quantization = Quantization(scales, [0] * len(scales), len(shape) - 1)
        if shape and self.odd(0.5):
            tensor.dynamic_axes = [self.pick(0, 0, len(shape) - 1)]
        self.graph.inputs.append(tensor)
        return tensor

    def constant(self, element: str, shape: Sequence[int]) -> Tensor:
        data = self.values(element, math.prod(shape))
        return Tensor(element, list(shape), self.quantization(element), data)

    def source(
        self,
        types: Collection[str] = REAL,
        ranks: Sequence[int] = (1, 2, 3, 4, 4, 4),
        odd_ranks: Sequence[int] = (0, 5, 5, 6, 6, 7),
    ) -> Tensor:
        """An op's main input: an earlier op's result if one fits, and else a new tensor."""
        fitting = [t for t in self._results if t.type in types and t.rank in ranks]
        if fitting and self.chance(0.9):
            return self.pick(fitting[-1], self.pick(*fitting))
        rank = self.pick(*odd_ranks) if odd_ranks and self.odd(3) else self.pick(*ranks)
        make = self.constant if self.odd(0.4) else self.input
        return make(self.element_type(types), self.shape(rank))

    def source_of_shape(self, types: Collection[str], shape: Sequence[int]) -> Tensor:
        fitting = [t for t in self._results if t.type in types and t.shape == list(shape)]
        return self.pick(*fitting) if fitting else self.input(self.element_type(types), shape)

    def partner(self, x: Tensor, shape: Sequence[int], constant: float = 0.3) -> Tensor:
        """A further operand, usually of x's type."""
        element = self.usually(x.type, *NUMERIC, times=0.5)
        fitting = [t for t in self._results if t.type == element and t.shape == list(shape)]
        if fitting and self.chance(0.5):
            return self.pick(*fitting)
        if self.chance(constant):
            return self.stored(self.constant(element, shape))
        return self.input(element, shape)

    def twin(self, x: Tensor, shape: Sequence[int], constant: float = 0.3) -> Tensor:
        """A further operand, usually of x's type and quantization."""
        tensor = (self.constant if self.chance(constant) else self.input)(x.type, shape)
        like = self.like(x, shape)
        tensor.type, tensor.quantization = like.type, like.quantization
        if tensor.data:
            tensor.data = self.values(tensor.type, math.prod(shape))
        return tensor

    def parameter(
        self,
        values: Sequence[float],
        shape: Sequence[int] | None = None,
        element: str = "INT32",
        runtime: float = 0,
    ) -> Tensor:
        """An operand whose values matter, such as an axis. `runtime` adds to its odds of being fed."""
        if element == "INT16" and any(abs(value) >= 1 << 15 for value in values):
            element = "INT32"
        tensor = Tensor(element, [len(values)] if shape is None else list(shape))
        tensor.data = pack(element, values)
        return self.fed(tensor) if self.odd(1.5) or self.chance(runtime) else tensor

    def fed(self, constant: Tensor) -> Tensor:
        """Turns a constant into a graph input."""
        constant.sample, constant.data = constant.data, None
        self.graph.inputs.append(constant)
        return constant

    def stored(self, weights: Tensor) -> Tensor:
        """Float weights as they are, or behind the DEQUANTIZE or DENSIFY that unpacks them."""
        if weights.type != "FLOAT32" or not weights.shape or not self.odd(4):
            return weights
        form = self.weighted({"FLOAT16": 5, "INT8": 2, "UINT8": 0.5, "FLOAT32": 2})
        packed = self.constant(form, weights.shape)
        if form == "INT8" and self.chance(0.5):
            count = weights.shape[0]
            packed.quantization = Quantization([self.scale()] * count, [0] * count)
        if form == "FLOAT32" or self.chance(0.2):
            packed.sparse = True
            dense = Tensor(form, weights.shape, packed.quantization)
            self.graph.nodes.append(Node("DENSIFY", [packed], [dense], {}))
            packed = dense
        if form != "FLOAT32":
            unpacked = Tensor("FLOAT32", weights.shape)
            self.graph.nodes.append(Node("DEQUANTIZE", [packed], [unpacked], {}, version=3))
            packed = unpacked
        if self.odd(2):
            self._results.append(packed)
        return packed

    def result(self, x: Tensor, shape: Sequence[int], near: float | None = None) -> Tensor:
        """An output, usually of x's type, with a quantization of its own."""
        element = self.usually(x.type, *NUMERIC, times=0.5)
        return Tensor(element, list(shape), self.quantization(element, near or x.scales[0]))

    def like(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        """An output, usually of x's type and quantization."""
        per_channel = len(x.scales) > 1 and list(shape) != x.shape
        if per_channel or self.odd(1.5):
            return self.result(x, shape)
        return Tensor(x.type, list(shape), x.quantization)

    def plain(self, element: str, shape: Sequence[int]) -> Tensor:
        """An output whose type the op fixes."""
        return Tensor(self.usually(element, *NUMERIC, times=0.3), list(shape))

    # Nodes.

    def add(self, op: str, inputs: Sequence[Tensor | None], *outputs: Tensor, **options: Any) -> Node:
        first = FIRST_VERSIONS.get(op, 1)
        version = self.usually(first, first + 1, first + 2, self.random.randint(4, 14), 99, times=0.5)
        node = Node(op, list(inputs), list(outputs), options, version)
        self.graph.nodes.append(node)
        for output in outputs:
            if inputs and inputs[0] and 0 in inputs[0].dynamic_axes:
                output.dynamic_axes = [0]
            if 0 < math.prod(output.shape) <= MAX_ELEMENTS // 16:
                self._results.append(output)
        return node

    def finish(self) -> list[Graph]:
        consumed = {tensor for node in self.graph.nodes for tensor in node.inputs}
        produced = [tensor for node in self.graph.nodes for tensor in node.outputs]
        self.graph.outputs = [t for t in produced if t not in consumed or (t.type != "RESOURCE" and self.odd())]
        self.graph.outputs = [t for t in self.graph.outputs if t not in self.unused] or self.graph.outputs
        return self.graphs
