"""Recipes for ops that read or write part of a tensor."""

from __future__ import annotations

import math

from tflite_models.draft import NUMERIC, Draft, Recipe
from tflite_models.graph import Tensor
from tflite_models.layout import replaced, with_axes


def bounds(d: Draft, x: Tensor) -> tuple[list[int], list[int]]:
    begins = [d.pick(0, d.random.randrange(size)) for size in x.shape]
    ends = [d.pick(n, d.random.randint(b + 1, n)) for b, n in zip(begins, x.shape, strict=True)]
    return begins, ends


def slice_(d: Draft, op: str) -> None:
    x = with_axes(d)
    begins, ends = bounds(d, x)
    sizes = [end - begin for begin, end in zip(begins, ends, strict=True)]
    spelled = [-1 if ends[a] == x.shape[a] and d.odd(3) else n for a, n in enumerate(sizes)]
    begin = d.parameter(begins, None, d.index_type())
    d.add(op, [x, begin, d.parameter(spelled, None, begin.type)], d.like(x, sizes))


def strided_slice(d: Draft, op: str) -> None:
    x = with_axes(d)
    begins, ends = bounds(d, x)
    strides = [1] * x.rank
    masks = dict.fromkeys(["begin", "end", "shrink_axis", "ellipsis", "new_axis"], 0)
    shape = []
    for axis, size in enumerate(x.shape):
        if d.odd():
            masks["shrink_axis"] |= 1 << axis
            ends[axis] = begins[axis] + 1
            continue
        strides[axis] = d.usually(1, 2, 3, -1)
        shape.append(math.ceil((ends[axis] - begins[axis]) / abs(strides[axis])))
        if strides[axis] < 0:
            begins[axis], ends[axis] = ends[axis] - 1, begins[axis] - 1 - size
            continue
        if begins[axis] == 0 and d.chance(0.3):
            masks["begin"] |= 1 << axis
        elif d.odd():
            begins[axis] -= size
        if ends[axis] == size and d.chance(0.3):
            masks["end"] |= 1 << axis
            ends[axis] = 0
        elif d.odd():
            ends[axis] += -size if ends[axis] < size else 5
    if d.odd():
        masks = {name: mask << 1 for name, mask in masks.items()} | {"new_axis": 1}
        begins, ends, strides, shape = [0, *begins], [0, *ends], [1, *strides], [1, *shape]
    elif not masks["shrink_axis"] and shape[0] == x.shape[0] and d.odd():
        masks["ellipsis"] = 1
    operands = [d.parameter(values) for values in (begins, ends, strides)]
    options = {f"{name}_mask": mask for name, mask in masks.items()}
    d.add(op, [x, *operands], d.like(x, shape), **options)


def indices(d: Draft, shape: list[int], limit: int) -> Tensor:
    values = [d.random.randrange(min(limit, 100)) for _ in range(math.prod(shape))]
    return d.parameter(values, shape, d.index_type(), runtime=0.5)


def gather(d: Draft, op: str) -> None:
    x = with_axes(d)
    axis, spelled = d.axis(x.rank)
    batch_dims = 1 if axis > 0 and d.odd(4) else 0
    picked = [d.pick(1, 2, 3) for _ in range(d.pick(0, 1, 1, 2))]
    positions = indices(d, x.shape[:batch_dims] + picked, x.shape[axis])
    y = d.like(x, replaced(x.shape, axis, *picked))
    d.add(op, [x, positions], y, axis=spelled, batch_dims=batch_dims)


def gather_nd(d: Draft, op: str) -> None:
    x = with_axes(d)
    depth, count = d.random.randint(1, x.rank), d.pick(1, 2, 3)
    positions = indices(d, [count, depth], min(x.shape[:depth]))
    d.add(op, [x, positions], d.like(x, [count, *x.shape[depth:]]))


def scatter_nd(d: Draft, op: str) -> None:
    updates = d.source(NUMERIC, odd_ranks=())
    shape = [updates.shape[0] + 2, *updates.shape[1:]]
    positions = d.parameter([n % 100 for n in range(updates.shape[0])], [updates.shape[0], 1])
    d.add(op, [positions, updates, d.parameter(shape)], d.like(updates, shape))


def embedding_lookup(d: Draft, op: str) -> None:
    shape = d.shape(d.usually(d.pick(2, 2, 3), 1, 5))
    table = d.constant(d.element_type(("FLOAT32", "INT8")), shape)
    ids = indices(d, d.usually([d.pick(1, 3)], [1, 2]), shape[0])
    output_shape = [ids.shape[0], *shape[1:]]
    y = Tensor("FLOAT32", output_shape) if d.chance(0.5) else d.like(table, output_shape)
    d.add(op, [ids, table], y)


def dynamic_update_slice(d: Draft, op: str) -> None:
    x = with_axes(d)
    begins, ends = bounds(d, x)
    update = d.twin(x, [end - begin for begin, end in zip(begins, ends, strict=True)])
    starts = d.parameter(begins, None, d.index_type(), runtime=0.5)
    d.add(op, [x, update, starts], d.like(x, x.shape))


def top_k(d: Draft, op: str) -> None:
    x = d.source(NUMERIC, odd_ranks=())
    shape = [*x.shape[:-1], d.random.randint(1, x.shape[-1])]
    d.add(op, [x, d.parameter(shape[-1:], [])], d.like(x, shape), Tensor("INT32", shape))


def where(d: Draft, op: str) -> None:
    """Its output's size depends on the data, which makes the rest of the graph dynamic."""
    x = d.source(("BOOL", "FLOAT32"), odd_ranks=())
    d.add(op, [x], Tensor("INT64", [1, x.rank], dynamic_axes=[0]))


RECIPES: dict[str, Recipe] = {
    "DYNAMIC_UPDATE_SLICE": dynamic_update_slice,
    "EMBEDDING_LOOKUP": embedding_lookup,
    "GATHER": gather,
    "GATHER_ND": gather_nd,
    "SCATTER_ND": scatter_nd,
    "SLICE": slice_,
    "STRIDED_SLICE": strided_slice,
    "TOPK_V2": top_k,
    "WHERE": where,
}
