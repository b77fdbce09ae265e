"""The op schemas and CPU kernels of the installed ONNX Runtime."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kernel_rows import OPSET, Row, opset_set
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

PROVIDER = "CPUExecutionProvider"
OPEN_END = 2**31 - 1
CATALOG_WORDS = {"float": "float32", "double": "float64", "seq": "sequence", "sparse_tensor": "sparse"}


def catalog_type(runtime_type: str) -> str:
    """Spell a type as the op catalog does: 'seq(tensor(float))' is 'sequence<float32>'."""
    words = [CATALOG_WORDS.get(word, word) for word in re.findall(r"\w+,?", runtime_type) if word != "tensor"]
    text = "<".join(words).replace(",<", ",")
    return text + ">" * text.count("<")


def qualified_name(domain: str, name: str) -> str:
    return ".".join(filter(None, ["onnx", domain, name]))


@dataclass
class Op:
    newest_opset: int = 0  # Of its domain.
    schemas: list[Any] = field(default_factory=list)  # Oldest first.
    kernels: list[Any] = field(default_factory=list)

    def versions(self) -> Iterator[tuple[Any, range]]:
        """Yield each usable schema, with the opsets in which it is in force."""
        starts = [schema.since_version for schema in self.schemas] + [self.newest_opset + 1]
        for schema, end in zip(self.schemas, starts[1:], strict=True):
            if not schema.deprecated:
                yield schema, range(schema.since_version, end)


def read_ops(newest_opsets: dict[str, int]) -> dict[tuple[str, str], Op]:
    """Return the ops by domain and name."""
    ops: dict[tuple[str, str], Op] = defaultdict(Op)
    for schema in sorted(runtime.get_all_operator_schema(), key=lambda schema: schema.since_version):
        op = ops[schema.domain, schema.name]
        op.newest_opset = newest_opsets[schema.domain]
        if schema.since_version <= op.newest_opset:
            op.schemas.append(schema)
    for kernel in runtime.get_all_opkernel_def():
        if kernel.provider == PROVIDER:
            ops[kernel.domain, kernel.op_name].kernels.append(kernel)
    return ops


def serves(kernel: Any, schema: Any) -> bool:
    """A kernel with no last version serves only the version that it starts at."""
    first, last = kernel.version_range
    return bool(first <= schema.since_version <= (first if last == OPEN_END else last))


def without_idle_limits(types: Row, schema: Any) -> Row:
    """Drop the limits on results that every valid node meets, so that a verdict need not know their types."""
    inputs = {formal.typeStr for formal in schema.inputs}
    results = [c for c in schema.type_constraints if c.type_param_str in types.keys() - inputs]
    idle = {c.type_param_str for c in results if types[c.type_param_str] >= set(map(catalog_type, c.allowed_type_strs))}
    return {name: taken for name, taken in types.items() if name not in idle}


def kernel_types(op: Op, schema: Any) -> list[Row]:
    kernels = (kernel for kernel in op.kernels if serves(kernel, schema))
    return [{name: frozenset(map(catalog_type, texts)) for name, texts in k.type_constraints.items()} for k in kernels]


def registered_rows(op: Op) -> list[Row]:
    return [
        without_idle_limits(types, schema) | {OPSET: opset_set(opsets)}
        for schema, opsets in op.versions()
        for types in kernel_types(op, schema)
    ]
