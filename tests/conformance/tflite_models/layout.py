"""Recipes for ops that reshape, join, split or pad tensors."""

from __future__ import annotations

import math

from tflite_models.draft import NUMERIC, Draft, Recipe
from tflite_models.graph import Tensor

MOVABLE = (*NUMERIC, "BOOL")


def with_axes(d: Draft) -> Tensor:
    """An input that is no scalar."""
    return d.source(MOVABLE, odd_ranks=(5, 5, 6, 6, 7))


def replaced(shape: list[int], axis: int, *sizes: int) -> list[int]:
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


def reshape(d: Draft, op: str) -> None:
    x = d.source(MOVABLE)
    shape = [1] * d.usually(d.random.randint(1, 4), 5, 6, 7, 9, times=3)
    for size in x.shape:
        shape[d.random.randrange(len(shape))] *= size
    if math.prod(shape) == 1 and d.chance(0.3):
        shape = []
    spelled = replaced(shape, d.axis(len(shape))[0], -1) if shape and d.chance(0.3) else shape
    if not shape or d.odd(3):
        d.add(op, [x], d.like(x, shape), new_shape=spelled)
    else:
        d.add(op, [x, d.parameter(spelled)], d.like(x, shape))


def expand_dims(d: Draft, op: str) -> None:
    x = d.source(MOVABLE)
    axis, spelled = d.axis(x.rank + 1)
    y = d.like(x, [*x.shape[:axis], 1, *x.shape[axis:]])
    d.add(op, [x, d.parameter([spelled], d.pick([], [1]), d.index_type())], y)


def squeeze(d: Draft, op: str) -> None:
    x = d.source(MOVABLE)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    named = [axis for axis in ones if d.chance(0.5)]
    shape = [size for axis, size in enumerate(x.shape) if axis not in (named or ones)]
    d.add(op, [x], d.like(x, shape), squeeze_dims=[d.pick(a, a - x.rank) for a in named])


def transpose(d: Draft, op: str) -> None:
    x = with_axes(d)
    order = d.random.sample(range(x.rank), x.rank)
    if x.rank == 4 and d.chance(0.5):
        order = d.pick([0, 2, 1, 3], [0, 3, 1, 2], [0, 2, 3, 1], [0, 1, 3, 2])
    spelled = [axis - x.rank for axis in order] if d.odd() else order
    d.add(op, [x, d.parameter(spelled)], d.like(x, [x.shape[axis] for axis in order]))


def concatenation(d: Draft, op: str) -> None:
    x = with_axes(d)
    axis, spelled = d.axis(x.rank)
    count = d.usually(d.pick(2, 2, 3, 4), 1, 5, 6, 10, 11, times=4)
    others = [d.twin(x, replaced(x.shape, axis, d.pick(1, 2, 4))) for _ in range(count - 1)]
    y = d.like(x, replaced(x.shape, axis, sum(t.shape[axis] for t in [x, *others])))
    activation = d.usually("NONE", "RELU", "RELU6")
    d.add(op, [x, *others], y, axis=spelled, fused_activation_function=activation)


def pack(d: Draft, op: str) -> None:
    x = d.source(NUMERIC)
    axis, spelled = d.axis(x.rank + 1)
    inputs = [x, *(d.twin(x, x.shape) for _ in range(d.pick(0, 1, 1, 2, 3)))]
    y = d.like(x, [*x.shape[:axis], len(inputs), *x.shape[axis:]])
    d.add(op, inputs, y, values_count=len(inputs), axis=spelled)


def unpack(d: Draft, op: str) -> None:
    x = with_axes(d)
    axis, spelled = d.axis(x.rank)
    if x.shape[axis] > 8:
        x = d.input(x.type, replaced(x.shape, axis, 3))
    outputs = [d.like(x, replaced(x.shape, axis)) for _ in range(x.shape[axis])]
    d.add(op, [x], *outputs, num=len(outputs), axis=spelled)


