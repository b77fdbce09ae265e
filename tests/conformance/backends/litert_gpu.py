"""LiteRT's CompiledModel, asked for the GPU and the CPU, with its WebGPU accelerator on a software Vulkan device.

Each model is compiled twice. The first time, a debugging variable makes the accelerator name each node that it chose
and then leave it alone. The second time is with the default settings, and the model is run.
"""

from __future__ import annotations

import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth
from tflite_models import Bias, files
from tflite_models.draft import usual_types
from tflite_models.extract import element_count, items
from tflite_models.inputs import FILLS, has_fixed_sizes, input_value

from backends import xnnpack

KNOWN_OPS = """
    ABS ADD ADD_N ARG_MAX ATAN2 AVERAGE_POOL_2D BATCH_MATMUL BITCAST BITWISE_XOR CAST CEIL CONCATENATION CONV_2D COS
    CUMSUM DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE DIV DYNAMIC_UPDATE_SLICE ELU EMBEDDING_LOOKUP EQUAL EXP FLOOR
    FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GELU GREATER GREATER_EQUAL HARD_SWISH LEAKY_RELU LESS LESS_EQUAL LOG
    LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC LSTM MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG NOT_EQUAL
    ONE_HOT PACK PAD PADV2 POW PRELU QUANTIZE REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6
    RELU_0_TO_1 RELU_N1_TO_1 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 RIGHT_SHIFT ROUND RSQRT SELECT
    SELECT_V2 SIGN SIN SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE STRIDED_SLICE SUB SUM
    TANH TILE TOPK_V2 TRANSPOSE TRANSPOSE_CONV UNPACK
"""
RECIPES = {op: xnnpack.RECIPES[op] for op in ("Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D")}
BIAS = Bias(
    ops=dict.fromkeys([*KNOWN_OPS.split(), *RECIPES], 1.0),
    other_ops=0.25,
    recipes=RECIPES,
    types=usual_types() | {"FLOAT32": 16, "FLOAT16": 1},
)
LARGEST_HALF = 65504
TOLERANCE = 0.05  # Of the largest result.
EXCLUDE = "LITERT_GPU_DEBUG_EXCLUDE_NODES"
COMPLAINT = re.compile(r"^(?:ERROR:|E\d{4} .*?\]) (?!Following operations)(.*)", re.MULTILINE)


@dataclass
class Attempt:
    log: str = ""
    error: str = ""

    def complaints(self) -> str:
        return " ".join([*COMPLAINT.findall(self.log), self.error]).strip()


@contextmanager
def attempting() -> Iterator[Attempt]:
    """Keeps the runtime's error and what it logged. The harness gives each worker a file as its standard error."""
    attempt, log = Attempt(), sys.stderr.fileno()
    start = os.fstat(log).st_size
    try:
        yield attempt
    except (RuntimeError, ValueError) as error:
        attempt.error = str(error)
    attempt.log = os.pread(log, os.fstat(log).st_size - start, start).decode(errors="replace")


@cache
def environment() -> Any:
    """One for all the models of a process: to open the device costs more than to compile a small model."""
    from ai_edge_litert import environment as module

    folder = str(Path(module.__file__).parent)
    return module.Environment.create(options=module.EnvironmentOptions(runtime_path=folder))


def compile_model(path: Path, on_gpu: bool = True) -> Any:
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator as Hardware

    return CompiledModel.from_file(str(path), Hardware.GPU | Hardware.CPU if on_gpu else Hardware.CPU, environment())


def placements(model: Any, path: Path) -> list[NodeTruth]:
    """Empty if the model fails before the accelerator has seen it."""
    indices = range(max((index + 1 for _, index, _, _ in files.operators(model)), default=1))
    with patch.dict(os.environ, {EXCLUDE: ",".join(map(str, indices))}), attempting() as attempt:
        compile_model(path)
    if "Unable to preview" in attempt.log:  # The graph has a cycle.
        return []
    choices = [set(map(int, re.findall(r"Excluding node (\d+)", part))) for part in attempt.log.split(EXCLUDE)[1:]]
    if not choices and "Failed to modify graph" in attempt.error and "ERROR" not in attempt.log:
        choices = [set()]  # A tensor has a dynamic size. The runtime says so only once in a process.
    # The log does not name the graphs. And a composite op's graph is offered only because the op was excluded.
    if len(choices) < len(model.subgraphs) or any(
        op == "STABLEHLO_COMPOSITE" for _, _, op, _ in files.operators(model)
    ):
        choices = choices[:1]
    return [
        NodeTruth(graph, index, op, index in choices[graph], " ".join(re.findall(rf"^{op}: .*", attempt.log, re.M)))
        for graph, index, op, _ in files.operators(model)
        if graph < len(choices)
    ]


