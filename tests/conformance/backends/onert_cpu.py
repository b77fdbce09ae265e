"""onert's cpu backend, through the C API in the Python package's library.

The runtime gives one verdict for a model, so each node of a model that fails is also judged as a
model of its own. A node is supported when that model loads, compiles and runs.
"""

from __future__ import annotations

import ctypes
import importlib.util
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import tflite_models
from harness import ModelSet, NodeTruth, Oracle, Profile, Truth, isolated
from harness.isolation import attempt
from tflite_models import Bias, custom, files, uncommon
from tflite_models.extract import MAX_ELEMENT_BYTES, Extract, element_count, items
from tflite_models.inputs import FILLS, Fill, input_value

RECIPES = uncommon.RECIPES | custom.RECIPES
BIAS = Bias(
    recipes={op: RECIPES[op] for op in ("ONE_HOT", "RANGE", "RANK", "TFLite_Detection_PostProcess")},
    types={"FLOAT32": 10, "INT8": 4, "UINT8": 4, "INT32": 2, "INT16": 1, "INT64": 1, "BOOL": 1},
)
IDENTIFIER = slice(4, 8)
CIRCLE = b"CIR0"
MAX_RANK = 6  # NNFW_MAX_RANK
SPARE_OUTPUT_BYTES = 1 << 18  # For an output that turns out larger than its stored shape.


class TensorInfo(ctypes.Structure):
    _fields_ = [("dtype", ctypes.c_int), ("rank", ctypes.c_int32), ("dims", ctypes.c_int32 * MAX_RANK)]


class Session:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._handle = ctypes.c_void_p()
        library.nnfw_create_session(ctypes.byref(self._handle))

    def call(self, name: str, *arguments: Any) -> None:
        if status := self._library[f"nnfw_{name}"](self._handle, *arguments):
            raise RuntimeError(f"nnfw_{name} gave status {status}")


def start(library: ctypes.CDLL, model: Any, data: bytes) -> Session:
    session = Session(library)
    # The file's extension chooses the loader.
    with tempfile.NamedTemporaryFile(suffix=".circle" if data[IDENTIFIER] == CIRCLE else ".tflite") as file:
        file.write(data)
        file.flush()
        session.call("load_model_from_file", file.name.encode())
    session.call("set_available_backends", b"cpu")
    graph = model.subgraphs[0]
    for position, index in enumerate(items(graph.inputs)):
        # A caller must give the open sizes. These are the stored ones.
        if -1 in items(graph.tensors[index].shapeSignature):
            shape = items(graph.tensors[index].shape)
            info = TensorInfo(0, len(shape), tuple(shape[:MAX_RANK]))
            session.call("set_input_tensorinfo", position, ctypes.byref(info))
    session.call("prepare")
    return session


def run(library: ctypes.CDLL, model: Any, data: bytes, fill: Fill) -> None:
    session = start(library, model, data)
    graph = model.subgraphs[0]
    buffers = []
    for position, index in enumerate(items(graph.inputs)):
        value = input_value(model, index, fill)
        size = MAX_ELEMENT_BYTES * max(1, element_count(graph.tensors[index]))
        buffers.append(ctypes.create_string_buffer(b"" if value is None else value.tobytes(), size))
        session.call("set_input", position, 0, buffers[-1], ctypes.c_size_t(size))
    for position, index in enumerate(items(graph.outputs)):
        size = MAX_ELEMENT_BYTES * element_count(graph.tensors[index]) + SPARE_OUTPUT_BYTES
        buffers.append(ctypes.create_string_buffer(size))
        session.call("set_output", position, 0, buffers[-1], ctypes.c_size_t(size))
    session.call("run")
    session.call("close_session")


def outcome(library: ctypes.CDLL, model: Any, data: bytes) -> Truth:
    """Each attempt has a process of its own, since the runtime crashes on much and prints its reasons."""
    for fill in FILLS:
        result = isolated(partial(run, library, model, data, fill), timeout_seconds=30)
        if not result.error:
            return Truth()
        error = f"{result.log} {result.error}".strip()
        if not result.crashed and "nnfw_run" not in result.error:
            return Truth(starts=False, error=error)
    if isolated(lambda: bool(start(library, model, data))).error:
        return Truth(starts=False, error=error)
    return Truth(runs=False, error=error)


def is_circle_only(model: Any, op: Any) -> bool:
    code = model.operatorCodes[op.opcodeIndex]
    return bool(min(code.builtinCode, code.deprecatedBuiltinCode) < 0)


def cut_out(model: Any, graph: int, op: Any, identifier: bytes) -> tuple[Any, bytes]:
    extract = Extract(model, graph, op, feeds_constants=False).model
    data = bytearray(files.serialize(extract))
    data[IDENTIFIER] = identifier
    return extract, bytes(data)


def is_owed_to_cutting(whole: Truth, alone: Truth) -> bool:
    """Cutting fixes shapes that were computed at run time, and makes every result an output of the model."""
    return (whole.starts and not alone.starts) or (alone.starts and "dimension is unspecified" in alone.error)


def judge_nodes_alone(library: ctypes.CDLL, model: Any, identifier: bytes, whole: Truth) -> list[NodeTruth]:
    jobs = {}
    for graph, index, name, op in files.operators(model):
        # TFLite's schema cannot write Circle's own ops. A node with a dangling index cannot be cut out either.
        if not is_circle_only(model, op):
            with suppress(IndexError):
                jobs[graph, index, name] = cut_out(model, graph, op, identifier)
    # Most nodes of a large model run, and a process for each would cost more than they do.
    errors = isolated(lambda: [attempt(partial(run, library, *job, FILLS[0]))[1] for job in jobs.values()]).value
    nodes = []
    for position, (node, job) in enumerate(jobs.items()):
        alone = Truth() if errors and not errors[position] else outcome(library, *job)
        if not is_owed_to_cutting(whole, alone):
            nodes.append(NodeTruth(*node, not alone.fails, alone.error))
    return nodes


def judge(library: ctypes.CDLL, path: Path) -> Truth:
    data = path.read_bytes()
    model = files.parse(data)
    whole = outcome(library, model, data)
    if not whole.fails:
        return Truth([NodeTruth(graph, index, name, True) for graph, index, name, _ in files.operators(model)])
    with suppress(IndexError):  # From a dangling operator code.
        return replace(whole, nodes=judge_nodes_alone(library, model, data[IDENTIFIER], whole))
    return whole


def load_oracle() -> Oracle:
    files.schema()
    package = importlib.util.find_spec("onert")
    assert package and package.origin
    return partial(judge, ctypes.CDLL(str(Path(package.origin).parent / "native/libonert.so")))


def generate_circle(random: Random) -> bytes:
    """Circle's schema extends TFLite's, so the identifier alone makes a Circle file."""
    data = bytearray(tflite_models.generate(random, BIAS))
    data[IDENTIFIER] = CIRCLE
    return bytes(data)


PROFILES = [
    Profile(
        name="onert-cpu@0.2",
        requirements=("onert==0.2.0.dev250922", "ai-edge-litert==2.4.1"),
        suffix=".tflite",
        other_suffixes=(".circle",),
        sets=tflite_models.model_sets(BIAS) | {"circle": ModelSet(generate_circle, share=0.25)},
        load_oracle=load_oracle,
        timeout_seconds=600,
    )
]
