"""Recipes for ops that work element by element, and for reductions."""

from __future__ import annotations

from functools import partial

from tflite_models.draft import EVERY_TYPE, NUMERIC, QUANTIZED, REAL, Draft, Recipe
from tflite_models.graph import Quantization, Tensor

FLOAT = ("FLOAT32",)
SIGNED = ("FLOAT32", "INT8", "INT16")
UNQUANTIZED = ("FLOAT32", "INT32", "INT64")
UNARY_TYPES = {
    "ABS": (*SIGNED, "INT32"),
    "CEIL": FLOAT,
    "COS": FLOAT,
    "ELU": ("FLOAT32", "INT8"),
    "EXP": SIGNED,
    "FLOOR": FLOAT,
    "HARD_SWISH": REAL,
    "LOG": SIGNED,
    "LOGICAL_NOT": ("BOOL",),
    "NEG": UNQUANTIZED,
    "RELU": REAL,
    "RELU6": REAL,
    "RELU_0_TO_1": REAL,
    "RELU_N1_TO_1": REAL,
    "ROUND": FLOAT,
    "RSQRT": SIGNED,
    "SIGN": ("FLOAT32", "INT32"),
    "SIN": FLOAT,
    "SQRT": SIGNED,
    "SQUARE": FLOAT,
    "ZEROS_LIKE": (*UNQUANTIZED, "INT8"),
}
# The scale and zero point that the quantization specification fixes for an op's output.
PROBABILITY = {"INT8": (1 / 256, -128), "UINT8": (1 / 256, 0), "INT16": (1 / 32768, 0)}
UNIT_RANGE = {"INT8": (1 / 128, 0), "UINT8": (1 / 128, 128), "INT16": (1 / 32768, 0)}
FIXED_OUTPUTS = {
    "L2_NORMALIZATION": UNIT_RANGE,
    "LOGISTIC": PROBABILITY,
    "LOG_SOFTMAX": {"INT8": (1 / 16, 127), "UINT8": (1 / 16, 255)},
    "SOFTMAX": PROBABILITY,
    "TANH": UNIT_RANGE,
}
BINARY_TYPES = {
    "ATAN2": FLOAT,
    "BITWISE_XOR": ("INT8", "INT16", "INT32"),
    "FLOOR_DIV": ("FLOAT32", "INT32"),
    "FLOOR_MOD": UNQUANTIZED,
    "LOGICAL_AND": ("BOOL",),
    "LOGICAL_OR": ("BOOL",),
    "POW": ("FLOAT32", "INT32"),
    "RIGHT_SHIFT": ("INT8", "INT16", "INT32"),
    "SQUARED_DIFFERENCE": (*SIGNED, "INT32"),
}


def unary(d: Draft, op: str) -> None:
    x = d.source(UNARY_TYPES[op])
    d.add(op, [x], d.result(x, x.shape))


def gelu(d: Draft, op: str) -> None:
    x = d.source()
    d.add(op, [x], d.result(x, x.shape), approximate=d.chance(0.5))


def leaky_relu(d: Draft, op: str) -> None:
    x = d.source()
    alpha = d.usually(d.pick(0.01, 0.1, 0.2, 0.5), 0.0, -0.5, 1.0, 2.0, 1e-4, 300.0, -300.0, times=5)
    d.add(op, [x], d.result(x, x.shape), alpha=alpha)


