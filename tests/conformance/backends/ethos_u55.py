"""Arm's Vela compiler, run as `vela MODEL --accelerator-config ethos-u55-128`.

Vela copies the operators that it leaves to the CPU into its output model, and replaces the others
with `ethos-u` operators. The model fails if Vela rejects it or crashes.
"""

from __future__ import annotations

import importlib
import math
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth, isolated
from tflite_models import Bias, Draft, Node, Recipe, Tensor, files, layers
from tflite_models.draft import QUANTIZED
from tflite_models.graph import Quantization, pack

NPU_OP = "ethos-u"
TIMEOUT_SECONDS = 60
WARNING = re.compile(r"ofm: '(.*)'\n((?:.+\n?){1,2})")
SUFFIX = re.compile(rb"(_int8|(/Transpose)+)$")


def indices(vector: Any) -> list[int]:
    return [] if vector is None else [int(index) for index in vector if index >= 0]


def live_operators(subgraph: Any) -> set[int]:
    """Those that lead to a graph output, or to an operator without outputs. Vela drops the others."""
    needed, live = set(indices(subgraph.outputs)), set[int]()
    while True:  # The file may list them in any order.
        found = {
            index
            for index, op in enumerate(subgraph.operators or [])
            if not indices(op.outputs) or needed.intersection(indices(op.outputs))
        }
        if found == live:
            return live
        needed.update(*(indices(subgraph.operators[index].inputs) for index in found - live))
        live = found


def output_names(subgraph: Any, op: Any) -> tuple[str, ...]:
    """An operator without outputs goes by its first input, such as the variable that it assigns."""
    tensors = indices(op.outputs) or indices(op.inputs)[:1]
    return tuple(subgraph.tensors[index].name.decode(errors="replace") for index in tensors)


def name_tensors(model: Any) -> bool:
    """Operators are recognized by their outputs' names. Returns whether those had to be made distinct."""
    graphs = [subgraph.tensors or [] for subgraph in model.subgraphs]
    if all(len({tensor.name for tensor in tensors} - {None}) == len(tensors) for tensors in graphs):
        return False
    for tensors in graphs:
        for index, tensor in enumerate(tensors):
            tensor.name = f"t{index}".encode()
    return True


def run_vela(vela: Any, accelerator: str, path: Path, folder: Path) -> str:
    """Returns the error with which Vela rejects the model, if it does."""
    try:
        status = vela.main([str(path), "--accelerator-config", accelerator, "--output-dir", str(folder)])
    except RuntimeError as error:
        return str(error)
    return f"exit status {status}" if status else ""


def restore_names(model: Any, compiled: Any) -> None:
    """Vela adds suffixes to some names, and replaces those of the inputs of a GATHER or SCATTER_ND that it takes."""
    originals = list(files.operators(model))
    indexed = {(g, i) for g, _, name, op in originals if name in ("GATHER", "SCATTER_ND") for i in indices(op.inputs)}
    names = {(g, tensor.name) for g, subgraph in enumerate(model.subgraphs) for tensor in subgraph.tensors or []}
    kept = {(g, tensor.name) for g, subgraph in enumerate(compiled.subgraphs) for tensor in subgraph.tensors or []}
    for graph, _, name, op in files.operators(compiled):
        for position, index in enumerate(indices(op.outputs)):
            tensor = compiled.subgraphs[graph].tensors[index]
            if name == NPU_OP or (graph, tensor.name) in names:
                continue
            candidates = [
                model.subgraphs[graph].tensors[output]
                for g, _, other_name, other in originals
                for output in indices(other.outputs)[position : position + 1]
                if (g, other_name) == (graph, name) and (g, output) in indexed
            ]
            lost = (t.name for t in candidates if (graph, t.name) not in kept and t.type == tensor.type)
            tensor.name = next(lost, SUFFIX.sub(b"", tensor.name))
            kept.add((graph, tensor.name))


