"""Compares the shapes that `--input-shape` gives a TFLite model's results with those of a run in LiteRT.

    tflite_shapes.py build/bin/oplens [MODEL...]

Without models it generates some. Every recorded size of a result is first made dynamic, so that the rules alone must
supply it. A dynamic batch becomes 3, and any other dynamic size of an input 16. Exits 1 if a size is wrong.
"""

import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import flatbuffers
import numpy as np
import tflite_models
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_models import extract, files

GENERATED = 1500
BATCH, OTHER_SIZE = 3, 16

Shapes = dict[int, list[int]]  # By tensor.


def input_shapes(interpreter: Interpreter) -> Shapes:
    return {
        port["index"]: [
            int(size) if size >= 0 else OTHER_SIZE if axis else BATCH
            for axis, size in enumerate(port["shape_signature"])
        ]
        for port in interpreter.get_input_details()
    }


def real_shapes(path: Path) -> tuple[Shapes, Shapes]:
    """Those of the inputs, and of every tensor after a run."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver, experimental_preserve_all_tensors=True)
    inputs = input_shapes(interpreter)
    for index, shape in inputs.items():
        interpreter.resize_tensor_input(index, shape)
    interpreter.allocate_tensors()
    samples = extract.samples(files.read(path))
    for port in interpreter.get_input_details():
        sample = samples.get(port["index"])
        values = np.frombuffer(sample, port["dtype"]) if sample else np.ones(1, port["dtype"])
        interpreter.set_tensor(port["index"], np.resize(values, port["shape"]))
    interpreter.invoke()
    return inputs, {tensor["index"]: tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()}


def run_apart(path: Path) -> tuple[Shapes, Shapes] | None:
    """None if the runtime refuses the model, or crashes on it."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(real_shapes(path)))
    child.start()
    sender.close()
    try:
        shapes: tuple[Shapes, Shapes] = receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()
    return shapes


def write_without_sizes(path: Path, copy: Path) -> None:
    """Also names each tensor after its index."""
    model = files.read(path)
    graph = model.subgraphs[0]
    for index, tensor in enumerate(graph.tensors):
        tensor.name = str(index)
    for node in graph.operators or []:
        for index in [] if node.outputs is None else node.outputs:
            tensor = graph.tensors[index]
            tensor.shapeSignature = None if tensor.shape is None else [-1] * len(tensor.shape)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    copy.write_bytes(builder.Output())


def compare(binary: str, path: Path, copy: Path, counts: Counter[str]) -> None:
    if any(buffer.offset for buffer in files.read(path).buffers or []):  # Its weights would not survive the copy.
        return
    shapes = run_apart(path)
    if not shapes or not any(shapes[0].values()):
        return
    inputs, real = shapes
    write_without_sizes(path, copy)
    options = [f"--input-shape={index}={','.join(map(str, shape))}" for index, shape in inputs.items() if shape]
    counts["models"] += 1
    for node in json.loads(subprocess.check_output([binary, "nodes", copy, "--json", *options]))["nodes"]:
        for output in node["outputs"] if node["graph"] == 0 else []:
            truth = [str(size) for size in real[int(output["name"])]]
            _, has_rank, text = output["type"].rstrip("]").partition("[")
            sizes = text.split(",") if text else []
            if not has_rank:
                sizes = ["?"] * max(len(truth), 1)
            elif len(sizes) != len(truth) or any(a not in ("?", b) for a, b in zip(sizes, truth, strict=True)):
                print(f"{path}: 0:{node['index']} {node['op']} gives {output['type']}, not {truth}")
                counts["wrong"] += 1
                continue
            counts["exact" if sizes == truth else "partly unknown"] += 1


def main() -> None:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(path) for path in sys.argv[2:]]
        for seed in range(0 if paths else GENERATED):
            paths.append(Path(folder, f"seed-{seed}.tflite"))
            paths[-1].write_bytes(tflite_models.generate(Random(seed), tflite_models.Bias(large_sizes=(17, 64))))
        for path in paths:
            compare(sys.argv[1], path, Path(folder, "copy.tflite"), counts)
    print(dict(counts))
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    main()
