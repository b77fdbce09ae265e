"""Gates with baselines on large models, all at once: each finishes, and together they keep to the memory budget."""

import time
from functools import partial

from oplens.v1 import gate_pb2

from tests.stress.clients import connect, in_parallel
from tests.support.onnx_bytes import chain
from tests.support.programs import MEGABYTE

NODES = 100_000
BUDGET = 100 * MEGABYTE
MOST_BUDGETS = 1.25


def gate(server, number):
    request = gate_pb2.CheckModelRequest(
        model=f"new{number}.onnx", baseline=f"old{number}.onnx", backends=["onnxruntime-cpu"]
    )
    return connect(server).CheckModel(request, timeout=3600)


def check(programs, gates):
    root = programs.folder / "root"
    root.mkdir()
    # No runtime has this op, so every node is a finding, and has to be paired with one in the baseline.
    old, new = chain("Unheard", NODES, "net"), chain("Unheard", NODES + 1, "net")
    for number in range(gates):
        (root / f"old{number}.onnx").write_bytes(old)
        (root / f"new{number}.onnx").write_bytes(new)

    server = programs.serve("--root", root, "--memory-budget", str(BUDGET))
    idle, start = server.memory("VmRSS"), time.monotonic()
    replies = in_parallel(*(partial(gate, server, number) for number in range(gates)))
    seconds, budgets = time.monotonic() - start, (server.memory("VmHWM") - idle) / BUDGET
    loads = server.metric("cache_loads_total")
    print(
        f"{gates} gates in {seconds:.0f} s, with {loads:.0f} loads; memory peaked at {budgets:.2f} budgets above idle"
    )
    assert all(not reply.passed and reply.checks == replies[0].checks for reply in replies)
    assert budgets <= MOST_BUDGETS
