"""Recipes for ops with weights or a sliding window."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tflite_models.draft import MAX_ELEMENTS, REAL, Draft, Recipe
from tflite_models.graph import Blockwise, Quantization, Tensor

# The types that weights take, by the type of the input. Float with int8 is "hybrid".
WEIGHT_TYPES: dict[str, dict[str, float]] = {
    "FLOAT32": {"FLOAT32": 12, "INT8": 3, "INT4": 0.6, "FLOAT16": 0.2, "UINT8": 0.2},
    "INT8": {"INT8": 12, "INT4": 1, "UINT8": 0.2, "INT16": 0.1},
    "INT16": {"INT8": 12, "INT4": 1, "INT16": 1},
    "UINT8": {"UINT8": 12, "INT8": 0.5},
}


def image(d: Draft) -> Tensor:
    return d.source(REAL, ranks=(4,), odd_ranks=())


def weights(d: Draft, x: Tensor, shape: Sequence[int], channel_axis: int, per_channel: float) -> Tensor:
    element = d.weighted(WEIGHT_TYPES.get(x.type, {x.type: 1}))
    tensor = Tensor(element, list(shape), data=d.values(element, math.prod(shape)))
    if element in ("INT4", "INT8", "INT16", "UINT8"):
        axis = d.usually(channel_axis, *range(len(shape)), times=0.5)
        count = shape[axis] if d.chance(0.05 if element == "UINT8" else per_channel) else 1
        zero_point = d.usually(128 if element == "UINT8" else 0, 3)
        scale = d.scale(0.01)
        scales = [scale * d.random.uniform(1, 1.05) for _ in range(count)]
        tensor.quantization = Quantization(scales, [zero_point] * count, axis)
    return d.fed(tensor) if d.odd(1.5) else d.stored(tensor)


def bias(d: Draft, x: Tensor, w: Tensor, channels: int, absent: float) -> list[Tensor | None]:
    """The operands after the weights: a bias, an omitted one, or none."""
    if d.chance(absent):
        return d.pick([None], [None], [])
    usual = {"INT8": "INT32", "UINT8": "INT32", "INT16": d.pick("INT64", "INT64", "INT32")}
    element = d.usually(usual.get(x.type, x.type), "FLOAT32", "INT32", "INT64", "INT16", times=0.5)
    tensor = Tensor(element, [channels], data=d.values(element, channels))
    if element.startswith("INT") and not d.odd(0.3):
        factor = x.scales[0] * d.usually(1, 3, 1000, times=0.5)
        scales = [factor * scale for scale in w.scales]
        scales = scales if len(scales) == channels else scales[:1]
        tensor.quantization = Quantization(scales, [d.usually(0, 1, times=0.3)] * len(scales))
    return [d.fed(tensor) if d.odd() else d.stored(tensor)]


def accumulated(d: Draft, x: Tensor, w: Tensor, shape: Sequence[int]) -> Tensor:
    return d.result(x, shape, near=x.scales[0] * w.scales[0] * d.usually(64, 1, times=3))


@dataclass(frozen=True)
class Window:
    """Sizes are (height, width)."""

    kernel: list[int]
    stride: list[int]
    dilation: list[int]
    padding: str
    output: list[int]

    def options(self, d: Draft) -> dict[str, int | str]:
        return {
            "padding": self.padding,
            "stride_h": self.stride[0],
            "stride_w": self.stride[1],
            "fused_activation_function": d.activation(),
        }

    def dilation_options(self) -> dict[str, int]:
        return {"dilation_h_factor": self.dilation[0], "dilation_w_factor": self.dilation[1]}


def pair(d: Draft, usual: Sequence[int], unusual: Sequence[int]) -> list[int]:
    first, second = (d.usually(d.pick(*usual), *unusual, times=1.5) for _ in range(2))
    return [first, first if first <= 9 and d.chance(0.7) else second]


def window(d: Draft, x: Tensor, dilates: bool) -> Window:
    sizes = x.shape[1:3]
    kernel = pair(d, (1, 2, 3, 3, 5), (7, 8, 9, 16, 33, 64, 65))
    stride = pair(d, (1, 1, 1, 2, 2, 3), (4, 5, 8))
    dilation = pair(d, (1, 1, 1, 1, 2), (3, 4, 32)) if dilates else [1, 1]
    if not dilates and d.odd(2):
        kernel = sizes
    spans = [(k - 1) * gap + 1 for k, gap in zip(kernel, dilation, strict=True)]
    fits = all(span <= size for span, size in zip(spans, sizes, strict=True))
    padding = "VALID" if fits and d.chance(0.6) else "SAME"
    covered = sizes if padding == "SAME" else [n - k + 1 for n, k in zip(sizes, spans, strict=True)]
    output = [math.ceil(size / step) for size, step in zip(covered, stride, strict=True)]
    return Window(kernel, stride, dilation, padding, output)


def small_window(d: Draft, x: Tensor) -> Window:
    """A window whose weights stay small on an input with many channels."""
    while math.prod((drawn := window(d, x, dilates=True)).kernel) * x.shape[3] > MAX_ELEMENTS:
        pass
    return drawn


def conv(d: Draft, op: str) -> None:
    x = image(d)
    win, depth = small_window(d, x), x.shape[3]
    groups = d.pick(*(g for g in (1, 2, 3, 4) if depth % g == 0)) if d.odd(3) else 1
    channels = groups * d.pick(1, 2, 3, 4, 8)
    w = weights(d, x, [channels, *win.kernel, depth // groups], 0, per_channel=0.6)
    y = accumulated(d, x, w, [x.shape[0], *win.output, channels])
    inputs = [x, w, *bias(d, x, w, channels, absent=0.06)]
    d.add(op, inputs, y, **win.options(d), **win.dilation_options())


def depthwise_conv(d: Draft, op: str) -> None:
    x = image(d)
    win, multiplier = small_window(d, x), d.pick(1, 1, 1, 2, 3)
    channels = x.shape[3] * multiplier
    w = weights(d, x, [1, *win.kernel, channels], 3, per_channel=0.6 if channels < 2000 else 0)
    y = accumulated(d, x, w, [x.shape[0], *win.output, channels])
    inputs = [x, w, *bias(d, x, w, channels, absent=0.08)]
    node = d.add(op, inputs, y, **win.options(d), **win.dilation_options())
    node.options["depth_multiplier"] = d.usually(multiplier, 0, multiplier + 1, times=0.5)


def transpose_conv(d: Draft, op: str) -> None:
    x = image(d)
    kernel, stride = pair(d, (1, 2, 3, 3, 4), (5, 8)), pair(d, (1, 2, 2), (3, 4))
    padding, channels = d.pick("SAME", "VALID"), d.pick(1, 2, 4, 8)
    sizes = [
        size * step if padding == "SAME" else (size - 1) * step + k + d.usually(0, step - 1)
        for size, step, k in zip(x.shape[1:3], stride, kernel, strict=True)
    ]
    w = weights(d, x, [channels, *kernel, x.shape[3]], 0, per_channel=0.6)
    y = accumulated(d, x, w, [x.shape[0], *sizes, channels])
    inputs = [d.parameter(y.shape), w, x, *bias(d, x, w, channels, absent=0.4)]
    d.add(op, inputs, y, **Window(kernel, stride, [1, 1], padding, sizes).options(d))


def pool(d: Draft, op: str) -> None:
    x = image(d)
    win = window(d, x, dilates=False)
    y = d.like(x, [x.shape[0], *win.output, x.shape[3]])
    d.add(op, [x], y, filter_height=win.kernel[0], filter_width=win.kernel[1], **win.options(d))


def fully_connected(d: Draft, op: str) -> None:
    x = d.source(REAL, ranks=(2, 2, 2, 3, 4), odd_ranks=(1, 1, 5, 6))
    keep, units = d.chance(0.35), d.pick(1, 2, 3, 4, 8, 16)
    depth = x.shape[-1] if keep or d.chance(0.7) else math.prod(x.shape[-2:])
    w = weights(d, x, [units, depth], 0, per_channel=0.35)
    y = accumulated(d, x, w, [*(x.shape[:-1] if keep else [math.prod(x.shape) // depth]), units])
    d.add(
        op,
        [x, w, *bias(d, x, w, units, absent=0.3)],
        y,
        fused_activation_function=d.activation(),
        keep_num_dims=keep,
        asymmetric_quantize_inputs=d.chance(0.3),
        weights_format=d.usually("DEFAULT", "SHUFFLED4x16INT8", times=0.3),
    )


def blockwise_fully_connected(d: Draft, op: str) -> None:
    block, blocks, units = d.pick(16, 32, 32, 64), d.pick(1, 2, 4), d.pick(2, 4, 8)
    x = d.input("FLOAT32", [d.pick(1, 3), block * blocks])
    w = d.constant(d.usually("INT4", "INT8", times=3), [units, block * blocks])
    w.quantization = Blockwise(d.constant("FLOAT16", [units, blocks]), block)
    d.add(op, [x, w, *bias(d, x, w, units, absent=0.5)], d.result(x, [x.shape[0], units]))


def any_fully_connected(d: Draft, op: str) -> None:
    (blockwise_fully_connected if d.odd(0.5) else fully_connected)(d, op)


def batch_matmul(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8", "INT16"), ranks=(2, 3, 3, 4), odd_ranks=(5, 5, 6))
    adj_x, adj_y, columns = d.chance(0.2), d.chance(0.4), d.pick(1, 2, 4, 7)
    rows, depth = x.shape[-2:][:: -1 if adj_x else 1]
    batch = d.pick(x.shape[:-2], x.shape[:-2], [], [1] * (x.rank - 2))
    shape = [*batch, *([columns, depth] if adj_y else [depth, columns])]
    if d.chance(0.4):
        y = weights(d, x, shape, len(shape) - (2 if adj_y else 1), per_channel=0.3)
    else:
        y = d.partner(x, shape)
    z = accumulated(d, x, y, [*x.shape[:-2], rows, columns])
    d.add(op, [x, y], z, adj_x=adj_x, adj_y=adj_y, asymmetric_quantize_inputs=d.chance(0.2))


def resize(d: Draft, op: str) -> None:
    x = image(d)
    corners, half_pixel = d.usually(d.pick((False, False), (True, False), (False, True)), (True, True))
    factor = d.pick(1, 2, 2, 3, 4, 8, 16) if math.prod(x.shape) <= 1024 else 1
    sizes = [(n - 1) * factor + 1 if corners else n * factor for n in x.shape[1:3]]
    if d.chance(0.25):
        sizes = [d.random.randint(1, 12) for _ in range(2)]
    y = d.like(x, [x.shape[0], *sizes, x.shape[3]])
    d.add(op, [x, d.parameter(sizes)], y, align_corners=corners, half_pixel_centers=half_pixel)


def local_response_normalization(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32",), ranks=(4,), odd_ranks=())
    d.add(op, [x], d.result(x, x.shape), radius=d.pick(1, 2), bias=1.0, alpha=0.5, beta=0.75)


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"], pool),
    **dict.fromkeys(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"], resize),
    "BATCH_MATMUL": batch_matmul,
    "CONV_2D": conv,
    "DEPTHWISE_CONV_2D": depthwise_conv,
    "FULLY_CONNECTED": any_fully_connected,
    "LOCAL_RESPONSE_NORMALIZATION": local_response_normalization,
    "TRANSPOSE_CONV": transpose_conv,
}
