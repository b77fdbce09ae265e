"""Changes one thing in a finished model, as a faulty converter, script or download would."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy, deepcopy
from random import Random
from typing import Any

from tflite_models import files
from tflite_models.extract import element_count, items
from tflite_models.files import enum_values, table
from tflite_models.graph import STRUCT_CODES, pack

# Options that hold an enum, with how many members it has.
ENUM_OPTIONS = {"fusedActivationFunction": 6, "padding": 2}
SIGNED_OPTIONS = ("alpha", "axis", "batchDims", "beta", "depthMultiplier", "strideH", "strideW")
FOREIGN_OPS = ("FlexErf", "edgetpu-custom-op", "ethos-u", "MyOp", "TFLite_Detection_PostProcess")


class NothingToEditError(Exception):
    """The model has nothing that this edit applies to."""


class Editor:
    """A ModelT, and random parts of its main graph."""

    def __init__(self, random: Random, model: Any) -> None:
        self.random, self.model, self.graph = random, model, model.subgraphs[0]

    def pick(self, *options: Any) -> Any:
        if not options:
            raise NothingToEditError
        return self.random.choice(options)

    def operator(self, fits: Callable[[Any], object] = lambda _: True) -> Any:
        return self.pick(*filter(fits, self.graph.operators))

    def tensor(self, fits: Callable[[Any], object] = lambda _: True) -> Any:
        return self.pick(*filter(fits, self.graph.tensors))

    def constant(self) -> Any:
        return self.tensor(lambda tensor: tensor.buffer)

    def quantization(self) -> Any:
        return self.tensor(lambda tensor: tensor.quantization and items(tensor.quantization.zeroPoint)).quantization

    def own_code(self) -> Any:
        """The operator code of one operator, which no other then shares."""
        op = self.operator()
        self.model.operatorCodes.append(copy(self.model.operatorCodes[op.opcodeIndex]))
        op.opcodeIndex = len(self.model.operatorCodes) - 1
        return self.model.operatorCodes[-1]


def element_type(e: Editor) -> None:
    """With a constant's bytes left alone half of the time."""
    tensor, name = e.tensor(), e.pick(*STRUCT_CODES, "FLOAT32", "INT8", "INT32", "INT64", "STRING", "COMPLEX64")
    tensor.type = enum_values("TensorType")[name]
    if tensor.buffer and name in STRUCT_CODES and e.pick(True, False):
        e.model.buffers[tensor.buffer].data = files.as_vector(pack(name, [1] * element_count(tensor)))


def option(e: Editor) -> None:
    options = e.operator(lambda op: op.builtinOptions and vars(op.builtinOptions)).builtinOptions
    name = e.pick(*(name for name, value in vars(options).items() if isinstance(value, int | float)))
    value = getattr(options, name)
    if isinstance(value, bool):
        setattr(options, name, not value)
    elif name in ENUM_OPTIONS:
        setattr(options, name, e.random.randrange(ENUM_OPTIONS[name]))
    else:
        setattr(options, name, e.pick(0, value + 1, 2 * value + 2, *[-1] * (name in SIGNED_OPTIONS)))


def options_table(e: Editor) -> None:
    """None, or that of another op."""
    op = e.operator(lambda op: op.builtinOptions)
    other = e.pick(None, None, "SoftmaxOptions", "AddOptions")
    op.builtinOptionsType, op.builtinOptions = (
        (enum_values("BuiltinOptions")[other], table(other)) if other else (0, None)
    )


def op_version(e: Editor) -> None:
    e.own_code().version = e.pick(0, 2, 3, 4, 5, 6, 7, 9, 13, 99)


def schema_version(e: Editor) -> None:
    e.model.version = e.pick(0, 2, 4)


def operator_code(e: Editor) -> None:
    """Another builtin, a number that names none, or a custom op."""
    code, builtins = e.own_code(), enum_values("BuiltinOperator")
    name = e.pick(e.pick(*FOREIGN_OPS), e.pick("ABS", "ADD", "LOGISTIC", "MUL", "RELU", "RESHAPE", "STABLEHLO_SORT"))
    vars(code).update(vars(files.operator_code(name, version=1)))
    if e.random.random() < 0.15:
        code.builtinCode, code.deprecatedBuiltinCode = 999, builtins["PLACEHOLDER_FOR_GREATER_OP_CODES"]


def unused_operator_code(e: Editor) -> None:
    name = e.pick("ADD", "CONV_2D", "STABLEHLO_SORT", "TOPK_V2", e.pick(*FOREIGN_OPS))
    e.model.operatorCodes.append(files.operator_code(name, version=e.pick(1, 1, 99)))


def shape(e: Editor) -> None:
    """A stale size, or another rank."""
    tensor = e.tensor(lambda tensor: items(tensor.shape))
    sizes, axis = items(tensor.shape), e.random.randrange(len(tensor.shape))
    resized = [*sizes[:axis], e.pick(0, 1, sizes[axis] + 1, 2 * sizes[axis]), *sizes[axis + 1 :]]
    tensor.shape, tensor.shapeSignature = e.pick(resized, resized, resized, [1, *sizes], sizes[1:], []), None


def dynamic_batch(e: Editor) -> None:
    for tensor in e.graph.tensors:
        if items(tensor.shape)[:1] == [1] and not tensor.buffer:
            tensor.shapeSignature = [-1, *items(tensor.shape)[1:]]


