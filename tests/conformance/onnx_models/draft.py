"""A model in the making."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from random import Random
from typing import Any

import onnx
from onnx import helper

from onnx_models.schemas import Shape, element_code, type_proto


@dataclass(frozen=True)
class Value:
    name: str
    type: str  # Empty if it is left to inference.
    shape: Shape = None

    def info(self) -> onnx.ValueInfoProto:
        if not self.type:
            return onnx.ValueInfoProto(name=self.name)
        return helper.make_value_info(self.name, type_proto(self.type, self.shape))


def tensor(element_type: str, items: list[Any], shape: list[int] | None = None, name: str = "") -> onnx.TensorProto:
    code = element_code(element_type)
    items = [str(item).encode() for item in items] if code == onnx.TensorProto.STRING else items
    return helper.make_tensor(name, code, [len(items)] if shape is None else shape, items)


@dataclass
class Body:
    """The nodes of one graph or function, and their results."""

    nodes: list[onnx.NodeProto] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)


@dataclass
class Draft:
    random: Random
    opsets: dict[str, int]
    inputs: list[Value] = field(default_factory=list)
    weights: list[onnx.TensorProto] = field(default_factory=list)
    functions: list[onnx.FunctionProto] = field(default_factory=list)
    body: Body = field(default_factory=Body)
    names: int = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def value(self, type_text: str, shape: Shape = None) -> Value:
        self.names += 1
        return Value(f"v{self.names}", type_text, shape)

    def feed(self, type_text: str, shape: Shape = None) -> Value:
        self.inputs.append(self.value(type_text, shape))
        return self.inputs[-1]

    def constant(self, type_text: str, items: list[Any], shape: list[int] | None = None) -> Value:
        value = self.value(type_text)
        self.weights.append(tensor(type_text, items, shape, value.name))
        return value

    def operand(self, type_text: str, shape: list[int] | None) -> Value:
        """An earlier node's result, a weight, or a new input whose sizes may be names."""
        earlier = [value for value in self.body.results if value.type == type_text]
        if shape is None:
            return self.random.choice(earlier) if earlier and self.chance(0.3) else self.feed(type_text)
        if type_text in ("tensor(float)", "tensor(float16)") and self.chance(0.15):
            return self.constant(type_text, [1] * prod(shape), shape)
        is_dynamic = self.chance(0.2)
        return self.feed(type_text, [f"size{size}" if is_dynamic and self.chance(0.5) else size for size in shape])

    def add(self, op: str, inputs: list[Value | None], outputs: list[Value | None], **rest: Any) -> None:
        """`rest` holds the domain and the attributes."""
        input_names, output_names = ([value.name if value else "" for value in side] for side in (inputs, outputs))
        self.body.nodes.append(helper.make_node(op, input_names, output_names, f"node_{output_names[0]}", **rest))
        self.body.results += [value for value in outputs if value]

    @contextmanager
    def nested(self) -> Iterator[Body]:
        """Collects nodes apart. They read the main graph's inputs and weights."""
        outer, self.body = self.body, Body()
        yield self.body
        self.body = outer

    def main_graph(self) -> onnx.GraphProto:
        reads = {name for node in self.body.nodes for name in node.input}
        outputs = [value.info() for value in self.body.results if value.name not in reads]
        return helper.make_graph(self.body.nodes, "main", [v.info() for v in self.inputs], outputs, self.weights)
