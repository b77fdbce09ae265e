"""Recipes for the recurrent ops that only the full interpreter has."""

from __future__ import annotations

from tflite_models.draft import Draft, Recipe
from tflite_models.graph import Quantization, Tensor
from tflite_models.stateful import GATES, state, symmetric

UNITS = 3
BASIC = 1  # LSTMKernelType


class Cell:
    """Makes the operands of a float or hybrid cell. Now and then one has another type or size."""

    def __init__(self, d: Draft, rank: int) -> None:
        self.d, self.x = d, d.source(("FLOAT32",), ranks=(rank,), odd_ranks=())
        self.weight_type = d.usually("FLOAT32", "INT8", "INT8", "FLOAT16", times=5)

    def constant(self, element: str, *shape: int) -> Tensor:
        sizes = [size + self.d.odd(0.1) for size in shape]
        return symmetric(self.d.constant(self.d.usually(element, "INT32", times=0.1), sizes), 0.01)

    def state(self) -> Tensor:
        tensor = state("FLOAT32", [self.x.shape[0] + self.d.odd(0.5), UNITS], 1)
        return self.d.input("FLOAT32", tensor.shape) if self.d.odd(0.5) else tensor

    def rnn_operands(self) -> list[Tensor | None]:
        weights = [self.constant(self.weight_type, UNITS, size) for size in (self.x.shape[-1], UNITS)]
        return [*weights, self.constant("FLOAT32", UNITS), self.state()]

    def lstm_weights(self) -> list[Tensor | None]:
        """With no peepholes, and no projection weights."""
        sizes = [self.x.shape[-1]] * GATES + [UNITS] * GATES
        peepholes = [self.constant(self.weight_type, UNITS) if self.d.odd(0.3) else None for _ in range(3)]
        biases = [None if gate == 0 and self.d.odd() else self.constant("FLOAT32", UNITS) for gate in range(GATES)]
        projection = [None, self.constant("FLOAT32", UNITS) if self.d.odd() else None]
        return [*(self.constant(self.weight_type, UNITS, size) for size in sizes), *peepholes, *biases, *projection]

    def output(self, directions: int = 1) -> Tensor:
        return self.d.plain("FLOAT32", [*self.x.shape[:-1], directions * UNITS])


def rnn(d: Draft, op: str) -> None:
    cell = Cell(d, 2 if op == "RNN" else 3)
    d.add(op, [cell.x, *cell.rnn_operands()], cell.output(), fused_activation_function=d.pick("TANH", "RELU"))


def bidirectional(d: Draft, op: str) -> None:
    cell, merges = Cell(d, 3), d.chance(0.5)
    if op.endswith("RNN"):
        operands = [*cell.rnn_operands(), *cell.rnn_operands(), *[None] * 3]
    else:
        operands = [*cell.lstm_weights(), *cell.lstm_weights(), *(cell.state() for _ in range(4)), *[None] * 9]
    outputs = [cell.output(2)] if merges else [cell.output(), cell.output()]
    options = {"merge_outputs": merges != d.odd(), "time_major": False, "fused_activation_function": "TANH"}
    d.add(op, [cell.x, *operands], *outputs, **options)


def basic_lstm(d: Draft, op: str) -> None:
    narrow, wide, bias = d.pick(["FLOAT32"] * 3, ["UINT8", "INT16", "INT32"])

    def tensor(element: str, *shape: int) -> Tensor:
        result = d.constant(d.usually(element, "INT8", times=0.2), shape)
        if element == "INT16":
            result.quantization = Quantization([d.usually(2.0**-11, 2.0**-10)], [0])
        return result

    depth = 2 + UNITS
    inputs = [d.fed(tensor(narrow, 1, 2)), d.fed(tensor(narrow, 1, UNITS))]
    inputs += [tensor(narrow, GATES * UNITS, depth), tensor(bias, GATES * UNITS), d.fed(tensor(wide, 1, UNITS))]
    outputs = [
        tensor(narrow, 1, UNITS),
        tensor(wide, 1, UNITS),
        tensor(narrow, 1, depth),
        tensor(wide, 1, GATES * UNITS),
    ]
    for output in outputs:
        output.data = None
    d.add(op, inputs, *outputs, kernel_type=BASIC, fused_activation_function="TANH")


def lstm(d: Draft, op: str) -> None:
    if d.chance(0.25):
        basic_lstm(d, op)
        return
    cell = Cell(d, 2)
    inputs = [cell.x, *cell.lstm_weights(), cell.state(), cell.state(), *[None] * d.usually(d.pick(0, GATES), 2)]
    d.add(op, inputs, cell.output(), fused_activation_function="TANH", cell_clip=d.usually(0.0, -1.0))


RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(["BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN"], bidirectional),
    **dict.fromkeys(["RNN", "UNIDIRECTIONAL_SEQUENCE_RNN"], rnn),
    "LSTM": lstm,
}