def placements(model: Any, compiled: Any, log: str) -> Truth:
    restore_names(model, compiled)
    kept = [
        (graph, name, output_names(compiled.subgraphs[graph], op)) for graph, _, name, op in files.operators(compiled)
    ]
    on_cpu, reasons = set(kept), dict(WARNING.findall(log))
    live = [live_operators(subgraph) for subgraph in model.subgraphs]
    nodes = []
    for graph, index, name, op in files.operators(model):
        outputs = output_names(model.subgraphs[graph], op)
        if index in live[graph]:
            reason = reasons.get(outputs[0], "") if outputs else ""
            nodes.append(NodeTruth(graph, index, name, (graph, name, outputs) not in on_cpu, reason))
    partitions = sum(name == NPU_OP for _, name, _ in kept) - sum(node.op == NPU_OP for node in nodes)
    if len(kept) - partitions != sum(not node.supported for node in nodes):
        raise ValueError("the output model's CPU operators are not those of the input")
    return Truth(nodes, partitions)


def judge(vela: Any, accelerator: str, path: Path) -> Truth:
    model = files.read(path)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if name_tensors(model):
            path = folder / path.name
            path.write_bytes(files.serialize(model))
        result = isolated(partial(run_vela, vela, accelerator, path, folder), TIMEOUT_SECONDS)
        if error := result.error or result.value:
            return Truth(starts=False, error=error)
        return placements(model, files.read(folder / f"{path.stem}_vela.tflite"), result.log)


def load_oracle(accelerator: str = "ethos-u55-128") -> Oracle:
    files.schema()
    return partial(judge, importlib.import_module("ethosu.vela.vela"), accelerator)


# Recipes for the limits that the shared ones do not reach.


def near(d: Draft, limit: int) -> int:
    return limit + d.pick(-1, 0, 0, 1, 1)


def feature_map(d: Draft, shape: Sequence[int], types: Sequence[str] = QUANTIZED) -> Tensor:
    return d.input(d.weighted({name: d.bias.types[name] for name in types}), shape)


def heavy_weights(d: Draft, _: str) -> None:
    """One output channel whose weights sum to about 127 * 2^16."""
    op, zero_point = d.pick("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"), d.pick(0, 0, -127)
    count = 1 << (15 if zero_point else 16)
    channels = [[127] * count + [zero_point + d.pick(0, 1)] + [zero_point] * 255, [zero_point] * (count + 256)]
    d.random.shuffle(channels)
    rows, options = count // 256 + 1, layers.Window([], [1, 1], [], "VALID", []).options(d)
    values = [*channels[0], *channels[1]]
    if op == "FULLY_CONNECTED":
        shapes, options = ([1, rows * 256], [2, rows * 256], [1, 2]), {}
    elif op == "CONV_2D":
        shapes = ([1, 1, rows, 256], [2, 1, rows, 256], [1, 1, 1, 2])
    else:
        shapes, options["depth_multiplier"] = ([1, rows, 256, 2], [1, rows, 256, 2], [1, 1, 1, 2]), 1
        values = [value for both in zip(*channels, strict=True) for value in both]
    x = feature_map(d, shapes[0], ("INT8", "INT16"))
    w = Tensor("INT8", shapes[1], Quantization([0.01], [zero_point]), pack("INT8", values))
    d.add(op, [x, w], d.result(x, shapes[2]), **options)


def wide_bias(d: Draft, _: str) -> None:
    x, units = d.input("INT16", [1, 4]), d.pick(2, 1100)
    w = layers.weights(d, x, [units, 4], 0, per_channel=0)
    values = [1] * (units - 1) + [d.pick(1, 1, -1) * near(d, (1 << 40) - 1)]
    bias = Tensor("INT64", d.pick([units], [units], [1, units], [units, 1]), data=pack("INT64", values))
    d.add("FULLY_CONNECTED", [x, w, bias], d.result(x, [1, units]))


