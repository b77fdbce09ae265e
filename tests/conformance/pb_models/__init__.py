"""Seeded TensorFlow graphs: a few ops side by side, each with placeholders of its own."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from harness import isolated

from pb_models.recipes import RECIPES, Draft

__all__ = ["generate"]


def build(tf: Any, random: Random) -> bytes:
    while True:
        # TensorFlow refuses to build an op with a type or a rank that its definition does not allow.
        with tf.Graph().as_default() as graph, suppress(TypeError, ValueError):
            for op in random.sample(sorted(RECIPES), random.randint(1, 4)):
                for result in tf.nest.flatten(RECIPES[op](Draft(tf, random, op))):
                    tf.identity(result, name="output")
            return bytes(graph.as_graph_def().SerializeToString(deterministic=True))


def generate(random: Random) -> bytes:
    import tensorflow as tf

    # Building a graph can start TensorFlow's threads, and a process that is forked after that hangs.
    result = isolated(partial(build, tf, random))
    if result.value is None:
        raise RuntimeError(result.error)
    return result.value
