"""Compares the shapes that oplens gives a TensorFlow model's values with those of TensorFlow's own inference.

    tensorflow_shapes.py build/bin/oplens MODEL_OR_FOLDER...

Needs tensorflow-cpu. Each model's first graph and its functions are compared twice: as saved, and without the recorded
`_output_shapes`, so that the rules alone must supply them. Exits 1 if a shape is contradicted, or fewer than 95% say as
much as TensorFlow's.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2
from tensorflow.python.framework import function_def_to_graph

NEEDED = 0.95


def read_graph(path):
    is_saved = path.stem == "saved_model"
    kind = saved_model_pb2.SavedModel if is_saved else meta_graph_pb2.MetaGraphDef if path.suffix == ".meta" else None
    file = (kind or tf.compat.v1.GraphDef)()
    if path.suffix == ".pbtxt":
        text_format.Parse(path.read_text(), file, allow_unknown_field=True)
    else:
        file.ParseFromString(path.read_bytes())
    return file.meta_graphs[0].graph_def if is_saved else file.graph_def if kind else file


def strip_recorded_shapes(graph_def):
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        if "_output_shapes" in node.attr:
            del node.attr["_output_shapes"]


def shapes_in(graph):
    return {op.name: [None if out.shape.rank is None else out.shape.as_list() for out in op.outputs]
            for op in graph.get_operations()}  # fmt: skip


def tensorflow_shapes(graph_def):
    """By graph number and node name. Nothing is run."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        shapes = {0: shapes_in(graph)}
        for number, function in enumerate(graph_def.library.function, 1):
            shapes[number] = shapes_in(function_def_to_graph.function_def_to_graph(function))
    return shapes


def dims_of(text):
    if "[" not in text:
        return None
    return [None if dim == "?" else int(dim) for dim in text[text.index("[") + 1 : -1].split(",") if dim]


def compare(ours, theirs):
    if theirs is None:
        return "full"
    if ours is None:
        return "less"
    if len(ours) != len(theirs) or any(a != b and None not in (a, b) for a, b in zip(ours, theirs, strict=True)):
        return "contradicted"
    return "less" if any(a is None and b is not None for a, b in zip(ours, theirs, strict=True)) else "full"


def score(binary, path, graph_def, tally, shortfalls):
    truth = tensorflow_shapes(graph_def)
    with tempfile.NamedTemporaryFile(suffix=".pb") as copy:
        Path(copy.name).write_bytes(graph_def.SerializeToString())
        nodes = json.loads(subprocess.check_output([binary, "nodes", copy.name, "--json"]))["nodes"]
    for node in nodes:
        for output, theirs in zip(node["outputs"], truth[node["graph"]].get(node["name"], []), strict=False):
            outcome = compare(dims_of(output["type"]), theirs)
            tally[outcome] += 1
            if outcome == "contradicted":
                print(f"{path} {node['graph']}:{node['index']} {node['op']}: {output['type']}, not {theirs}")
            elif outcome == "less":
                shortfalls[node["op"]] += 1


def main():
    binary, *places = sys.argv[1:]
    files = [file for place in map(Path, places) for file in (sorted(place.rglob("*")) if place.is_dir() else [place])]
    tallies = {"as saved": Counter(), "by the rules alone": Counter()}
    shortfalls = Counter()
    for path in files:
        if path.suffix not in {".pb", ".pbtxt", ".meta"} or path.name in {"fingerprint.pb", "keras_metadata.pb"}:
            continue
        try:
            graph_def = read_graph(path)
            for tally in tallies.values():
                score(binary, path, graph_def, tally, shortfalls)
                tally["models"] += 1
                strip_recorded_shapes(graph_def)
        except (
            ValueError,
            TypeError,
            KeyError,
            tf.errors.OpError,
            text_format.ParseError,
            message.DecodeError,
        ) as error:
            print(f"{path}: TensorFlow does not import it: {str(error)[:100]!r}")
    status = 0
    for name, tally in tallies.items():
        values = tally["full"] + tally["less"] + tally["contradicted"]
        print(f"{name}: {tally['models']} models, {values} values, {tally['contradicted']} contradicted, "
              f"{tally['full']} ({tally['full'] / max(values, 1):.1%}) say as much")  # fmt: skip
        status |= tally["contradicted"] > 0 or tally["full"] < NEEDED * values or values == 0
    print("says less for:", ", ".join(f"{op} {count}" for op, count in shortfalls.most_common(30)))
    return status


if __name__ == "__main__":
    sys.exit(main())
