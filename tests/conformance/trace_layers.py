"""Profiles ONNX models in ONNX Runtime with its default optimisations, and checks where `oplens layers` puts the time.

    trace_layers.py build/bin/oplens MODEL[:INPUT_SHAPE]...

Every input gets INPUT_SHAPE, such as 1,3,224,224, or else 2 for each open size, and
 is all ones. The truth comes from the optimised graphs that the
runtime saves, which oplens does not see: a kernel stands for the original nodes between its inputs and its outputs. Its
time belongs to the layer of the convolution or product among those, or else to that of any of them. A layout conversion
belongs to a kernel on either side of it. Exits 1 if less than 95% of a model's time lands right.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

NEEDED = 0.95
MULTIPLYING = {"Conv", "ConvTranspose", "Gemm", "MatMul", "MatMulInteger", "ConvInteger"}
OUTCOMES = ("right", "wrong", "not placed", "without a truth")
SUFFIX = "_kernel_time"
BITS = 50  # A double adds this many powers of two exactly.


def session(model, folder, level, profile=False):
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.enable_profiling = profile
    options.profile_file_prefix = str(folder / "profile")
    return ort.InferenceSession(model, options), onnx.load(options.optimized_model_filepath).graph


def kernel_events(runner, shape):
    types = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32}
    inputs = {
        port.name: np.ones(shape or [size if isinstance(size, int) else 2 for size in port.shape], types[port.type])
        for port in runner.get_inputs()
    }
    for _ in range(5):
        runner.run(None, inputs)
    return [event for event in json.loads(Path(runner.end_profiling()).read_text()) if event["name"].endswith(SUFFIX)]


def layers_of(binary, model, folder, events):
    """The layer that each event is charged to, read from the sums of times that are distinct powers of two."""
    placed = {}
    for first in range(0, len(events), BITS):
        marked = [event | {"dur": 2 ** (i - first) if 0 <= i - first < BITS else 0} for i, event in enumerate(events)]
        (folder / "marked.json").write_text(json.dumps(marked))
        reply = json.loads(
            subprocess.check_output([binary, "layers", model, "--trace", folder / "marked.json", "--json"])
        )
        for layer in reply["layers"]:
            for bit in range(BITS):
                if int(layer["microseconds"]) >> bit & 1:
                    placed[events[first + bit]["name"]] = layer
    return placed


def original_nodes(node, producers, kept):
    """The indices of the original nodes that lead to the node's outputs from the values that are still there."""
    found, values = set(), list(node.output)
    while values:
        index, inputs = producers.get(values.pop(), (None, ()))
        if index is not None and index not in found:
            found.add(index)
            values += [value for value in inputs if value not in kept]
    return found


def right_nodes(original, fused, final):
    """By kernel name. `fused` is the graph before layouts change, and `final` the one that runs."""
    producers = {value: (i, node.input) for i, node in enumerate(original.node) if node.input for value in node.output}
    kept = {value for node in fused.node for value in node.output} | {tensor.name for tensor in fused.initializer}
    right = {}
    for node in fused.node:
        region = original_nodes(node, producers, kept)
        heavy = {i for i in region if original.node[i].op_type in MULTIPLYING}
        right[node.name] = right[node.output[0] + "_nchwc"] = heavy or region
    for node in reversed(fused.node):  # One whose results are all new is a part of what reads them.
        readers = [it for it in fused.node if set(it.input) & set(node.output)]
        right[node.name] = right[node.name] or set().union(*(right[it.name] for it in readers))
    for node in final.node:
        if node.op_type.startswith("Reorder"):
            beside = [it for it in final.node if set(it.output) & set(node.input) or set(it.input) & set(node.output)]
            right[node.name] = set().union(*(right.get(it.name, ()) for it in beside))
    return right


def score(binary, model, shape, folder):
    original = onnx.load(model).graph
    _, fused = session(model, folder, ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
    runner, final = session(model, folder, ort.GraphOptimizationLevel.ORT_ENABLE_ALL, profile=True)
    events = kernel_events(runner, shape)
    times = Counter()
    for event in events:
        times[event["name"]] += event["dur"]
    placed = layers_of(binary, model, folder, list({event["name"]: event for event in events}.values()))
    right = right_nodes(original, fused, final)
    # Each node's own layer, by a trace that names every node as the file does.
    names = [(node.name or node.output[0]) + SUFFIX for node in original.node]
    own = layers_of(binary, model, folder, [{"name": name} for name in names])
    tally = Counter()
    for name, time in times.items():
        wanted = {own[names[i]]["name"] for i in right.get(name.removesuffix(SUFFIX), ())}
        outcome = "not placed" if name not in placed else "right" if placed[name]["name"] in wanted else "wrong"
        outcome = outcome if wanted else "without a truth"
        tally[outcome] += time / times.total()
    print(f"{model}: {len(times)} kernels;", ", ".join(f"{tally[it]:.1%} {it}" for it in OUTCOMES))
    return tally["right"] >= NEEDED


def main():
    results = []
    for argument in sys.argv[2:]:
        model, _, shape = argument.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            results.append(score(sys.argv[1], model, [int(size) for size in shape.split(",") if size], Path(folder)))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
