"""A network in the making: nodes with known shapes, written as the model's opset wants them."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Size = int | str
LOCAL_DOMAIN = "local"
# The opset from which an op takes these attributes as inputs, in this order.
ATTRIBUTES_AS_INPUTS: dict[str, tuple[int, list[str]]] = {
    "Clip": (11, ["min", "max"]),
    "Pad": (11, ["pads"]),
    "Slice": (10, ["starts", "ends", "axes"]),
    "Split": (13, ["split"]),
    **dict.fromkeys(["Squeeze", "Unsqueeze", "ReduceSum"], (13, ["axes"])),
    **dict.fromkeys(["ReduceMean", "ReduceMax", "ReduceL2"], (18, ["axes"])),
}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[Size, ...]

    def size(self, axis: int) -> int:
        return int(self.shape[axis])

    def info(self, element: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(self.name, element, self.shape)


@dataclass
class Network:
    random: Random
    opset: int
    constants_are_nodes: bool  # As PyTorch's older exporter writes small constants.
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    inputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    weights: list[TensorProto] = field(default_factory=list)
    functions: list[onnx.FunctionProto] = field(default_factory=list)
    names: int = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}_{self.names}"

    def feed(self, shape: tuple[Size, ...], element: int = TensorProto.FLOAT) -> Tensor:
        tensor = Tensor(self.name("input"), shape)
        self.inputs.append(tensor.info(element))
        return tensor

    def weight(self, *shape: int) -> str:
        values = np.random.default_rng(self.random.getrandbits(32)).uniform(0.05, 0.5, shape)
        self.weights.append(numpy_helper.from_array(values.astype(np.float32), self.name("weight")))
        return str(self.weights[-1].name)

    def constant(self, value: Any) -> str:
        array = np.array(value)
        tensor = numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array)
        if self.constants_are_nodes:
            return self.op("Constant", value=tensor)
        tensor.name = self.name("constant")
        self.weights.append(tensor)
        return str(tensor.name)

    def ops(self, op: str, count: int, *inputs: Tensor | str, **attributes: Any) -> list[str]:
        """Adds a node with `count` results."""
        names = [value if isinstance(value, str) else value.name for value in inputs]
        since, moved = ATTRIBUTES_AS_INPUTS.get(op, (0, []))
        if self.opset >= since:
            names += [self.constant(attributes.pop(name)) for name in moved if name in attributes]
        outputs = [self.name(op.lower()) for _ in range(count)]
        self.nodes.append(helper.make_node(op, names, outputs, f"node_{outputs[0]}", **attributes))
        return outputs

    def op(self, op: str, *inputs: Tensor | str, **attributes: Any) -> str:
        return self.ops(op, 1, *inputs, **attributes)[0]

    def like(self, op: str, first: Tensor, *inputs: Tensor | str, **attributes: Any) -> Tensor:
        """Adds a node whose result has the shape of its first input."""
        return Tensor(self.op(op, first, *inputs, **attributes), first.shape)

    def transpose(self, x: Tensor, *perm: int) -> Tensor:
        return Tensor(self.op("Transpose", x, perm=perm), tuple(x.shape[axis] for axis in perm))

    def reshape(self, x: Tensor, *shape: Size) -> Tensor:
        """A named size is computed from the input's shape, as exporters do."""
        if all(isinstance(size, int) for size in shape):
            return Tensor(self.op("Reshape", x, self.constant(shape)), shape)
        parts = [self.constant([size]) if isinstance(size, int) else self._size_of(x, size) for size in shape]
        return Tensor(self.op("Reshape", x, self.op("Concat", *parts, axis=0)), shape)

    def _size_of(self, x: Tensor, size: str) -> str:
        picked = self.op("Gather", self.op("Shape", x), self.constant(x.shape.index(size)), axis=0)
        return self.op("Unsqueeze", picked, axes=[0])

    def imports(self) -> list[onnx.OperatorSetIdProto]:
        domains = {node.domain for body in (self.nodes, *(f.node for f in self.functions)) for node in body} - {""}
        return [helper.make_opsetid("", self.opset), *(helper.make_opsetid(domain, 1) for domain in sorted(domains))]