def run(model: Any, compiled: Any, value_of: Callable[[Any, int], Any]) -> list[Any]:
    """Runs the first signature on the bytes that `value_of` gives for each input tensor. Returns the output buffers."""
    inputs, outputs = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
    if not model.signatureDefs or model.signatureDefs[0].subgraphIndex == 0:
        for index, buffer in zip(items(model.subgraphs[0].inputs), inputs, strict=False):
            if (value := value_of(model, index)) is not None:
                buffer.write(value)
    compiled.run_by_index(0, inputs, outputs)
    return list(outputs)


def varied_value(model: Any, index: int) -> Any:
    """Floats that half precision, which the GPU computes in, holds exactly."""
    import numpy

    tensor = model.subgraphs[0].tensors[index]
    if files.enum_names("TensorType")[tensor.type] != "FLOAT32":
        return input_value(model, index, FILLS[1])
    steps = numpy.random.default_rng(index).integers(-8, 9, element_count(tensor))
    return (steps / 4).astype("float32").view("uint8")


def agrees_with_cpu(model: Any, path: Path, compiled: Any) -> bool | None:
    """Only of one float32 op, with the nodes that unpack its weights: rounding would blur any other comparison."""
    import numpy

    graph = model.subgraphs[0]
    results = [graph.tensors[index] for index in items(graph.outputs)]
    op_count = sum(op not in xnnpack.UNPACKERS for _, _, op, _ in files.operators(model))
    if op_count != 1 or not results or files.enum_names("TensorType")[results[0].type] != "FLOAT32":
        return None
    # The CPU is no measure where it leaves out a fused TANH, or where the values are taken for indices.
    tanh = files.enum_values("ActivationFunctionType")["TANH"]
    for _, _, name, op in files.operators(model):
        if name == "MaxUnpooling2D" or getattr(op.builtinOptions, "fusedActivationFunction", None) == tanh:
            return None
    with attempting():
        wanted, got = (
            run(model, each, varied_value)[0].read(element_count(results[0]), numpy.float32)
            for each in (compile_model(path, on_gpu=False), compiled)
        )
        fits = numpy.abs(wanted) < LARGEST_HALF / 4
        if fits.all() and fits.size:
            return bool(numpy.abs(got - wanted).max() <= TOLERANCE * max(1, numpy.abs(wanted).max()))
    return None


def judge(path: Path) -> Truth:
    model = files.read(path)
    nodes = placements(model, path)
    # If it fails, the nodes that the accelerator chose do not run there, and the log does not tell which is to blame.
    refused = [node for node in nodes if not node.supported]
    for fill in FILLS:
        with attempting() as start:
            compiled = compile_model(path)
        if start.error:
            return Truth(refused, starts=False, error=start.complaints())
        with attempting() as attempt:
            run(model, compiled, partial(input_value, fill=fill))
        if attempt.error:
            continue
        # WebGPU skips a shader that does not compile, and the run is still said to succeed.
        if "Validation error" in start.log + attempt.log:
            return Truth(nodes, error=start.complaints() + attempt.complaints(), correct=False)
        return Truth(nodes, correct=agrees_with_cpu(model, path, compiled) if refused != nodes else None)
    return Truth(refused, runs=False if has_fixed_sizes(model) else None, error=attempt.complaints())


def load_oracle() -> Oracle:
    files.schema()
    importlib.import_module("ai_edge_litert.compiled_model")
    return judge


PROFILES = [
    Profile(
        name="litert-gpu@2.4",
        requirements=("ai-edge-litert==2.4.1",),
        suffix=".tflite",
        sets=tflite_models.model_sets(BIAS),
        load_oracle=load_oracle,
        conda_packages=("mesa-lavapipe=26.2", "libvulkan-loader"),
        environment={
            "VK_ICD_FILENAMES": "{conda}/share/vulkan/icd.d/lvp_icd.x86_64.json",
            "LD_LIBRARY_PATH": "{conda}/lib",
            "MESA_SHADER_CACHE_DIR": "{conda}/shader-cache",
            "GALLIVM_PERF": "nopt",  # Each shader runs once, so to optimise it is a loss.
        },
    )
]
