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
# The casts that the runtime inserts name their type by number, which older versions of Cast do not take.
FIRST_OPSET_WITH_CASTS = 6
CATALOG_WORDS = {"float": "float32", "double": "float64", "seq": "sequence", "sparse_tensor": "sparse"}


def catalog_type(runtime_type: str) -> str:
    """Spell a type as the op catalog does: 'seq(tensor(float))' is 'sequence<float32>'."""
    words = [CATALOG_WORDS.get(word, word) for word in re.findall(r"\w+,?", runtime_type) if word != "tensor"]
    text = "<".join(words).replace(",<", ",")
    return text + ">" * text.count("<")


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


def float16_rows(types: Row, schema: Any) -> Iterator[Row]:
    """A node that has a float16 input and no kernel gets casts, on all its float16 operands, and runs in float32."""
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    cast = {name for name in types if "float32" in types[name] and "tensor(float16)" in allowed.get(name, ())}
    inputs = {name for formal in schema.inputs for name in (formal.typeStr, formal.name)}
    widened = {name: types[name] | {"float16"} for name in cast}
    if cast <= inputs:
        yield types | widened
    else:
        yield from (types | widened | {name: frozenset(["float16"])} for name in cast & inputs)


def without_idle_limits(types: Row, schema: Any) -> Row:
    """Drop the limits on results that every valid node meets, so that a verdict need not know their types."""
    inputs = {formal.typeStr for formal in schema.inputs}
    results = [c for c in schema.type_constraints if c.type_param_str in types.keys() - inputs]
    idle = {c.type_param_str for c in results if types[c.type_param_str] >= set(map(catalog_type, c.allowed_type_strs))}
    return {name: taken for name, taken in types.items() if name not in idle}


def registered_rows(op: Op) -> list[Row]:
    """Return the cases that the op's kernels take, as they are or between casts."""
    rows = []
    for schema, opsets in op.versions():
        for kernel in (kernel for kernel in op.kernels if serves(kernel, schema)):
            types = {name: frozenset(map(catalog_type, texts)) for name, texts in kernel.type_constraints.items()}
            for opset in opsets:
                has_casts = schema.domain or opset >= FIRST_OPSET_WITH_CASTS
                cases = [types, *(float16_rows(types, schema) if has_casts else [])]
                rows += [without_idle_limits(case, schema) | {OPSET: opset_set([opset])} for case in cases]
    return rows
