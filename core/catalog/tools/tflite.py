"""Regenerates the mechanical part of tflite.ops.json and circle.ops.json from their Python packages.

That part is each op's code, its attributes, and the layout of its options. Operands, labels, classes and the other
keys of `encoding` are the maintainers', and are kept. docs/maintainers/readers.md describes them.
"""

import importlib
import pkgutil
import re
from collections.abc import Iterator
from typing import Any

import entries
from entries import Json

Bindings = dict[str, Any]

UNIONS = ("BuiltinOptions", "BuiltinOptions2")
NOT_OPS = {"PLACEHOLDER_FOR_GREATER_OP_CODES"}

# The bindings do not say which fields are enums. A key is a field's name, or `Table.field`.
ENUM_FIELDS = {
    "algorithm": "RngAlgorithm",
    "combiner": "CombinerType",
    "compare_type": "StablehloComparisonType",
    "comparison_direction": "StablehloComparisonDirection",
    "composite_attributes_format": "CustomOptionsFormat",
    "fused_activation_function": "ActivationFunctionType",
    "idx_out_type": "TensorType",
    "in_data_type": "TensorType",
    "kernel_type": "LSTMKernelType",
    "key_dtype": "TensorType",
    "out_data_type": "TensorType",
    "out_type": "TensorType",
    "output_type": "TensorType",
    "padding": "Padding",
    "precision_config": "StablehloPrecisionConfig",
    "quantized_bias_type": "TensorType",
    "reduce_function": "ReduceWindowFunction",
    "value_dtype": "TensorType",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
    "LSHProjectionOptions.type": "LSHProjectionType",
    "MirrorPadOptions.mode": "MirrorPadMode",
    "RoPEOptions.mode": "RoPEMode",
    "StablehloConvolutionOptions.padding": None,
    "StablehloReduceWindowOptions.padding": None,
}
ATTRIBUTE_TYPES = {"bool": "bool", "float32": "float", "float64": "double", "uint64": "uint", "string": "string"}


class SlotRecorder:
    """Stands in for a FlatBuffers builder, to learn the id and the default that a generated function passes it."""

    id = 0
    default: Any = None

    def __getattr__(self, _method: str) -> Any:
        def record(slot: int, _value: Any, default: Any) -> None:
            self.id, self.default = slot, default

        return record


def tflite_bindings() -> Bindings:
    return vars(importlib.import_module("ai_edge_litert.schema_py_generated"))


def circle_bindings() -> Bindings:
    """Return the names of the newest schema, which has a module for each table."""
    revisions = (module.name for module in pkgutil.iter_modules(importlib.import_module("circle_schema").__path__))
    newest = max(revisions, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    package = importlib.import_module(f"circle_schema.{newest}.circle")
    bindings: Bindings = {}
    for module in pkgutil.iter_modules(package.__path__):
        names = vars(importlib.import_module(f"{package.__name__}.{module.name}"))
        bindings |= {name: value for name, value in names.items() if name.startswith(module.name)}
    return bindings


def members(enum: Any) -> dict[str, int]:
    return {name: number for name, number in vars(enum).items() if not name.startswith("_")}


def stored_type(reader: Any, accessor: str) -> str:
    names = getattr(reader, accessor).__code__.co_names
    flags = [name.removesuffix("Flags").lower() for name in names if name.endswith("Flags") and name != "UOffsetTFlags"]
    return ("string" if "String" in names else flags[0]) + ("[]" if hasattr(reader, accessor + "Length") else "")


def option_fields(bindings: Bindings, table: str) -> Iterator[tuple[Json, Json]]:
    """Yield each field of an options table as an attribute, and as it is stored."""
    for function, add in bindings.items():
        if not function.startswith(table + "Add"):
            continue
        accessor, slot = function.removeprefix(table + "Add"), SlotRecorder()
        add(slot, 0)
        name = re.sub("(?<=.)([A-Z])", r"_\1", accessor).lower()
        field: Json = {"name": name, "id": slot.id, "type": stored_type(bindings[table], accessor)}
        item_type, bracket, _ = field["type"].partition("[")
        kind, default = ATTRIBUTE_TYPES.get(item_type, "int"), slot.default
        if enum := ENUM_FIELDS.get(f"{table}.{name}", ENUM_FIELDS.get(name)):
            field["enum"], kind = enum, "enum"
            default = {number: member for member, number in members(bindings[enum]).items()}[default]
        default = [] if bracket else {"bool": bool(default), "string": ""}.get(kind, default)
        yield {"name": name, "type": kind + ("[]" if bracket else ""), "default": default}, field


def option_tables(bindings: Bindings) -> dict[str, Json]:
    return {
        table: {"table": table, "union": union, "member": member}
        for union, name in enumerate(UNIONS, 1)
        for table, member in members(bindings[name]).items()
        if member
    }


def describe(bindings: Bindings, op: str, code: int, old: Json) -> Json:
    """Return the mechanical keys of an op's entry. Its options table is the one named like it, unless one is stated."""
    encoding, tables = old.get("encoding", {}), option_tables(bindings)
    namesakes = (table for table in tables if table.upper() == op.replace("_", "") + "OPTIONS")
    table = encoding.get("table") or next(namesakes, "")
    fields = list(option_fields(bindings, table)) if table else []
    if not fields:
        return {"op": op, "code": code}
    attributes = {attribute["name"]: attribute for attribute, _ in fields}
    for name, source in encoding.get("graphs", {}).items():
        attributes[name] = {"name": name, "type": attributes[source]["type"].replace("int", "graph")}
    for name in encoding.get("flexbuffers", {}):
        attributes[name] = {"name": name, "type": "json"}
    for attribute in old.get("attributes", []):
        if "alias" in attribute and attribute["name"] in attributes:
            attributes[attribute["name"]]["alias"] = attribute["alias"]
    encoding = encoding | tables[table] | {"fields": [field for _, field in fields]}
    return {"op": op, "code": code, "attributes": list(attributes.values()), "encoding": encoding}


def settings(bindings: Bindings) -> Json:
    empty = [place for table, place in option_tables(bindings).items() if not any(option_fields(bindings, table))]
    enums = sorted({enum for enum in ENUM_FIELDS.values() if enum in bindings})
    return {
        "element_types": {
            re.sub("^float8_", "float8", name.lower()): number
            for name, number in members(bindings["TensorType"]).items()
        },
        "enums": {enum: members(bindings[enum]) for enum in enums},
        "empty_tables": [[place["member"] for place in empty if place["union"] == union] for union in (1, 2)],
    }


def regenerate_dialect(dialect: str, bindings: Bindings, inherited: set[str]) -> set[str]:
    """Rewrite a dialect, which has an entry for an `inherited` op only to override it. Return its ops."""
    old = {entry["op"]: entry for entry in entries.read(dialect)[1] if "domain" not in entry}
    codes = {op: code for op, code in members(bindings["BuiltinOperator"]).items() if op not in NOT_OPS}
    own = [describe(bindings, op, codes[op], old.get(op, {})) for op in codes if op in old or op not in inherited]
    entries.regenerate(dialect, settings(bindings), own, mechanical=())
    return set(codes)


def regenerate() -> None:
    tflite_ops = regenerate_dialect("tflite", tflite_bindings(), set())
    regenerate_dialect("circle", circle_bindings(), tflite_ops)
