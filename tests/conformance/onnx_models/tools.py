"""What the usual tools make of a model: ONNX Runtime's converters, quantizers and optimiser, and ONNX's own."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from io import StringIO
from random import Random
from types import SimpleNamespace

import onnx
import onnx.version_converter
import onnxruntime
from harness import ModelFiles
from onnx import ModelProto, external_data_helper

from onnx_models import inputs, schemas

Tool = Callable[[ModelProto, Random], ModelProto]
SOURCE, RESULT, WEIGHTS = "source.onnx", "result.onnx", "weights.bin"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 4096\n"


def to_float16(model: ModelProto, random: Random) -> ModelProto:
    from onnxruntime.transformers import float16

    blocked = [*float16.DEFAULT_OP_BLOCK_LIST, *random.sample([node.op_type for node in model.graph.node], 1)]
    choices = {"keep_io_types": random.random() < 0.5, "disable_shape_infer": random.random() < 0.2}
    return float16.convert_float_to_float16(model, op_block_list=random.choice([None, blocked]), **choices)


def quantize_weights(_: ModelProto, random: Random) -> ModelProto:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    weight_type = random.choice([QuantType.QInt8, QuantType.QUInt8])
    quantize_dynamic(SOURCE, RESULT, weight_type=weight_type, per_channel=random.random() < 0.3)
    return onnx.load(RESULT)


def quantize_fully(model: ModelProto, random: Random) -> ModelProto:
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    batches = inputs.feeds(model)
    signed, unsigned = QuantType.QInt8, QuantType.QUInt8
    pairs = [(signed, signed), (signed, signed), (unsigned, signed), (unsigned, unsigned), (QuantType.QUInt16, signed)]
    activation_type, weight_type = random.choice(pairs)
    quantize_static(
        SOURCE,
        RESULT,
        SimpleNamespace(get_next=iter([next(batches), None]).__next__),
        random.choice([QuantFormat.QDQ, QuantFormat.QDQ, QuantFormat.QOperator]),
        per_channel=random.random() < 0.3,
        activation_type=activation_type,
        weight_type=weight_type,
    )
    return onnx.load(RESULT)


def optimise(_: ModelProto, random: Random) -> ModelProto:
    levels, options = onnxruntime.GraphOptimizationLevel, onnxruntime.SessionOptions()
    options.graph_optimization_level = random.choice([levels.ORT_ENABLE_BASIC, levels.ORT_ENABLE_EXTENDED])
    options.optimized_model_filepath, options.intra_op_num_threads = RESULT, 1
    onnxruntime.InferenceSession(SOURCE, options, providers=["CPUExecutionProvider"])
    return onnx.load(RESULT)


def convert_opset(model: ModelProto, random: Random) -> ModelProto:
    return onnx.version_converter.convert_version(model, random.randint(11, schemas.newest_opsets()[""]))


TOOLS: dict[Tool, float] = {to_float16: 3, quantize_weights: 2, quantize_fully: 4, optimise: 2, convert_opset: 1}


def converted(model: ModelProto, random: Random) -> ModelProto:
    """The result of one tool, which its doc string names."""
    tool = random.choices(list(TOOLS), list(TOOLS.values()))[0]
    logging.disable()
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()):
        onnx.save(model, SOURCE)
        try:
            result = tool(onnx.load(SOURCE), random)
        except Exception:  # A tool that refuses the model leaves it as it was.
            return model
    result.doc_string = f"{model.doc_string}{tool.__name__} "
    return result


def with_side_file(model: ModelProto, random: Random) -> ModelFiles:
    """Moves the weights to a side file, which may then get lost or damaged."""
    fate = random.choice(["kept", "kept", "kept", "missing", "cut", "pointer", "outside"])
    data, smallest = b"", random.choice([0, 128, 1024])
    for tensor in (tensor for tensor in model.graph.initializer if len(tensor.raw_data) > smallest):
        location = f"../{WEIGHTS}" if fate == "outside" else WEIGHTS
        external_data_helper.set_external_data(tensor, location, len(data), len(tensor.raw_data))
        data += tensor.raw_data
        tensor.ClearField("raw_data")
    contents = {"kept": data, "cut": data[: len(data) // 2], "pointer": LFS_POINTER}
    model.doc_string += f"side file {fate}"
    return ModelFiles(model.SerializeToString(), {WEIGHTS: contents[fate]} if fate in contents else {})
