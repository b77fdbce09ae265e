"""XNNPACK as the default delegate of the TFLite and LiteRT Python interpreters.

A node is supported when a DELEGATE node has replaced it in its subgraph's execution plan, unless that
node then fails.
"""

from __future__ import annotations

import ctypes as c
import importlib
import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth, isolated
from tflite_models import Bias, Draft, Recipe, Tensor, files
from tflite_models.draft import usual_types
from tflite_models.graph import Quantization
from tflite_models.inputs import FILLS, Fill, has_fixed_sizes, input_value

KNOWN_OPS = """
    ABS ADD AVERAGE_POOL_2D BATCH_MATMUL CEIL CONCATENATION CONV_2D COS DEPTHWISE_CONV_2D DEPTH_TO_SPACE
    DEQUANTIZE DIV ELU EXP EXPAND_DIMS FLOOR FULLY_CONNECTED GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC MAXIMUM
    MAX_POOL_2D MEAN MINIMUM MUL NEG PAD PRELU QUANTIZE REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_N1_TO_1 RESHAPE
    RESIZE_BILINEAR ROUND RSQRT SIN SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SQRT SQUARE SQUARED_DIFFERENCE
    STRIDED_SLICE SUB SUM TANH TRANSPOSE TRANSPOSE_CONV VAR_HANDLE
"""
LITERT = "ai-edge-litert==2.4.1"  # Its schema writes the models for every release.
DELEGATE = "TfLiteXNNPackDelegate"
UNPACKERS = ("DENSIFY", "DEQUANTIZE")
SAME, VALID = 1, 2  # MediaPipe's options are the runtime's C structs.


def mostly_float(d: Draft, shape: list[int]) -> Tensor:
    return d.input(d.usually("FLOAT32", "FLOAT16", "INT8"), shape)


def mediapipe_deconvolution(d: Draft, op: str) -> None:
    padding, stride, kernel = d.usually(d.pick(SAME, VALID), 0), d.pick(1, 2, 3), d.pick(1, 2, 3)
    size = 4 * stride if padding == SAME else 3 * stride + kernel
    x = mostly_float(d, [1, 4, 4, 2])
    weights = [d.stored(d.constant("FLOAT32", shape)) for shape in ([3, kernel, kernel, 2], [3])]
    node = d.add(op, [x, *weights], d.like(x, [1, size, size, 3]))
    node.custom_options = struct.pack("<3i", padding, stride, stride)


def mediapipe_pool(d: Draft, op: str) -> None:
    stride = d.pick(2, 3)
    small, large = [1, 2, 2, 3], [1, 2 * stride, 2 * stride, 3]
    if op == "MaxUnpooling2D":
        x = mostly_float(d, small)
        node = d.add(op, [x, d.input("FLOAT32", small)], d.like(x, large))
    else:
        x = mostly_float(d, large)
        node = d.add(op, [x], d.like(x, small), Tensor("FLOAT32", small))
    window, activation = d.usually(stride, stride + 1, times=3), d.usually(0, 1, 4, times=3)
    node.custom_options = struct.pack("<6i", d.usually(VALID, 0), stride, stride, window, stride, activation)


def attention(d: Draft, op: str) -> None:
    query = mostly_float(d, [1, 3, 2, 4])
    inputs = [query, *(mostly_float(d, [1, 5, 2, d.usually(4, 6, times=2)]) for _ in range(2))]
    if d.chance(0.7):
        inputs.append(mostly_float(d, [1, 1, 3, d.usually(5, 6, times=3)]))
    d.add(op, inputs, d.like(query, query.shape), scale=0.5)


def odd_operand(d: Draft, _: str) -> None:
    """Any op of the delegate, with one operand of another type, or with a scale that XNNPACK cannot use."""
    op = d.pick(*KNOWN_OPS.split())
    tflite_models.RECIPES[op](d, op)
    node = d.graph.nodes[-1]
    operands = [t for t in [*node.inputs, *node.outputs] if t and (t.quantization or t.type.startswith("FLOAT"))]
    if not operands:
        return
    tensor = d.pick(*operands)
    if isinstance(tensor.quantization, Quantization) and d.chance(0.4):
        tensor.quantization = replace(tensor.quantization, scales=[d.pick(0.0, -0.5, 1e-40), *tensor.scales[1:]])
        return
    tensor.type = d.pick("FLOAT32", "FLOAT16", "INT8", "UINT8")
    tensor.quantization, tensor.sample = d.quantization(tensor.type), None
    tensor.data = tensor.data and d.values(tensor.type, math.prod(tensor.shape))


