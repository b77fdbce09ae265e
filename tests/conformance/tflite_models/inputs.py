"""Values to feed a model with, so that it fails on all of them only if it fails on every input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tflite_models import files
from tflite_models.extract import element_count, items, samples
from tflite_models.graph import STRUCT_CODES

Fill = Callable[[Any], Any]  # From an array of positions, the elements there, in steps above the zero point.


def uniform(steps: int) -> Fill:
    return lambda positions: 0 * positions + steps


# Zeros are valid indices and axes. Divisors and block sizes need more, an ARG_MAX gives 0 unless its input rises, and
# the size that a WHERE stores is right for one hit.
FILLS: tuple[Fill, ...] = (
    *map(uniform, (0, 1, 100)),
    lambda positions: 1 + positions * 99 // len(positions),
    lambda positions: 1 * (positions == 0),
)


def input_value(model: Any, index: int, fill: Fill, use_sample: bool = True) -> Any:
    """The bytes for a tensor of the main graph: its sample if the file has one. None if it needs none."""
    import numpy

    tensor = model.subgraphs[0].tensors[index]
    code = STRUCT_CODES.get(files.enum_names("TensorType").get(tensor.type, ""))
    stored = model.buffers[tensor.buffer].data
    if not code or not element_count(tensor) or (stored is not None and len(stored)):
        return None
    elements = fill(numpy.arange(element_count(tensor)))
    if elements.any() and tensor.quantization and (zero_points := items(tensor.quantization.zeroPoint)):
        elements = numpy.minimum(zero_points[0] + elements, 255 if code == "B" else 127)
    value = elements.astype(code).view("uint8")
    sample = samples(model).get(index, b"")
    return files.as_vector(sample) if use_sample and len(sample) == len(value) else value


def has_fixed_sizes(model: Any) -> bool:
    """If not, a run may fail only because the inputs still have the converter's placeholder sizes."""
    graph = model.subgraphs[0]
    return all(-1 not in items(graph.tensors[index].shapeSignature) for index in items(graph.inputs))
