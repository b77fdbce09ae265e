"""Regenerates the PyTorch catalog from the operator schemas of the installed `torch` package."""

import math
import re
from typing import Any

import entries
import torch
import torch.ao.quantization.fx._decomposed  # Registers the `quantized_decomposed` ops.
from entries import Json
from torch._export.serde import schema as serde
from torch._export.serde import serialize

MECHANICAL = ("inputs", "outputs", "attributes")
# What maintainers wrote for one overload holds for a new one of the same op.
SHARED_BY_OVERLOADS = ("classes", "same_as")
DOMAINS = {"aten": "", "quantized_decomposed": "quantized_decomposed"}
# Ops of training, and of tensors that cannot be exported.
LEFT_OUT = re.compile(
    r"backward|^_foreach|^_fused_(adam|sgd|adagrad)|^_test|^_amp|sparse|cudnn|miopen|mkldnn|mps|nested"
)
ATTRIBUTE_TYPES = {
    "bool": "bool",
    "SymBool": "bool",
    "int": "int",
    "SymInt": "int",
    "float": "double",
    "number": "double",
    "str": "string",
    "Device": "string",
    "ScalarType": "type",
    "Layout": "enum",
    "MemoryFormat": "enum",
}
CLASS_OF_TAG = {"pointwise": "elementwise", "reduction": "reduction", "nondeterministic_seeded": "random"}


def without_optional(text: str) -> str:
    return re.sub(r"Optional\[(.*)\]", r"\1", text)


def operand(name: str, stated: Any) -> Json | None:
    text = str(stated)
    if "Tensor" not in text:
        return None
    if "List[" in text:
        return {"name": name, "arity": "variadic", "heterogeneous": True}
    return {"name": name} | ({"arity": "optional"} if text.startswith("Optional") else {})


def attribute(argument: Any) -> Json:
    stated = without_optional(str(argument.real_type))
    item = re.fullmatch(r"List\[(.*)\]", stated)
    kind = ATTRIBUTE_TYPES.get(item[1] if item else stated)
    result: Json = {"name": argument.name, "type": kind + "[]" * bool(item) if kind else "json"}
    default = argument.default_value if argument.has_default_value() else None
    if default is not None and kind in ("bool", "int", "double", "string"):
        result["default"] = str(default) if isinstance(default, float) and not math.isfinite(default) else default
    return result


def entry(domain: str, schema: Any) -> Json:
    name = schema.name.partition("::")[2]
    arguments = [argument for argument in schema.arguments if not argument.is_out]
    inputs = [found for argument in arguments if (found := operand(argument.name, argument.type))]
    attributes = [attribute(argument) for argument in arguments if not operand(argument.name, argument.type)]
    # Only the last list of tensors can take whatever operands are left.
    for listed in [found for found in inputs if found.get("arity") == "variadic"][:-1]:
        listed["count"] = f"{listed['name']}_count"
        attributes.append({"name": listed["count"], "type": "int"})
    names = [result.name or f"output{i or ''}" for i, result in enumerate(schema.returns)]
    if len(names) == 1:
        names = ["output"]
    outputs = [operand(name, result.type) or {"name": name} for name, result in zip(names, schema.returns, strict=True)]
    return {
        "op": f"{name}.{schema.overload_name}".rstrip("."),
        **({"domain": domain} if domain else {}),
        "inputs": inputs,
        "outputs": outputs,
        **({"attributes": attributes} if attributes else {}),
    }


def plain_name(op: Json) -> tuple[str, str]:
    """`add_.Tensor` and `add.out` are both `add`."""
    return op.get("domain", ""), re.sub(r"(?<!_)_$", "", op["op"].partition(".")[0])


def regenerate() -> None:
    _, known = entries.read("pytorch")
    listed = {entries.identity(op) for op in known}
    siblings = {plain_name(op): op for op in known}
    ops = []
    for full_name in torch._C._dispatch_get_all_op_names():
        space, _, name = full_name.partition("::")
        packet, _, overload = name.partition(".")
        if space not in DOMAINS or LEFT_OUT.search(packet):
            continue
        op = getattr(getattr(getattr(torch.ops, space), packet), overload or "default")
        made = entry(DOMAINS[space], op._schema)
        if entries.identity(made) not in listed:
            tagged = [CLASS_OF_TAG[tag.name] for tag in op.tags if tag.name in CLASS_OF_TAG]
            sibling = siblings.get(plain_name(made), {"classes": tagged})
            made |= {key: sibling[key] for key in SHARED_BY_OVERLOADS if sibling.get(key)}
        ops.append(made)

    renamed = {"float8e8m0fnu": "float8e8m0", "complex32": ""}
    types = {
        int(code): re.sub(r"torch\.|_", "", str(dtype)) for dtype, code in serialize._TORCH_TO_SERIALIZE_DTYPE.items()
    }
    settings = {
        "element_types": {str(code): renamed.get(name, name) for code, name in sorted(types.items())},
        "layouts": {str(int(member)): member.name for member in serde.Layout},
        "memory_formats": {str(int(member)): member.name for member in serde.MemoryFormat},
    }
    entries.regenerate("pytorch", settings, ops, MECHANICAL)
