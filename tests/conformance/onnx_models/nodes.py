"""Makes a node of any op from its schema."""

from __future__ import annotations

from functools import cache
from typing import Any

from onnx_models import recipes, schemas
from onnx_models.draft import Draft, Value
from onnx_models.schemas import Operand, OpKey, Schema


@cache
def weighted_ops() -> tuple[list[OpKey], list[float]]:
    """Every op whose nodes need no graph. One that only other providers have is refused whatever its types."""

    def weight(op: OpKey) -> float:
        return 1 if op[0] == "" or op in schemas.kernel_types() else 0.15

    def needs_graph(schema: Schema) -> bool:
        return any(formal.type.name == "GRAPH" for formal in schema.attributes.values())

    ops = [op for op, versions in schemas.all_versions().items() if not needs_graph(versions[-1])]
    return ops, [weight(op) for op in ops]


def choose_schema(draft: Draft) -> Schema:
    while True:
        op = draft.random.choices(*weighted_ops())[0]
        if schema := schemas.in_force(op, draft.opsets):
            return schema
        if draft.chance(0.05):  # An op that is newer than the model's opset.
            return schemas.all_versions()[op][0]


def choose_types(draft: Draft, schema: Schema) -> dict[str, str]:
    """Half of the time those of some kernel, with one variable now and then outside them."""
    kernels = schemas.kernel_types().get((schema.domain, schema.name))
    kernel = draft.random.choice(kernels) if kernels and draft.chance(0.5) else {}
    types: dict[str, str] = {}
    for variable, allowed in schema.variables.items():
        taken = [text for text in allowed if text in kernel.get(variable, ())]
        alike = [text for text in types.values() if text in allowed]
        pool = taken if taken and draft.chance(0.9) else alike if alike and draft.chance(0.6) else allowed
        types[variable] = draft.random.choice(pool)
    return types


def choose_attributes(draft: Draft, schema: Schema) -> dict[str, Any]:
    chosen = {}
    for name, formal in schema.attributes.items():
        values = recipes.attribute_values(schema.name, name, formal.type.name, formal.required)
        if values and (formal.required or name in recipes.ALWAYS_SET or draft.chance(0.3)):
            chosen[name] = draft.random.choice(values)
    return chosen


def choose_operands(draft: Draft, formals: list[Operand]) -> list[Operand | None]:
    share = draft.random.choice([0, 0.5, 1])
    chosen: list[Operand | None] = []
    for formal in formals:
        is_given = formal.option != "Optional" or formal is formals[0] or draft.chance(share)
        chosen += [formal if is_given else None] * (draft.random.randint(1, 3) if formal.option == "Variadic" else 1)
    return chosen


def trimmed(values: list[Value | None]) -> list[Value | None]:
    return values if not values or values[-1] else trimmed(values[:-1])


def add_node(draft: Draft, schema: Schema) -> None:
    node = recipes.Node(draft, schema, choose_types(draft, schema), choose_attributes(draft, schema))
    node.inputs, node.outputs = choose_operands(draft, schema.inputs), choose_operands(draft, schema.outputs)
    recipes.complete(node)

    def make_input(formal: Operand) -> Value:
        type_text = node.type_of(formal)
        if formal.name in node.constants:
            return draft.constant(type_text, node.constants[formal.name])
        return draft.operand(type_text, recipes.shape_of(schema, schema.inputs.index(formal)))

    inputs = [make_input(formal) if formal else None for formal in node.inputs]
    outputs = [draft.value(node.result_type(formal)) if formal else None for formal in node.outputs]
    draft.add(schema.name, trimmed(inputs), trimmed(outputs), domain=schema.domain, **node.attributes)
