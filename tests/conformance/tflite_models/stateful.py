"""Recipes for recurrent ops, resource variables and control flow."""

from __future__ import annotations

from dataclasses import replace

from tflite_models.draft import NUMERIC, Draft, Recipe
from tflite_models.graph import Graph, Node, Quantization, Tensor, pack

GATES = 4


def symmetric(tensor: Tensor, scale: float) -> Tensor:
    if tensor.type.startswith("INT"):
        tensor.quantization = Quantization([scale], [0])
    return tensor


def state(element: str, shape: list[int], scale: float) -> Tensor:
    return symmetric(Tensor(element, shape, variable=True), scale)


def lstm(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8", "INT16"), ranks=(3,), odd_ranks=())
    time_major, cells, is_float = d.chance(0.4), d.pick(2, 4, 5), x.type == "FLOAT32"
    batch = x.shape[1 if time_major else 0]
    weight_type = d.usually("FLOAT32", "INT8", times=3) if is_float else "INT8"
    bias_type = {"FLOAT32": "FLOAT32", "INT16": "INT64"}.get(x.type, "INT32")
    wide_type = "FLOAT32" if is_float else "INT16"

    def constants(count: int, element: str, *shape: int) -> list[Tensor | None]:
        return [symmetric(d.constant(element, shape), 0.01) for _ in range(count)]

    def optional(count: int, element: str, *shape: int) -> list[Tensor | None]:
        return constants(count, element, *shape) if d.odd(1.5) else [None] * count

    inputs: list[Tensor | None] = [
        x,
        *constants(GATES, weight_type, cells, x.shape[2]),
        *constants(GATES, weight_type, cells, cells),
        *optional(3, weight_type if is_float else "INT16", cells),  # Peepholes.
        *constants(GATES, bias_type, cells),
        *optional(1, weight_type, cells, cells),  # Projection weights.
        None,  # Projection bias.
        state(x.type, [batch, cells], 1 / 128),
        state(wide_type, [batch, cells], 2.0**-11),
        *optional(GATES, wide_type, cells),  # Layer normalization.
    ]
    if d.odd(1.5):  # The input gate is coupled to the forget gate.
        for position in (1, 5, 9, 12, 20):
            inputs[position] = None
    node = d.add(
        op,
        inputs[: d.usually(24, 20)],
        symmetric(Tensor(x.type, [*x.shape[:2], cells]), 1 / 128),
        fused_activation_function=d.usually("TANH", "RELU", "NONE"),
        cell_clip=d.pick(0.0, 10.0),
        time_major=time_major,
    )
    if not is_float:
        gates = [symmetric(Tensor("INT16", [0]), 2.0**-12) for _ in range(GATES)]
        node.intermediates = [*gates, symmetric(Tensor(x.type, [0]), 1 / 128)][d.usually(0, 1, 5) :]


def svdf(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8"), ranks=(2,), odd_ranks=())
    rank, units, memory = d.pick(1, 2), d.pick(2, 4), d.pick(3, 8)
    filters, is_float = rank * units, x.type == "FLOAT32"
    feature_type = d.usually(x.type, "INT8", "FLOAT32", times=2)
    time_type = feature_type if is_float else d.pick("INT16", "INT16", "INT8")
    bias = symmetric(d.constant("FLOAT32" if is_float else "INT32", [units]), d.usually(1e-4, 1.05e-4, 2e-4, times=3))
    inputs = [
        x,
        symmetric(d.constant(feature_type, [filters, x.shape[1]]), 0.01),
        symmetric(d.constant(time_type, [filters, memory]), 0.01),
        d.usually(bias, None, times=3),
        state("FLOAT32" if is_float else time_type, [x.shape[0], memory * filters], 0.01),
    ]
    y = d.result(x, [x.shape[0], units])
    d.add(op, inputs, y, rank=rank, fused_activation_function=d.usually("RELU", "NONE", times=4))


def variable(d: Draft, op: str) -> None:
    """A variable that is assigned and then read, and sometimes initialized by CALL_ONCE."""
    x = d.source(NUMERIC)
    options = {"container": b"", "shared_name": f"v{len(d.graph.nodes)}".encode()}
    if len(d.graphs) == 1 and d.chance(0.4):
        own, start = Tensor("RESOURCE", []), d.constant(x.type, x.shape)
        start.quantization = x.quantization
        assign = Node("ASSIGN_VARIABLE", [own, start], [], {})
        d.add("CALL_ONCE", [], init_subgraph_index=len(d.graphs))
        d.graphs.append(Graph(nodes=[Node(op, [], [own], options), assign]))
    handle = Tensor("RESOURCE", [])
    d.graph.nodes.append(Node(op, [], [handle], options))
    d.add("ASSIGN_VARIABLE", [handle, x])
    d.add("READ_VARIABLE", [handle], Tensor(x.type, x.shape, x.quantization))


def computed(x: Tensor) -> Tensor:
    return Tensor(x.type, x.shape, x.quantization)


def add_branch(d: Draft, x: Tensor, passed: list[Tensor]) -> int:
    """Adds a graph that applies one op to a tensor like x, and hands others through."""
    before, after, others = computed(x), computed(x), [computed(t) for t in passed]
    op = d.pick("ADD", "MUL", "MAXIMUM")
    nodes = [Node(op, [before, before], [after], {})]
    d.graphs.append(Graph([*others, before], [*others, after], nodes))
    return len(d.graphs) - 1


def if_(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8", "INT32"))
    condition = d.input(d.usually("BOOL", "INT32"), d.usually([1], [], [2], times=3))
    then, otherwise = add_branch(d, x, []), add_branch(d, x, [])
    d.add(op, [condition, x], computed(x), then_subgraph_index=then, else_subgraph_index=otherwise)


def while_(d: Draft, op: str) -> None:
    """Counts from 0 to 2."""
    x = d.source(("FLOAT32", "INT8", "INT32"))
    start, step, limit = (Tensor("INT32", [], data=pack("INT32", [n])) for n in (0, 1, 2))
    count, more = computed(start), Tensor("BOOL", [])
    d.graphs.append(Graph([count, computed(x)], [more], [Node("LESS", [count, limit], [more], {})]))
    body_index = add_branch(d, x, [start])
    body = d.graphs[body_index]
    body.outputs[0] = computed(start)
    body.nodes.append(Node("ADD", [body.inputs[0], step], [body.outputs[0]], {}))
    d.add(
        op,
        [d.fed(replace(start)), x],
        computed(start),
        computed(x),
        cond_subgraph_index=body_index - 1,
        body_subgraph_index=body_index,
    )


RECIPES: dict[str, Recipe] = {
    "IF": if_,
    "SVDF": svdf,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": lstm,
    "VAR_HANDLE": variable,
    "WHILE": while_,
}
