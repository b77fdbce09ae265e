"""Small changes to a model. Most make it invalid; whoever tries them asks oplens and the runtime."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from rule_examples.text import Model, Properties, Statement, Value

Change = list[tuple[object, str, Any]]  # Assignments: an object of the model, its field, and the new value.
QUANTIZATION_KEYS = ("scale", "zero", "axis", "block")
# Those whose numbers may be sizes, and so change with them.
SIZE_KEYS = ("data", "sample")
# Shrinking keeps these, so that an example stays like what a converter writes.
USUAL_KEYS = ("data", "scale", "sample", "stride_h", "stride_w", "filter_height", "filter_width", "depth_multiplier")
FEW_OPERANDS = 4
USUAL_ELEMENTS = ("float32", "int8", "int32", "int64", "int16", "uint8")


def changed(model: Model, change: Change) -> Model:
    """A copy. It shares properties with the original, so none is ever altered in place."""
    shared = [part for target in [*model.statements, *model.values] for part in vars(target).values()]
    model, change = deepcopy((model, change), {id(part): part for part in shared if isinstance(part, dict)})
    for target, name, value in change:
        setattr(target, name, value)
    return model


def without(properties: Properties, *keys: str) -> Properties:
    return {key: value for key, value in properties.items() if key not in keys}


def keeping(model: Model, kept: list[Statement]) -> Change:
    """The results of the others become inputs."""
    gone = [value for s in model.statements if s not in kept for value in s.outputs if value and not value.element]
    fields = ("element", "shape", "wrapper")
    typed: Change = [
        (value, name, getattr(value.inferred, name)) for value in gone if value.inferred for name in fields
    ]
    return [(model, "statements", kept), *typed]


def removals(model: Model) -> Iterator[Change]:
    statements = model.statements
    nodes = [statement for statement in statements if not statement.op.startswith("@")]
    main_end = next((index for index, s in enumerate(statements) if s.op == "@graph"), len(statements))
    yield from (keeping(model, [node]) for node in nodes)
    yield keeping(model, [s for i, s in enumerate(statements) if i >= main_end or s.op not in ("@inputs", "@outputs")])
    yield from (keeping(model, statements[:index]) for index, s in enumerate(statements) if s.op == "@graph")
    yield from (keeping(model, [s for s in statements if s is not gone]) for gone in reversed(statements))
    for statement in statements:
        for side in ("inputs", "outputs"):
            values = getattr(statement, side)
            positions = range(len(values))
            if statement in nodes:  # Only the last of a long list.
                positions = positions[-1:] if len(values) > FEW_OPERANDS else range(0)
            yield from ([(statement, side, values[:i] + values[i + 1 :])] for i in positions)


def lesser_integers(number: int, least: int = 0) -> list[int]:
    """From the least up to the next below, so that repeating finds a limit in few steps."""
    nearer = {number - (number >> shift) for shift in range(1, number.bit_length())}
    return sorted(n for n in nearer | {0, 1, 2, 3} if least <= n < number)


def simpler_items(item: Any) -> list[Any]:
    if isinstance(item, bool | str) or not math.isfinite(item):
        return []
    if isinstance(item, int):
        return lesser_integers(item, least=1) if item >= 0 else [0, 1, *(-n for n in lesser_integers(-item, least=1))]
    return [1.0, *(float(f"{item:.{digits}g}") for digits in (1, 2, 3))]


def simpler_properties(target: Statement | Value) -> Iterator[Change]:
    for key, value in target.properties.items():
        if key not in USUAL_KEYS:
            yield [(target, "properties", without(target.properties, key))]
        if isinstance(value, list):
            options = value[:1] if isinstance(target, Value) else []
            options += [[item] * len(value) for first in value[:1] for item in [*simpler_items(first)[:2], first]]
        else:
            options = simpler_items(value)
        yield from ([(target, "properties", target.properties | {key: option})] for option in options)


def resized(value: Value, shape: list[int | str]) -> Change:
    """With as many scales as it then has channels."""
    properties, axis = dict(value.properties), value.properties.get("axis", 0)
    if axis in range(len(shape)) and isinstance(channels := shape[axis], int):
        lists = {key: items for key in ("scale", "zero") if isinstance(items := properties.get(key), list) and items}
        properties |= {key: (items * channels)[:channels] if channels > 1 else items[0] for key, items in lists.items()}
    return [(value, "shape", shape), (value, "properties", properties)]


def with_size(model: Model, sizes: dict[Any, int], everywhere: bool) -> Change:
    """`everywhere` takes in attributes and integer constants."""

    def replaced(items: Any) -> Any:
        return (
            [*map(replaced, items)]
            if isinstance(items, list)
            else sizes.get(items, items)
            if type(items) is int
            else items
        )

    change = [step for v in model.values if v.shape for step in resized(v, [sizes.get(n, n) for n in v.shape])]
    if everywhere:
        for target, name, properties in change:
            if name == "properties" and isinstance(target, Value) and target.element in ("int32", "int64"):
                properties |= {key: replaced(properties[key]) for key in SIZE_KEYS if key in properties}
        change += [(s, "properties", {k: replaced(v) for k, v in s.properties.items()}) for s in model.statements]
    return change


def by_rank(model: Model) -> list[list[tuple[Value, list[int | str]]]]:
    shapes = [(value, value.shape) for value in model.values if value.shape]
    return [[pair for pair in shapes if len(pair[1]) == rank] for rank in sorted({len(shape) for _, shape in shapes})]


def fewer_axes(model: Model) -> Iterator[Change]:
    for alike in by_rank(model):
        for axis in range(rank) if (rank := len(alike[0][1])) > 1 else ():
            yield [step for value, shape in alike for step in resized(value, [*shape[:axis], *shape[axis + 1 :]])]


def smaller_shapes(model: Model) -> Iterator[Change]:
    shapes = {value: value.shape for value in model.values if value.shape}
    sizes = sorted({size for shape in shapes.values() for size in shape if size != 1}, key=str)
    yield from (with_size(model, dict.fromkeys(sizes, 1), everywhere) for everywhere in (True, False))
    yield from fewer_axes(model) if len({len(shape) for shape in shapes.values()}) == 1 else ()
    for alike in by_rank(model):
        for axis in range(len(alike[0][1])):
            yield [step for value, shape in alike for step in resized(value, [*shape[:axis], 1, *shape[axis + 1 :]])]
    for size in sizes:
        for less in lesser_integers(size, least=1) if isinstance(size, int) else [1]:
            yield from (with_size(model, {size: less}, everywhere) for everywhere in (False, True))


def retyped(values: Iterable[Value], element: str) -> Change:
    change: Change = []
    for value in values:
        is_quantized = "int" in element and element not in ("int32", "int64")
        kept = value.properties if is_quantized else without(value.properties, *QUANTIZATION_KEYS)
        change += [(value, "element", element), (value, "properties", kept)]
    return change


def simplifications(model: Model) -> Iterator[Change]:
    """Those that cut the most come first."""
    yield from removals(model)
    yield [(v, "properties", without(v.properties, "zero", "axis") | {"scale": 1.0}) for v in quantized(model)]
    yield [(v, "properties", v.properties | {"data": 1}) for v in model.values if "data" in v.properties]
    yield [(s, "version", None) for s in model.statements]
    yield from smaller_shapes(model)
    for target in [*model.statements, *model.values]:
        yield from simpler_properties(target)


def quantized(model: Model) -> list[Value]:
    return [value for value in model.values if "scale" in value.properties]


def mutations(model: Model, usual_ops: list[str]) -> Iterator[Change]:
    """Changes that often mend a model, and that are no simplifications."""
    for value in model.values:
        yield from ([(value, "properties", value.properties | extra)] for extra in ({"data": 1}, {"scale": 1.0}))
        yield from ([(value, "properties", without(value.properties, key))] for key in USUAL_KEYS)
        if "sample" in value.properties:
            yield [(value, "properties", without(value.properties, "sample") | {"data": value.properties["sample"]})]
        for other in model.values:
            yield like(value, other)
        yield from (
            resized(value, [*s[:axis], 1, *s[axis + 1 :]]) for s in [value.shape or []] for axis in range(len(s))
        )
    yield from fewer_axes(model)
    for node in model.statements:
        yield from ([(node, "op", op), (node, "properties", {})] for op in usual_ops)
    for element in dict.fromkeys(value.element for value in model.values):
        values = [value for value in model.values if value.element == element]
        for usual in USUAL_ELEMENTS:
            yield retyped(values, usual)
            yield from (retyped([value], usual) for value in values)


def like(value: Value, other: Value) -> Change:
    """Of the other's element type and quantization."""
    quantization = {key: item for key, item in other.properties.items() if key in QUANTIZATION_KEYS}
    return [
        (value, "element", other.element),
        (value, "properties", quantization | without(value.properties, *QUANTIZATION_KEYS)),
    ]


