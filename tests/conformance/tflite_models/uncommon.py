"""Recipes for builtin ops that only the full interpreter has, and for the custom ops that it registers."""

from __future__ import annotations

import math

from tflite_models.draft import EVERY_TYPE, NUMERIC, Draft, Recipe
from tflite_models.graph import Tensor, pack
from tflite_models.layout import with_axes

FLOAT = ("FLOAT32",)


def scalar(d: Draft, value: float, element: str) -> Tensor:
    return d.parameter([value], d.usually([], [1]), d.usually(element, "FLOAT32", "INT32", "INT64"))


def conv_3d(d: Draft, op: str) -> None:
    x = d.input(d.element_type(FLOAT), [1, 3, 3, 3, 2])
    channels, depth = 3, d.usually(2, 1, 4)
    transposes = op == "CONV_3D_TRANSPOSE"
    w = d.partner(x, [2, 2, 2, *([channels, depth] if transposes else [depth, channels])], constant=0.9)
    bias = [d.partner(x, [d.usually(channels, 2)], constant=0.9)] if d.chance(0.6) else []
    stride = d.pick(1, 2)
    size = 3 * stride if transposes else math.ceil(3 / stride)
    y = d.result(x, [1, size, size, size, channels])
    inputs = [d.parameter(y.shape, None, d.index_type()), w, x] if transposes else [x, w]
    strides = dict.fromkeys(["stride_d", "stride_h", "stride_w"], stride)
    d.add(op, [*inputs, *bias], y, padding="SAME", fused_activation_function=d.activation(), **strides)


