"""Kills the server at random moments of uploading and renaming: nothing acknowledged is lost, nothing partial shows."""

import hashlib
import random
import time
from functools import partial

import grpc
from oplens.v1 import model_pb2, store_pb2

from tests.stress.clients import connect, in_parallel
from tests.support.onnx_bytes import chain, external_weights

PIECE = 16_000


def digest_of(main, side):
    listing = f"oplens files 1\n{hashlib.sha256(main).hexdigest()}\n{hashlib.sha256(side).hexdigest()} data/w\n"
    return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


def messages(main, side, name):
    files = [{"path": "net.onnx", "bytes": len(main)}, {"path": "data/w", "bytes": len(side)}]
    yield store_pb2.UploadModelRequest(header={"files": files, "name": name}, data=main)
    for start in range(0, len(side), PIECE):
        yield store_pb2.UploadModelRequest(data=side[start : start + PIECE])


class Writer:
    """Keeps moving one name, and remembers what the server has promised."""

    def __init__(self, name):
        self.name = name
        self.random = random.Random(name)
        self.stored = []
        self.renames = 0
        self.may_point_to = {None}

    def step(self, stub):
        if self.stored and self.random.random() < 0.5:
            digest = self.random.choice(self.stored)
            self.may_point_to.add(digest)
            stub.NameModel(store_pb2.NameModelRequest(name=self.name, model=digest), timeout=60)
            self.renames += 1
        else:
            side = self.random.randbytes(self.random.randrange(1, 200_000))
            main = chain("Abs", 3, self.name, external_weights("data/w", len(side)))
            digest = digest_of(main, side)
            self.may_point_to.add(digest)
            assert stub.UploadModel(messages(main, side, self.name), timeout=60).model.digest == digest
            self.stored.append(digest)
        self.may_point_to = {digest}

    def run_until_killed(self, stub):
        try:
            while True:
                self.step(stub)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error


def verify(stub, store, writers, known_whole):
    listed, request = [], store_pb2.ListModelsRequest(page_size=100_000)
    while True:
        page = stub.ListModels(request, timeout=60)
        listed += page.models
        request.page_token = page.next_page_token
        if not request.page_token:
            break
    digests = {model.digest for model in listed}
    names = {model.name: model.digest for model in listed}
    for writer in writers:
        assert digests.issuperset(writer.stored), "an acknowledged upload is lost"
        assert names.get(writer.name) in writer.may_point_to, "a name is not where it was acknowledged to be"
    assert digests == {"sha256:" + folder.name for folder in (store / "models").iterdir()}
    for digest in digests - known_whole:
        folder = store / "models" / digest.removeprefix("sha256:")
        assert digest_of((folder / ".oplens-model").read_bytes(), (folder / "data/w").read_bytes()) == digest
        assert stub.GetModel(model_pb2.GetModelRequest(model=digest), timeout=60).node_count == 3
    assert not any((store / "incoming").iterdir()), "an interrupted upload left something behind"
    return digests


def kill_after(server, seconds):
    time.sleep(seconds)
    server.kill()


def check(programs, kills):
    store = programs.folder / "store"
    writers = [Writer("team/a"), Writer("team/b")]
    moments = random.Random(0)
    known_whole, midway = set(), 0
    for _ in range(kills):
        server = programs.serve("--store", store)
        stub = connect(server)
        known_whole = verify(stub, store, writers, known_whole)
        writing = [partial(writer.run_until_killed, stub) for writer in writers]
        in_parallel(*writing, partial(kill_after, server, moments.uniform(0, 0.3)))
        midway += any((store / "incoming").iterdir())
    verify(connect(programs.serve("--store", store)), store, writers, set())
    uploads, renames = sum(len(writer.stored) for writer in writers), sum(writer.renames for writer in writers)
    print(f"{kills} kills, {midway} in the middle of a write; {uploads} uploads and {renames} renames acknowledged")
    assert uploads and renames and midway, "too few kills to show anything"
