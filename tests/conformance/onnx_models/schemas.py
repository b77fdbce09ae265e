"""The ops to choose from, and the types of their operands."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

import onnx
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

OpKey = tuple[str, str]  # Domain and name.
Shape = list[int | str] | None


@dataclass(frozen=True)
class Operand:
    name: str
    type: str  # A variable of the schema, or a type as ONNX spells it: "seq(tensor(float))".
    option: str  # Single, Optional or Variadic.


@dataclass(frozen=True)
class Schema:
    domain: str
    name: str
    since: int
    inputs: list[Operand]
    outputs: list[Operand]
    variables: dict[str, list[str]]
    attributes: dict[str, Any]

    @staticmethod
    def of(bound: Any) -> Schema:
        """Takes a schema of either package. Their sets and maps have no fixed order."""

        def operands(formals: list[Any]) -> list[Operand]:
            return [Operand(f.name, getattr(f, "type_str", "") or f.typeStr, f.option.name) for f in formals]

        variables = {c.type_param_str: sorted(c.allowed_type_strs) for c in bound.type_constraints}
        sides = operands(bound.inputs), operands(bound.outputs)
        return Schema(
            bound.domain, bound.name, bound.since_version, *sides, variables, dict(sorted(bound.attributes.items()))
        )


@cache
def all_versions() -> dict[OpKey, list[Schema]]:
    """Oldest first. The runtime's schemas, and the standard's for ops that the runtime lacks."""
    versions = defaultdict(list)
    known = runtime.get_all_operator_schema()
    keys = {(bound.domain, bound.name) for bound in known}
    lacking = [bound for bound in onnx.defs.get_all_schemas_with_history() if (bound.domain, bound.name) not in keys]
    for bound in sorted(known + lacking, key=lambda bound: (bound.domain, bound.name, bound.since_version)):
        versions[bound.domain, bound.name].append(Schema.of(bound))
    return versions


@cache
def newest_opsets() -> dict[str, int]:
    """For each domain, the newest that the runtime has an op of."""
    known = sorted((bound.domain, bound.since_version) for bound in runtime.get_all_operator_schema())
    return {domain: 1 for domain, _ in all_versions()} | dict(known)


@cache
def kernel_types() -> dict[OpKey, list[dict[str, list[str]]]]:
    kernels = defaultdict(list)
    for kernel in runtime.get_all_opkernel_def():
        kernels[kernel.domain, kernel.op_name].append(dict(sorted(kernel.type_constraints.items())))
    return {key: sorted(constraints, key=str) for key, constraints in kernels.items()}


def in_force(op: OpKey, opsets: dict[str, int]) -> Schema | None:
    return next((schema for schema in reversed(all_versions()[op]) if schema.since <= opsets[op[0]]), None)


def element_code(text: str) -> int:
    """Of the innermost type: 1 for "seq(tensor(float))"."""
    return int(TensorProto.DataType.Value(text.rstrip(")").replace(",", "(").rpartition("(")[2].strip().upper()))


def type_proto(text: str, shape: Shape = None) -> onnx.TypeProto:
    kind, _, inner = text[:-1].partition("(")
    if kind == "seq":
        return helper.make_sequence_type_proto(type_proto(inner, shape))
    if kind == "optional":
        return helper.make_optional_type_proto(type_proto(inner, shape))
    if kind == "map":
        key, _, value = inner.partition(",")
        return helper.make_map_type_proto(element_code(key), type_proto(value))
    if kind == "sparse_tensor":
        return helper.make_sparse_tensor_type_proto(element_code(text), shape)
    return helper.make_tensor_type_proto(element_code(text), shape)
