"""ONNX's own tests of single ops, which have valid shapes and parameters for every op of the standard."""

from __future__ import annotations

import warnings
from collections import defaultdict
from functools import cache
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from onnx_models import schemas

MOST_BYTES = 100_000
MOST_PARAMETER_ELEMENTS = 8


def with_constant_parameters(model: onnx.ModelProto, values: list[Any]) -> onnx.ModelProto:
    """The tests feed axes, shapes and scales, which exporters store. Made-up values for them would not do."""
    for position, (port, value) in reversed([*enumerate(zip(model.graph.input, values, strict=False))]):
        if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "fiub":
            continue
        is_small = value.size <= MOST_PARAMETER_ELEMENTS
        if (value.dtype.kind == "i" and (position or is_small)) or (position and is_small):
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), port.name))
            del model.graph.input[position]
    return model


@cache
def tests_by_op() -> list[list[bytes]]:
    with warnings.catch_warnings(action="ignore"):  # Some tests overflow on purpose.
        cases = load_model_tests(kind="node")
    groups = defaultdict(list)
    for case in cases:
        if case.model and case.data_sets and len(case.model.graph.node) == 1:
            data = with_constant_parameters(case.model, case.data_sets[0][0]).SerializeToString()
            if len(data) <= MOST_BYTES:
                groups[case.model.graph.node[0].op_type].append(data)
    return [groups[op] for op in sorted(groups)]


def make_model(random: Random) -> onnx.ModelProto:
    """Most are given an opset and IR version that the installed runtime reads."""
    model = onnx.load_from_string(random.choice(random.choice(tests_by_op())))
    model.graph.node[0].name = "node"
    if random.random() < 0.95:
        for opset in model.opset_import:
            opset.version = min(opset.version, schemas.newest_opsets().get(opset.domain, opset.version))
        model.ir_version = max(4, min(model.ir_version, 9))
    return model
