"""TFLite Micro's reference kernels, as the Python package registers them.

The interpreter stops at the first node that it cannot run, so each node of a model that fails is
also judged as a model of its own. A node is supported when that model allocates and invokes.
"""

from __future__ import annotations

import importlib
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth, isolated
from harness.isolation import attempt
from tflite_models import Bias, Draft, Recipe, custom, files
from tflite_models.extract import MAX_ELEMENT_BYTES, Extract, element_count, items
from tflite_models.inputs import FILLS, Fill, input_value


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
# These fail on some constants, so a node that is judged alone has all its operands fed.
NEED_POSITIVE_OPERANDS = {"DIV", "FLOOR_DIV", "RSQRT"}
# This op ends an invocation early, with an error status, until it has been called cycles_max times.
SKIPS_INVOCATIONS = {"CIRCULAR_BUFFER": 16}
SPARE_ARENA_BYTES = 1 << 20
ARENA_STEP = 16


def start(runtime: Any, model: Any, data: bytes) -> Any:
    elements = sum(element_count(tensor) for graph in model.subgraphs for tensor in graph.tensors or [])
    return runtime.Interpreter.from_bytes(data, arena_size=SPARE_ARENA_BYTES + 2 * MAX_ELEMENT_BYTES * elements)


def invoke(runtime: Any, model: Any, data: bytes, fill: Fill) -> None:
    interpreter = start(runtime, model, data)
    for position, index in enumerate(items(model.subgraphs[0].inputs)):
        # The wrapper cannot set rarer types, or empty tensors. Such an input keeps what the arena holds.
        if (value := input_value(model, index, fill)) is not None:
            with suppress(ValueError):
                details = interpreter.get_input_details(position)
                interpreter.set_input(value.view(details["dtype"]).reshape(details["shape"]), position)
    for _ in range(sum(SKIPS_INVOCATIONS.get(name, 0) for _, _, name, _ in files.operators(model))):
        with suppress(RuntimeError):
            interpreter.invoke()
            return
    interpreter.invoke()


def outcome(runtime: Any, model: Any, data: bytes) -> Truth:
    """Each attempt has a process of its own, since the runtime aborts on much and prints its reasons."""
    for fill in FILLS:
        result = isolated(partial(invoke, runtime, model, data, fill))
        if not result.error:
            return Truth()
        error = f"{result.log} {result.error}".strip()
        if "failed to allocate" in result.error or result.error == "SIGALRM":
            return Truth(starts=False, error=error)
    return Truth(runs=False, error=error)


def least_arena(runtime: Any, model: Any, data: bytes) -> int | None:
    """The runtime reports what it holds in the end, but it may need more on the way there."""

    def fits(steps: int) -> bool:
        return not isolated(lambda: bool(runtime.Interpreter.from_bytes(data, arena_size=steps * ARENA_STEP))).error

    report = isolated(lambda: start(runtime, model, data).print_allocations())
    if not (held := re.search(r"Arena allocation total (\d+)", report.log)):
        return None
    too_few, stride = (int(held[1]) - 1) // ARENA_STEP, 1
    while not fits(too_few + stride):
        too_few, stride = too_few + stride, 2 * stride
    while stride := stride // 2:
        too_few += 0 if fits(too_few + stride) else stride
    return (too_few + 1) * ARENA_STEP


def judge_nodes_alone(runtime: Any, model: Any) -> list[NodeTruth]:
    operators = list(files.operators(model))
    extracts = [Extract(model, graph, op, name in NEED_POSITIVE_OPERANDS).model for graph, _, name, op in operators]
    jobs = [(extract, files.serialize(extract)) for extract in extracts]
    # Most nodes of a large model run, and a process for each would cost more than they do.
    errors = isolated(lambda: [attempt(partial(invoke, runtime, *job, FILLS[0]))[1] for job in jobs]).value
    nodes = []
    for position, (graph, index, name, _) in enumerate(operators):
        alone = Truth() if errors and not errors[position] else outcome(runtime, *jobs[position])
        nodes.append(NodeTruth(graph, index, name, not alone.fails, alone.error))
    return nodes


def judge(runtime: Any, path: Path) -> Truth:
    model = files.read(path)
    whole = outcome(runtime, model, path.read_bytes())
    if whole.fails:
        return replace(whole, nodes=judge_nodes_alone(runtime, model))
    nodes = [NodeTruth(graph, index, name, True) for graph, index, name, _ in files.operators(model)]
    return Truth(nodes, arena=least_arena(runtime, model, path.read_bytes()))


def load_oracle() -> Oracle:
    files.schema()
    return partial(judge, importlib.import_module("tflite_micro.python.tflite_micro.runtime"))


PROFILES = [
    Profile(
        name="tflite-micro@2026.10",
        requirements=("tflite-micro==0.dev20261023182759", "ai-edge-litert==2.4.1"),
        suffix=".tflite",
        sets=tflite_models.model_sets(BIAS),
        load_oracle=load_oracle,
        timeout_seconds=600,
    )
]
