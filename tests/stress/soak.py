"""64 clients query ten times more models than the budget holds, while the files are rewritten and truncated."""

import math
import os
import random
import time
from collections import Counter
from functools import partial

import grpc
from oplens.v1 import model_pb2, node_pb2, support_pb2

from tests.stress.clients import connect, in_parallel
from tests.support.onnx_bytes import chain
from tests.support.programs import MEGABYTE

CLIENTS = 64
BUDGET = 100 * MEGABYTE
OPS = ["Abs", "Neg", "Exp"]
TEMPLATES = {length: chain("???", length, "#" * 10) for length in (10_000, 40_000)}  # Under and over 1 MiB.
TIMEOUT = 300


class ModelFile:
    """Every node's name tells its file and version, and its op follows from the version. All versions have one size."""

    def __init__(self, root, number):
        self.number = number
        self.path = root / f"{number}.onnx"
        self.length = max(TEMPLATES) if number % 4 == 0 else min(TEMPLATES)
        self.clock = 0  # Twice the version, less one while that is being written.
        self.path.write_bytes(self.contents(0))

    def contents(self, version):
        tagged = TEMPLATES[self.length].replace(b"#" * 10, f"{self.number:04}{version:06}".encode())
        return tagged.replace(b"\x22\x03???", b"\x22\x03" + OPS[version % 3].encode())

    def rewrite(self, chance):
        contents = self.contents(self.clock // 2 + 1)
        self.clock += 1
        way = chance.choice(["truncate", "overwrite", "replace"])
        if way == "truncate":
            os.truncate(self.path, chance.randrange(len(contents)))
            time.sleep(chance.uniform(0, 0.1))
        target = self.path.with_suffix(".new") if way == "replace" else self.path
        target.write_bytes(contents)
        if way == "replace":
            target.replace(self.path)
        self.clock += 1

    def version_in(self, nodes):
        (tag,) = {node.name.split("/")[0] for node in nodes}
        version = int(tag[4:])
        assert int(tag[:4]) == self.number and {node.op for node in nodes} == {OPS[version % 3]}, nodes
        return version


# Each query checks its answer, and returns the version that it saw if it can tell.


def get_model(stub, file):
    model = stub.GetModel(model_pb2.GetModelRequest(model=file.path.name), timeout=TIMEOUT)
    assert [entry.count for entry in model.op_counts] == [file.length], model


def get_node(stub, file):
    request = node_pb2.GetNodeRequest(model=file.path.name, node=f"0:{file.length - 1}")
    return file.version_in([stub.GetNode(request, timeout=TIMEOUT)])


def list_nodes(stub, file):
    request = node_pb2.ListNodesRequest(model=file.path.name, page_size=20)
    first = stub.ListNodes(request, timeout=TIMEOUT)
    request.page_token = first.next_page_token
    return file.version_in([*first.nodes, *stub.ListNodes(request, timeout=TIMEOUT).nodes])


def check_support(stub, file):
    request = support_pb2.CheckSupportRequest(model=file.path.name, backend="onnxruntime-cpu", page_size=20)
    reply = stub.CheckSupport(request, timeout=TIMEOUT)
    assert reply.summary.supported_count == file.length, reply.summary
    return file.version_in(reply.nodes)


QUERIES = [get_model, get_node, list_nodes, check_support]


def pick(files, chance):
    """Half of all attention goes to a few files, so that they are in memory, and being asked about, as they change."""
    return chance.choice(files[:4] if chance.random() < 0.5 else files)


def ask(stub, files, chance, end):
    outcomes = Counter()
    while time.monotonic() < end:
        file = pick(files, chance)
        before = file.clock
        try:
            version = chance.choice(QUERIES)(stub, file)
            assert version is None or before // 2 <= version <= (file.clock + 1) // 2, "a stale answer"
            outcomes["answers"] += 1
        except grpc.RpcError as error:
            was_changing = before % 2 == 1 or file.clock != before
            assert was_changing and error.code() in (grpc.StatusCode.ABORTED, grpc.StatusCode.INVALID_ARGUMENT), error
            outcomes["errors about a changing file"] += 1
    return outcomes


def rewrite(files, end):
    chance, outcomes = random.Random(0), Counter()
    while time.monotonic() < end:
        pick(files, chance).rewrite(chance)
        outcomes["rewrites"] += 1
        time.sleep(0.1)
    return outcomes


def files_for_ten_budgets(programs, root):
    """Goes by what eight of them take in a server that has room for all, before any result is derived."""
    sample = [ModelFile(root, number) for number in range(8)]
    server = programs.serve("--root", root)
    stub = connect(server)
    get_node(stub, ModelFile(root, 9))
    before = server.memory("VmRSS")
    for file in sample:
        get_node(stub, file)
    count = math.ceil(10 * BUDGET * len(sample) / (server.memory("VmRSS") - before))
    server.kill()
    return [ModelFile(root, number) for number in range(count)]


def check(programs, seconds):
    root = programs.folder / "root"
    root.mkdir()
    files = files_for_ten_budgets(programs, root)
    server = programs.serve("--root", root, "--memory-budget", str(BUDGET))
    idle = server.memory("VmRSS")
    end = time.monotonic() + seconds
    clients = [partial(ask, connect(server), files, random.Random(seed), end) for seed in range(CLIENTS)]
    outcomes = sum(in_parallel(*clients, partial(rewrite, files, end)), Counter())
    peak, evictions = server.memory("VmHWM"), server.metric("cache_evictions_total")
    print(f"{len(files)} models, {evictions:.0f} evictions, {dict(outcomes)}")
    print(
        f"idle {idle // MEGABYTE} MB, peak {peak // MEGABYTE} MB: {(peak - idle) / BUDGET:.2f} of the budget above idle"
    )
    assert evictions > 0 and peak <= idle + 1.25 * BUDGET
