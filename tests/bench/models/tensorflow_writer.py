"""A graph as a TensorFlow GraphDef, with its branches as functions."""

from collections.abc import Iterator

from tests.bench.models.shapes import CONDITION, INPUT, Graph, Op, weight_name
from tests.support.wire import field

FLOAT, INT32, BOOL = 1, 3, 10
AXIS = "axis"
# The op, and the name of its output, by which a function's nodes refer to it.
OPS = {
    "matmul": ("MatMul", "product"),
    "add": ("AddV2", "z"),
    "softmax": ("Softmax", "softmax"),
    "mul": ("Mul", "z"),
    "concat": ("ConcatV2", "output"),
    "if": ("StatelessIf", "output"),
}


def attribute(name: str, value: bytes) -> bytes:
    return field(5, field(1, name) + field(2, value))


def element(name: str, kind: int) -> bytes:
    return attribute(name, field(6, kind))


def shape(*sizes: int) -> bytes:
    return b"".join(field(2, field(1, size)) for size in sizes)


def placeholder(name: str, kind: int, *sizes: int) -> bytes:
    return (
        field(1, name) + field(2, "Placeholder") + element("dtype", kind) + attribute("shape", field(7, shape(*sizes)))
    )


def constant(name: str, kind: int, data: bytes, *sizes: int) -> bytes:
    tensor = field(1, kind) + field(2, shape(*sizes)) + field(4, data)
    return field(1, name) + field(2, "Const") + element("dtype", kind) + attribute("value", field(8, tensor))


def attributes(op: Op) -> bytes:
    if op.kind == "concat":
        return element("T", FLOAT) + element("Tidx", INT32) + attribute("N", field(3, len(op.inputs)))
    if op.kind == "if":
        one_float = field(1, field(6, bytes([FLOAT])))
        then, otherwise = (field(10, field(1, branch.name)) for branch in op.branches)
        types = element("Tcond", BOOL) + attribute("Tin", one_float) + attribute("Tout", one_float)
        return types + attribute("then_branch", then) + attribute("else_branch", otherwise)
    return element("T", FLOAT)


def nodes(graph: Graph, references: dict[str, str]) -> Iterator[bytes]:
    for layer in graph.layers:
        yield constant(weight_name(layer), FLOAT, graph.weight_bytes(layer), graph.width, graph.width)
    for op in graph.ops:
        inputs = b"".join(field(3, references.get(name, name)) for name in op.inputs)
        if op.kind == "concat":
            yield constant(AXIS, INT32, bytes(4))
            inputs += field(3, AXIS)
        yield field(1, op.name) + field(2, OPS[op.kind][0]) + inputs + attributes(op)


def function(graph: Graph) -> bytes:
    references = {weight_name(layer): f"{weight_name(layer)}:output:0" for layer in graph.layers}
    references |= {op.name: f"{op.name}:{OPS[op.kind][1]}:0" for op in graph.ops}
    argument, result = (field(1, name) + field(3, FLOAT) for name in (INPUT, "result"))
    signature = field(1, field(1, graph.name) + field(2, argument) + field(3, result))
    returned = field(4, field(1, "result") + field(2, references[graph.output]))
    return signature + b"".join(field(3, node) for node in nodes(graph, references)) + returned


def write(graph: Graph) -> bytes:
    inputs, library = [placeholder(INPUT, FLOAT, 1, graph.width)], b""
    if graph.branches:
        inputs.append(placeholder(CONDITION, BOOL))
        library = field(2, b"".join(field(1, function(branch)) for branch in graph.branches))
    return b"".join([*(field(1, node) for node in [*inputs, *nodes(graph, {})]), library, field(4, field(1, 1882))])