def wide_pool(d: Draft, _: str) -> None:
    kernel = d.pick([near(d, 8), near(d, 8)], [near(d, 256), 2], [256, near(d, 256)], [1, 300])
    padding, stride = d.pick("VALID", "SAME"), d.pick([1, 1], kernel, [4, 4], [2, 5])
    sizes = [k * d.pick(1, 1, 2) if k < 10 else k for k in kernel]
    if padding == "SAME" and max(kernel) > 10:
        stride = kernel
    covered = sizes if padding == "SAME" else [n - k + 1 for n, k in zip(sizes, kernel, strict=True)]
    output = [math.ceil(n / step) for n, step in zip(covered, stride, strict=True)]
    x, options = feature_map(d, [1, *sizes, 1]), layers.Window(kernel, stride, [], padding, output).options(d)
    op = d.pick("AVERAGE_POOL_2D", "MAX_POOL_2D")
    d.add(op, [x], d.like(x, [1, *output, 1]), filter_height=kernel[0], filter_width=kernel[1], **options)


def wide_matmul(d: Draft, _: str) -> None:
    depth, columns = d.pick((near(d, 1 << 16), 1), (2, (1 << 16) + 1), (4, 3))
    x = feature_map(d, [1, depth])
    if d.chance(0.5):
        d.add("FULLY_CONNECTED", [x, d.input(x.type, [columns, depth])], d.result(x, [1, columns]))
    else:
        adj_x = d.chance(0.4)
        x.shape = [1, 1, depth, 1] if adj_x else [1, 1, 1, depth]
        d.add(
            "BATCH_MATMUL", [x, d.input(x.type, [1, 1, depth, columns])], d.result(x, [1, 1, 1, columns]), adj_x=adj_x
        )


def wide_mean(d: Draft, _: str) -> None:
    shape = d.pick(
        [1, near(d, 4096), 1, 2],
        [1, 2, near(d, 4096), 2],
        [1, 256, near(d, 256), 1],
        [1, d.pick(1, 2), d.pick(1, 3), near(d, 4096)],
    )
    axes = d.pick([1, 2], [1, 2], [1], [2], [3], [-1])
    x = feature_map(d, shape)
    reduced = [1 if axis in axes or axis - 4 in axes else size for axis, size in enumerate(shape)]
    d.add("MEAN", [x, d.parameter(axes)], d.result(x, reduced), keep_dims=True)


def wide_transpose(d: Draft, _: str) -> None:
    shape = [d.pick(1, 1, 2) for _ in range(d.pick(2, 3, 4, 4, 4, 5))]
    shape[d.random.randrange(len(shape))] = near(d, 1 << d.pick(14, 15, 16))
    order = list(range(len(shape)))
    first = d.random.randrange(len(shape))
    order[first:] = d.random.sample(order[first:], len(shape) - first)
    x = feature_map(d, shape, ("INT8", "INT16", "INT32", "INT32"))
    d.add("TRANSPOSE", [x, d.parameter(order)], d.like(x, [shape[axis] for axis in order]))


def wide_softmax(d: Draft, _: str) -> None:
    x = feature_map(d, d.pick([1, 256, near(d, 256), 2], [near(d, 1 << 16), 2], [2, near(d, 1 << 15), 2]))
    d.add("SOFTMAX", [x], d.result(x, x.shape), beta=d.usually(1.0, -1.0))


def deep_arg_max(d: Draft, _: str) -> None:
    x = feature_map(d, [1, 2, 3, near(d, 127)], ("INT8", "UINT8"))
    element = d.pick("INT32", "INT64")
    d.add("ARG_MAX", [x, d.parameter([d.pick(3, -1)], [])], Tensor(element, [1, 2, 3]), output_type=element)


