"""Reads and writes .tflite files through the schema bindings of the installed runtime."""

from __future__ import annotations

import importlib
import importlib.util
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tflite_models.graph import Blockwise, Graph, Node, Tensor

SCHEMA_MODULES = {
    "ai_edge_litert": "ai_edge_litert.schema_py_generated",
    "tensorflow": "tensorflow.lite.python.schema_py_generated",
}
# The metadata entry "sample_input:N" holds Tensor.sample of the main graph's tensor N.
SAMPLE_PREFIX = "sample_input:"
# An op's options table is named after it, except for these.
OPTIONS_TABLES = {
    "AVERAGE_POOL_2D": "Pool2D",
    "CONV_3D_TRANSPOSE": "Conv3D",
    "L2_NORMALIZATION": "L2Norm",
    "L2_POOL_2D": "Pool2D",
    "MAX_POOL_2D": "Pool2D",
    "MULTINOMIAL": "Random",
    "RANDOM_STANDARD_NORMAL": "Random",
    "RANDOM_UNIFORM": "Random",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
} | dict.fromkeys(["MEAN", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "SUM"], "Reducer")
# No value's name occurs in two of these.
OPTION_ENUMS = [
    "ActivationFunctionType",
    "FullyConnectedOptionsWeightsFormat",
    "MirrorPadMode",
    "Padding",
    "TensorType",
]


@cache
def schema() -> Any:
    for package, module in SCHEMA_MODULES.items():
        if importlib.util.find_spec(package):
            return importlib.import_module(module)
    raise ImportError(f"TFLite's schema needs one of these packages: {', '.join(SCHEMA_MODULES)}")


@cache
def enum_values(enum: str) -> dict[str, int]:
    return {name: value for name, value in vars(getattr(schema(), enum)).items() if name[0] != "_"}


@cache
def enum_names(enum: str) -> dict[int, str]:
    return {value: name for name, value in enum_values(enum).items()}


def parse(data: bytes) -> Any:
    """The file as the schema's ModelT."""
    return schema().ModelT.InitFromObj(schema().Model.GetRootAs(data, 0))


def read(path: Path) -> Any:
    return parse(path.read_bytes())


def op_name(code: Any) -> str:
    """A builtin's name, a custom code, or else the number."""
    number = max(code.builtinCode, code.deprecatedBuiltinCode)
    name = enum_names("BuiltinOperator").get(number, str(number))
    return str(code.customCode.decode()) if name == "CUSTOM" else name


def operators(model: Any) -> Iterator[tuple[int, int, str, Any]]:
    """The graph, index, name and OperatorT of each operator in a ModelT."""
    for graph, subgraph in enumerate(model.subgraphs or []):
        for index, op in enumerate(subgraph.operators or []):
            if op.opcodeIndex < len(model.operatorCodes):
                yield graph, index, op_name(model.operatorCodes[op.opcodeIndex]), op


def serialize(model: Any) -> bytes:
    import flatbuffers

    builder = flatbuffers.Builder(4096)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def write(graphs: list[Graph]) -> bytes:
    writer = Writer()
    writer.model.subgraphs = [writer.subgraph(graph, n == 0) for n, graph in enumerate(graphs)]
    return serialize(writer.model)


def table(kind: str, /, **fields: Any) -> Any:
    """A schema object. A field that it lacks is an error, where Python would just add it."""
    result = getattr(schema(), f"{kind}T")()
    for name, value in fields.items():
        getattr(result, name)
        setattr(result, name, value)
    return result


def as_vector(data: bytes) -> Any:
    import numpy

    return numpy.frombuffer(data, numpy.uint8)


def sparsity(shape: list[int]) -> Any:
    rows, columns = math.prod(shape[:-1]), shape[-1]
    int32 = schema().SparseIndexVector.Int32Vector
    compressed = table(
        "DimensionMetadata",
        format=schema().DimensionType.SPARSE_CSR,
        arraySegmentsType=int32,
        arraySegments=table("Int32Vector", values=[row * columns for row in range(rows + 1)]),
        arrayIndicesType=int32,
        arrayIndices=table("Int32Vector", values=list(range(columns)) * rows),
    )
    dense = [table("DimensionMetadata", denseSize=size) for size in shape[:-1]]
    order = list(range(len(shape)))
    return table("SparsityParameters", traversalOrder=order, dimMetadata=[*dense, compressed])


