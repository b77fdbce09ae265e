"""Ten times the files, the stored models and the exceptions."""

import json

from tests.bench.harness import Harness
from tests.bench.markdown import Table
from tests.bench.tables.scaling import growth
from tests.bench.timing import Timing, in_turns
from tests.support.onnx_bytes import chain


def commands(harness: Harness, count: int) -> dict[str, list[str]]:
    folder = harness.scratch / f"amounts-{count}"
    (folder / "models").mkdir(parents=True)
    server = harness.programs.serve("--store", folder / "store")
    for i in range(count):
        (folder / f"models/{i}.onnx").write_bytes(chain("Abs", 30, f"m{i}"))
        harness.programs.oplens("push", folder / f"models/{i}.onnx", f"m{i}", "--server", server.address)

    # Each node is refused, and has an exception of its own.
    nodes = 20 * count
    (folder / "long.onnx").write_bytes(chain("Abs", nodes, "n"))
    (folder / "npu.json").write_text(json.dumps({"name": "npu", "formats": ["onnx"], "ops": ["Relu"]}))
    exceptions = [{"node": f"n/{i}", "reason": "runs on the CPU"} for i in range(nodes)]
    (folder / "policy.json").write_text(json.dumps({"exceptions": exceptions}))
    excused = ["--backend", f"{folder}/npu.json", "--policy", f"{folder}/policy.json"]
    return {
        "`check` of a folder": ["check", f"{folder}/models", "--backend", "onnxruntime-cpu"],
        "`models` of a store": ["models", "--server", server.address],
        "`push` to that store": ["push", f"{folder}/models/0.onnx", "again", "--server", server.address],
        "`check` with 20 exceptions for each": ["check", f"{folder}/long.onnx", *excused],
    }


def measure(harness: Harness) -> list[Table]:
    table = Table("1,000 files or stored models: time and memory, and their growth from 100", "Work")
    few, many = commands(harness, 100), commands(harness, 1000)
    for work in few:
        before, after = (
            Timing(harness.tools / "stopwatch", [str(harness.workspace.oplens), *command[work]], answers=(0,))
            for command in (few, many)
        )
        in_turns([[before], [after]])
        table.put((work,), {"Result": growth(work, before, after)})
    return [table]
