"""A TFLite model as plain records. Types and enum values go by their names in the schema."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

STRUCT_CODES = {
    "BOOL": "?",
    "FLOAT16": "e",
    "FLOAT32": "f",
    "FLOAT64": "d",
    "INT8": "b",
    "INT16": "h",
    "INT32": "i",
    "INT64": "q",
    "UINT8": "B",
    "UINT16": "H",
    "UINT32": "I",
    "UINT64": "Q",
}


def pack(element: str, values: Sequence[float]) -> bytes:
    if element == "INT4":
        nibbles = [int(value) & 15 for value in values] + [0]
        return bytes(low | high << 4 for low, high in zip(nibbles[::2], nibbles[1::2], strict=False))
    code = STRUCT_CODES[element]
    return struct.pack(f"<{len(values)}{code}", *(values if code in "efd" else map(int, values)))


@dataclass(frozen=True)
class Quantization:
    scales: Sequence[float]
    zero_points: Sequence[int]
    axis: int = 0


@dataclass(frozen=True)
class Blockwise:
    scales: Tensor
    block_size: int


@dataclass(eq=False)
class Tensor:
    type: str
    shape: list[int]
    quantization: Quantization | Blockwise | None = None
    data: bytes | None = None  # Makes it a constant.
    sample: bytes | None = None  # For a graph input: a value with which the model can be run.
    dynamic_axes: Sequence[int] = ()  # Marked -1 in the shape signature.
    variable: bool = False
    sparse: bool = False  # Stored as compressed rows, with every element listed.

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def scales(self) -> Sequence[float]:
        return self.quantization.scales if isinstance(self.quantization, Quantization) else [1.0]


@dataclass(eq=False)
class Node:
    op: str  # A builtin's name; any other is a custom code.
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: dict[str, Any]  # By the schema's field names. A custom op's become a FlexBuffer.
    version: int = 1
    intermediates: list[Tensor] = field(default_factory=list)
    custom_options: bytes | None = None  # For a custom op that takes no FlexBuffer.


@dataclass(eq=False)
class Graph:
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
