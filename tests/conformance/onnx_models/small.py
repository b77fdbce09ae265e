"""Small random ONNX models, over the ops of the standard and of the installed ONNX Runtime."""

from __future__ import annotations

from contextlib import suppress
from random import Random

import onnx
from onnx import helper

from onnx_models import schemas
from onnx_models.draft import Draft
from onnx_models.nesting import LOCAL_DOMAIN, add_step

USUAL_IR_VERSION = 9
FIRST_USUAL_OPSET = 7


def choose_opsets(random: Random) -> dict[str, int]:
    newest = schemas.newest_opsets()
    usual = random.randint(min(random.choice([FIRST_USUAL_OPSET, 13, 17, 21]), newest[""]), newest[""])
    standard = random.choices([usual, random.randrange(1, FIRST_USUAL_OPSET), newest[""] + 1], [96, 3, 1])[0]
    classic = random.randint(1, newest["ai.onnx.ml"] + (random.random() < 0.02))
    return newest | {"": standard, "ai.onnx.ml": classic, LOCAL_DOMAIN: 1}


def make_model(random: Random) -> onnx.ModelProto:
    draft = Draft(random, choose_opsets(random))
    for _ in range(random.randint(1, 5)):
        add_step(draft)
    imports = [helper.make_opsetid(*item) for item in draft.opsets.items()]
    ir_version = random.choices([USUAL_IR_VERSION, random.randint(8, onnx.IR_VERSION + 1)], [19, 1])[0]
    model = helper.make_model(
        draft.main_graph(), ir_version=ir_version, opset_imports=imports, functions=draft.functions
    )
    if random.random() < 0.5:  # Some exporters record the types of all values.
        with suppress(onnx.shape_inference.InferenceError):
            model = onnx.shape_inference.infer_shapes(model)
    return model
