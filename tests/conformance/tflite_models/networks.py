"""Models of 20 to 200 nodes, built from the blocks of real networks and quantized as a converter would."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tflite_models.draft import Draft
from tflite_models.elementwise import FIXED_OUTPUTS
from tflite_models.graph import Node, Quantization, Tensor, pack


@dataclass(frozen=True)
class Scheme:
    """The element types that one of the converter's modes gives."""

    activations: str
    weights: str
    biases: str


# By how often each is drawn, beside the backend's own weight for its activations.
SCHEMES = {
    Scheme("FLOAT32", "FLOAT32", "FLOAT32"): 0.6,
    Scheme("FLOAT32", "FLOAT16", "FLOAT16"): 0.2,
    Scheme("FLOAT32", "INT8", "FLOAT32"): 0.2,
    Scheme("INT8", "INT8", "INT32"): 1,
    Scheme("INT16", "INT8", "INT64"): 0.7,
    Scheme("UINT8", "UINT8", "INT32"): 0.4,
}
ZERO_POINTS = {"INT8": (-128, -3, 0, 17), "UINT8": (0, 128), "INT16": (0,)}
FUSED_ACTIVATIONS = ("NONE", "RELU", "RELU6")
MOST_IMAGE_SIZE = 16
MOST_CHANNELS = 32


