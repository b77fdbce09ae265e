"""ONNX Runtime's CPU provider, with its default settings: a session is created, and run on made-up inputs.

All nodes of a model that runs are supported. Of one that fails, the runtime names at most one node.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from harness import ModelFiles, ModelSet, NodeTruth, Oracle, Profile, Truth, isolated

NO_KERNEL = re.compile(
    r"Could not find an implementation for \S+ node with name '(.+?)'|find kernel for \S+ \(node:'(.+?)'"
)
# The kernel gives up whatever its operands hold.
NOT_IMPLEMENTED = re.compile(r"NOT_IMPLEMENTED")
# The model is not to blame: the machine lacks a locale, or the Python binding cannot pass a type.
HOST_FAULT = re.compile(r"Failed to construct locale")
BINDING_FAULT = re.compile(r"No corresponding Numpy type|Numpy_type \d+ can't be converted")
SIZE = re.compile(r"(?<=[{,])\d{1,4}(?=[,}])")
INDEX = re.compile(r"(?<=idx=)\d+")
LARGEST_SIZE = 4096
VERSIONS = [
    *("1.17.3", "1.18.1", "1.19.2", "1.20.1", "1.21.1", "1.22.1", "1.23.2", "1.24.4"),
    *("1.25.1", "1.26.0", "1.27.0", "1.28.0", "1.29.0", "1.30.0", "1.31.1", "1.32.0"),
]
ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1"}


def session_options() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return options


def errors_of_runs(session: Any, feeds: list[dict[str, Any]]) -> list[str]:
    """Empty if any run succeeds."""
    errors = []
    for feed in feeds:
        try:
            session.run(None, feed)
        except Exception as error:  # The runtime's errors share no narrower base class.
            errors.append(str(error))
        else:
            return []
    return errors


def errors_of_isolated_runs(session: Any, feeds: list[dict[str, Any]]) -> list[str]:
    """Each run has its own process, since a kernel may abort on one shape only, such as an empty sequence."""
    errors = []
    for feed in feeds:
        result = isolated(partial(errors_of_runs, session, [feed]))
        if result.value == []:
            return []
        errors += result.value or [result.error]
        if result.error == "SIGALRM":
            break
    return errors


def run(session: Any, model: Any, may_fork: bool = True) -> tuple[bool | None, str]:
    """Returns Truth's `runs` and `error`."""
    from onnx_models import inputs

    try:
        feeds = [*inputs.feeds(model)]
    except Exception as error:
        return None, f"no inputs can be made up: {error}"
    errors_of = errors_of_isolated_runs if may_fork and inputs.has_open_sizes(model) else errors_of_runs
    errors = errors_of(session, feeds)
    if errors and inputs.has_open_sizes(model) and not inputs.has_open_ranks(model):
        # The model may need just one size, which a weight has or the complaint about the others names.
        sizes = {*map(int, SIZE.findall(errors[0])), *(size for w in model.graph.initializer for size in w.dims)}
        sizes |= {int(index) + 1 for index in INDEX.findall(errors[0])}
        further = [*inputs.feeds_of_sizes(model, sorted(size for size in sizes if 0 < size <= LARGEST_SIZE))]
        errors = errors if not further or errors_of(session, further) else []
    if not errors or any(map(BINDING_FAULT.search, errors)):
        return True, ""
    is_guesswork = inputs.has_open_ranks(model) or inputs.feeds_parameters(model)
    return (None if is_guesswork and not all(map(NOT_IMPLEMENTED.search, errors)) else False), errors[0]


def refused_node(model: Any, error: str) -> list[NodeTruth]:
    named = NO_KERNEL.search(error)
    nodes = [(i, node) for i, node in enumerate(model.graph.node) if named and node.name in named.groups()]
    return [NodeTruth(0, index, node.op_type, False, error) for index, node in nodes if len(nodes) == 1]


def judge(path: Path) -> Truth:
    import onnx
    import onnxruntime

    model = onnx.load(path, load_external_data=False)
    try:
        session = onnxruntime.InferenceSession(
            str(path), session_options(), providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:
        if HOST_FAULT.search(str(error)):
            return Truth(runs=None, error=str(error))
        return Truth(refused_node(model, str(error)), starts=False, error=str(error))
    runs, message = run(session, model)
    nodes = [NodeTruth(0, index, node.op_type, True) for index, node in enumerate(model.graph.node)]
    return Truth(nodes if runs else [], runs=runs, error=message)


def load_oracle() -> Oracle:
    import onnx_models.inputs  # noqa: F401 - before the fork, so that it is imported once.
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    return judge


def generate(kind: str, random: Random) -> ModelFiles:
    import onnx_models

    make: Callable[[Random], ModelFiles] = getattr(onnx_models, f"{kind}_model")
    return make(random)


def model_sets(share: float) -> dict[str, ModelSet]:
    shares = {"small": 0.5, "operator": 0.5, "large": 0.1, "edited": 0.25}
    return {kind: ModelSet(partial(generate, kind), share * own) for kind, own in shares.items()}


def profile(version: str) -> Profile:
    """The releases between the oldest and the newest differ little, and get fewer models."""
    requirements = (f"onnxruntime=={version}", "onnx==1.24.0", *(["numpy<2"] if version < "1.19" else []))
    sets = model_sets(1 if version in (VERSIONS[0], VERSIONS[-1]) else 0.1)
    name = f"onnxruntime-cpu@{version.rpartition('.')[0]}"
    return Profile(name, requirements, ".onnx", sets, load_oracle, environment=ENVIRONMENT)


PROFILES = [*map(profile, VERSIONS)]
