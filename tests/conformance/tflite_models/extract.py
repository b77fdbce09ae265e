"""Cuts one operator out of a model, so that a runtime can judge it apart from its neighbours."""

from __future__ import annotations

import math
from copy import copy
from typing import Any

from tflite_models import files
from tflite_models.files import enum_values, table

CALLED_GRAPH_OPTIONS = [
    "bodySubgraphIndex",
    "condSubgraphIndex",
    "elseSubgraphIndex",
    "initSubgraphIndex",
    "thenSubgraphIndex",
]
MAX_ELEMENT_BYTES = 16


def items(vector: Any) -> list[int]:
    return [] if vector is None else [int(item) for item in vector]


def element_count(tensor: Any) -> int:
    return abs(math.prod(items(tensor.shape)))


class Extract:
    """`model` holds the operator, with its computed operands as inputs and any graph it calls emptied."""

    def __init__(self, source: Any, graph: int, op: Any, feeds_constants: bool) -> None:
        self._source = source
        self._tensors = source.subgraphs[graph].tensors
        self._feeds_constants = feeds_constants
        self._samples = samples(source) if graph == 0 else {}
        self._indices = {-1: -1}
        self.graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model = table("Model", version=3, buffers=[table("Buffer")], operatorCodes=[], subgraphs=[self.graph])
        self.model.metadata = []
        self._add_operator(op)

    def _add_operator(self, original: Any) -> None:
        op = copy(original)
        op.inputs = [self._input(index) for index in items(original.inputs)]
        op.outputs = [self._tensor(index) for index in items(original.outputs)]
        op.intermediates = [self._tensor(index) for index in items(original.intermediates)]
        op.builtinOptions = copy(original.builtinOptions)
        for option in CALLED_GRAPH_OPTIONS:
            if hasattr(op.builtinOptions, option):
                setattr(op.builtinOptions, option, self._emptied_graph(getattr(op.builtinOptions, option)))
        code = self._source.operatorCodes[original.opcodeIndex]
        self._assign_before_reading(code, op)
        self._append(code, op)
        self.graph.outputs = [index for index in op.outputs if not is_resource(self.graph.tensors[index])]

    def _append(self, code: Any, op: Any) -> None:
        op.opcodeIndex = len(self.model.operatorCodes)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(op)

    def _append_builtin(self, name: str, **fields: Any) -> None:
        self._append(files.operator_code(name, version=1), table("Operator", **fields))

    def _assign_before_reading(self, code: Any, op: Any) -> None:
        if code.builtinCode == enum_values("BuiltinOperator")["READ_VARIABLE"]:
            self.graph.tensors.append(self._zeros(self.graph.tensors[op.outputs[0]]))
            self._append_builtin("ASSIGN_VARIABLE", inputs=[op.inputs[0], len(self.graph.tensors) - 1], outputs=[])

    def _input(self, original: int) -> int:
        if original in self._indices:
            return self._indices[original]
        index = self._tensor(original)
        tensor = self.graph.tensors[index]
        if is_resource(tensor):
            kind = enum_values("BuiltinOptions")["VarHandleOptions"]
            options = table("VarHandleOptions", container="", sharedName=f"variable{index}")
            self._append_builtin(
                "VAR_HANDLE", inputs=[], outputs=[index], builtinOptionsType=kind, builtinOptions=options
            )
        elif not tensor.buffer and not tensor.isVariable:
            self.graph.inputs.append(index)
            if sample := self._samples.get(original):
                buffer = self._buffer(files.as_vector(sample))
                self.model.metadata.append(
                    table("Metadata", name=f"{files.SAMPLE_PREFIX}{index}".encode(), buffer=buffer)
                )
        return index

    def _tensor(self, original: int) -> int:
        if original not in self._indices:
            tensor = copy(self._tensors[original])
            data = None if self._feeds_constants else self._source.buffers[tensor.buffer].data
            tensor.buffer = self._buffer(data) if data is not None and len(data) else 0
            self._indices[original] = len(self.graph.tensors)
            self.graph.tensors.append(tensor)
        return self._indices[original]

    def _buffer(self, data: Any) -> int:
        self.model.buffers.append(table("Buffer", data=data))
        return len(self.model.buffers) - 1

    def _zeros(self, like: Any) -> Any:
        tensor = copy(like)
        tensor.buffer = self._buffer(files.as_vector(bytes(MAX_ELEMENT_BYTES * element_count(like))))
        return tensor

    def _emptied_graph(self, index: int) -> int:
        """Adds a graph with the same signature that returns zeros, which also ends a loop."""
        if not 0 <= index < len(self._source.subgraphs):
            return index if index < 0 else index + len(CALLED_GRAPH_OPTIONS)  # It dangles in the extract too.
        original = self._source.subgraphs[index]
        inputs = [copy(original.tensors[i]) for i in items(original.inputs)]
        for tensor in inputs:
            tensor.buffer = 0
        tensors = inputs + [self._zeros(original.tensors[i]) for i in items(original.outputs)]
        numbers = list(range(len(tensors)))
        split = len(inputs)
        self.model.subgraphs.append(
            table("SubGraph", tensors=tensors, inputs=numbers[:split], outputs=numbers[split:], operators=[])
        )
        return len(self.model.subgraphs) - 1


def is_resource(tensor: Any) -> bool:
    return bool(tensor.type == enum_values("TensorType")["RESOURCE"])


def samples(model: Any) -> dict[int, bytes]:
    entries = {entry.name.decode(errors="replace"): entry.buffer for entry in model.metadata or []}
    return {
        int(name.removeprefix(files.SAMPLE_PREFIX)): bytes(model.buffers[buffer].data)
        for name, buffer in entries.items()
        if name.startswith(files.SAMPLE_PREFIX)
    }
