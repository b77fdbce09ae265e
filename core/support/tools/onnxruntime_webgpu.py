"""Writes the kernel table of the installed WebGPU provider, which does not list its kernels: each case is a model."""

import json
import os
import tempfile
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import onnx
import onnxruntime
import onnxruntime_ep_webgpu as webgpu
from kernel_rows import OPSET, Row, merge, opset_set, to_json
from onnx import helper
from onnxruntime_probes import PROBED_OPS, Case, identity_graph, make_model, newest_opsets, port
from onnxruntime_registry import Op, catalog_type, qualified_name, read_ops
from onnxruntime_release import PROFILES, installed_release

INFO_SEVERITY = 1
FIRST_OPSET = 7  # The provider takes no node of an older model, which a rule of the profile says.
# An op with more cases than this is tried with only the types that shaders have.
MOST_CASES = 700
SHADER_TYPES = ("float", "float16", "int32", "uint32", "int64", "bool", "int8", "uint8", "int4", "uint4")
TYPE_ATTRIBUTES = {"to", "dtype", "output_datatype"}
VALUES_BY_KIND = {"INT": 1, "FLOAT": 0.5, "STRING": "a", "INTS": [1], "FLOATS": [0.5], "STRINGS": ["a"]}
VALUES_BY_NAME = {"blocksize": 2, "direction": "LEFT", "equation": "...->...", "bits": 4, "block_size": 32, "K": 32}
VALUES_BY_NAME |= {"num_outputs": 1, "num_heads": 1, "kv_num_heads": 1}


def open_session(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, INFO_SEVERITY
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == webgpu.get_ep_name()]
    options.add_provider_for_devices(devices[:1], {})
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def is_taken(model: bytes) -> bool | None:
    """None if the model is invalid. If a kernel refuses made-up attributes, only the log shows that it exists."""
    with tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            groups = open_session(model).get_provider_graph_assignment_info()
            return all(group.ep_name == webgpu.get_ep_name() for group in groups)
        except Exception:  # The runtime's errors share no narrower base class.
            log.seek(0)
            text = log.read()
            return b"kernel not found in registries" not in text if b"Initializing session" in text else None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def cases(schema: Any) -> list[Case]:
    typed = schema.inputs + (schema.outputs if TYPE_ATTRIBUTES.intersection(schema.attributes) else [])
    variables = {
        c.type_param_str: [text for text in c.allowed_type_strs if text.startswith("tensor") and "complex" not in text]
        for c in schema.type_constraints
        if any(formal.typeStr == c.type_param_str for formal in typed)
    }
    if prod(map(len, variables.values())) > MOST_CASES:
        variables = {name: [t for t in texts if t[7:-1] in SHADER_TYPES] for name, texts in variables.items()}
    return [dict(zip(variables, values, strict=True)) for values in product(*variables.values())]


def attributes(schema: Any, case: Case) -> Iterator[tuple[str, Any]]:
    for name, formal in schema.attributes.items():
        if name in TYPE_ATTRIBUTES:
            yield name, port("", schema.outputs[0], case).type.tensor_type.elem_type
        elif formal.required or (name in VALUES_BY_NAME and name != "block_size"):
            yield name, VALUES_BY_NAME.get(name, VALUES_BY_KIND.get(formal.type.name))


def make_graph(schema: Any, case: Case, has_optional_inputs: bool) -> onnx.GraphProto:
    def names(side: str, formals: list[Any], has_optional: bool) -> list[str]:
        given = [has_optional or formal.option.name != "Optional" or formal is formals[0] for formal in formals]
        count = max((position + 1 for position, is_given in enumerate(given) if is_given), default=0)
        return [f"{side}{position}" if given[position] else "" for position in range(count)]

    inputs, outputs = names("input", schema.inputs, has_optional_inputs), names("output", schema.outputs, False)
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain, **dict(attributes(schema, case)))
    ports = [port(name, formal, case) for name, formal in zip(inputs, schema.inputs, strict=False) if name]
    return helper.make_graph([node], "probe", ports, [onnx.ValueInfoProto(name=name) for name in outputs if name])


def taken_cases(schema: Any, opset: int) -> list[Case]:
    """With every optional input, so that each type variable is in use, or else with none."""
    is_valid = False
    for has_optional_inputs in (True, False):
        graphs = [(case, make_graph(schema, case, has_optional_inputs)) for case in cases(schema)]
        answers = [(case, is_taken(make_model(graph, schema.domain, opset))) for case, graph in graphs]
        is_valid |= any(answer is not None for _, answer in answers)
        taken = [case for case, answer in answers if answer]
        if taken or all(formal.option.name != "Optional" for formal in schema.inputs):
            break
    if graphs and not is_valid:
        print(f"no valid node of {qualified_name(schema.domain, schema.name)} could be made for opset {opset}")
    return taken


def probed_rows(op: Op, has_body: bool) -> list[Row]:
    """A kernel serves all opsets of the op's version. A function body may not."""
    rows = []
    for schema, opsets in op.versions():
        usable = [opset for opset in opsets if opset >= FIRST_OPSET or schema.domain]
        for served in filter(None, [[opset] for opset in usable] if has_body else [usable]):
            taken = taken_cases(schema, served[0])
            points = [{key: frozenset([catalog_type(text)]) for key, text in case.items()} for case in taken]
            rows += [row | {OPSET: opset_set(served)} for row in merge(points)]
    return rows


def main() -> None:
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    keeps_device_open = open_session(make_model(identity_graph(), "", FIRST_OPSET))  # noqa: F841
    lines = []
    for key, op in sorted(read_ops(newest_opsets()).items()):
        has_graphs = any(formal.type.name == "GRAPH" for schema in op.schemas for formal in schema.attributes.values())
        if not has_graphs and key != ("", "Constant") and (rows := probed_rows(op, key in PROBED_OPS)):
            lines.append(json.dumps({"op": qualified_name(*key), "kernels": to_json(merge(rows), op.newest_opset)}))
    (PROFILES / f"onnxruntime-webgpu@{installed_release()}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
