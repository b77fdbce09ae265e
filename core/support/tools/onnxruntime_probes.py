"""Finds out which nodes of an op the runtime takes, by loading every case as a model.

Lacking a kernel, the runtime puts an op's function body in the node's place. Whether it has one, and kernels for all of
it, varies with the opset and is in no registry.
"""

from collections.abc import Iterator
from functools import cache
from itertools import count, product
from typing import Any

import onnx
import onnxruntime
from kernel_rows import ANY_LATER_OPSET, OPSET, Row, merge, opset_set
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from onnxruntime_registry import PROVIDER, Op, catalog_type, kernel_types

Case = dict[str, str]  # A value for each type variable, and for what else the body depends on.

PROBED_OPS = {
    (schema.domain, schema.name)
    for schema in onnx.defs.get_all_schemas_with_history()
    if schema.has_function or schema.has_context_dependent_function
} | {
    # The runtime's own functions.
    *(("com.microsoft", name) for name in ("FastGelu", "Gelu", "QuickGelu")),
    *(("com.ms.internal.nhwc", name) for name in ("DepthToSpace", "SpaceToDepth")),
    # Their kernels limit the type of a result, which files seldom record. Probes tie the limit to the inputs.
    *(("com.microsoft", name) for name in ("GridSample", "MatMulInteger16")),
    ("", "SimplifiedLayerNormalization"),
}

# The runtime tries an op's body before casts, and these bodies fail for some float16 nodes. Their rows therefore hold
# all that loads, and the profile's rewrite "float16-casts" leaves the same ops out.
FAILING_FLOAT16_BODIES = {
    "Attention",
    "LayerNormalization",
    "LinearAttention",
    "MeanVarianceNormalization",
    "RMSNormalization",
}

# The attributes and optional operands that change which types a body takes. "" leaves an attribute unset.
FLOAT_CODES = ["1", "10", "11", "16"]
VARIED_ATTRIBUTES = {
    "approximate": ["none", "tanh"],
    "stash_type": FLOAT_CODES,
    "softmax_precision": ["", *FLOAT_CODES],
}
VARIED_OPERANDS = {"min", "max", "attn_mask", "past_state", "Mean", "InvStdDev", "inv_std_var"}
ABSENT, PRESENT = "absent", "present"
OUTPUT_TYPE_ATTRIBUTES = {"dtype", "output_datatype"}

# What makes a node valid. An op that is not listed gets operands of unknown rank.
FIXED_ATTRIBUTES = {"blocksize": 2, "num_groups": 2, "update_rule": "linear"}
SHAPES = {
    "Attention": [[2, 2, 2, 2]] * 3 + [[2, 2]],
    "CausalConvWithState": [[2, 2, 2], [2, 1, 2], [2], [2, 2, 1]],
    "LinearAttention": [[2, 2, 2]] * 3 + [[2, 1, 2, 2]],
    "RotaryEmbedding": [[2, 2, 2, 4], [2, 2, 2], [2, 2, 2]],
}
# The runtime has no such tensors, which a rule of the profile says.
SKIPPED_TYPES = ("complex",)
FLOAT16 = "tensor(float16)"
HOST_OPSET = 17  # For ops of other domains.
HOST_IR_VERSION = 9


def type_proto(text: str, shape: list[int] | None) -> onnx.TypeProto:
    kind, _, inner = text[:-1].partition("(")
    if kind == "seq":
        return helper.make_sequence_type_proto(type_proto(inner, shape))
    return helper.make_tensor_type_proto(TensorProto.DataType.Value(inner.upper()), shape)


def operands(formals: list[Any], case: Case | None = None) -> list[Any]:
    """Return the operands that a case has, or that any case may have."""

    def is_given(formal: Any) -> bool:
        if formal.name in VARIED_OPERANDS:
            return case is None or case[formal.name] == PRESENT
        return formal.option.name == "Single" or formal is formals[0]

    return [formal for formal in formals if is_given(formal)]


def choices(schema: Any) -> dict[str, list[str]]:
    formals = operands(schema.inputs) + operands(schema.outputs)
    typed = formals if OUTPUT_TYPE_ATTRIBUTES.intersection(schema.attributes) else operands(schema.inputs)
    variables = {
        c.type_param_str: [text for text in c.allowed_type_strs if not any(word in text for word in SKIPPED_TYPES)]
        for c in schema.type_constraints
        if any(formal.typeStr == c.type_param_str for formal in typed)
    }
    attributes = {name: values for name, values in VARIED_ATTRIBUTES.items() if name in schema.attributes}
    return variables | attributes | {f.name: [ABSENT, PRESENT] for f in formals if f.name in VARIED_OPERANDS}


def port(name: str, formal: Any, case: Case, shape: list[int] | None = None) -> onnx.ValueInfoProto:
    """A result whose type the case leaves open is left to the runtime's inference."""
    text = case.get(formal.typeStr, formal.typeStr)
    return onnx.ValueInfoProto(name=name, type=type_proto(text, shape) if "(" in text else None)


