"""TFLite Micro's reference kernels, as the Python package registers them.

The interpreter stops at the first node that it cannot run, so each node is judged as a model of
its own. A node is supported when that model allocates and invokes.
"""

from __future__ import annotations

import importlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth, isolated
from tflite_models import Bias, Draft, Recipe, custom, files
from tflite_models.extract import MAX_ELEMENT_BYTES, Extract, element_count
from tflite_models.graph import STRUCT_CODES


def with_stale_shapes(recipe: Recipe, d: Draft, op: str) -> None:
    """Converters store 1 for a size that is decided at run time, and this runtime never resizes."""
    recipe(d, op)
    outputs = d.graph.nodes[-1].outputs
    if outputs and outputs[0].shape and d.odd():
        stale = d.random.randrange(outputs[0].rank)
        outputs[0].shape = [1 if axis == stale else size for axis, size in enumerate(outputs[0].shape)]
        outputs[0].dynamic_axes = [stale]


RECIPES = tflite_models.RECIPES | custom.RECIPES
BIAS = Bias(
    ops=dict.fromkeys(custom.RECIPES, 0.6) | {"SVDF": 2, "UNIDIRECTIONAL_SEQUENCE_LSTM": 2},
    recipes={op: partial(with_stale_shapes, recipe) for op, recipe in RECIPES.items()},
    types={"FLOAT32": 6, "INT8": 8, "INT16": 4, "INT32": 2, "UINT8": 1, "INT64": 1, "BOOL": 1},
    large_sizes=(64, 255, 256, 1024),
)
# Inputs hold zeros, which are valid indices and axes. These ops need positive numbers instead,
NEED_POSITIVE_INPUTS = {"BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND"}
# and these fail on some constants too, so all their operands are fed.
NEED_POSITIVE_OPERANDS = {"DIV", "FLOOR_DIV", "RSQRT"}
# This op ends an invocation early, with an error status, until it has been called cycles_max times.
SKIPS_INVOCATIONS = {"CIRCULAR_BUFFER": 16}
SPARE_ARENA_BYTES = 1 << 24


def positive_value(details: dict[str, Any]) -> int:
    """One step above the zero point, or else the largest 8-bit value that is not the zero point."""
    zero_points = details["quantization_parameters"]["zero_points"]
    return min(int(zero_points[0]) + 1, 127) if len(zero_points) else 1


def feed(interpreter: Any, extract: Extract, op: str) -> None:
    import numpy

    for index, sample in enumerate(extract.samples):
        # The wrapper cannot set rarer types, or empty tensors. Such an input keeps what the arena holds.
        if files.enum_names("TensorType")[extract.graph.tensors[extract.graph.inputs[index]].type] not in STRUCT_CODES:
            continue
        with suppress(ValueError):
            details = interpreter.get_input_details(index)
            value = positive_value(details) if op in NEED_POSITIVE_INPUTS | NEED_POSITIVE_OPERANDS else 0
            array = numpy.full(details["shape"], value).astype(details["dtype"])
            if sample:
                array = numpy.frombuffer(sample, details["dtype"]).reshape(details["shape"])
            interpreter.set_input(array, index)


def run(runtime: Any, extract: Extract, model: bytes, op: str) -> None:
    elements = sum(element_count(tensor) for graph in extract.model.subgraphs for tensor in graph.tensors)
    arena_size = SPARE_ARENA_BYTES + 2 * MAX_ELEMENT_BYTES * elements
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=arena_size)
    feed(interpreter, extract, op)
    for _ in range(SKIPS_INVOCATIONS.get(op, 0)):
        with suppress(RuntimeError):
            interpreter.invoke()
            return
    interpreter.invoke()


def judge(runtime: Any, path: Path) -> Truth:
    model, nodes = files.read(path), []
    if any(buffer.offset > 1 for buffer in model.buffers or []):
        raise ValueError("weights lie outside the FlatBuffer: the runtime runs without them and reports nothing")
    for graph, index, name, op in files.operators(model):
        extract = Extract(model, graph, op, feeds_constants=name in NEED_POSITIVE_OPERANDS)
        outcome = isolated(partial(run, runtime, extract, files.serialize(extract.model), name))
        nodes.append(NodeTruth(graph, index, name, not outcome.error, f"{outcome.log} {outcome.error}".strip()))
    return Truth(nodes)


def load_oracle() -> Oracle:
    files.schema()
    return partial(judge, importlib.import_module("tflite_micro.python.tflite_micro.runtime"))


def generate(random: Random) -> bytes:
    return tflite_models.generate(random, BIAS)


PROFILES = [
    Profile(
        name="tflite-micro@2026.10",
        requirements=("tflite-micro==0.dev20261023182759", "ai-edge-litert==2.4.1"),
        suffix=".tflite",
        generate=generate,
        load_oracle=load_oracle,
        timeout_seconds=600,
    )
]
