"""Recipes for the StableHLO ops that the interpreter has kernels for, and for one that it lacks."""

from __future__ import annotations

from tflite_models.draft import Draft, Recipe
from tflite_models.graph import Graph, Node, Tensor
from tflite_models.stateful import add_branch, computed

PLAIN = ("FLOAT32", "INT32", "INT64", "INT16", "BOOL")
ADD = 1  # ReduceWindowFunction
PHILOX, THREEFRY = 1, 2  # RngAlgorithm


def elementwise(d: Draft, op: str) -> None:
    x = d.source(("INT32", "INT16", "BOOL") if op in ("STABLEHLO_AND", "STABLEHLO_SHIFT_LEFT") else PLAIN)
    d.add(op, [x, d.twin(x, d.usually(x.shape, x.shape[1:]))], d.like(x, x.shape))


def add_combiner(d: Draft, x: Tensor) -> int:
    """Adds a graph that makes one scalar of two."""
    left, right, result = (Tensor(x.type, []) for _ in range(3))
    op = d.usually(d.pick("STABLEHLO_ADD", "STABLEHLO_MAXIMUM"), "SUB")
    d.graphs.append(Graph([left, right], [result], [Node(op, [left, right], [result], {})]))
    return len(d.graphs) - 1


def pad(d: Draft, op: str) -> None:
    x = d.source(PLAIN, odd_ranks=(5, 6, 7))
    none, low = [0] * x.rank, [1] + [0] * (x.rank - 1)
    inputs = [x, d.twin(x, d.usually([], [2]), constant=1)]
    y = d.like(x, [x.shape[0] + 1, *x.shape[1:]])
    d.add(op, inputs, y, edge_padding_low=low, edge_padding_high=none, interior_padding=none)


def reduce_window(d: Draft, op: str) -> None:
    x = d.source(PLAIN, odd_ranks=(5, 6, 7))
    ones, inputs = [1] * x.rank, [x, d.twin(x, [], constant=1)]
    if op == "REDUCE_WINDOW":
        window = [d.parameter(ones, None, d.usually("INT64", "INT32")) for _ in range(3)]
        d.add(op, inputs + window, d.like(x, x.shape), reduce_function=d.usually(ADD, 0))
        return
    window_options = dict.fromkeys(["window_dimensions", "window_strides", "base_dilations", "window_dilations"], ones)
    body = add_combiner(d, x)
    d.add(op, inputs, d.like(x, x.shape), padding=[0, 0] * x.rank, body_subgraph_index=body, **window_options)


def gather_or_scatter(d: Draft, op: str) -> None:
    """Of two rows of a matrix."""
    x = d.source(PLAIN, ranks=(2,), odd_ranks=())
    rows, shape = d.parameter([0, 0], [2, 1], d.index_type()), [2, x.shape[1]]
    if op == "STABLEHLO_GATHER":
        axes = {"offset_dims": [1], "collapsed_slice_dims": [0], "start_index_map": [0]}
        d.add(op, [x, rows], d.like(x, shape), index_vector_dim=1, slice_sizes=[1, x.shape[1]], **axes)
        return
    axes = {"update_window_dims": [1], "inserted_window_dims": [0], "scatter_dims_to_operand_dims": [0]}
    inputs, body = [x, rows, d.twin(x, shape)], add_combiner(d, x)
    d.add(op, inputs, d.like(x, x.shape), index_vector_dim=1, update_computation_subgraph_index=body, **axes)


def random_bits(d: Draft, op: str) -> None:
    seed = d.input(d.usually("UINT64", "INT64"), [d.usually(2, 3, 4, times=4)])
    bits = d.plain(d.pick("INT32", "UINT32", "UINT64"), [4])
    d.add(op, [seed], computed(seed), bits, algorithm=d.pick(0, PHILOX, THREEFRY))


def case(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT32"))
    index = d.input(d.index_type(), d.usually([], [2]))
    d.add(op, [index, x], computed(x), branch_subgraph_indices=[add_branch(d, x, []) for _ in range(2)])


def composite(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8", "INT32"))
    body = add_branch(d, x, [])
    d.add(op, [x], computed(x), name=b"test.twice", decomposition_subgraph_index=body, composite_attributes=[0, 0, 1])


RECIPES: dict[str, Recipe] = {
    **{
        f"STABLEHLO_{op}": elementwise
        for op in ("ADD", "AND", "DIVIDE", "MAXIMUM", "MINIMUM", "MULTIPLY", "SHIFT_LEFT")
    },
    **dict.fromkeys(["REDUCE_WINDOW", "STABLEHLO_REDUCE_WINDOW"], reduce_window),
    **dict.fromkeys(["STABLEHLO_GATHER", "STABLEHLO_SCATTER"], gather_or_scatter),
    "STABLEHLO_CASE": case,
    "STABLEHLO_COMPOSITE": composite,
    "STABLEHLO_PAD": pad,
    "STABLEHLO_RNG_BIT_GENERATOR": random_bits,
}