class Network:
    """Each method adds a layer, and returns its result."""

    def __init__(self, d: Draft) -> None:
        self.d = d
        self.scheme = d.weighted({s: share * d.bias.types.get(s.activations, 0.1) for s, share in SCHEMES.items()})
        self.activation_op = d.pick("RELU", "RELU6", "HARD_SWISH", "LEAKY_RELU", "TANH", "GELU", "PRELU", "SWISH")

    # Tensors.

    def activation(self, shape: Sequence[int]) -> Tensor:
        element, quantization = self.scheme.activations, None
        if element in ZERO_POINTS:
            scale = self.d.random.uniform(0.02, 0.08) / (256 if element == "INT16" else 1)
            quantization = Quantization([scale], [self.d.pick(*ZERO_POINTS[element])])
        return Tensor(element, list(shape), quantization)

    def constant(self, shape: Sequence[int]) -> Tensor:
        tensor = self.activation(shape)
        tensor.data = self.d.values(tensor.type, math.prod(shape))
        return tensor

    def weights(self, element: str, shape: Sequence[int], quantization: Quantization) -> Tensor:
        tensor = Tensor(element, list(shape), data=self.d.values(element, math.prod(shape)))
        if element == "FLOAT16":
            unpacked = Tensor("FLOAT32", tensor.shape)
            self.d.graph.nodes.append(Node("DEQUANTIZE", [tensor], [unpacked], {}, version=3))
            return unpacked
        tensor.quantization = None if element == "FLOAT32" else quantization
        return tensor

    def filter_and_bias(self, x: Tensor, shape: Sequence[int], axis: int, per_channel: bool) -> list[Tensor]:
        is_uint8 = self.scheme.weights == "UINT8"
        count = shape[axis] if per_channel and not is_uint8 else 1
        scales = [self.d.random.uniform(0.005, 0.02) for _ in range(count)]
        of_filter = Quantization(scales, [128 * is_uint8] * count, axis)
        of_bias = Quantization([x.scales[0] * scale for scale in scales], [0] * count)
        return [
            self.weights(self.scheme.weights, shape, of_filter),
            self.weights(self.scheme.biases, [shape[axis]], of_bias),
        ]

    # Layers.

    def compute(self, op: str, inputs: Sequence[Tensor], shape: Sequence[int] | None = None, **options: Any) -> Tensor:
        y = self.activation(inputs[0].shape if shape is None else shape)
        if y.type in FIXED_OUTPUTS.get(op, {}):
            scale, zero_point = FIXED_OUTPUTS[op][y.type]
            y.quantization = Quantization([scale], [zero_point])
        return self.d.add(op, inputs, y, **options).outputs[0]

    def move(self, op: str, inputs: Sequence[Tensor], shape: Sequence[int], **options: Any) -> Tensor:
        """An op that keeps its first input's quantization."""
        return self.d.add(op, inputs, Tensor(inputs[0].type, list(shape), inputs[0].quantization), **options).outputs[0]

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self.move("RESHAPE", [x, integers(shape)], shape)

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        return self.move("TRANSPOSE", [x, integers(order)], [x.shape[axis] for axis in order])

    def mean(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        return self.compute("MEAN", [x, integers(axes)], shape, keep_dims=True)

    def conv(self, x: Tensor, channels: int | None, kernel: int = 1, stride: int = 1) -> Tensor:
        """Depthwise, without `channels`."""
        depth = x.shape[3]
        shape = [x.shape[0], *(math.ceil(size / stride) for size in x.shape[1:3]), channels or depth]
        options = {"stride_h": stride, "stride_w": stride, "fused_activation_function": self.d.pick(*FUSED_ACTIVATIONS)}
        if channels:
            operands = self.filter_and_bias(x, [channels, kernel, kernel, depth], 0, per_channel=True)
            return self.compute("CONV_2D", [x, *operands], shape, **options)
        operands = self.filter_and_bias(x, [1, kernel, kernel, depth], 3, per_channel=True)
        return self.compute("DEPTHWISE_CONV_2D", [x, *operands], shape, depth_multiplier=1, **options)

    def dense(self, x: Tensor, units: int) -> Tensor:
        operands = self.filter_and_bias(x, [units, x.shape[-1]], 0, per_channel=False)
        return self.compute("FULLY_CONNECTED", [x, *operands], [*x.shape[:-1], units], keep_num_dims=x.rank > 2)

    def activate(self, x: Tensor) -> Tensor:
        if self.activation_op == "SWISH":
            return self.compute("MUL", [x, self.compute("LOGISTIC", [x])])
        if self.activation_op == "PRELU":
            return self.compute("PRELU", [x, self.constant([1] * (x.rank - 2) + x.shape[-1:])])
        options = {"alpha": 0.1} if self.activation_op == "LEAKY_RELU" else {}
        return self.compute(self.activation_op, [x], None, **options)

    def concatenate(self, first: Tensor, second: Tensor) -> Tensor:
        """Along the last axis. `second` is a convolution's result, which the converter gives the scale of the rest."""
        second.quantization = first.quantization
        shape = [*first.shape[:-1], first.shape[-1] + second.shape[-1]]
        return self.move("CONCATENATION", [first, second], shape, axis=-1)

    def layer_norm(self, x: Tensor) -> Tensor:
        mean = self.mean(x, [x.rank - 1])
        variance = self.mean(self.compute("SQUARED_DIFFERENCE", [x, mean]), [x.rank - 1])
        padded = self.compute("ADD", [variance, self.constant([])])
        if padded.quantization:  # Calibration finds no negative value here, and RSQRT would fail on one.
            padded.quantization = Quantization(padded.scales, ZERO_POINTS[padded.type][:1])
        scaled = self.compute("MUL", [self.compute("SUB", [x, mean]), self.compute("RSQRT", [padded])])
        return self.compute("ADD", [scaled, self.constant(x.shape[-1:])])


def integers(values: Sequence[int], shape: Sequence[int] | None = None) -> Tensor:
    return Tensor("INT32", list(shape or [len(values)]), data=pack("INT32", values))


def inverted_residual(n: Network, x: Tensor) -> Tensor:
    wide = n.activate(n.conv(n.conv(x, 2 * x.shape[3]), None, kernel=n.d.pick(3, 5)))
    return n.compute("ADD", [x, n.conv(wide, x.shape[3])])


def residual(n: Network, x: Tensor) -> Tensor:
    y = n.conv(n.activate(n.conv(x, x.shape[3], kernel=3)), x.shape[3], kernel=3)
    return n.compute("ADD", [x, y], fused_activation_function="RELU")


def squeeze_and_excite(n: Network, x: Tensor) -> Tensor:
    gate = n.conv(n.activate(n.conv(n.mean(x, [1, 2]), 4)), x.shape[3])
    return n.compute("MUL", [x, n.compute("LOGISTIC", [gate])])


def inception(n: Network, x: Tensor) -> Tensor:
    op, window = n.d.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), {"filter_height": 3, "filter_width": 3}
    pooled = n.move(op, [x], x.shape, stride_h=1, stride_w=1, **window)
    return n.conv(n.concatenate(pooled, n.conv(x, 4, kernel=3)), n.d.pick(4, 8, 16))


