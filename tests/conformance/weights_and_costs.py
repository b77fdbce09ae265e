"""Compares `oplens tensor` with NumPy, and `oplens info`'s costs with onnx-tool.

    weights_and_costs.py build/bin/oplens MODEL...

Needs numpy, onnx, onnx-tool and ai-edge-litert. Exits 1 if a tensor's statistics or values differ. Costs are defined
differently, so they are printed side by side.
"""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
import onnx_tool
from ai_edge_litert import schema_py_generated as schema

TFLITE_TYPES = {0: "<f4", 1: "<f2", 2: "<i4", 3: "u1", 4: "<i8", 7: "<i2", 9: "i1"}
MULTIPLYING = {"Conv", "ConvTranspose", "Gemm", "MatMul"}


def oplens(*arguments):
    return json.loads(subprocess.check_output([sys.argv[1], *arguments, "--json"]))


def onnx_constants(path):
    for tensor in onnx.load(path).graph.initializer:
        yield tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float64)


def tflite_constants(path):
    """Dense constants, dequantized, each under the address of an input that reads it."""
    with open(path, "rb") as file:
        model = schema.ModelT.InitFromPackedBuf(file.read(), 0)
    graph = model.subgraphs[0]
    readers = {index: f"0:{i}:{j}" for i, op in enumerate(graph.operators) for j, index in enumerate(op.inputs)}
    for index, address in readers.items():
        tensor = graph.tensors[index]
        data = model.buffers[tensor.buffer].data
        if index < 0 or data is None or not len(data) or tensor.sparsity or tensor.type not in TFLITE_TYPES:
            continue
        values = np.frombuffer(bytes(data), TFLITE_TYPES[tensor.type]).astype(np.float64).reshape(tensor.shape)
        if (q := tensor.quantization) and q.scale is not None and len(q.scale):
            shape = [-1 if axis == q.quantizedDimension or values.ndim == 1 else 1 for axis in range(values.ndim)]
            values = (values - np.reshape(q.zeroPoint, shape)) * np.reshape(q.scale, shape).astype(np.float64)
        yield address, values


def agrees(reply, values):
    got, flat = reply["statistics"], values.ravel()
    finite = flat[np.isfinite(flat)]
    if not finite.size:
        return "min" not in got
    counts = np.array(got["histogram"], dtype=np.int64)
    # An element on the edge between two bins may round into either.
    edges = np.linspace(finite.min(), finite.max(), len(counts) + 1)[1:-1]
    slack, ordered = (finite.max() - finite.min()) * 1e-12, np.sort(finite)
    below = np.cumsum(counts)[:-1]
    return (
        (got["min"], got["max"], int(got["zeroCount"])) == (finite.min(), finite.max(), (flat == 0).sum())
        and np.isclose(got["mean"], finite.mean(), rtol=1e-9, atol=1e-12)
        and np.array_equal(np.array(reply["values"], dtype=np.float64), flat[:16], equal_nan=True)
        and counts.sum() == finite.size
        and all((np.searchsorted(ordered, edges - slack) <= below) & (below <= np.searchsorted(ordered, edges + slack)))
    )


def compare_costs(path):
    ours = oplens("info", path)["cost"]
    if "macs" not in ours:
        return
    graph = onnx_tool.Model(path).graph
    graph.shape_infer()
    graph.profile()
    products = sum(node.macs[0] for node in graph.nodemap.values() if node.op_type in MULTIPLYING)
    print(f"{path}: MACs {ours['macs']}, onnx-tool {graph.macs[0]:.0f}, of which in products {products:.0f}")
    print(f"{path}: parameters {ours['parameters']}, onnx-tool {graph.params:.0f}")


def main():
    tally = Counter()
    for path in sys.argv[2:]:
        is_onnx = path.endswith(".onnx")
        for name, values in (onnx_constants if is_onnx else tflite_constants)(path):
            same = agrees(oplens("tensor", path, name, "--dequantize"), values)
            tally[bool(same)] += 1
            if not same:
                print(f"{path}: {name} differs")
        if is_onnx:
            compare_costs(path)
    print(f"{tally[True]} of {tally.total()} constants agree with NumPy")
    return tally[False] > 0


if __name__ == "__main__":
    sys.exit(main())
