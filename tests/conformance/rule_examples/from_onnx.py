"""Turns a .onnx file into statements. What the text form cannot say is left out."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx

from rule_examples.text import Model, Properties, Statement, Value, repeating_part

ELEMENT_NAMES = {"FLOAT": "float32", "DOUBLE": "float64"}
Scope = ChainMap[str, Value]


def element_name(code: int) -> str:
    name: str = onnx.TensorProto.DataType.Name(code) if code else ""
    return ELEMENT_NAMES.get(name, name.lower())


def typed(proto: Any, wrapper: str = "{}") -> Value:
    for kind in ("sequence", "optional"):
        if proto.HasField(f"{kind}_type"):
            return typed(getattr(proto, f"{kind}_type").elem_type, wrapper.format(kind + "<{}>"))
    tensor = proto.tensor_type
    shape = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or "?" for dim in tensor.shape.dim]
    return Value(element_name(tensor.elem_type), shape if tensor.HasField("shape") else None, wrapper=wrapper)


def constant(tensor: Any) -> Value:
    value = Value(element_name(tensor.data_type), list(tensor.dims), {"data": 1})
    if tensor.external_data:
        value.properties["location"] = "missing"
        return value
    try:
        array = onnx.numpy_helper.to_array(tensor).reshape(-1)
    except ValueError:
        value.properties["bytes"] = len(tensor.raw_data)
        return value
    if value.element == "string":
        value.properties["data"] = array.tolist()
    else:
        value.properties["data"] = repeating_part(array.real.astype(int if "int" in value.element else float).tolist())
    return value


def qualified(domain: str, name: str) -> str:
    return f"{domain}::{name}" if domain else name


class Reader:
    def __init__(self, model: Any) -> None:
        self.opsets = {opset.domain: opset.version for opset in model.opset_import}
        self.graphs: list[list[Statement]] = []
        self.inferred: dict[str, Value] = {}
        with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
            graph = onnx.shape_inference.infer_shapes(model).graph
            self.inferred = {info.name: typed(info.type) for info in graph.value_info}

    def add_graph(self, graph: Any, outer: Scope) -> str:
        """Returns the attribute's value that refers to it."""
        recorded = {info.name: typed(info.type) for info in [*graph.value_info, *graph.output, *graph.input]}
        written = {name for node in graph.node for name in node.output}.union(info.name for info in graph.input)
        own = {name: recorded.get(name, Value("")) for name in written}
        scope = outer.new_child(own | {tensor.name: constant(tensor) for tensor in graph.initializer})
        inputs, outputs = ([info.name for info in side] for side in (graph.input, graph.output))
        return self.add_body({}, graph.node, scope, inputs, outputs)

    def add_function(self, function: Any) -> None:
        names = [*function.input, *(name for node in function.node for name in node.output)]
        properties = {"function": qualified(function.domain, function.name)}
        self.add_body(
            properties, function.node, ChainMap({n: Value("") for n in names}), function.input, function.output
        )

    def add_body(self, properties: Properties, nodes: Any, scope: Scope, inputs: Any, outputs: Any) -> str:
        def at(names: Iterable[str]) -> list[Value | None]:
            return [scope.get(name) or Value("", is_defined=False) if name else None for name in names]

        for name, value in scope.maps[0].items():
            value.inferred = self.inferred.get(name)
        index, statements = len(self.graphs), [Statement("@graph", properties=properties)] if self.graphs else []
        self.graphs.append(statements)
        for node in nodes:
            op = qualified(node.domain, node.op_type)
            statements.append(
                statement := Statement(op, at(node.input), at(node.output), {}, self.opsets.get(node.domain))
            )
            for attribute in node.attribute:
                if attribute.HasField("t"):
                    statements.append(Statement("@attribute", [constant(attribute.t)], [], {"name": attribute.name}))
                elif (value := self.attribute_value(attribute, scope)) is not None:
                    statement.properties[attribute.name] = value
        statements += [Statement("@inputs", at(inputs)), Statement("@outputs", at(outputs))]
        return f"&{index}"

    def attribute_value(self, attribute: Any, scope: Scope) -> Any:
        if attribute.ref_attr_name:
            return f"${attribute.ref_attr_name}"
        if attribute.HasField("g"):
            return self.add_graph(attribute.g, scope)
        given = onnx.helper.get_attribute_value(attribute)
        items = given if isinstance(given, list) else [given]
        if not all(isinstance(item, int | float | bytes) for item in items):
            return None
        items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in items]
        return items if isinstance(given, list) else items[0]


def read(path: Path) -> Model:
    model = onnx.load(path, load_external_data=False)
    reader = Reader(model)
    reader.add_graph(model.graph, ChainMap())
    for function in model.functions:
        reader.add_function(function)
    domains = {node.domain for node in model.graph.node} | {""}
    opsets = {f"opset.{domain}".strip("."): reader.opsets.get(domain, "none") for domain in sorted(domains)}
    head = Statement("@model", properties={"ir_version": model.ir_version} | opsets)
    return Model([head, *(statement for graph in reader.graphs for statement in graph)])