def bitcast(d: Draft, op: str) -> None:
    x, element = d.source(EVERY_TYPE, odd_ranks=()), d.pick(*EVERY_TYPE)
    before, after = (len(pack(name, [0])) for name in (x.type, element))
    shape = x.shape if before == after else [*x.shape, before // after] if before > after else x.shape[:-1]
    d.add(op, [x], Tensor(element, shape))


def bucketize(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT32", "INT64"))
    d.add(op, [x], d.plain("INT32", x.shape), boundaries=d.usually([0.0, 1.0, 5.0], [1.0, 0.0], times=3))


def complex_part(d: Draft, op: str) -> None:
    whole, part = d.pick(("COMPLEX64", "FLOAT32"), ("COMPLEX128", "FLOAT64"))
    x = d.input(d.usually(whole, "FLOAT32"), d.shape(2))
    d.add(op, [x], d.plain(part, x.shape))


def fourier_transform(d: Draft, op: str) -> None:
    x = d.source(FLOAT, ranks=(2, 3), odd_ranks=(1,))
    lengths = [d.usually(d.pick(1, 4), 3), d.usually(8, 6)]
    y = Tensor("COMPLEX64", [*x.shape[:-2], lengths[0], lengths[1] // 2 + 1])
    d.add(op, [x, d.parameter(lengths, None, d.index_type())], y)


def dilate(d: Draft, op: str) -> None:
    x = with_axes(d)
    factors = [d.pick(1, 1, 2) for _ in x.shape]
    y = d.like(x, [(size - 1) * factor + 1 for size, factor in zip(x.shape, factors, strict=True)])
    d.add(op, [x, d.parameter(factors, None, d.index_type()), d.twin(x, [], constant=1)], y)


def fake_quant(d: Draft, op: str) -> None:
    x = d.source(FLOAT)
    d.add(op, [x], d.like(x, x.shape), min=-1.0, max=1.0, num_bits=8, narrow_range=d.odd(4))


def diagonal(d: Draft, op: str) -> None:
    x = d.source(NUMERIC, ranks=(2, 3), odd_ranks=())
    if op == "MATRIX_SET_DIAG":
        d.add(op, [x, d.twin(x, [*x.shape[:-2], min(x.shape[-2:])])], d.like(x, x.shape))
    elif x.shape[-1] <= 64:
        d.add(op, [x], d.like(x, [*x.shape, x.shape[-1]]))
    else:
        rank(d, "RANK")


def rank(d: Draft, op: str) -> None:
    d.add(op, [d.source(EVERY_TYPE)], d.plain("INT32", []))


def random_numbers(d: Draft, op: str) -> None:
    if op == "MULTINOMIAL":
        logits = d.source(FLOAT, ranks=(2,), odd_ranks=(1, 3))
        d.add(op, [logits, scalar(d, 3, "INT32")], d.plain(d.pick("INT32", "INT64"), [logits.shape[0], 3]), seed=1)
    else:
        d.add(op, [d.parameter([2, 3], None, d.index_type())], d.plain("FLOAT32", [2, 3]), seed=1)


def suppression(d: Draft, op: str) -> None:
    boxes = d.input(d.element_type(FLOAT), [5, d.usually(4, 3)])
    inputs = [boxes, d.input(d.element_type(FLOAT), [d.usually(5, 4)]), scalar(d, 3, "INT32")]
    is_soft = op.endswith("V5")
    inputs += [scalar(d, 1, "FLOAT32") for _ in range(2 + is_soft)]
    scores = [d.plain("FLOAT32", [3])] if is_soft else []
    d.add(op, inputs, d.plain("INT32", [3]), *scores, d.plain("INT32", []))


def one_hot(d: Draft, op: str) -> None:
    indices, on = d.source(("INT32", "INT64"), odd_ranks=()), d.constant(d.element_type((*NUMERIC, "BOOL")), [])
    off = d.twin(on, d.usually([], [2]), constant=1)
    d.add(op, [indices, d.parameter([3], []), on, off], d.like(on, [*indices.shape, 3]), axis=d.usually(-1, 7))


def range_(d: Draft, op: str) -> None:
    element = d.element_type(("FLOAT32", "INT32", "INT64"))
    bounds = [scalar(d, value, element) for value in (1, 7, d.usually(2, 0))]
    d.add(op, bounds, d.plain(element, [3]))


def reverse_sequence(d: Draft, op: str) -> None:
    x = d.source(NUMERIC, ranks=(2, 3), odd_ranks=())
    lengths = d.parameter([1] * (x.shape[0] + d.odd()), None, d.index_type())
    d.add(op, [x, lengths], d.like(x, x.shape), seq_dim=d.usually(1, 0, 4), batch_dim=0)


def segments(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT32"), odd_ranks=())
    ids = [min(row, 1) for row in range(x.shape[0] + d.odd())]
    count = [] if op == "SEGMENT_SUM" else [scalar(d, ids[-1] + d.usually(1, 0), "INT32")]
    d.add(op, [x, d.parameter(ids, None, d.index_type()), *count], d.like(x, [ids[-1] + 1, *x.shape[1:]]))


def sparse_to_dense(d: Draft, op: str) -> None:
    shape = [2] * d.usually(d.pick(1, 2, 4), 5)
    indices = d.parameter([0] * len(shape) + [1] * len(shape), [2, len(shape)], d.index_type())
    values = d.input(d.element_type(NUMERIC), d.pick([], [2]))
    inputs = [indices, d.parameter(shape, None, d.index_type()), values, d.twin(values, [], constant=1)]
    d.add(op, inputs, d.like(values, shape))


def unique(d: Draft, op: str) -> None:
    x, element = d.source(NUMERIC, ranks=(1,), odd_ranks=(2,)), d.pick("INT32", "INT64")
    values = Tensor(x.type, [1], dynamic_axes=[0])
    d.add(op, [x], values, d.plain(element, x.shape), idx_out_type=element)


def spectrogram(d: Draft, op: str) -> None:
    x = d.input(d.element_type(FLOAT), d.usually([64, 1], [64], times=3))
    d.add(op, [x], d.plain("FLOAT32", [1, 7, 9]), window_size=16, stride=8, magnitude_squared=True)


def mfcc(d: Draft, op: str) -> None:
    x = d.input(d.element_type(FLOAT), d.usually([1, 2, 513], [2, 513], times=3))
    limits = {"upper_frequency_limit": 4000, "lower_frequency_limit": 20}
    counts = {"filterbank_channel_count": 40, "dct_coefficient_count": 13}
    d.add(op, [x, scalar(d, 22050, "INT32")], d.plain("FLOAT32", [1, 2, 13]), **limits, **counts)


def numeric_verify(d: Draft, op: str) -> None:
    x = d.source(("INT8", "UINT8", "INT16"))
    reference = d.input(d.element_type(FLOAT), x.shape)
    d.add(op, [x, reference], d.plain("FLOAT32", x.shape), tolerance=5.0, log_if_failed=False)


def hadamard_rotation(d: Draft, op: str) -> None:
    x = d.input(d.element_type(FLOAT), [1, 2, 4])
    d.add(op, [x], d.like(x, x.shape), hadamard_size=4, random_binary_vector=[1, 1, 1, 1])


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(["COMPLEX_ABS", "IMAG", "REAL"], complex_part),
    **dict.fromkeys(["CONV_3D", "CONV_3D_TRANSPOSE"], conv_3d),
    **dict.fromkeys(["MATRIX_DIAG", "MATRIX_SET_DIAG"], diagonal),
    **dict.fromkeys(["MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"], random_numbers),
    **dict.fromkeys(["NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"], suppression),
    **{f"UNSORTED_SEGMENT_{kind}": segments for kind in ("MAX", "MIN", "PROD", "SUM")},
    "AudioSpectrogram": spectrogram,
    "BITCAST": bitcast,
    "BUCKETIZE": bucketize,
    "DILATE": dilate,
    "FAKE_QUANT": fake_quant,
    "Mfcc": mfcc,
    "NumericVerify": numeric_verify,
    "ONE_HOT": one_hot,
    "RANGE": range_,
    "RANK": rank,
    "REVERSE_SEQUENCE": reverse_sequence,
    "RFFT2D": fourier_transform,
    "SEGMENT_SUM": segments,
    "SPARSE_TO_DENSE": sparse_to_dense,
    "UNIQUE": unique,
    "aeq.hadamard_rotation": hadamard_rotation,
}
