"""Turns a .tflite file into statements. What the text form cannot say is left out."""

from __future__ import annotations

import re
import struct
from pathlib import Path
from typing import Any

from tflite_models import files
from tflite_models.extract import element_count, items, samples
from tflite_models.graph import STRUCT_CODES, Node

from rule_examples.text import Model, Properties, Statement, Value, repeating_part

ENUMS_OF_OPTIONS = {
    "fusedActivationFunction": "ActivationFunctionType",
    "idxOutType": "TensorType",
    "mode": "MirrorPadMode",
    "outputType": "TensorType",
    "outType": "TensorType",
    "padding": "Padding",
    "quantizedBiasType": "TensorType",
    "weightsFormat": "FullyConnectedOptionsWeightsFormat",
}


def elements(element: str, data: bytes) -> Any:
    code = STRUCT_CODES.get(element)
    if not code:
        return 1
    whole = data[: len(data) - len(data) % struct.calcsize(code)]
    return repeating_part([+number for (number,) in struct.iter_unpack(f"<{code}", whole)])


def one_or_list(numbers: list[Any]) -> Any:
    return numbers[0] if len(numbers) == 1 else numbers


def quantization(given: Any) -> Properties:
    if given.details:
        return {"block": given.details.blockSize}
    scales, zero_points = [] if given.scale is None else [*map(float, given.scale)], items(given.zeroPoint)
    properties: Properties = {"scale": one_or_list(scales)} if scales else {}
    if zero_points != [0] * len(scales):
        properties["zero"] = one_or_list(zero_points)
    return properties | ({"axis": given.quantizedDimension} if properties and given.quantizedDimension else {})


def value(model: Any, tensor: Any, sample: bytes | None) -> Value:
    element = files.enum_names("TensorType")[tensor.type]
    dynamic = {axis for axis, size in enumerate(items(tensor.shapeSignature)) if size == -1}
    shape = [("?" if n == 1 else f"?{n}") if axis in dynamic else n for axis, n in enumerate(items(tensor.shape))]
    properties = quantization(tensor.quantization) if tensor.quantization else {}
    if (data := model.buffers[tensor.buffer].data) is not None and len(data):
        properties["data"] = elements(element, bytes(data))
        if element in STRUCT_CODES and len(data) != element_count(tensor) * struct.calcsize(STRUCT_CODES[element]):
            properties["bytes"] = len(data)
    properties |= {"sample": elements(element, sample)} if sample else {}
    properties |= {"variable": True} if tensor.isVariable else {}
    properties |= {"sparse": True} if tensor.sparsity else {}
    return Value(element.lower(), shape, properties)


def option(name: str, given: Any) -> Any:
    if name in ENUMS_OF_OPTIONS and isinstance(given, int):
        return files.enum_names(ENUMS_OF_OPTIONS[name]).get(given, given)
    if isinstance(given, bytes):
        return given.decode()
    return given if isinstance(given, int | float) else items(given)


def custom_options(data: bytes) -> Properties:
    from flatbuffers import flexbuffers

    try:
        return dict(flexbuffers.Loads(data))
    except Exception:  # It raises errors of all kinds on bytes that are no FlexBuffer.
        return {"int32s": [number for (number,) in struct.iter_unpack("<i", data[: len(data) // 4 * 4])]}


def options(name: str, op: Any) -> Properties:
    if name.isdigit():
        return {"code": int(name)}
    if op.customOptions is not None:
        return custom_options(bytes(op.customOptions))
    given = op.builtinOptions or op.builtinOptions2
    expected = files.builtin_options(Node(name, [], [], {})).values()
    if not any(type(table) is type(given) for table in expected):
        return {"options": "none"} if expected else {}
    defaults = vars(type(given)())
    return {
        re.sub("[A-Z]", r"_\g<0>", key).lower(): option(key, value)
        for key, value in vars(given).items()
        if value is not None and (defaults[key] is None or value != defaults[key])
    }


def graph_statements(model: Any, index: int) -> list[Statement]:
    graph, suggested = model.subgraphs[index], samples(model) if index == 0 else {}
    values = {number: value(model, tensor, suggested.get(number)) for number, tensor in enumerate(graph.tensors or [])}

    def at(vector: Any) -> list[Value | None]:
        return [values.get(number, Value("", is_defined=False)) if number >= 0 else None for number in items(vector)]

    statements = [Statement("@graph", properties={"name": (graph.name or b"").decode()})] if index else []
    for _, _, name, op in (operator for operator in files.operators(model) if operator[0] == index):
        version = model.operatorCodes[op.opcodeIndex].version
        statements.append(Statement(name, at(op.inputs), at(op.outputs), options(name, op), version))
        statements += [Statement("@intermediates", at(op.intermediates))] if items(op.intermediates) else []
    for signature in model.signatureDefs or [] if index == 0 else []:
        ports = [at([port.tensorIndex for port in side or []]) for side in (signature.inputs, signature.outputs)]
        key = {"key": signature.signatureKey.decode()} if signature.signatureKey else {}
        statements.append(Statement("@signature", ports[0], ports[1], key | {"graph": signature.subgraphIndex}))
    return [*statements, Statement("@inputs", at(graph.inputs)), Statement("@outputs", at(graph.outputs))]


def read(path: Path) -> Model:
    model = files.read(path)
    statements = [Statement("@model", properties={"version": model.version})]
    used = {op.opcodeIndex for _, _, _, op in files.operators(model)}
    for code in (code for index, code in enumerate(model.operatorCodes or []) if index not in used):
        statements.append(Statement("@code", properties={"op": files.op_name(code)}, version=code.version))
    return Model(statements + [s for index in range(len(model.subgraphs)) for s in graph_statements(model, index)])