def channel_shuffle(n: Network, x: Tensor) -> Tensor:
    *outer, depth = x.shape
    halves = [Tensor(x.type, [*outer, depth // 2], x.quantization) for _ in range(2)]
    n.d.add("SPLIT", [Tensor("INT32", [], data=pack("INT32", [3])), x], *halves, num_splits=2)
    joined = n.concatenate(halves[0], n.conv(halves[1], depth // 2))
    return n.reshape(n.transpose(n.reshape(joined, [*outer, 2, depth // 2]), [0, 1, 2, 4, 3]), x.shape)


def downsample(n: Network, x: Tensor) -> Tensor:
    batch, height, width, depth = x.shape
    paddings = integers([0, 0, 0, 1, 0, 1, 0, 0], [4, 2])
    padded = n.move(n.d.pick("PAD", "PAD", "MIRROR_PAD"), [x, paddings], [batch, height + 1, width + 1, depth])
    return n.conv(padded, min(2 * depth, MOST_CHANNELS), kernel=3, stride=2)


def upsample(n: Network, x: Tensor) -> Tensor:
    batch, height, width, depth = x.shape
    if height > MOST_IMAGE_SIZE // 2:
        return downsample(n, x)
    shape = [batch, 2 * height, 2 * width, depth]
    if n.d.chance(0.3):
        weights, bias = n.filter_and_bias(x, [depth, 2, 2, depth], 0, per_channel=True)
        return n.compute("TRANSPOSE_CONV", [integers(shape), weights, x, bias], shape, stride_h=2, stride_w=2)
    op = n.d.pick("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
    return n.conv(n.move(op, [x, integers(shape[1:3])], shape, half_pixel_centers=n.d.chance(0.5)), depth)


def attention(n: Network, x: Tensor) -> Tensor:
    batch, length, width = x.shape
    normal = n.layer_norm(x)
    query, key, value = (
        n.transpose(n.reshape(n.dense(normal, width), [batch, length, 2, width // 2]), [0, 2, 1, 3]) for _ in range(3)
    )
    scores = n.compute("BATCH_MATMUL", [query, key], [batch, 2, length, length], adj_y=True)
    shares = n.compute("SOFTMAX", [n.compute("MUL", [scores, n.constant([])])], beta=1.0)
    mixed = n.transpose(n.compute("BATCH_MATMUL", [shares, value], value.shape), [0, 2, 1, 3])
    return n.compute("ADD", [x, n.dense(n.reshape(mixed, x.shape), width)])


def feed_forward(n: Network, x: Tensor) -> Tensor:
    hidden = n.activate(n.dense(n.layer_norm(x), 2 * x.shape[-1]))
    return n.compute("ADD", [x, n.dense(hidden, x.shape[-1])])


def first_activation(n: Network, shape: Sequence[int]) -> Tensor:
    """Behind the float interface that a converter keeps by default, or behind an embedding."""
    x = n.activation(shape)
    if len(shape) == 3 and n.d.chance(0.5):
        n.d.graph.inputs.append(tokens := Tensor("INT32", list(shape[:2])))
        return n.move("GATHER", [n.constant([128, shape[2]]), tokens], shape)
    if x.quantization and n.d.chance(0.4):
        n.d.graph.inputs.append(real := Tensor("FLOAT32", x.shape))
        return n.compute("QUANTIZE", [real])
    n.d.graph.inputs.append(x)
    return x


def classify(n: Network, x: Tensor) -> None:
    features = n.reshape(n.mean(x, range(1, x.rank - 1)), [x.shape[0], x.shape[-1]])
    y = n.compute("SOFTMAX", [n.dense(features, 10)], beta=1.0)
    if y.quantization and n.d.chance(0.4):
        n.d.add("DEQUANTIZE", [y], Tensor("FLOAT32", y.shape))


Block = Callable[[Network, Tensor], Tensor]
IMAGE_BLOCKS: list[Block] = [
    channel_shuffle,
    downsample,
    inception,
    inverted_residual,
    residual,
    squeeze_and_excite,
    upsample,
]
SEQUENCE_BLOCKS: list[Block] = [attention, feed_forward]


def add_network(d: Draft, nodes: int, between_blocks: Callable[[], None]) -> None:
    """Adds blocks until there are `nodes` nodes, and then a classifier."""
    n, batch = Network(d), d.pick(1, 1, 1, 1, 1, 1, 2)
    if d.chance(0.7):
        x = n.conv(first_activation(n, [batch, MOST_IMAGE_SIZE, MOST_IMAGE_SIZE, 3]), 8, kernel=3, stride=2)
        blocks = d.random.sample(IMAGE_BLOCKS, 3)
    else:
        x, blocks = first_activation(n, [batch, d.pick(4, 7), d.pick(8, 16)]), SEQUENCE_BLOCKS
    while len(d.graph.nodes) < nodes:
        x = d.pick(*blocks)(n, x)
        between_blocks()
    classify(n, x)
