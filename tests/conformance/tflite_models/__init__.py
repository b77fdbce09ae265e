"""Seeded random TFLite models that straddle the limits which backends typically have.

A recipe adds one op to a `Draft`, with consistent shapes and, mostly, the types and quantization
that a converter would give it. Each of its choices takes an unusual value now and then.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from random import Random

from harness import ModelSet

from tflite_models import edits, elementwise, files, indexing, layers, layout, networks, stateful
from tflite_models.draft import Bias, Draft, Recipe
from tflite_models.graph import Graph, Node, Tensor

__all__ = ["RECIPES", "Bias", "Draft", "Graph", "Node", "Recipe", "Tensor", "files", "generate", "model_sets"]

RECIPES: dict[str, Recipe] = elementwise.RECIPES | indexing.RECIPES | layers.RECIPES | layout.RECIPES | stateful.RECIPES
# These have the most rules in every backend, so they are drawn more often.
EMPHASIS = {
    "ADD": 3,
    "AVERAGE_POOL_2D": 2,
    "BATCH_MATMUL": 3,
    "CONCATENATION": 2,
    "CONV_2D": 5,
    "DEPTHWISE_CONV_2D": 4,
    "FULLY_CONNECTED": 5,
    "MAX_POOL_2D": 2,
    "MEAN": 2,
    "MUL": 2,
    "QUANTIZE": 2,
    "STRIDED_SLICE": 2,
    "TRANSPOSE_CONV": 3,
}


def add_recipe(draft: Draft) -> None:
    bias = draft.bias
    recipes = RECIPES | dict(bias.recipes)
    op = draft.weighted({op: bias.ops.get(op, bias.other_ops) * EMPHASIS.get(op, 1) for op in recipes})
    recipes[op](draft, op)


def generate(random: Random, bias: Bias) -> bytes:
    draft = Draft(random, bias)
    for _ in range(random.randint(2, bias.max_ops) if draft.chance(bias.multi_node) else 1):
        add_recipe(draft)
    return files.write(draft.finish())


def generate_large(random: Random, bias: Bias, nodes: int | None = None) -> bytes:
    """A network, with now and then a recipe on a side branch."""
    draft = Draft(random, replace(bias, oddness=0))

    def branch_off() -> None:
        if draft.chance(0.04):
            draft.bias = bias
            add_recipe(draft)
            draft.bias = replace(bias, oddness=0)

    networks.add_network(draft, nodes or random.randint(20, random.choice([50, 160])), branch_off)
    return files.write(draft.finish())


def generate_edited(random: Random, bias: Bias) -> bytes:
    """A short network, or a small model with no unusual choice, edited once."""
    # The backend's favourite types gain weight, so that most models are sound until they are edited.
    bias = replace(bias, types={name: weight**3 for name, weight in bias.types.items()})
    if random.random() < 0.3:
        return edits.edit(random, generate_large(random, bias, nodes=3))
    return edits.edit(random, generate(random, replace(bias, oddness=0, max_ops=3, multi_node=0.5)))


def model_sets(bias: Bias) -> dict[str, ModelSet]:
    return {
        "small": ModelSet(partial(generate, bias=bias)),
        "large": ModelSet(partial(generate_large, bias=bias), share=0.05),
        "edited": ModelSet(partial(generate_edited, bias=bias), share=0.5),
    }