def dilated_by_batches(d: Draft, _: str) -> None:
    """A dilated convolution as TensorFlow spells it, over two axes or over one."""
    block, cells, depth, is_flat = d.pick(2, 3), d.pick(4, 5), d.pick(2, 4), d.chance(0.4)
    blocks = [block] * (1 if is_flat else 2)
    batch, rows, margins = math.prod(blocks), 1 if is_flat else 3, [len(blocks), 2]
    x = d.source_of_shape(("INT8", "INT16", "FLOAT32"), [1, *[cells * block] * len(blocks), depth])

    def step(op: str, source: Tensor, shape: list[int], *parameters: Tensor) -> Tensor:
        return d.add(op, [source, *parameters], Tensor(source.type, shape, source.quantization)).outputs[0]

    def rebatch(op: str, source: Tensor, shape: list[int]) -> Tensor:
        edges = Tensor("INT32", margins, data=pack("INT32", [0, 0] * len(blocks)))
        return step(op, source, shape, Tensor("INT32", [len(blocks)], data=pack("INT32", blocks)), edges)

    y = rebatch("SPACE_TO_BATCH_ND", x, [batch, *[cells] * len(blocks), depth])
    if is_flat:
        y = step("EXPAND_DIMS", y, [batch, 1, cells, depth], d.parameter([1], []))
    if d.odd(4):
        step("RELU", y, y.shape)
    op = d.pick("CONV_2D", "DEPTHWISE_CONV_2D")
    w = layers.weights(d, y, [depth if op == "CONV_2D" else 1, rows, 3, depth], 0, per_channel=0)
    options = {"depth_multiplier": 1} if op == "DEPTHWISE_CONV_2D" else {}
    z = layers.accumulated(d, y, w, [batch, y.shape[1] - rows + 1, cells - 2, depth])
    node = d.add(op, [y, w, *layers.bias(d, y, w, depth, absent=0.2)], z, padding="VALID", stride_h=1, stride_w=1)
    node.options |= options | {"fused_activation_function": d.usually("NONE", "RELU", times=4)}
    if is_flat:
        z = step("SQUEEZE", z, [batch, cells - 2, depth])
    rebatch("BATCH_TO_SPACE_ND", z, [1, *[(cells - 2) * block] * len(blocks), depth])


def computed_shape(d: Draft, _: str) -> None:
    """An op whose target shape is computed from a tensor's, as in exports with a dynamic batch."""
    x = d.source_of_shape(("INT8", "INT16", "FLOAT32"), [1, 2, 2, 4])
    op, shape = d.pick("RESHAPE", "RESHAPE", "RESIZE_BILINEAR", "TRANSPOSE_CONV"), Tensor("INT32", [4])
    d.graph.nodes.append(Node("SHAPE", [x], [shape], {"out_type": "INT32"}))
    sizes = Tensor("INT32", [2 if op == "RESIZE_BILINEAR" else 4])
    first = d.parameter([1 if op == "RESIZE_BILINEAR" else 0])
    d.graph.nodes.append(Node("SLICE", [shape, first, d.parameter(sizes.shape)], [sizes], {}))
    if d.odd(6):
        d.add("NEG", [shape], Tensor("INT32", [4]))
    if op == "TRANSPOSE_CONV":
        w = layers.weights(d, x, [4, 1, 1, 4], 0, per_channel=0.5)
        d.add(op, [sizes, w, x], d.like(x, x.shape), stride_h=1, stride_w=1)
    elif op == "RESHAPE":
        d.add(op, [x, sizes], d.like(x, x.shape))
    else:
        factors, target = [d.pick(2, 2, 3), 2], Tensor("INT32", [2])
        d.graph.nodes.append(Node("MUL", [sizes, d.parameter(factors)], [target], {}))
        d.add(op, [x, target], d.like(x, [1, 2 * factors[0], 4, 4]))


def odd_quantization(d: Draft, _: str) -> None:
    """Any op of the NPU, with one feature map's scale or zero point at an extreme."""
    op = d.pick(*NPU_OPS.split())
    tflite_models.RECIPES[op](d, op)
    node = d.graph.nodes[-1]
    tensor = d.pick(*(t for t in [*node.inputs, *node.outputs] if t and t.type == node.outputs[0].type))
    scale, zero_point = d.pick((2.0**31, 0), (2.0**32, 0), (0.0, 0), (0.05, -1), (0.05, 1))
    tensor.quantization = Quantization([scale], [zero_point])


