"""Recipes for ops that look values up by key, or work on text."""

from __future__ import annotations

import struct
from itertools import accumulate

from tflite_models.draft import Draft, Recipe
from tflite_models.graph import Tensor

SPARSE, DENSE = 1, 2  # LSHProjectionType


def strings(*texts: bytes) -> Tensor:
    """A constant: the count, where each text starts, where the last ends, and then the texts."""
    offsets = accumulate(map(len, texts), initial=4 * (len(texts) + 2))
    return Tensor(
        "STRING", [len(texts)], data=struct.pack(f"<{len(texts) + 2}i", len(texts), *offsets) + b"".join(texts)
    )


def hashtable(d: Draft, op: str) -> None:
    """A table that is filled, and then searched or measured."""

    def column(element: str, count: int) -> Tensor:
        return strings(*[b"a", b"b", b"c"][:count]) if element == "STRING" else d.constant(element, [count])

    key, value = d.usually(d.pick(("INT64", "STRING"), ("STRING", "INT64")), ("INT32", "STRING"), ("INT64", "INT64"))
    table = Tensor(d.usually("RESOURCE", "INT32"), [1])
    d.add(op, [], table, table_id=100 + len(d.graph.nodes), key_dtype=key, value_dtype=value)
    d.add("HASHTABLE_IMPORT", [table, column(key, 2), column(value, d.usually(2, 3, times=2))])
    if d.chance(0.5):
        d.add("HASHTABLE_SIZE", [table], d.plain("INT64", [1]))
    else:
        found = Tensor(d.usually(value, "INT32"), [2])
        d.add("HASHTABLE_FIND", [table, column(key, 2), column(value, 1)], found)


def hashtable_lookup(d: Draft, op: str) -> None:
    values = d.constant(d.element_type(("FLOAT32", "INT32")), [d.usually(3, 2, times=2), 2])
    inputs = [d.input(d.index_type(), d.usually([4], [1, 4])), d.parameter([0, 1, 5]), values]
    d.add(op, inputs, d.like(values, [4, 2]), d.plain("UINT8", [4]))


def sparse_lookup(d: Draft, op: str) -> None:
    inputs = [
        d.parameter([1, 0], None, d.index_type()),
        d.parameter([0, 0, 1, 0], [2, 2]),
        d.parameter([2, 2]),
        d.constant(d.element_type(("FLOAT32",)), [d.usually(2, 3, times=2)]),
        d.constant("FLOAT32", d.usually([3, 2], [3])),
    ]
    d.add(op, inputs, d.plain("FLOAT32", [2, 2]))


def projection(d: Draft, op: str) -> None:
    bits, kind = d.usually(2, 32, 33, times=3), d.usually(d.pick(SPARSE, DENSE), 0, times=2)
    weights = [d.constant("FLOAT32", [d.usually(3, 2)])] if d.chance(0.5) else []
    y = Tensor("INT32", [3 * bits if kind == DENSE else 3])
    d.add(op, [d.constant("FLOAT32", [3, bits]), d.input("INT32", [3, 2]), *weights], y, type=kind)


def skip_gram(d: Draft, op: str) -> None:
    text = d.input("INT32", [1]) if d.odd(2) else strings(b"the quick brown fox")
    d.add(op, [text], Tensor("STRING", [1], dynamic_axes=[0]), ngram_size=2, max_skip_size=1)


RECIPES: dict[str, Recipe] = {
    "EMBEDDING_LOOKUP_SPARSE": sparse_lookup,
    "HASHTABLE": hashtable,
    "HASHTABLE_LOOKUP": hashtable_lookup,
    "LSH_PROJECTION": projection,
    "SKIP_GRAM": skip_gram,
}
