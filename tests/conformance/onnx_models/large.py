"""Convolutional networks and transformers of 20 to 200 nodes, as exporters write them."""

from __future__ import annotations

from random import Random

import onnx
from onnx import TensorProto, helper

from onnx_models import layers, schemas
from onnx_models.network import Network, Size, Tensor

FIRST_OPSET = 11
FIRST_IR_VERSION_WITH_FUNCTIONS = 8
LONGEST_BLOCK = 70


def add_blocks(net: Network, x: Tensor, blocks: dict[layers.Block, float]) -> Tensor:
    wanted = net.random.choice([20, 20, 40, net.random.randint(20, 200 - LONGEST_BLOCK)])
    while len(net.nodes) < wanted:
        x = net.random.choices(list(blocks), list(blocks.values()))[0](net, x)
    return x


def image_network(net: Network, batch: Size) -> Tensor:
    x = add_blocks(net, layers.convolution_unit(net, net.feed((batch, 3, 16, 16))), layers.IMAGE_BLOCKS)
    if net.chance(0.3):
        return x
    if net.chance(0.5):
        features = Tensor(net.op("Flatten", net.op("GlobalAveragePool", x)), x.shape[:2])
    else:
        features = net.reshape(x, batch, x.size(1) * x.size(2) * x.size(3))
    return net.like("Softmax", layers.linear(net, features, 5), axis=1)


def sequence_network(net: Network, batch: Size) -> Tensor:
    length: Size = "length" if net.chance(0.5) else 6
    if net.chance(0.6):
        tokens = net.feed((batch, length), TensorProto.INT64)
        x = Tensor(net.op("Gather", net.weight(12, 16), tokens), (batch, length, 16))
    else:
        x = net.feed((batch, length, 16))
    x = add_blocks(net, x, layers.SEQUENCE_BLOCKS)
    if net.chance(0.5):
        x = Tensor(net.op("Gather", x, net.constant(0), axis=1), (batch, 16))
    return layers.linear(net, x, 5)


def make_model(random: Random) -> onnx.ModelProto:
    opset = random.randint(FIRST_OPSET, schemas.newest_opsets()[""])
    net = Network(random, random.choice([opset, opset, 13, 17, 18]), constants_are_nodes=random.random() < 0.4)
    result = random.choice([image_network, sequence_network])(net, random.choice([1, 1, 2, "batch", "batch"]))
    graph = helper.make_graph(net.nodes, "main", net.inputs, [result.info()], net.weights)
    ir_version = max(FIRST_IR_VERSION_WITH_FUNCTIONS, helper.find_min_ir_version_for(net.imports()[:1]))
    model = helper.make_model(graph, ir_version=ir_version, opset_imports=net.imports(), functions=net.functions)
    return onnx.shape_inference.infer_shapes(model) if net.chance(0.6) else model