def split(d: Draft, op: str) -> None:
    x = with_axes(d)
    axis, spelled = d.axis(x.rank)
    counts = [count for count in range(2, 9) if x.shape[axis] % count == 0]
    count = d.usually(d.pick(*counts), 1) if counts else 1
    outputs = [d.like(x, replaced(x.shape, axis, x.shape[axis] // count)) for _ in range(count)]
    d.add(op, [d.parameter([spelled], d.pick([], [1])), x], *outputs, num_splits=count)


def split_v(d: Draft, op: str) -> None:
    x = with_axes(d)
    axis, spelled = d.axis(x.rank)
    total = x.shape[axis]
    cuts = sorted(d.random.sample(range(1, total), min(total - 1, d.pick(1, 2, 3))))
    sizes = [end - start for start, end in zip([0, *cuts], [*cuts, total], strict=True)]
    outputs = [d.like(x, replaced(x.shape, axis, size)) for size in sizes]
    listed = d.parameter([*sizes[:-1], d.pick(sizes[-1], sizes[-1], -1)], None, d.index_type())
    d.add(op, [x, listed, d.parameter([spelled], [])], *outputs, num_splits=len(sizes))


def pad(d: Draft, op: str) -> None:
    x = d.source(NUMERIC, odd_ranks=(5, 5, 6, 7))
    reflects = d.chance(0.5)
    limits = [size - reflects if op == "MIRROR_PAD" else 2 for size in x.shape]
    if x.rank == 4 and d.chance(0.6):
        limits[0] = limits[3] = 0
    amounts = [[d.random.randint(0, min(limit, 2)) for _ in range(2)] for limit in limits]
    y = d.like(x, [size + sum(both) for size, both in zip(x.shape, amounts, strict=True)])
    flat = [amount for both in amounts for amount in both]
    node = d.add(op, [x, d.parameter(flat, [x.rank, 2], d.index_type())], y)
    if op == "PADV2":
        node.inputs.append(d.twin(x, d.pick([], [1]), constant=0.8))
    if op == "MIRROR_PAD":
        node.options["mode"] = "REFLECT" if reflects else "SYMMETRIC"


def space_and_depth(d: Draft, op: str) -> None:
    block = d.usually(d.pick(2, 2, 3), 1, 4, times=3)
    batch, height, width, depth = (d.pick(1, 1, 2, 3) for _ in range(4))
    spatial = [batch, height * block, width * block, depth]
    deep = [batch, height, width, depth * block * block]
    before, after = (spatial, deep) if op == "SPACE_TO_DEPTH" else (deep, spatial)
    x = d.source_of_shape(NUMERIC, before)
    d.add(op, [x], d.like(x, after), block_size=block)


def space_and_batch(d: Draft, op: str) -> None:
    blocks = [d.pick(1, 2, 2, 3) for _ in range(d.usually(2, 1, 1, 3, times=4))]
    cells = [d.pick(2, 3, 4) for _ in blocks]
    margins = [d.pick(0, 0, 1) for _ in blocks]
    batch, depth = d.pick(1, 1, 2), d.pick(1, 3, 4)
    sizes = [n * block - margin for n, block, margin in zip(cells, blocks, margins, strict=True)]
    spatial, batched = [batch, *sizes, depth], [batch * math.prod(blocks), *cells, depth]
    before, after = (spatial, batched) if op == "SPACE_TO_BATCH_ND" else (batched, spatial)
    x = d.source_of_shape(NUMERIC, before)
    edges = d.parameter([n for margin in margins for n in (0, margin)], [len(blocks), 2])
    d.add(op, [x, d.parameter(blocks), edges], d.like(x, after))


def tile(d: Draft, op: str) -> None:
    x = with_axes(d)
    multiples = [d.pick(1, 1, 2, 3) for _ in x.shape]
    y = d.like(x, [size * times for size, times in zip(x.shape, multiples, strict=True)])
    d.add(op, [x, d.parameter(multiples, None, d.index_type())], y)


def broadcast_to(d: Draft, op: str) -> None:
    x = with_axes(d)
    shape = [2] * d.pick(0, 0, 1, 2) + [d.pick(1, 3) if size == 1 else size for size in x.shape]
    d.add(op, [x, d.parameter(shape, None, d.index_type())], d.like(x, shape))


def broadcast_args(d: Draft, op: str) -> None:
    shape, element = d.shape(d.pick(1, 2, 4, 5)), d.index_type()
    first = d.parameter(shape, None, element, runtime=0.5)
    second = d.parameter([1, *shape[1:]], None, d.usually(first.type, "INT64"), runtime=0.5)
    d.add(op, [first, second], d.plain(first.type, [len(shape)]))


def fill(d: Draft, op: str) -> None:
    shape = d.shape(d.pick(1, 2, 3, 4, 5))
    value = d.pick(d.constant, d.input)(d.element_type(MOVABLE), d.usually([], [1]))
    d.add(op, [d.parameter(shape, None, d.index_type()), value], d.like(value, shape))


def shape_of(d: Draft, op: str) -> None:
    x, element = d.source(MOVABLE), d.usually("INT32", "INT64", times=4)
    d.add(op, [x], Tensor(element, [x.rank]), out_type=element)


def reverse(d: Draft, op: str) -> None:
    x = with_axes(d)
    axes = d.random.sample(range(x.rank), d.pick(1, 1, d.random.randint(1, x.rank)))
    spelled = [axis - x.rank if d.odd(2) else axis for axis in axes]
    d.add(op, [x, d.parameter(spelled, None, d.index_type())], d.like(x, x.shape))


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(["MIRROR_PAD", "PAD", "PADV2"], pad),
    **dict.fromkeys(["DEPTH_TO_SPACE", "SPACE_TO_DEPTH"], space_and_depth),
    **dict.fromkeys(["BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND"], space_and_batch),
    "BROADCAST_ARGS": broadcast_args,
    "BROADCAST_TO": broadcast_to,
    "CONCATENATION": concatenation,
    "EXPAND_DIMS": expand_dims,
    "FILL": fill,
    "PACK": pack,
    "RESHAPE": reshape,
    "REVERSE_V2": reverse,
    "SHAPE": shape_of,
    "SPLIT": split,
    "SPLIT_V": split_v,
    "SQUEEZE": squeeze,
    "TILE": tile,
    "TRANSPOSE": transpose,
    "UNPACK": unpack,
}
