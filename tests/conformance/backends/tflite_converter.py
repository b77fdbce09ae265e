"""TensorFlow's converter to TFLite, with its default settings.

A model is converted to builtins first, since only the errors of that attempt name the nodes that need Flex ops. If
there are errors, a second attempt with Flex ops allowed decides whether the model converts at all.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pb_models
from harness import ModelSet, NodeTruth, Oracle, Profile, Truth

NEED_CHECKPOINT = ("RestoreV2", "VarHandleOp", "Variable", "VariableV2")
NO_RESULTS = ("Placeholder", "Const", "NoOp", "Assert")


def read(path: Path, message: Any) -> Any:
    from google.protobuf import text_format

    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), message)
    message.ParseFromString(path.read_bytes())
    return message


def nodes_of(graph: Any) -> Iterator[tuple[int, int, Any]]:
    for number, nodes in enumerate([graph.node, *(function.node_def for function in graph.library.function)]):
        for index, node in enumerate(nodes):
            yield number, index, node


def outputs_of(graph: Any) -> list[str]:
    """What the graph returns, or else the nodes that nothing reads, but for the loose ends of `tf.cond` and loops."""
    if returned := [node.input[0] for node in graph.node if node.op == "_Retval"]:
        return returned
    used = {name.lstrip("^").partition(":")[0] for node in graph.node for name in node.input}
    unread = [node for node in graph.node if node.name not in used and node.op not in NO_RESULTS]
    results = [node for node in unread if node.op != "Exit" and not node.name.endswith(("switch_t", "switch_f"))]
    return [node.name for node in results or unread]


def frozen_graph_converter(tf: Any, path: Path, graph: Any) -> Any:
    inputs = [node.name for node in graph.node if node.op == "Placeholder"]
    return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(str(path), inputs, outputs_of(graph))


def refused_nodes(error: Exception, graph: Any) -> list[NodeTruth]:
    """An error's location lists the node's name, inside those of the calls that were inlined."""
    refused = {}
    for entry in getattr(error, "errors", []):
        names = {call.name.partition("@")[0] for call in entry.location.call}
        names |= {name.split("/", depth)[-1] for name in names for depth in range(name.count("/") + 1)}
        named = [found for found in nodes_of(graph) if found[2].name in names]
        of_op = [found for found in named if f"tf.{found[2].op}" == entry.operator.name]
        longest = max((len(node.name) for _, _, node in of_op or named), default=0)
        for number, index, node in of_op or named:
            if len(node.name) == longest:
                refused[number, index] = NodeTruth(number, index, node.op, False, entry.error_message)
    return list(refused.values())


def judge(tf: Any, path: Path) -> Truth:
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    if path.stem in ("fingerprint", "keras_metadata"):
        return Truth(runs=None, error="a side file of a SavedModel")
    if path.stem == "saved_model":
        graph = read(path, SavedModel()).meta_graphs[0].graph_def
        has_checkpoint = any(node.op in NEED_CHECKPOINT for _, _, node in nodes_of(graph))
        if has_checkpoint and not (path.parent / "variables").is_dir():
            return Truth(runs=None, error="the SavedModel lacks its variables")
        make_converter = partial(tf.lite.TFLiteConverter.from_saved_model, str(path.parent))
    else:
        graph = read(path, tf.compat.v1.GraphDef())
        if not outputs_of(graph):
            return Truth(runs=None, error="the graph computes nothing that could be named as an output")
        make_converter = partial(frozen_graph_converter, tf, path, graph)

    def convert(*op_sets: Any) -> Exception | None:
        try:
            converter = make_converter()
            converter.target_spec.supported_ops = op_sets
            converter.convert()
        except Exception as error:
            return error
        return None

    refused, names_all = [], True
    if error := convert(tf.lite.OpsSet.TFLITE_BUILTINS):
        refused = refused_nodes(error, graph)
        # An error before the last step hides those of the other nodes.
        names_all = bool(refused) and ("ERROR_NEEDS_FLEX_OPS" in str(error) or "ERROR_NEEDS_CUSTOM_OPS" in str(error))
        error = convert(tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS)
    places = {(node.graph, node.index) for node in refused}
    others = [NodeTruth(g, i, node.op, True) for g, i, node in nodes_of(graph) if names_all and (g, i) not in places]
    return Truth(refused + others, starts=error is None, error=str(error or ""))


def load_oracle() -> Oracle:
    import tensorflow as tf

    return partial(judge, tf)


PROFILES = [
    Profile(
        name="tflite-converter",
        requirements=("tensorflow-cpu==2.22.1",),
        suffix=".pb",
        other_suffixes=(".pbtxt",),
        sets={"small": ModelSet(pb_models.generate, share=0.25)},
        load_oracle=load_oracle,
    )
]