def fixed_range(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", *FIXED_OUTPUTS[op]))
    y = d.result(x, x.shape)
    if op == "SOFTMAX" and x.type == "INT8" and d.odd(2):
        y.type = "INT16"
    if y.type in FIXED_OUTPUTS[op] and not d.odd(2):
        scale, zero_point = FIXED_OUTPUTS[op][y.type]
        if (x.type, y.type) == ("INT8", "INT16"):
            scale, zero_point = 1 / 65536, -32768
        y.quantization = Quantization([scale], [d.usually(zero_point, 0, 1)])
    node = d.add(op, [x], y)
    if op == "SOFTMAX":
        node.options["beta"] = d.usually(1.0, 0.5, 2.0, 0.0, -1.0, times=3)
    if op == "L2_NORMALIZATION":
        node.options["fused_activation_function"] = d.usually("NONE", "RELU")


def broadcastable(d: Draft, shape: list[int]) -> list[int]:
    """A shape that broadcasts to the given one."""
    if d.chance(0.5):
        return shape
    kept = shape[d.pick(0, 0, d.random.randint(0, len(shape))) :]
    return [1 if d.chance(0.4) else size for size in kept]


def operand_pair(d: Draft, types: tuple[str, ...], alike: bool = False) -> tuple[Tensor, list[Tensor]]:
    """The operand that has the result's shape, and both in either order."""
    x = d.source(types)
    y = (d.twin if alike else d.partner)(x, broadcastable(d, x.shape))
    return x, [y, x] if d.chance(0.25) else [x, y]


def arithmetic(d: Draft, op: str) -> None:
    x, inputs = operand_pair(d, NUMERIC)
    near = inputs[0].scales[0] * inputs[1].scales[0] * 16 if op == "MUL" else None
    d.add(op, inputs, d.result(x, x.shape, near), fused_activation_function=d.activation())


def binary(d: Draft, op: str) -> None:
    x, inputs = operand_pair(d, BINARY_TYPES[op])
    d.add(op, inputs, d.result(x, x.shape))


def extremum(d: Draft, op: str) -> None:
    x, inputs = operand_pair(d, NUMERIC, alike=True)
    d.add(op, inputs, d.like(x, x.shape))


def comparison(d: Draft, op: str) -> None:
    x, inputs = operand_pair(d, (*NUMERIC, "BOOL"))
    d.add(op, inputs, d.plain("BOOL", x.shape))


def prelu(d: Draft, op: str) -> None:
    x = d.source()
    per_channel = [1] * d.random.randrange(max(x.rank, 1)) + x.shape[-1:]
    alpha = d.partner(x, broadcastable(d, x.shape) if d.odd(5) else per_channel, constant=0.85)
    d.add(op, [x, alpha], d.result(x, x.shape))


def select(d: Draft, op: str) -> None:
    x = d.source((*NUMERIC, "BOOL"))
    shapes = [broadcastable(d, x.shape) if op == "SELECT_V2" else x.shape for _ in range(2)]
    condition = d.input(d.usually("BOOL", "INT8", times=0.3), shapes[0])
    d.add(op, [condition, x, d.twin(x, shapes[1])], d.like(x, x.shape))


def add_n(d: Draft, op: str) -> None:
    x = d.source(("FLOAT32", "INT8", "INT32"))
    others = [d.twin(x, x.shape) for _ in range(d.usually(d.pick(1, 2, 3), 0, 8))]
    d.add(op, [x, *others], d.result(x, x.shape))


def cast(d: Draft, op: str) -> None:
    x = d.source(EVERY_TYPE)
    d.add(op, [x], Tensor(d.pick(*EVERY_TYPE, "FLOAT32", "INT32"), x.shape))


def quantize(d: Draft, op: str) -> None:
    x = d.source((*REAL, "INT32"))
    element = d.usually(d.pick("INT8", *QUANTIZED), "INT32", "INT32", "FLOAT32", times=2)
    quantization = d.quantization(element, x.scales[0] if x.quantization else 0.05)
    if element == "INT32":
        quantization = Quantization([d.scale()], [0])
    if x.shape and x.shape[-1] <= 16 and d.odd():
        quantization = Quantization([d.scale()] * x.shape[-1], [0] * x.shape[-1], x.rank - 1)
    d.add(op, [x], Tensor(element, x.shape, quantization))


def dequantize(d: Draft, op: str) -> None:
    x = d.source((*QUANTIZED, "FLOAT16"))
    d.add(op, [x], d.plain("FLOAT32", x.shape))


def reduction(types: tuple[str, ...], keeps_scale: bool, d: Draft, op: str) -> None:
    x = d.source(types, odd_ranks=(5, 5, 6, 7))
    axes = d.random.sample(range(x.rank), d.pick(1, d.random.randint(1, x.rank)))
    if x.rank == 4 and d.chance(0.5):
        axes = d.pick([1, 2], [1, 2], [2, 1], [2], [3])
    keep = d.chance(0.5)
    shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keep or a not in axes]
    spelled = [axis - x.rank if d.odd(2) else axis for axis in axes + d.usually([], axes[:1])]
    axis_shape: list[int] | None = [] if len(spelled) == 1 and d.chance(0.3) else None
    operand = d.parameter(spelled, axis_shape, d.usually("INT32", "INT64", times=0.5))
    y = (d.like if keeps_scale or d.chance(0.3) else d.result)(x, shape)
    d.add(op, [x, operand], y, keep_dims=keep)


def arg_extremum(d: Draft, op: str) -> None:
    x = d.source((*REAL, "INT32", "BOOL"), odd_ranks=(5, 6))
    axis, spelled = (x.rank - 1, x.rank - 1) if d.chance(0.5) else d.axis(x.rank)
    element = d.pick("INT32", "INT32", "INT64")
    y = Tensor(element, x.shape[:axis] + x.shape[axis + 1 :])
    d.add(op, [x, d.parameter([spelled], d.pick([], [1]), d.index_type())], y, output_type=element)


def cumsum(d: Draft, op: str) -> None:
    x = d.source((*UNQUANTIZED, "INT8"), odd_ranks=(5, 6))
    axis = d.parameter([d.axis(x.rank)[1]], [], d.index_type())
    d.add(op, [x, axis], d.result(x, x.shape), exclusive=d.chance(0.5), reverse=d.chance(0.5))


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(UNARY_TYPES, unary),
    **dict.fromkeys(FIXED_OUTPUTS, fixed_range),
    **dict.fromkeys(BINARY_TYPES, binary),
    **dict.fromkeys(["ADD", "DIV", "MUL", "SUB"], arithmetic),
    **dict.fromkeys(["MAXIMUM", "MINIMUM"], extremum),
    **dict.fromkeys(["EQUAL", "GREATER", "GREATER_EQUAL"], comparison),
    **dict.fromkeys(["LESS", "LESS_EQUAL", "NOT_EQUAL"], comparison),
    **dict.fromkeys(["SELECT", "SELECT_V2"], select),
    **dict.fromkeys(["ARG_MAX", "ARG_MIN"], arg_extremum),
    **dict.fromkeys(["MEAN", "REDUCE_PROD", "SUM"], partial(reduction, NUMERIC, False)),
    **dict.fromkeys(["REDUCE_MAX", "REDUCE_MIN"], partial(reduction, NUMERIC, True)),
    **dict.fromkeys(["REDUCE_ALL", "REDUCE_ANY"], partial(reduction, ("BOOL",), True)),
    "ADD_N": add_n,
    "CAST": cast,
    "CUMSUM": cumsum,
    "DEQUANTIZE": dequantize,
    "GELU": gelu,
    "LEAKY_RELU": leaky_relu,
    "PRELU": prelu,
    "QUANTIZE": quantize,
}