def attributes(schema: Any, case: Case) -> Iterator[tuple[str, Any]]:
    result = port("", schema.outputs[0], case).type
    for name, formal in schema.attributes.items():
        if case.get(name):
            yield name, int(case[name]) if case[name].isdigit() else case[name]
        elif name in OUTPUT_TYPE_ATTRIBUTES:
            yield name, result.tensor_type.elem_type
        elif name in FIXED_ATTRIBUTES:
            yield name, FIXED_ATTRIBUTES[name]
        elif formal.type.name == "GRAPH":
            item, copy = (helper.make_value_info(value, result.sequence_type.elem_type) for value in ("x", "y"))
            yield name, helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], name, [item], [copy])
        elif formal.required:
            yield name, 1


def make_graph(schema: Any, case: Case) -> onnx.GraphProto:
    node = helper.make_node(schema.name, [], [], domain=schema.domain, **dict(attributes(schema, case)))
    graph = onnx.GraphProto(name="probe")
    sides = (
        (schema.inputs, node.input, graph.input, SHAPES.get(schema.name)),
        (schema.outputs, node.output, graph.output, None),
    )
    for formals, names, ports, shapes in sides:
        for formal in operands(formals, case):
            position, name = formals.index(formal), f"value{len(graph.input) + len(graph.output)}"
            names.extend([""] * (position - len(names)) + [name])
            ports.append(port(name, formal, case, shapes[position] if shapes else None))
    graph.node.append(node)
    return graph


@cache  # Many cases differ only in the type of an operand that they leave out.
def starts(model: bytes) -> bool:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        onnxruntime.InferenceSession(model, options, providers=[PROVIDER], enable_fallback=False)
    except Exception:  # The runtime's errors share no narrower base class.
        return False
    return True


def make_model(graph: onnx.GraphProto, domain: str, opset: int, ir_version: int = HOST_IR_VERSION) -> bytes:
    imports = [helper.make_opsetid(*item) for item in ({"": HOST_OPSET} | {domain: opset}).items()]
    return bytes(helper.make_model(graph, ir_version=ir_version, opset_imports=imports).SerializeToString())


def loads(graph: onnx.GraphProto, domain: str, opset: int, ir_version: int = HOST_IR_VERSION) -> bool:
    return starts(make_model(graph, domain, opset, ir_version))


def identity_graph() -> onnx.GraphProto:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    return helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "probe", [x], [y])


def newest_opsets() -> dict[str, int]:
    """For each domain whose opset the runtime limits. It may have schemas of an opset that it does not load yet."""
    graph = identity_graph()
    known = {*onnx.defs.C.schema_version_map(), *(schema.domain for schema in runtime.get_all_operator_schema())}
    limited = [domain for domain in sorted(known) if not loads(graph, domain, ANY_LATER_OPSET)]
    return {domain: next(opset for opset in count(1) if not loads(graph, domain, opset + 1)) for domain in limited}


def newest_ir_version() -> int:
    return next(version for version in count(HOST_IR_VERSION) if not loads(identity_graph(), "", 1, version + 1))


def table_row(row: Row, all_choices: dict[str, list[str]]) -> Row:
    """Respell a row of cases, leaving out the attributes and operands that make no difference to it."""
    result = {OPSET: row[OPSET]}
    for key, values in all_choices.items():
        if key not in VARIED_ATTRIBUTES and key not in VARIED_OPERANDS:
            result[key] = frozenset(map(catalog_type, row[key]))
        elif row[key] == {ABSENT}:
            result[key] = frozenset()  # No type fits. A body that takes the operand also does without it.
        elif key in VARIED_ATTRIBUTES and row[key] != set(values):
            result[key] = row[key]
    return result


def widened(case: Case, schema: Any) -> Case | None:
    """The case as it is between casts. None if it gets none, as it has no float16 input."""
    if all(case.get(formal.typeStr) != FLOAT16 for formal in operands(schema.inputs, case)):
        return None
    return {key: "tensor(float)" if value == FLOAT16 else value for key, value in case.items()}


def without_casts(op: Op, schema: Any, taken: list[Case]) -> list[Case]:
    """Leaves out the cases that only reach a kernel between casts, since the profile's rewrites insert those."""
    if not schema.domain and schema.name in FAILING_FLOAT16_BODIES:
        return taken
    kernels = kernel_types(op, schema)

    def has_kernel(case: Case | None) -> bool:
        types = {key: catalog_type(value) for key, value in (case or {}).items() if "(" in value}
        return bool(case) and any(all(types[key] in kernel[key] for key in types.keys() & kernel) for kernel in kernels)

    return [case for case in taken if has_kernel(case) or not has_kernel(widened(case, schema))]


def probed_rows(op: Op) -> list[Row]:
    """Return the cases that load, through a kernel or the op's body."""
    rows = []
    for schema, opsets in op.versions():
        all_choices = choices(schema)
        cases = [dict(zip(all_choices, values, strict=True)) for values in product(*all_choices.values())]
        graphs = [make_graph(schema, case) for case in cases]
        for opset in opsets:
            taken = [case for case, graph in zip(cases, graphs, strict=True) if loads(graph, schema.domain, opset)]
            points = [{key: frozenset([v]) for key, v in case.items()} for case in without_casts(op, schema, taken)]
            rows += [table_row(row | {OPSET: opset_set([opset])}, all_choices) for row in merge(points)]
    return rows
