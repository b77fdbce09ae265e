"""A warm GetNode beside the health check."""

from tests.bench.harness import Harness
from tests.bench.markdown import Table, duration
from tests.bench.queries import Query

MODELS = ["mobilenet-int8.tflite", "deep-1m.tflite"]
CALLS = ["Health check, by a stub", "`GetNode`, by the stub", "`GetNode`, by the library"]


def measure(harness: Harness) -> list[Table]:
    table = Table("A warm call", "Model", "Call")
    for model in map(harness.model, MODELS):
        if not harness.wants(Query("", "GetNode"), model):
            continue
        lines = harness.figures("time_get_node", model.model, str(model.info["nodeCount"]))
        for call, (median, p99, rate) in zip(CALLS, lines, strict=True):
            cells = {"Median": duration(median), "p99": duration(p99), "Calls a second, 64 clients": f"{rate:,.0f}"}
            table.put((model.name, call), cells)
    return [table]
