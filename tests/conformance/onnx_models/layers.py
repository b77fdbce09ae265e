"""The blocks that networks are made of. Images are N x C x H x W, and sequences N x T x C."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import onnx
from onnx import TensorProto, helper

from onnx_models.network import LOCAL_DOMAIN, Network, Tensor

Block = Callable[[Network, Tensor], Tensor]
PLAIN_ACTIVATIONS = ["Relu", "Relu", "Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu", "HardSigmoid", "Softplus"]


def gelu(net: Network, x: Tensor) -> Tensor:
    if net.opset >= 20:
        return net.like("Gelu", x, approximate=net.random.choice(["none", "tanh"]))
    erf = net.like("Erf", net.like("Div", x, net.constant(2**0.5)))
    return net.like("Mul", net.like("Mul", x, net.like("Add", erf, net.constant(1.0))), net.constant(0.5))


def activation(net: Network, x: Tensor) -> Tensor:
    kind = net.random.choice([*PLAIN_ACTIVATIONS, "Clip", "relu6", "gelu", "gelu", "silu", "HardSwish", "PRelu"])
    if kind in ("Clip", "relu6"):
        return net.like("Clip", net.like("Relu", x) if kind == "relu6" else x, min=0.0, max=6.0)
    if kind == "gelu":
        return gelu(net, x)
    if kind == "silu" or (kind == "HardSwish" and net.opset < 14):
        return net.like("Mul", x, net.like("Sigmoid", x))
    return net.like(kind, x, *([net.weight(1)] if kind == "PRelu" else []))


def convolution(net: Network, x: Tensor, channels: int, stride: int = 1) -> Tensor:
    kernel, dilation = net.random.choice([(1, 1), (3, 1), (3, 1), (3, 2)])
    group = net.random.choice([1, 1, channels]) if channels == x.shape[1] else 1
    weights = [net.weight(channels, x.size(1) // group, kernel, kernel), net.weight(channels)]
    is_same = dilation == 1 and net.chance(0.2)
    padding = {"auto_pad": "SAME_UPPER"} if is_same else {"pads": [kernel // 2 * dilation] * 4}
    window = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "dilations": [dilation] * 2}
    name = net.op("Conv", x, *weights[: net.random.randint(1, 2)], group=group, **window, **padding)
    return Tensor(name, (x.shape[0], channels, *(-(-x.size(axis) // stride) for axis in (2, 3))))


def convolution_unit(net: Network, x: Tensor) -> Tensor:
    y = convolution(net, x, net.random.choice([4, 8, 16]), 2 if x.size(2) > 4 and net.chance(0.3) else 1)
    if net.chance(0.4):
        y = net.like("BatchNormalization", y, *(net.weight(y.size(1)) for _ in range(4)))
    elif net.chance(0.1):
        y = net.like("InstanceNormalization", y, net.weight(y.size(1)), net.weight(y.size(1)))
    return activation(net, y)


def residual(net: Network, x: Tensor) -> Tensor:
    return activation(net, net.like("Add", convolution(net, convolution_unit_at_size(net, x), x.size(1)), x))


def convolution_unit_at_size(net: Network, x: Tensor) -> Tensor:
    return activation(net, convolution(net, x, net.random.choice([4, 8])))


def squeeze_and_excite(net: Network, x: Tensor) -> Tensor:
    mean = net.op("GlobalAveragePool", x) if net.chance(0.5) else net.op("ReduceMean", x, axes=[2, 3])
    gate = convolution(net, Tensor(mean, (*x.shape[:2], 1, 1)), x.size(1))
    return net.like("Mul", x, net.like("Sigmoid", gate))


def pool(net: Network, x: Tensor) -> Tensor:
    op, stride = net.random.choice(["MaxPool", "AveragePool"]), 2 if x.size(2) > 4 else 1
    is_padded_apart = net.chance(0.2)
    source = net.op("Pad", x, pads=[0, 0, 1, 1] * 2) if is_padded_apart else x.name
    name = net.op(op, source, kernel_shape=[3, 3], strides=[stride] * 2, pads=[int(not is_padded_apart)] * 4)
    return Tensor(name, (*x.shape[:2], *(-(-x.size(axis) // stride) for axis in (2, 3))))


def upsample(net: Network, x: Tensor) -> Tensor:
    if x.size(2) > 8:
        return pool(net, x)
    if net.chance(0.3):
        name = net.op("ConvTranspose", x, net.weight(x.size(1), x.size(1), 2, 2), kernel_shape=[2, 2], strides=[2, 2])
    else:
        region = "" if net.opset >= 13 else net.constant([0.0] * 4 + [1.0] * 4)
        mode = net.random.choice(["nearest", "linear", "cubic"])
        name = net.op("Resize", x, region, net.constant([1.0, 1.0, 2.0, 2.0]), mode=mode)
    return Tensor(name, (*x.shape[:2], 2 * x.size(2), 2 * x.size(3)))


def two_branches(net: Network, x: Tensor) -> Tensor:
    sizes = [x.size(1) // 2, x.size(1) - x.size(1) // 2]
    names = net.ops("Split", 2, x, axis=1, split=sizes)
    kept, changed = (Tensor(name, (x.shape[0], size, *x.shape[2:])) for name, size in zip(names, sizes, strict=True))
    return Tensor(net.op("Concat", kept, convolution(net, changed, sizes[1]), axis=1), x.shape)


def channels_last(net: Network, x: Tensor) -> Tensor:
    return net.transpose(activation(net, layer_norm(net, net.transpose(x, 0, 2, 3, 1))), 0, 3, 1, 2)


def linear(net: Network, x: Tensor, size: int) -> Tensor:
    if len(x.shape) == 2:
        return Tensor(net.op("Gemm", x, net.weight(size, x.size(1)), net.weight(size), transB=1), (x.shape[0], size))
    y = Tensor(net.op("MatMul", x, net.weight(x.size(-1), size)), (*x.shape[:-1], size))
    return net.like("Add", y, net.weight(size)) if net.chance(0.8) else y


def layer_norm(net: Network, x: Tensor) -> Tensor:
    scale = net.weight(x.size(-1))
    if net.opset >= 17 and net.chance(0.7):
        return net.like("LayerNormalization", x, scale, net.weight(x.size(-1)), axis=-1)
    is_centred = net.chance(0.7)
    if not is_centred and net.opset >= 23:
        return net.like("RMSNormalization", x, scale)
    if is_centred:
        x = net.like("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    variance = net.op("ReduceMean", net.like("Pow", x, net.constant(2.0)), axes=[-1])
    y = net.like("Mul", net.like("Div", x, net.op("Sqrt", net.op("Add", variance, net.constant(1e-5)))), scale)
    return net.like("Add", y, net.weight(x.size(-1))) if is_centred else y


def feed_forward(net: Network, x: Tensor) -> Tensor:
    y = linear(net, activation(net, linear(net, x, 32)), x.size(-1))
    return layer_norm(net, net.like("Add", x, net.like("Dropout", y) if net.chance(0.1) else y))


def attention(net: Network, x: Tensor) -> Tensor:
    width = x.size(-1)
    heads = [net.reshape(linear(net, x, width), *x.shape[:2], 2, width // 2) for _ in range(3)]
    query, value = net.transpose(heads[0], 0, 2, 1, 3), net.transpose(heads[2], 0, 2, 1, 3)
    if net.opset >= 23 and net.chance(0.5):
        mixed = net.like("Attention", query, net.transpose(heads[1], 0, 2, 1, 3), value)
    else:
        scores = net.op("Div", net.op("MatMul", query, net.transpose(heads[1], 0, 2, 3, 1)), net.constant(2.0))
        if net.chance(0.3):
            is_small = net.op("Less", scores, net.constant(0.5))
            scores = net.op("Where", net.op("Not", is_small), scores, net.constant(-1e4))
        mixed = Tensor(net.op("MatMul", net.op("Softmax", scores, axis=-1), value), query.shape)
    merged = net.reshape(net.transpose(mixed, 0, 2, 1, 3), *x.shape)
    return layer_norm(net, net.like("Add", x, linear(net, merged, width)))


def rotate_halves(net: Network, x: Tensor) -> Tensor:
    half = x.size(-1) // 2
    first, second = (net.op("Slice", x, starts=[start], ends=[start + half], axes=[2]) for start in (0, half))
    return net.like("Add", x, net.op("Concat", net.op("Neg", second), first, axis=2))


def positions(net: Network, x: Tensor) -> Tensor:
    length = net.op("Gather", net.op("Shape", x), net.constant(1), axis=0)
    rows = net.op("Gather", net.weight(16, x.size(-1)), net.op("Range", net.constant(0), length, net.constant(1)))
    return net.like("Add", x, rows)


def recurrent(net: Network, x: Tensor) -> Tensor:
    op, gates = net.random.choice([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    size = x.size(-1)
    weights = net.weight(1, gates * size, size), net.weight(1, gates * size, size), net.weight(1, 2 * gates * size)
    steps = net.transpose(x, 1, 0, 2)
    states = net.op("Squeeze", net.op(op, steps, *weights, hidden_size=size), axes=[1])
    return net.transpose(Tensor(states, steps.shape), 1, 0, 2)


def nested_graph(net: Network, x: Tensor, inputs: list[onnx.ValueInfoProto], passed: list[str]) -> onnx.GraphProto:
    outer, net.nodes = net.nodes, []
    flags = [Tensor(net.op("Identity", name), ()).info(TensorProto.BOOL) for name in passed]
    result = activation(net, net.like("Mul", x, net.weight(x.size(-1))))
    nodes, net.nodes = net.nodes, outer
    return helper.make_graph(nodes, net.name("graph"), inputs, [*flags, result.info()])


def branch(net: Network, x: Tensor) -> Tensor:
    """The condition is a constant, a matter of shapes, or data."""
    source = net.random.choice(["constant", "shape", "data"])
    if source == "constant":
        condition = net.constant(net.chance(0.5))
    elif source == "shape":
        size = net.op("Gather", net.op("Shape", x), net.constant(1), axis=0)
        condition = net.op("Equal", size, net.constant(8))
    else:
        condition = net.op("Greater", net.op("ReduceMax", x, keepdims=0), net.constant(0.5))
    graphs = {name: nested_graph(net, x, [], []) for name in ("then_branch", "else_branch")}
    return Tensor(net.op("If", condition, **graphs), x.shape)


def loop(net: Network, x: Tensor) -> Tensor:
    count, going, carried = Tensor(net.name("i"), ()), Tensor(net.name("going"), ()), Tensor(net.name("x"), x.shape)
    ports = [count.info(TensorProto.INT64), going.info(TensorProto.BOOL), carried.info()]
    body = nested_graph(net, carried, ports, [going.name])
    return Tensor(net.op("Loop", net.constant(2), net.constant(True), x, body=body), x.shape)


def function(net: Network, x: Tensor) -> Tensor:
    inner = replace(net, nodes=[], weights=[], constants_are_nodes=True)
    result = activation(inner, layer_norm(inner, Tensor("x", x.shape)))
    net.names, weights = inner.names, [weight.name for weight in inner.weights]
    name = net.name("Block")
    ports = ["x", *weights], [result.name]
    net.functions.append(helper.make_function(LOCAL_DOMAIN, name, *ports, inner.nodes, inner.imports()[:1]))
    net.weights += inner.weights
    return net.like(name, x, *weights, domain=LOCAL_DOMAIN)


ANY_SHAPE_BLOCKS: dict[Block, float] = {branch: 0.3, loop: 0.15, function: 0.3}
IMAGE_BLOCKS: dict[Block, float] = {
    **{convolution_unit: 4, residual: 3, squeeze_and_excite: 1, pool: 1.5, upsample: 1, two_branches: 1},
    **{channels_last: 0.5, **ANY_SHAPE_BLOCKS},
}
SEQUENCE_BLOCKS: dict[Block, float] = {
    **{attention: 3, feed_forward: 3, rotate_halves: 0.7, positions: 0.7, recurrent: 0.7},
    **ANY_SHAPE_BLOCKS,
}