def borrowed_properties(target: Statement | Value, source: Statement | Value) -> Iterator[Change]:
    yield [(target, "properties", source.properties)]
    for key in target.properties | source.properties:
        taken = target.properties | {key: source.properties[key]} if key in source.properties else None
        yield [(target, "properties", taken or without(target.properties, key))]


def borrowings(node: Statement, source: Statement) -> Iterator[Change]:
    """Changes that make a node more like another of its op."""
    both = [*zip(node.inputs, source.inputs, strict=False), *zip(node.outputs, source.outputs, strict=False)]
    pairs = [(value, other) for value, other in both if value and other]
    yield [(node, "version", source.version)]
    yield from borrowed_properties(node, source)
    for value, other in pairs:
        yield from borrowed_properties(value, other)
        yield from (like(value, other), [(value, "shape", other.shape)])
        yield [(value, name, item) for name, item in vars(other).items()]
    for side in ("inputs", "outputs"):
        own, others = getattr(node, side), getattr(source, side)
        yield [(node, side, [a if a and b else b for a, b in zip(own, others, strict=False)] + others[len(own) :])]
    yield [step for value, other in pairs for step in like(value, other)]
    shapes: Change = [(value, "shape", other.shape) for value, other in pairs]
    yield shapes
    sizes = [
        (v, "properties", v.properties | {k: o.properties[k] for k in SIZE_KEYS if k in o.properties}) for v, o in pairs
    ]
    yield [*shapes, *sizes, (node, "properties", source.properties)]