def placeholder_sizes(d: Draft, _: str) -> None:
    """An input of dynamic shape, for whose unknown sizes the converter stores 1."""
    op, first = d.pick("ABS", "ADD", "CONCATENATION", "CONCATENATION", "MAXIMUM", "SOFTMAX"), len(d.graph.inputs)
    tflite_models.RECIPES[op](d, op)
    for x in d.graph.inputs[first : first + 1]:
        x.dynamic_axes = [axis for axis in range(x.rank) if d.chance(0.5)]
        x.shape = [1 if axis in x.dynamic_axes else size for axis, size in enumerate(x.shape)]


def dynamic_batch(d: Draft, _: str) -> None:
    """Any recipe, with a first axis that is dynamic whatever size is stored for it."""
    name, inputs, nodes = d.pick(*NPU_OPS.split(), *BATCH_LIMITS * 4), len(d.graph.inputs), len(d.graph.nodes)
    (tflite_models.RECIPES | LIMITS)[name](d, name)
    for tensor in [*d.graph.inputs[inputs : inputs + 1], *(t for node in d.graph.nodes[nodes:] for t in node.outputs)]:
        tensor.dynamic_axes = [0]


def unused_node(d: Draft, _: str) -> None:
    """Any op, with a result that is no graph output, beside one that is."""
    op = d.pick(*tflite_models.RECIPES, *NPU_OPS.split() * 2)
    tflite_models.RECIPES[op](d, op)
    d.unused += d.graph.nodes[-1].outputs
    x = feature_map(d, [1, 4])
    d.add("RELU", [x], d.like(x, x.shape))


BATCH_LIMITS = ["wide_matmul", "wide_softmax", "wide_transpose"]
LIMITS: dict[str, Recipe] = {
    recipe.__name__: recipe
    for recipe in (
        computed_shape,
        deep_arg_max,
        dilated_by_batches,
        dynamic_batch,
        heavy_weights,
        odd_quantization,
        placeholder_sizes,
        unused_node,
        wide_bias,
        wide_matmul,
        wide_mean,
        wide_pool,
        wide_softmax,
        wide_transpose,
    )
}
NPU_OPS = """
    ABS ADD ARG_MAX AVERAGE_POOL_2D BATCH_MATMUL CONCATENATION CONV_2D DEPTHWISE_CONV_2D ELU EXP EXPAND_DIMS
    FULLY_CONNECTED GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG PACK
    PAD PADV2 PRELU QUANTIZE REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RESHAPE RESIZE_BILINEAR
    RESIZE_NEAREST_NEIGHBOR REVERSE_V2 RSQRT SLICE SOFTMAX SPLIT SPLIT_V SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB
    SUM TANH TILE TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK
"""
BIAS = Bias(
    ops=dict.fromkeys([*NPU_OPS.split(), *LIMITS], 1)
    | dict.fromkeys(
        ["RESIZE_BILINEAR", "TRANSPOSE", "dynamic_batch", "unused_node", "odd_quantization", "wide_pool"], 2
    ),
    other_ops=0.1,
    recipes=LIMITS,
    types={"INT8": 12, "INT16": 4, "UINT8": 3, "INT32": 1.5, "FLOAT32": 0.7, "INT64": 0.3, "BOOL": 0.2},
    oddness=0.035,
    large_sizes=(64, 127, 128, 256, 257),
)


PROFILES = [
    Profile(
        name="ethos-u55@5.2",
        requirements=("ethos-u-vela==5.2.0", "ai-edge-litert==2.4.1"),
        suffix=".tflite",
        sets=tflite_models.model_sets(BIAS),
        load_oracle=load_oracle,
        timeout_seconds=2 * TIMEOUT_SECONDS,
    )
]
