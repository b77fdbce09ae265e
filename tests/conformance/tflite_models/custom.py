"""Recipes for custom ops: detection post-processing, and those that come with TFLite Micro."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tflite_models import files
from tflite_models.draft import NUMERIC, Draft, Recipe
from tflite_models.graph import Tensor, pack

Operand = tuple[str, list[int]]  # An element type and a shape.


def varied(d: Draft, operand: Operand) -> Tensor:
    element, shape = operand
    return Tensor(d.usually(element, *NUMERIC, "UINT32"), d.usually(shape, [1, *shape]))


def add_varied(d: Draft, op: str, inputs: Sequence[Operand], outputs: Sequence[Operand], /, **options: Any) -> None:
    fed = [varied(d, operand) for operand in inputs]
    d.graph.inputs += fed
    d.add(op, fed, *(varied(d, operand) for operand in outputs), **options)


@dataclass(frozen=True)
class Signature:
    """An op whose kernel takes one type and one rank for each operand."""

    inputs: list[Operand]
    outputs: list[Operand]
    options: dict[str, int] = field(default_factory=dict)


CHANNELS = [4]
SMOOTHING = "alternate_one_minus_smoothing alternate_smoothing min_signal_remaining one_minus_smoothing smoothing"
SIGNATURES = {
    "BasicClassifier": Signature([("INT32", [8]), ("INT32", [2]), ("INT32", [2])], [("BOOL", [2]), ("INT32", [2])]),
    "SignalDelay": Signature([("INT16", [2, 8])], [("INT16", [2, 8])], {"delay_length": 3}),
    "SignalEnergy": Signature([("INT16", [8])], [("UINT32", CHANNELS)], {"end_index": 4, "start_index": 0}),
    "SignalFftAutoScale": Signature([("INT16", [8])], [("INT16", [8]), ("INT32", [])]),
    "SignalFilterBank": Signature(
        [("UINT32", [16]), *[("INT16", [16])] * 2, *[("INT16", [5])] * 3], [("UINT64", CHANNELS)], {"num_channels": 4}
    ),
    "SignalFilterBankLog": Signature(
        [("UINT32", CHANNELS)], [("INT16", CHANNELS)], {"input_correction_bits": 3, "output_scale": 64}
    ),
    "SignalFilterBankSpectralSubtraction": Signature(
        [("UINT32", CHANNELS)],
        [("UINT32", CHANNELS)] * 2,
        dict.fromkeys(SMOOTHING.split(), 100)
        | {"clamping": False, "num_channels": 4, "smoothing_bits": 10, "spectral_subtraction_bits": 14},
    ),
    "SignalFilterBankSquareRoot": Signature([("UINT64", CHANNELS), ("INT32", [])], [("UINT32", CHANNELS)]),
    "SignalPCAN": Signature([*[("UINT32", CHANNELS)] * 2, ("INT16", [125])], [("UINT32", CHANNELS)], {"snr_shift": 6}),
    "SignalStacker": Signature(
        [("INT16", CHANNELS)],
        [("INT16", [8]), ("BOOL", [])],
        {"num_channels": 4, "stacker_left_context": 1, "stacker_right_context": 0, "stacker_step": 1},
    ),
    "SignalWindow": Signature([("INT16", [2, 8]), ("INT16", [8])], [("INT16", [2, 8])], {"shift": 12}),
}


def fixed_signature(d: Draft, op: str) -> None:
    signature = SIGNATURES[op]
    add_varied(d, op, signature.inputs, signature.outputs, **signature.options)


def sample_type(d: Draft) -> tuple[str, int]:
    """An element type, and the value of the option T, which usually names it."""
    element = d.usually(d.pick("FLOAT32", "INT16", "INT32"), "INT8")
    return element, files.enum_values("TensorType")[d.usually(element, "FLOAT32", "INT16")]


def fft(d: Draft, op: str) -> None:
    (element, code), length = sample_type(d), d.pick(16, 32, 64)
    samples = d.usually(length, length - 4, length + 4, times=4) if op == "SignalRfft" else length
    signal, spectrum = [(element, [2, samples])], [(element, [2, length + 2])]
    inputs, outputs = (signal, spectrum) if op == "SignalRfft" else (spectrum, signal)
    add_varied(d, op, inputs, outputs, T=code, fft_length=length)


def overlap_add(d: Draft, op: str) -> None:
    element, code = sample_type(d)
    add_varied(d, op, [(element, [3, 8])], [(element, [12])], T=code, frame_step=4)


def framer(d: Draft, op: str) -> None:
    samples = d.usually(d.pick(4, 8), 3, 6, times=4)
    outputs: list[Operand] = [("INT16", [math.ceil(samples / 4), 8]), ("BOOL", [])]
    add_varied(d, op, [("INT16", [samples])], outputs, frame_size=8, frame_step=4, prefill=d.chance(0.5))


def circular_buffer(d: Draft, op: str) -> None:
    x = d.input(d.usually("INT8", *NUMERIC, times=3), [1, d.usually(1, 2, times=2), 2, 4])
    outputs = [d.like(x, [d.usually(1, 2), d.pick(3, 5), d.usually(2, 3), d.usually(4, 8)])]
    if d.chance(0.4):
        outputs.append(Tensor(d.usually("BOOL", "INT8", "INT32", times=3), d.usually([], [1], [2], times=6)))
    d.add(op, [x], *outputs, cycles_max=d.pick(1, 2))


def decode(d: Draft, op: str) -> None:
    """Weights compressed with a lookup table, or by pruning."""
    y = d.constant(d.element_type((*NUMERIC, "BOOL")), [2, 8])
    method, version = d.usually(d.pick(0, 0, 2), 3, 127, times=2), d.usually(1, 2)
    header = bytes([method, version, 0, 0, d.usually(1, 2), 1, 2]).ljust(16, b"\0")
    ancillary = header + (y.data or b"")
    y.data = None
    inputs = [Tensor("UINT8", [len(data)], data=data) for data in (b"\x55\xaa", ancillary)]
    d.add(op, [d.fed(tensor) if d.odd() else tensor for tensor in inputs], y)


def detection(d: Draft, op: str) -> None:
    boxes, classes, kept = d.pick(4, 6), d.pick(1, 3), 3
    element = d.usually("FLOAT32", "INT8", "UINT8", times=4)
    anchors = Tensor("FLOAT32", d.usually([boxes, 4], [1, boxes, 4]), data=pack("FLOAT32", [0.5] * 4 * boxes))
    inputs = [
        d.input(element, [d.usually(1, 2), boxes, d.usually(4, 3, 6)]),
        d.input(d.usually(element, "INT8"), [d.usually(1, 2), boxes, classes + d.usually(d.pick(0, 1), 2)]),
        anchors,
    ]
    d.add(
        op,
        inputs,
        *(Tensor("FLOAT32", shape) for shape in ([1, kept, 4], [1, kept], [1, kept], [1])),
        max_detections=kept,
        max_classes_per_detection=d.usually(1, 0),
        detections_per_class=d.usually(1, 0),
        use_regular_nms=d.chance(0.5),
        nms_score_threshold=0.1,
        nms_iou_threshold=d.usually(0.5, 0.0, 1.0, 1.5, times=2),
        num_classes=classes,
        **dict.fromkeys(["y_scale", "x_scale", "h_scale", "w_scale"], 10.0),
    )


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(SIGNATURES, fixed_signature),
    **dict.fromkeys(["SignalIrfft", "SignalRfft"], fft),
    "CIRCULAR_BUFFER": circular_buffer,
    "SignalFramer": framer,
    "SignalOverlapAdd": overlap_add,
    "TFLM_DECODE": decode,
    "TFLite_Detection_PostProcess": detection,
}
