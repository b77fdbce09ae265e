"""A graph as a TFLite file. The numbers are the schema's slots and codes."""

from collections.abc import Callable, Sequence

import flatbuffers

from tests.bench.models.shapes import CONDITION, INPUT, Graph, Op, rows_of, weight_name

FLOAT32, BOOL = 0, 6
OMITTED = -1
# The builtin code, and the member of the options union.
OPS = {"matmul": (9, 8), "add": (0, 11), "softmax": (25, 9), "mul": (18, 21), "concat": (2, 10), "if": (118, 92)}


class Writer(flatbuffers.Builder):
    def __init__(self, main: Graph) -> None:
        self.graphs = {graph.name: graph for graph in [main, *main.branches]}
        self.graph_numbers = {name: number for number, name in enumerate(self.graphs)}
        super().__init__(len(main.layers) * (main.width**2 * 4 + 1200) + 4096)
        self.buffers = [self.table({})]
        self.kinds = list(dict.fromkeys(op.kind for graph in self.graphs.values() for op in graph.ops))

    def table(self, offsets: dict[int, int], *scalars: tuple[Callable[..., None], int, float]) -> int:
        self.StartObject(5)
        for slot, offset in offsets.items():
            self.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for prepend, slot, value in scalars:
            prepend(slot, value, 0)
        return int(self.EndObject())

    def vector(self, items: Sequence[int], prepend: Callable[[int], None]) -> int:
        self.StartVector(4, len(items), 4)
        for item in reversed(items):
            prepend(item)
        return int(self.EndVector())

    def integers(self, items: Sequence[int]) -> int:
        return self.vector(items, self.PrependInt32)

    def tables(self, items: Sequence[int]) -> int:
        return self.vector(items, self.PrependUOffsetTRelative)

    def buffer(self, data: bytes) -> int:
        self.Prep(16, len(data))
        self.buffers.append(self.table({0: self.CreateByteVector(data)}))
        return len(self.buffers) - 1

    def tensor(self, name: str, shape: list[int], buffer: int = 0, element: int = FLOAT32) -> int:
        offsets = {0: self.integers(shape), 3: self.CreateString(name)}
        return self.table(offsets, (self.PrependUint32Slot, 2, buffer), (self.PrependInt8Slot, 1, element))

    def operator(self, op: Op, numbers: dict[str, int]) -> int:
        inputs = [numbers[name] for name in op.inputs] + ([OMITTED] if op.kind == "matmul" else [])
        options = [(self.PrependInt32Slot, i, self.graph_numbers[graph.name]) for i, graph in enumerate(op.branches)]
        if op.kind == "softmax":
            options = [(self.PrependFloat32Slot, 0, 1)]
        return self.table(
            {1: self.integers(inputs), 2: self.integers([numbers[op.name]]), 4: self.table({}, *options)},
            (self.PrependUint32Slot, 0, self.kinds.index(op.kind)),
            (self.PrependUint8Slot, 3, OPS[op.kind][1]),
        )

    def subgraph(self, graph: Graph) -> int:
        buffers = {weight_name(layer): self.buffer(graph.weight_bytes(layer)) for layer in graph.layers}
        tensors = {INPUT: self.tensor(INPUT, [1, graph.width])}
        if graph.branches:
            tensors[CONDITION] = self.tensor(CONDITION, [1], element=BOOL)
        inputs = self.integers(range(len(tensors)))
        tensors |= {name: self.tensor(name, [graph.width] * 2, buffer) for name, buffer in buffers.items()}
        tensors |= {op.name: self.tensor(op.name, [rows_of(op), graph.width]) for op in graph.ops}
        numbers = {name: number for number, name in enumerate(tensors)}
        return self.table(
            {
                0: self.tables(list(tensors.values())),
                1: inputs,
                2: self.integers([numbers[graph.output]]),
                3: self.tables([self.operator(op, numbers) for op in graph.ops]),
                4: self.CreateString(graph.name),
            }
        )

    def model(self) -> int:
        subgraphs = self.tables([self.subgraph(graph) for graph in self.graphs.values()])
        codes = [OPS[kind][0] for kind in self.kinds]
        used = [self.table({}, (self.PrependInt8Slot, 0, code), (self.PrependInt32Slot, 3, code)) for code in codes]
        offsets = {1: self.tables(used), 2: subgraphs, 4: self.tables(self.buffers)}
        return self.table(offsets, (self.PrependUint32Slot, 0, 3))


def write(graph: Graph) -> bytes:
    writer = Writer(graph)
    writer.Finish(writer.model(), b"TFL3")
    return bytes(writer.Output())