RECIPES: dict[str, Recipe] = {
    "odd_operand": odd_operand,
    "Convolution2DTransposeBias": mediapipe_deconvolution,
    "MaxPoolingWithArgmax2D": mediapipe_pool,
    "MaxUnpooling2D": mediapipe_pool,
    "odml.scaled_dot_product_attention": attention,
}
BIAS = Bias(
    ops=dict.fromkeys([*KNOWN_OPS.split(), *RECIPES], 1.0) | {"odd_operand": 3},
    other_ops=0.08,
    recipes=RECIPES,
    types=usual_types() | {"FLOAT16": 2},
)

# Python sees only subgraph 0, and not what a DELEGATE node replaced. A delegate sees both, so
# visit() applies one that takes nothing. Word offsets follow lite/core/c/common.h.
Words = c.POINTER(c.c_void_p)
GET_PLAN, GET_NODE = 1, 7  # TfLiteContext
BUILTIN_DATA = 5  # TfLiteNode
CUSTOM_NAME = 6  # TfLiteRegistration
NODES_TO_REPLACE = 1  # TfLiteDelegateParams
PREPARE, FLAGS = 1, 5  # TfLiteDelegate
ALLOW_DYNAMIC_TENSORS = 1
_probes: list[Any] = []  # A delegate has to outlive its interpreter.


def int_array(address: Any) -> list[int]:
    data = c.cast(address, c.POINTER(c.c_int))
    return list(data[1 : 1 + data[0]])


def partitions(context: Any) -> list[list[int]]:
    """The operators inside each XNNPACK node of one subgraph's execution plan."""
    get_plan = c.CFUNCTYPE(c.c_int, Words, c.c_void_p)(context[GET_PLAN])
    get_node = c.CFUNCTYPE(c.c_int, Words, c.c_int, c.c_void_p, c.c_void_p)(context[GET_NODE])
    plan, node, kernel, result = c.c_void_p(), Words(), Words(), []
    get_plan(context, c.byref(plan))
    for index in int_array(plan.value):
        get_node(context, index, c.byref(node), c.byref(kernel))
        if c.cast(kernel[CUSTOM_NAME], c.c_char_p).value == DELEGATE.encode():
            result.append(int_array(c.cast(node[BUILTIN_DATA], Words)[NODES_TO_REPLACE]))
    return result


def visit(interpreter: Any) -> list[list[list[int]]]:
    """partitions() of each subgraph that the runtime offers to a delegate."""
    seen: list[list[list[int]]] = []

    def record(context: Any, _delegate: int) -> int:
        seen.append(partitions(context))
        return 0

    prepare = c.CFUNCTYPE(c.c_int, Words, c.c_void_p)(record)
    delegate = (c.c_void_p * 16)()
    delegate[PREPARE], delegate[FLAGS] = c.cast(prepare, c.c_void_p), ALLOW_DYNAMIC_TENSORS
    _probes.append((prepare, delegate))
    interpreter._interpreter.ModifyGraphWithDelegate(c.addressof(delegate))
    return seen


def nodes_of_missing_ops(model: Any, error: str) -> list[NodeTruth]:
    """One op of too new a version stops the whole model, and so decides only its own nodes."""
    missing = re.findall(r"Didn't find op for builtin opcode '(\w+)' version '(\d+)'", error)
    return [
        NodeTruth(graph, index, name, False, error)
        for graph, index, name, op in files.operators(model)
        if (name, str(model.operatorCodes[op.opcodeIndex].version)) in missing
    ]


