"""Random ONNX models, over the ops of the standard and of the installed ONNX Runtime. A function for each set."""

from __future__ import annotations

from random import Random

from harness import ModelFiles

from onnx_models import edits, large, small, standard_tests, tools


def small_model(random: Random) -> ModelFiles:
    return ModelFiles(small.make_model(random).SerializeToString())


def operator_model(random: Random) -> ModelFiles:
    """One of the standard's tests, mostly with an edit."""
    model = standard_tests.make_model(random)
    if random.random() < 0.85:
        model = edits.edited(model, random, edits.NODE_EDITS)
    return ModelFiles(model.SerializeToString())


def large_model(random: Random) -> ModelFiles:
    """A network, half of the time after a tool."""
    model = large.make_model(random)
    return ModelFiles((tools.converted(model, random) if random.random() < 0.5 else model).SerializeToString())


def edited_model(random: Random) -> ModelFiles:
    """A network after an edit, and now and then a tool before that."""
    model = large.make_model(random)
    if random.random() < 0.25:
        model = tools.converted(model, random)
    if random.random() < 0.06:
        return tools.with_side_file(model, random)
    return ModelFiles(edits.edited(model, random).SerializeToString())