def option_value(value: Any) -> Any:
    """Resolves the name of an enum value. A string option is given as bytes."""
    if not isinstance(value, str):
        return value
    return next(enum_values(enum)[value] for enum in OPTION_ENUMS if value in enum_values(enum))


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def builtin_options(node: Node) -> dict[str, Any]:
    """The fields of an OperatorT that hold the node's options."""
    wanted = f"{OPTIONS_TABLES.get(node.op, node.op)}options".replace("_", "").lower()
    fields = {camel_case(name): option_value(value) for name, value in node.options.items()}
    for union in ("builtinOptions", "builtinOptions2"):
        for name, number in enum_values("B" + union[1:]).items():
            if name.lower() == wanted:
                return {f"{union}Type": number, union: table(name, **fields)}
    if fields:
        raise ValueError(f"{node.op} has no options table")
    return {}


def custom_options(node: Node) -> dict[str, Any]:
    from flatbuffers import flexbuffers

    return {"customOptions": as_vector(node.custom_options or flexbuffers.Dumps(node.options))}


def operator_code(op: str, version: int) -> Any:
    builtins = enum_values("BuiltinOperator")
    number = builtins.get(op, builtins["CUSTOM"])
    return table(
        "OperatorCode",
        builtinCode=number,
        deprecatedBuiltinCode=min(number, builtins["PLACEHOLDER_FOR_GREATER_OP_CODES"]),
        customCode=None if op in builtins else op,
        version=version,
    )


class Writer:
    def __init__(self) -> None:
        self.model = table("Model", version=3, buffers=[table("Buffer")], operatorCodes=[])
        self._codes: dict[tuple[str, int], int] = {}
        self._indices: dict[Tensor, int] = {}
        self._tensors: list[Any] = []

    def subgraph(self, graph: Graph, is_main: bool) -> Any:
        self._indices, self._tensors = {}, []
        result = table(
            "SubGraph",
            inputs=[self._index(tensor) for tensor in graph.inputs],
            operators=[self._operator(node) for node in graph.nodes],
            outputs=[self._index(tensor) for tensor in graph.outputs],
            tensors=self._tensors,
        )
        if is_main:
            self.model.metadata = [
                table("Metadata", name=f"{SAMPLE_PREFIX}{index}", buffer=self._buffer(t.sample))
                for t, index in self._indices.items()
                if t.sample
            ]
        return result

    def _buffer(self, data: bytes | None) -> int:
        if not data:
            return 0
        self.model.buffers.append(table("Buffer", data=as_vector(data)))
        return len(self.model.buffers) - 1

    def _index(self, tensor: Tensor | None) -> int:
        if tensor is None:
            return -1
        if tensor not in self._indices:
            written = self._tensor(tensor)
            written.name = f"t{len(self._tensors)}"
            self._indices[tensor] = len(self._tensors)
            self._tensors.append(written)
        return self._indices[tensor]

    def _tensor(self, tensor: Tensor) -> Any:
        signature = [-1 if a in tensor.dynamic_axes else d for a, d in enumerate(tensor.shape)]
        return table(
            "Tensor",
            type=enum_values("TensorType")[tensor.type],
            shape=tensor.shape,
            shapeSignature=signature if -1 in signature else None,
            hasRank=True,
            buffer=self._buffer(tensor.data),
            isVariable=tensor.variable,
            quantization=self._quantization(tensor),
            sparsity=sparsity(tensor.shape) if tensor.sparse else None,
        )

    def _quantization(self, tensor: Tensor) -> Any:
        given = tensor.quantization
        if isinstance(given, Blockwise):
            blocks = table(
                "BlockwiseQuantization",
                scales=self._index(given.scales),
                zeroPoints=-1,
                blockSize=given.block_size,
            )
            kind = schema().QuantizationDetails.BlockwiseQuantization
            return table("QuantizationParameters", detailsType=kind, details=blocks)
        return given and table(
            "QuantizationParameters",
            scale=list(given.scales),
            zeroPoint=list(given.zero_points),
            quantizedDimension=given.axis,
        )

    def _operator(self, node: Node) -> Any:
        is_builtin = node.op in enum_values("BuiltinOperator")
        return table(
            "Operator",
            opcodeIndex=self._code(node),
            inputs=[self._index(tensor) for tensor in node.inputs],
            outputs=[self._index(tensor) for tensor in node.outputs],
            intermediates=[self._index(tensor) for tensor in node.intermediates] or None,
            **(builtin_options(node) if is_builtin else custom_options(node)),
        )

    def _code(self, node: Node) -> int:
        key = (node.op, node.version)
        if key not in self._codes:
            self._codes[key] = len(self._codes)
            self.model.operatorCodes.append(operator_code(*key))
        return self._codes[key]
