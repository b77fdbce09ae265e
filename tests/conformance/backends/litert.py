"""The TensorFlow Lite and LiteRT Python interpreters, with their default settings.

Every node of a model that runs is supported, whether a built-in kernel or the default delegate computes it.
"""

from __future__ import annotations

import importlib
from functools import partial
from pathlib import Path
from typing import Any

import tflite_models
from harness import NodeTruth, Oracle, Profile, Truth
from tflite_models import Bias, Recipe, custom, files, recurrent, stablehlo, tables, uncommon

from backends.xnnpack import LITERT, try_inputs

TENSORFLOW_RELEASES = ("2.15.1", "2.16.2", "2.17.1", "2.18.1", "2.19.1")
RECIPES: dict[str, Recipe] = {
    **recurrent.RECIPES,
    **stablehlo.RECIPES,
    **tables.RECIPES,
    **uncommon.RECIPES,
    "TFLite_Detection_PostProcess": custom.detection,
}
BIAS = Bias(ops=dict.fromkeys(RECIPES, 0.5), recipes=RECIPES)


def judge(lite: Any, path: Path) -> Truth:
    def start() -> Any:
        interpreter = lite.Interpreter(str(path))
        interpreter.allocate_tensors()
        return interpreter

    model = files.read(path)
    try:
        start()
    except (ValueError, RuntimeError, MemoryError, IndexError) as error:
        return Truth(starts=False, error=str(error))
    runs, message = try_inputs(model, start)
    if not runs:
        return Truth(runs=runs, error=message)
    return Truth(
        [NodeTruth(graph, index, name, True) for graph, index, name, _ in files.operators(model) if graph == 0]
    )


def load_oracle(interpreter_module: str) -> Oracle:
    files.schema()
    return partial(judge, importlib.import_module(interpreter_module))


def profile(name: str, interpreter_module: str, *requirements: str) -> Profile:
    sets = tflite_models.model_sets(BIAS)
    return Profile(name, (*requirements, LITERT), ".tflite", sets, partial(load_oracle, interpreter_module))


PROFILES = [
    profile("litert@2.4", "ai_edge_litert.interpreter"),
    profile("tflite@2.14", "tflite_runtime.interpreter", "tflite-runtime==2.14.0", "numpy<2"),
    *(
        profile(
            f"tflite@{release.rpartition('.')[0]}", "tensorflow.lite.python.interpreter", f"tensorflow-cpu=={release}"
        )
        for release in TENSORFLOW_RELEASES
    ),
]
