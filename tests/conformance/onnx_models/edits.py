"""The changes that people make to a model with scripts and graph editors. Each may or may not break it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from onnx_models import recipes, schemas

# Raises IndexError or ValueError if the model has nothing to make that change to.
Edit = Callable[[ModelProto, Random], None]
FLOATS = [TensorProto.FLOAT16, TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.DOUBLE, TensorProto.BFLOAT16]
TYPES = [*FLOATS, TensorProto.FLOAT, TensorProto.INT64, TensorProto.INT32, TensorProto.UINT8, TensorProto.INT8]
# Ops that people swap for one another.
FAMILIES = [
    "Relu Sigmoid Tanh Gelu Softmax Identity LeakyRelu HardSwish Mish Erf Sqrt Neg Abs Round Sin Tan Not Selu Flatten",
    "Add Sub Mul Div Max Min Pow MatMul Mod PRelu Sum Mean Equal Gemm Concat Expand Reshape Gather",
    "MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool",
    "Conv ConvTranspose",
    "ReduceMean ReduceSum ReduceMax ReduceL2 ReduceProd Squeeze Unsqueeze",
    "LayerNormalization InstanceNormalization RMSNormalization BatchNormalization",
]


def graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            yield from graphs(attribute.g)


def all_nodes(model: ModelProto) -> list[onnx.NodeProto]:
    return [node for body in (*graphs(model.graph), *model.functions) for node in body.node]


def stored_tensors(model: ModelProto) -> list[TensorProto]:
    attributes = [attribute for node in all_nodes(model) for attribute in node.attribute]
    return [*model.graph.initializer, *(attribute.t for attribute in attributes if attribute.HasField("t"))]


def any_node(model: ModelProto, random: Random, fits: Callable[[onnx.NodeProto], object] = bool) -> onnx.NodeProto:
    """Each op is as likely as any other, however many nodes it has."""
    nodes = [node for node in all_nodes(model) if node.op_type != "Constant" and fits(node)]
    op = random.choice(sorted({node.op_type for node in nodes}))
    return random.choice([node for node in nodes if node.op_type == op])


def store(tensor: TensorProto, array: Any) -> None:
    tensor.CopyFrom(numpy_helper.from_array(np.asarray(array), tensor.name))


def convert(tensor: TensorProto, element: int) -> None:
    store(tensor, numpy_helper.to_array(tensor).astype(helper.tensor_dtype_to_np_dtype(element)))


def rewire(model: ModelProto, old: str, new: str) -> None:
    for node in all_nodes(model):
        node.input[:] = [new if name == old else name for name in node.input]


def forget_records(model: ModelProto, random: Random) -> None:
    """Careful people drop the recorded types that their edit makes stale."""
    if random.random() < 0.5:
        del model.graph.value_info[:]


def port_type(model: ModelProto, random: Random) -> None:
    ports = random.choice([model.graph.input, model.graph.input, model.graph.output, model.graph.value_info])
    random.choice(ports).type.tensor_type.elem_type = random.choice(TYPES)


def port_shape(model: ModelProto, random: Random) -> None:
    ports = random.choice([model.graph.input] * 3 + [model.graph.output, model.graph.value_info])
    dims = random.choice(ports).type.tensor_type.shape.dim
    dim, change = random.choice(dims), random.choice(["size", "size", "size", "name", "rank"])
    if change == "size":
        dim.dim_value = random.choice([1, 2, 4, dim.dim_value + 1, 2 * dim.dim_value or 3])
    elif change == "name":
        dim.dim_param = f"size{dim.dim_value or 2}"
    elif random.random() < 0.5:
        del dims[0]
    else:
        dims.add(dim_value=1)
    forget_records(model, random)


def precision(model: ModelProto, random: Random) -> None:
    """Converts all float32 to another type, and now and then forgets a kind of place."""
    element = random.choice(FLOATS if len(model.graph.node) > 1 else TYPES)
    forgets = random.choice(["", "", "", "records", "casts", "scales"])
    scales = {name for node in all_nodes(model) if node.op_type == "Resize" for name in node.input[1:]}
    for tensor in stored_tensors(model):
        if tensor.data_type == TensorProto.FLOAT and (forgets == "scales" or tensor.name not in scales):
            convert(tensor, element)
    for graph in graphs(model.graph):
        for info in (*graph.input, *graph.output, *([] if forgets == "records" else graph.value_info)):
            if info.type.tensor_type.elem_type == TensorProto.FLOAT and info.name not in scales:
                info.type.tensor_type.elem_type = element
    for attribute in (attribute for node in all_nodes(model) for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT and forgets != "casts":
            attribute.i = element


def insert_cast(model: ModelProto, random: Random) -> None:
    """Casts one input of a node, or runs the node in another type."""
    nodes, element = model.graph.node, random.choice(TYPES)
    position = random.choice([index for index, node in enumerate(nodes) if node.input])
    node = nodes[position]
    if random.random() < 0.5:
        nodes.insert(position + 1, helper.make_node("Cast", ["cast_result"], node.output[:1], to=TensorProto.FLOAT))
        node.output[0] = "cast_result"
    for operand in range(random.choice([1, len(node.input)])):
        if node.input[operand]:
            nodes.insert(position, helper.make_node("Cast", [node.input[operand]], [f"cast_{operand}x"], to=element))
            node.input[operand] = f"cast_{operand}x"


def change_attribute(model: ModelProto, random: Random) -> None:
    node = any_node(
        model, random, lambda node: any(a.type in (a.INT, a.INTS, a.FLOAT, a.STRING) for a in node.attribute)
    )
    attribute, change = random.choice(node.attribute), random.choice(["value"] * 5 + ["length", "drop", "type"])
    if change == "drop":
        node.attribute.remove(attribute)
    elif change == "type":
        attribute.CopyFrom(helper.make_attribute(attribute.name, 1 if attribute.type != attribute.INT else 1.0))
    elif attribute.type == attribute.INTS and change == "length":
        attribute.ints[:] = random.choice([attribute.ints[:-1], [*attribute.ints, 1], attribute.ints[:] * 2])
    elif attribute.type == attribute.INTS:
        position = random.randrange(len(attribute.ints))
        attribute.ints[position] += random.choice([-1, 1, 1, 2])
    elif attribute.type == attribute.INT:
        attribute.i = random.choice([0, 1, -1, attribute.i + 1, attribute.i - 1, 2 * attribute.i])
    elif attribute.type == attribute.FLOAT:
        attribute.f = random.choice([0, -1, 2 * attribute.f])
    elif attribute.type == attribute.STRING:
        attribute.s = random.choice([attribute.s.swapcase(), b"bilinear", b"SAME"])


def set_attribute(model: ModelProto, random: Random) -> None:
    """Sets one that some version of the op has."""
    node = any_node(model, random, lambda node: (node.domain, node.op_type) in schemas.all_versions())
    name, formal = random.choice([*random.choice(schemas.all_versions()[node.domain, node.op_type]).attributes.items()])
    value = random.choice(recipes.attribute_values(node.op_type, name, formal.type.name, required=False))
    kept = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend([*kept, helper.make_attribute(name, value)])


def opset(model: ModelProto, random: Random) -> None:
    newest = schemas.newest_opsets()[""]
    model.opset_import[0].version = random.choice([random.randint(7, newest + 1), 11, 13, 17, 18, 21])


def header(model: ModelProto, random: Random) -> None:
    change = random.choice(["ir", "ir", "drop", "add"])
    if change == "ir":
        model.ir_version = random.choice([0, 3, 6, 7, 9, 10, 11, 13, onnx.IR_VERSION + 1])
    elif change == "drop":
        model.opset_import.remove(random.choice(model.opset_import))
    else:
        model.opset_import.add(domain=random.choice(["ai.onnx.ml", "com.example"]), version=random.randint(1, 6))


def name_nodes(model: ModelProto, random: Random) -> None:
    name = random.choice(["layer", "layer", ""])
    for node in random.sample(all_nodes(model), 2):
        node.name = name


def rename_value(model: ModelProto, random: Random) -> None:
    """Now and then to a name that is taken, or without telling its readers."""
    node, other = random.choice(model.graph.node), random.choice(model.graph.node)
    name = random.choice(["renamed", "renamed", other.output[0], random.choice(model.graph.input).name])
    if random.random() < 0.6:
        rewire(model, node.output[0], name)
    node.output[0] = name


def shuffle(model: ModelProto, random: Random) -> None:
    graph = random.choice([*graphs(model.graph)])
    nodes = random.sample([*graph.node], len(graph.node))
    del graph.node[:]
    graph.node.extend(nodes)


def delete_node(model: ModelProto, random: Random) -> None:
    node = random.choice(model.graph.node)
    if node.input and random.random() < 0.8:
        rewire(model, node.output[0], node.input[0])
    model.graph.node.remove(node)
    forget_records(model, random)


def change_operands(model: ModelProto, random: Random) -> None:
    node = any_node(model, random, lambda node: len(node.input) > 1)
    change = random.choice(["swap", "swap", "drop", "omit", "add", "rewire"])
    if change == "swap":
        node.input[:2] = node.input[1::-1]
    elif change == "drop":
        del node.input[-1]
    elif change == "add":
        node.input.append(node.input[-1])
    else:
        source = "" if change == "omit" else random.choice(model.graph.node).output[0]
        node.input[random.randrange(len(node.input))] = source


def replace_op(model: ModelProto, random: Random) -> None:
    family = random.choice(FAMILIES[:2] + FAMILIES).split()
    node = any_node(model, random, lambda node: node.op_type in family)
    node.op_type = random.choice(family)
    if random.random() < 0.5:
        del node.attribute[:]


def add_output(model: ModelProto, random: Random) -> None:
    name = random.choice(random.choice(model.graph.node).output)
    typed = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
    model.graph.output.append(random.choice([typed, onnx.ValueInfoProto(name=name)]))


def list_weights_as_inputs(model: ModelProto, _: Random) -> None:
    weights = model.graph.initializer
    model.graph.input.extend(helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in weights)


def change_weight(model: ModelProto, random: Random) -> None:
    tensor = random.choice(model.graph.initializer)
    array = numpy_helper.to_array(tensor)
    change = random.choice(["resize"] * 4 + ["transpose", "rank", "type", "type", "cut", "delete", "repeat"])
    if change == "resize":
        axis = random.randrange(array.ndim)
        store(tensor, array.take(range(array.shape[axis] + random.choice([-1, 1])), axis, mode="wrap"))
    elif change in ("transpose", "rank"):
        store(tensor, array.T if change == "transpose" else random.choice([array[None], array.reshape(-1)]))
    elif change == "type":
        convert(tensor, random.choice(TYPES))
    elif change == "cut":
        tensor.raw_data = tensor.raw_data[: len(tensor.raw_data) // 2]
    elif change == "delete":
        model.graph.initializer.remove(tensor)
    else:
        model.graph.initializer.append(tensor)
    forget_records(model, random)


def change_parameter(model: ModelProto, random: Random) -> None:
    """Changes one number of a shape, of axes, or the like."""
    tensor = random.choice([tensor for tensor in stored_tensors(model) if tensor.data_type == TensorProto.INT64])
    array = numpy_helper.to_array(tensor).copy()
    position = random.randrange(array.size)
    array.flat[position] = random.choice([0, -1, array.flat[position] // 2 + 1, array.flat[position] % 100 + 1, 20])
    store(tensor, array)
    forget_records(model, random)


EDITS: dict[Edit, float] = {
    **{port_type: 2, port_shape: 4, precision: 4, insert_cast: 3, change_attribute: 5, set_attribute: 4, opset: 4},
    **{header: 1, name_nodes: 1, rename_value: 1.5, shuffle: 1, delete_node: 3, change_operands: 4, replace_op: 4},
    **{add_output: 1, list_weights_as_inputs: 0.5, change_weight: 4, change_parameter: 3},
}
# Those that bear on a single node.
NODE_EDITS: dict[Edit, float] = {
    **{port_type: 1, port_shape: 3, precision: 2, change_attribute: 5, set_attribute: 5, opset: 2},
    **{change_operands: 1, replace_op: 1, change_weight: 3, change_parameter: 4},
}


def edited(model: ModelProto, random: Random, edits: dict[Edit, float] = EDITS) -> ModelProto:
    """A copy with one edit, which its doc string names."""
    while True:
        copy = ModelProto()
        copy.CopyFrom(model)
        edit = random.choices(list(edits), list(edits.values()))[0]
        try:
            edit(copy, random)
        except (IndexError, ValueError):
            continue
        copy.doc_string += f"{edit.__name__} "
        return copy
