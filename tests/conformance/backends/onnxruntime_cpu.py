"""ONNX Runtime's CPU provider, with graph optimisations off.

A node is supported when a session can be created for it. The runtime names only the first node that it refuses, so
each node of a refused model is loaded as a model of its own.
"""

from __future__ import annotations

import re
from pathlib import Path
from random import Random
from typing import Any

from harness import NodeTruth, Oracle, Profile, Truth

# Errors that blame the op, its types or its attributes. Any other says that the model is invalid, and decides nothing.
REFUSAL = re.compile(
    r"NOT_IMPLEMENTED|is not a registered function/op|No Op registered for|is not currently registered or supported"
    r"|is deprecated in domain_version|Exception during initialization|ValidateOpsetForDomain"
    r"|Unsupported model IR version|Unrecognized attribute|has (in|out)put size \d+ not in range"
)
# The machine lacks a locale that StringNormalizer asks for.
HOST_FAULT = "Failed to construct locale"
FIRST_IR_VERSION_WITH_PLAIN_WEIGHTS = 4


def load_error(model: str | bytes) -> str:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # The runtime's errors share no narrower base class.
        return str(error)
    return ""


def names_read(node: Any) -> set[str]:
    """Includes what its nested graphs read. Names are unique in a model, so their own need not be told apart."""
    graphs = [graph for attribute in node.attribute for graph in [attribute.g, *attribute.graphs]]
    return set(node.input).union(*(names_read(inner) for graph in graphs for inner in graph.node))


def extract(model: Any, node: Any) -> bytes:
    """The node as a model of its own. It is invalid if the type of an input is not known."""
    import onnx

    graph, reads = model.graph, names_read(node)
    infos = {info.name: info for info in [*graph.value_info, *graph.input, *graph.output]}
    weights = [tensor for tensor in graph.initializer if tensor.name in reads]
    fed = sorted(reads.intersection(infos).difference(tensor.name for tensor in weights))
    outputs = [infos.get(name, onnx.ValueInfoProto(name=name)) for name in node.output if name]
    alone = onnx.ModelProto(
        ir_version=max(model.ir_version, FIRST_IR_VERSION_WITH_PLAIN_WEIGHTS),
        opset_import=model.opset_import,
        functions=model.functions,
        graph=onnx.helper.make_graph([node], "alone", [infos[name] for name in fed], outputs, weights),
    )
    return bytes(alone.SerializeToString())


def judge(path: Path) -> Truth:
    import onnx

    model = onnx.load(path)
    errors = [""] * len(model.graph.node)
    if model_error := load_error(str(path)):
        typed = onnx.shape_inference.infer_shapes(model, data_prop=True)
        errors = [load_error(extract(typed, node)) for node in typed.graph.node]
        if not any(errors):
            raise ValueError(f"refused, though each node loads alone: {model_error}")
    nodes = [
        NodeTruth(0, index, node.op_type, not error, error)
        for index, (node, error) in enumerate(zip(model.graph.node, errors, strict=True))
        if not error or (REFUSAL.search(error) and HOST_FAULT not in error)
    ]
    if not nodes:
        raise ValueError(f"invalid: {model_error}")
    return Truth(nodes)


def load_oracle() -> Oracle:
    import onnx  # noqa: F401 - before the fork, so that it is imported once.
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    return judge


def generate(random: Random) -> bytes:
    import onnx_models

    return onnx_models.generate(random)


PROFILES = [
    Profile(f"onnxruntime-cpu@{release}", (f"onnxruntime=={release}.0", "onnx==1.24.0"), ".onnx", generate, load_oracle)
    for release in ("1.26", "1.32")
]