def failed_node(model: Any, error: str) -> list[NodeTruth]:
    """The node that an error blames, if that can be told. A built-in kernel had it only if the delegate refused it."""
    nodes = [NodeTruth(graph, index, name, False, error) for graph, index, name, _ in files.operators(model)]
    failed = re.search(r"Node number (\d+) \((\S+)\) failed", error)
    if not failed or len(model.subgraphs) > 1:
        return []
    if failed[2] != DELEGATE:
        return [nodes[int(failed[1])]]
    if named := re.search(r"failed to delegate \S+ node #(\d+)", error):
        return [nodes[int(named[1])]]
    return nodes[-1:] if all(node.op in UNPACKERS for node in nodes[:-1]) else []


def placements(model: Any, interpreter: Any) -> Truth:
    plans = visit(interpreter)
    if len(plans) != len(model.subgraphs):  # Some were skipped; only the first can be identified.
        plans = plans[:1]
    taken = {(graph, index) for graph, plan in enumerate(plans) for part in plan for index in part}
    nodes = [
        NodeTruth(graph, index, name, (graph, index) in taken)
        for graph, index, name, _ in files.operators(model)
        if graph < len(plans)
    ]
    return Truth(nodes, partitions=sum(map(len, plans)))


def run(model: Any, start: Callable[[], Any], fill: Fill, use_sample: bool) -> None:
    import numpy

    interpreter = start()
    for details in interpreter.get_input_details():
        if details["dtype"] is numpy.bytes_:
            with suppress(ValueError):
                interpreter.set_tensor(details["index"], numpy.full(details["shape"], b"a b"))
        elif (value := input_value(model, details["index"], fill, use_sample)) is not None:
            with suppress(ValueError):  # Its shape may differ from the stored one, if a node also writes it.
                interpreter.set_tensor(details["index"], value.view(details["dtype"]).reshape(details["shape"]))
    interpreter.invoke()


def try_inputs(model: Any, start: Callable[[], Any]) -> tuple[bool | None, str]:
    """Returns Truth's `runs` and `error`. Each trial has its own process, as a kernel may crash on one input only."""
    for fill, use_sample in [*((fill, True) for fill in FILLS), (FILLS[0], False), (FILLS[1], False)]:
        result = isolated(partial(run, model, start, fill, use_sample))
        if not result.error:
            return True, ""
        if result.error == "SIGALRM":
            break
    if not (result.crashed or result.error.startswith("RuntimeError")):
        raise ValueError(result.error)  # The oracle's own fault.
    return False if result.crashed or has_fixed_sizes(model) else None, result.error


def judge(lite: Any, path: Path) -> Truth:
    def start() -> Any:
        interpreter = lite.Interpreter(str(path))
        interpreter.allocate_tensors()
        return interpreter

    model = files.read(path)
    try:
        interpreter = start()
    except (ValueError, RuntimeError, MemoryError) as raised:
        error = str(raised)
        return Truth(nodes_of_missing_ops(model, error) or failed_node(model, error), starts=False, error=error)
    placed = placements(model, interpreter)
    runs, error = try_inputs(model, start)
    if runs is not False:
        return replace(placed, runs=runs, error=error)
    # Any of the delegate's nodes may be what fails, unless the error names a built-in kernel.
    blames_kernel = "Node number" in error and DELEGATE not in error
    return replace(placed if blames_kernel else Truth(failed_node(model, error)), runs=False, error=error)


def load_oracle(interpreter_module: str) -> Oracle:
    files.schema()
    return partial(judge, importlib.import_module(interpreter_module))


PROFILES = [
    *(
        Profile(
            name=f"xnnpack@{release.rpartition('.')[0]}",
            requirements=(f"tensorflow-cpu=={release}", LITERT),
            suffix=".tflite",
            sets=tflite_models.model_sets(BIAS),
            load_oracle=partial(load_oracle, "tensorflow.lite.python.interpreter"),
        )
        for release in ("2.17.1", "2.18.1", "2.19.1")
    ),
    Profile(
        name="xnnpack@2.4",
        requirements=(LITERT,),
        suffix=".tflite",
        sets=tflite_models.model_sets(BIAS),
        load_oracle=partial(load_oracle, "ai_edge_litert.interpreter"),
    ),
]
