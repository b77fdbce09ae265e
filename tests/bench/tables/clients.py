"""The ways in beside each other: many models at once, Python, HTTP, and a local model through a server."""

import http.client
import json
import re
import subprocess
import sys

from tests.bench.harness import Harness
from tests.bench.markdown import Table, duration, times
from tests.bench.timing import median_time
from tests.support.onnx_bytes import chain
from tests.support.programs import PROJECT, Programs
from tests.support.wire import field

BACKEND = "onnxruntime-cpu"
CALLS = 2000
# Prints the median time of a call, by the wheel's client or by a generated stub.
WARM_CALL = f"""
import statistics, sys, timeit
if sys.argv[1] == "client":
    import oplens
    model = oplens.connect(sys.argv[2]).open("server:0.onnx")
    call = lambda: model.node("0:3").op
else:
    import grpc
    from oplens.v1 import inspector_pb2_grpc, node_pb2
    stub = inspector_pb2_grpc.InspectorServiceStub(grpc.insecure_channel(sys.argv[2]))
    call = lambda: stub.GetNode(node_pb2.GetNodeRequest(model="0.onnx", node="0:3")).op
print(statistics.median(timeit.repeat(call, number=1, repeat={CALLS})))
"""


def heavy_model() -> bytes:
    """300 MB, in 300 matrices."""
    head = field(1, 512) + field(1, 512) + field(2, 1)
    return chain(
        "Abs", 300, "n", b"".join(field(5, head + field(8, f"w{i}") + field(9, bytes(1 << 20))) for i in range(300))
    )


def measure_in(programs: Programs) -> Table:
    table = Table("The ways in", "Work")
    folder = programs.folder / "clients"
    (folder / "models").mkdir(parents=True)
    for i in range(1000):
        (folder / f"models/{i}.onnx").write_bytes(chain("Abs", 30, f"m{i}"))
    (folder / "heavy.onnx").write_bytes(heavy_model())
    server = programs.serve("--root", folder / "models", "--http", "127.0.0.1:0")

    def put(work: str, ours: float, other: float, beside: str, target: str) -> None:
        cells = {"Time": duration(ours), "Beside": beside, "Its time": duration(other)}
        table.put((work,), {**cells, "Ratio": times(ours / other), "Target": target})

    def shell(script: str) -> str:
        return subprocess.check_output(["sh", "-ec", script, programs.binaries / "oplens"], cwd=folder, text=True)

    together = median_time(lambda: shell(f'"$0" check models --backend {BACKEND}'), 3)
    loop = median_time(lambda: shell(f'for m in models/*; do "$0" check $m --backend {BACKEND}; done'), 1)
    put("`check` of 1,000 models", together, loop, "a shell loop", "0.2x")

    verdict = f'"$0" support heavy.onnx --backend {BACKEND}'
    remote = median_time(lambda: shell(f"{verdict} --server {server.address} 2>/dev/null"), 21)
    sent = re.findall(r"sending (.*?) of", shell(f"{verdict} --server {server.address} 2>&1"))[0]
    put(
        f"A verdict on 300 MB through a server, sending {sent}",
        remote,
        median_time(lambda: shell(verdict), 21),
        "no server",
        "5x",
    )

    (folder / "stubs").mkdir()
    plugin = '--plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)"'
    shell(f"protoc -I{PROJECT}/proto --python_out=stubs --grpc_out=stubs {plugin} {PROJECT}/proto/oplens/v1/*.proto")
    wheel = subprocess.check_output([PROJECT / "deploy/wheel"], text=True).split()[-1]
    subprocess.run(
        [PROJECT / "build/wheel/bin/pip", "install", "-q", "--target", folder / "client", PROJECT / wheel], check=True
    )
    client, stub = (
        float(subprocess.check_output(["/usr/bin/python3", "-c", WARM_CALL, way, server.address], cwd=folder / way))
        for way in ("client", "stubs")
    )
    put("A warm `GetNode` by the Python client", client, stub, "a Python stub", "1.3x")

    connection = http.client.HTTPConnection(server.http)

    def post() -> None:
        body = json.dumps({"model": "0.onnx", "node": "0:3"}).encode()
        connection.request("POST", "/oplens.v1.InspectorService/GetNode", body, {"Content-Type": "application/json"})
        assert json.load(connection.getresponse())["op"] == "Abs"

    put("A warm `GetNode` by Python's `http.client`", median_time(post, CALLS), stub, "a Python stub", "2x")
    return table


def measure(harness: Harness) -> list[Table]:
    subprocess.run([PROJECT / "deploy/setup", "clients"], check=True, stdout=sys.stderr)
    with Programs(harness.workspace.oplens.parent, harness.scratch / "ways-in") as programs:
        programs.folder.mkdir()
        return [measure_in(programs)]