def scale(e: Editor) -> None:
    quantization = e.quantization()
    first, *rest = map(float, quantization.scale)
    quantization.scale = [e.pick(0.0, -first, first * 1000, first / 1000, first * 2, float("nan"), float("inf")), *rest]


def zero_point(e: Editor) -> None:
    quantization = e.quantization()
    quantization.zeroPoint = [e.pick(1, -1, 127, 300, -40000), *items(quantization.zeroPoint)[1:]]


def quantization_layout(e: Editor) -> None:
    """Lists that are missing or of the wrong length, or the wrong axis."""
    quantization = e.quantization()
    scales, zero_points = [*map(float, quantization.scale)], items(quantization.zeroPoint)
    changes = e.pick(
        {"zeroPoint": None},
        {"scale": None},
        {"scale": None, "zeroPoint": None},
        {"zeroPoint": [*zero_points, 0]},
        {"zeroPoint": zero_points[:1]},
        {"scale": scales + scales[:1], "zeroPoint": zero_points + zero_points[:1]},
        {"quantizedDimension": e.pick(-1, 1, 2, 7)},
    )
    vars(quantization).update(changes)


def buffer_size(e: Editor) -> None:
    buffer = e.model.buffers[e.constant().buffer]
    data = bytes(buffer.data)
    buffer.data = files.as_vector(e.pick(b"", data[:-1], data[: len(data) // 2], data + bytes(8)))


def stripped_weights(e: Editor) -> None:
    e.constant().buffer = 0


def variable(e: Editor) -> None:
    e.tensor().isVariable = True


def written_constant(e: Editor) -> None:
    """Data for a result or a graph input."""
    tensor = e.tensor(lambda tensor: not tensor.buffer)
    name = files.enum_names("TensorType")[tensor.type]
    data = pack(e.pick(*{name} & STRUCT_CODES.keys()), [1] * element_count(tensor))
    e.model.buffers.append(table("Buffer", data=files.as_vector(data)))
    tensor.buffer = len(e.model.buffers) - 1


def order(e: Editor) -> None:
    operators = e.graph.operators
    operators.insert(0, operators.pop(e.pick(*range(1, len(operators)))))


def missing_operator(e: Editor) -> None:
    e.graph.operators.remove(e.operator(lambda _: len(e.graph.operators) > 1))


def repeated_operator(e: Editor) -> None:
    e.graph.operators.append(deepcopy(e.operator()))


def operands(e: Editor) -> None:
    """One fewer, one more, one omitted, or two exchanged."""
    op = e.operator(lambda op: items(op.inputs))
    inputs = items(op.inputs)
    op.inputs = e.pick(inputs[:-1], inputs + inputs[:1], [*inputs[:-1], -1], [-1, *inputs[1:]], inputs[::-1])


def rewired_operand(e: Editor) -> None:
    op = e.operator(lambda op: items(op.inputs))
    op.inputs = items(op.inputs)
    op.inputs[e.random.randrange(len(op.inputs))] = e.random.randrange(len(e.graph.tensors))


def results(e: Editor) -> None:
    op = e.operator(lambda op: items(op.outputs))
    e.graph.tensors.append(copy(e.graph.tensors[op.outputs[0]]))
    e.graph.tensors[-1].name = b"extra"
    op.outputs = e.pick(items(op.outputs)[:-1], [*items(op.outputs), len(e.graph.tensors) - 1])


def interface(e: Editor) -> None:
    """The graph's inputs or outputs: one fewer, one twice, or any tensor as well."""
    side = e.pick("inputs", "outputs")
    ports = items(getattr(e.graph, side))
    setattr(e.graph, side, e.pick(ports[:-1], ports + ports[:1], [*ports, e.random.randrange(len(e.graph.tensors))]))


def names(e: Editor) -> None:
    name = e.pick(None, b"same")
    for tensor in e.graph.tensors:
        tensor.name = name


def signature(e: Editor) -> None:
    """A sound one, or one that lacks something or points nowhere."""
    inputs, outputs = (
        [table("TensorMap", name=f"port{index}", tensorIndex=index) for index in items(side)]
        for side in (e.graph.inputs, e.graph.outputs)
    )
    astray = [table("TensorMap", name="astray", tensorIndex=len(e.graph.tensors))]
    changes = e.pick({}, {"signatureKey": None}, {"subgraphIndex": 9}, {"inputs": None}, {"outputs": astray})
    fields = {"signatureKey": "serving_default", "inputs": inputs, "outputs": outputs} | changes
    e.model.signatureDefs = [table("SignatureDef", **fields)]


EDITS: dict[Callable[[Editor], None], float] = {
    element_type: 3,
    option: 3,
    options_table: 1,
    op_version: 1,
    schema_version: 0.3,
    operator_code: 1.5,
    unused_operator_code: 0.7,
    shape: 3,
    dynamic_batch: 0.3,
    scale: 1.5,
    zero_point: 1,
    quantization_layout: 2,
    buffer_size: 1,
    stripped_weights: 0.7,
    variable: 0.5,
    written_constant: 0.5,
    order: 1,
    missing_operator: 0.5,
    repeated_operator: 0.3,
    operands: 2,
    rewired_operand: 1,
    results: 0.7,
    interface: 1,
    names: 0.3,
    signature: 0.7,
}


def edit(random: Random, data: bytes) -> bytes:
    """The model's description names the edit."""
    model = files.parse(data)
    while True:
        [change] = random.choices(list(EDITS), list(EDITS.values()))
        try:
            change(Editor(random, model))
        except NothingToEditError:
            continue
        model.description = f"edited: {change.__name__}"
        return files.serialize(model)
