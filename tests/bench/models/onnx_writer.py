"""A graph as an ONNX file."""

from tests.bench.models.shapes import CONDITION, INPUT, Graph, Op, rows_of, weight_name
from tests.support.wire import field

FLOAT, BOOL = 1, 9


def integer(name: str, value: int) -> bytes:
    return field(5, field(1, name) + field(3, value) + field(20, 2))


OPS = {
    "matmul": field(4, "Gemm") + integer("transB", 1),
    "add": field(4, "Add"),
    "softmax": field(4, "Softmax") + integer("axis", 1),
    "mul": field(4, "Mul"),
    "concat": field(4, "Concat") + integer("axis", 0),
    "if": field(4, "If"),
}


def value(name: str, element: int, *sizes: int) -> bytes:
    shape = b"".join(field(1, field(1, size)) for size in sizes)
    return field(1, name) + field(2, field(1, field(1, element) + field(2, shape)))


def node(op: Op, argument: str) -> bytes:
    inputs = [argument if name == INPUT else name for name in op.inputs]
    branches = b""
    if op.branches:
        captured = inputs.pop()  # A branch reads the outer graph's value by name.
        for name, branch in zip(("then_branch", "else_branch"), op.branches, strict=True):
            branches += field(5, field(1, name) + field(6, body(branch, captured)) + field(20, 5))
    names = b"".join(field(1, name) for name in inputs) + field(2, op.name) + field(3, op.name + "_op")
    return field(1, names + OPS[op.kind] + branches)


def body(graph: Graph, argument: str) -> bytes:
    square = field(1, graph.width) * 2 + field(2, FLOAT)
    return b"".join(
        [
            *(node(op, argument) for op in graph.ops),
            field(2, graph.name),
            *(field(5, square + field(8, weight_name(i)) + field(9, graph.weight_bytes(i))) for i in graph.layers),
            field(12, value(graph.output, FLOAT, rows_of(graph.ops[-1]), graph.width)),
        ]
    )


def write(graph: Graph) -> bytes:
    inputs = field(11, value(INPUT, FLOAT, 1, graph.width))
    if graph.branches:
        inputs += field(11, value(CONDITION, BOOL))
    return field(1, 8) + field(7, body(graph, INPUT) + inputs) + field(8, field(2, 17))
