"""Regenerates the ONNX catalog from the installed `onnx` and `onnxruntime` packages."""

import re
from collections import defaultdict
from typing import Any

import entries
import numpy as np
import onnx
from entries import Json
from onnx import AttributeProto
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

MECHANICAL = ("since", "deprecated", "inputs", "outputs", "attributes", "types", "versions")
RENAMED_TYPES = {"float": "float32", "double": "float64", "undefined": "", "seq": "sequence", "sparse_tensor": "sparse"}
RENAMED_ATTRIBUTE_TYPES = {"sparse_tensor": "tensor", "type_proto": "type"}
# ONNX Runtime's channels-last copies of standard ops follow the standard's opsets.
MIRROR_DOMAIN = "com.ms.internal.nhwc"


def type_text(upstream: str) -> str:
    """Turn 'seq(tensor(float))' into 'sequence<float32>'."""
    text = re.sub(r"\btensor\((\w+)\)", r"\1", upstream.replace(" ", ""))
    return re.sub(r"\w+", lambda word: RENAMED_TYPES.get(word[0], word[0]), text).replace("(", "<").replace(")", ">")


def either(item: Any, onnx_name: str, runtime_name: str) -> Any:
    """The two packages bind the same C++ classes under different names."""
    return getattr(item, onnx_name if hasattr(item, onnx_name) else runtime_name)


def operand(formal: Any, variables: Json) -> Json:
    stated = either(formal, "type_str", "typeStr")
    result: Json = {"name": formal.name}
    if formal.option.name != "Single":
        result["arity"] = formal.option.name.lower()
    result["type"] = stated if stated in variables else type_text(stated)
    if formal.option.name == "Variadic" and not either(formal, "is_homogeneous", "isHomogeneous"):
        result["heterogeneous"] = True
    return result


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(str(np.float32(value))) if np.isfinite(value) else str(value)
    return value.decode() if isinstance(value, bytes) else value


def attribute(formal: Any) -> Json:
    upstream = AttributeProto.AttributeType.Name(int(formal.type)).lower()
    item = upstream.removesuffix("s")
    result: Json = {"name": formal.name, "type": RENAMED_ATTRIBUTE_TYPES.get(item, item) + "[]" * (item != upstream)}
    default = either(formal, "default_value", "_default_value")
    if isinstance(default, bytes):
        default = AttributeProto.FromString(default)
    if formal.required:
        result["required"] = True
    elif default.type and item in ("int", "float", "string"):
        result["default"] = plain(onnx.helper.get_attribute_value(default))
    return result


def version(schema: Any) -> Json:
    variables = {c.type_param_str: sorted(set(map(type_text, c.allowed_type_strs))) for c in schema.type_constraints}
    return {
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "inputs": [operand(formal, variables) for formal in schema.inputs],
        "outputs": [operand(formal, variables) for formal in schema.outputs],
        "attributes": [attribute(formal) for _, formal in sorted(schema.attributes.items())],
        "types": variables,
    }


def entry(domain: str, name: str, versions: list[Json]) -> Json:
    """Each version states only what differs from the one before."""
    blank: Json = {"deprecated": False, "attributes": [], "types": {}}
    changes = [
        {key: value for key, value in new.items() if value != old.get(key)}
        for old, new in zip([blank, *versions], versions, strict=False)
    ]
    head = {"op": name, "domain": domain} if domain else {"op": name}
    return head | (changes[0] if len(changes) == 1 else {"versions": changes})


def regenerate() -> None:
    ops: dict[tuple[str, str], dict[int, Json]] = defaultdict(dict)
    # ONNX Runtime carries an older copy of the standard, so the standard's own schemas come last and win.
    for schema in [*runtime.get_all_operator_schema(), *onnx.defs.get_all_schemas_with_history()]:
        ops[schema.domain, schema.name][schema.since_version] = version(schema)

    opsets = {domain: newest for domain, (_, newest) in onnx.defs.C.schema_version_map().items()}
    opsets[MIRROR_DOMAIN] = opsets[""]
    for (domain, _), versions in ops.items():
        opsets[domain] = max(opsets.get(domain, 0), *versions)
    element_names = {code: name for name, code in onnx.TensorProto.DataType.items()}
    settings = {
        "opsets": dict(sorted(opsets.items())),
        "element_types": [[element_names[i], type_text(element_names[i].lower())] for i in range(len(element_names))],
    }
    generated = (entry(*key, [versions[since] for since in sorted(versions)]) for key, versions in ops.items())
    entries.regenerate("onnx", settings, generated, MECHANICAL)
