"""Seeded random TFLite models that straddle the limits which backends typically have.

A recipe adds one op to a `Draft`, with consistent shapes and, mostly, the types and quantization
that a converter would give it. Each of its choices takes an unusual value now and then.
"""

from __future__ import annotations

from random import Random

from tflite_models import elementwise, files, indexing, layers, layout, stateful
from tflite_models.draft import Bias, Draft, Recipe
from tflite_models.graph import Graph, Node, Tensor

__all__ = ["RECIPES", "Bias", "Draft", "Graph", "Node", "Recipe", "Tensor", "files", "generate"]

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


def generate(random: Random, bias: Bias) -> bytes:
    recipes = RECIPES | dict(bias.recipes)
    weights = {op: bias.ops.get(op, bias.other_ops) * EMPHASIS.get(op, 1) for op in recipes}
    draft = Draft(random, bias)
    for _ in range(random.randint(2, bias.max_ops) if draft.chance(bias.multi_node) else 1):
        op = draft.weighted(weights)
        recipes[op](draft, op)
    return files.write(draft.finish())
