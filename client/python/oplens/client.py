"""A service, private or shared."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from . import messages
from .model import Model, Path, name_of
from .process import Process
from .results import Items

Item = TypeVar("Item")


def _write_temporary(contents: bytes | bytearray | memoryview) -> str:
    descriptor, path = tempfile.mkstemp(prefix="oplens-")
    with os.fdopen(descriptor, "wb") as file:
        file.write(contents)
    return path


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:
        os.unlink(path)


class Client:
    """Made by `connect`. Threads may share one, and then take turns."""

    def __init__(self, process: Process) -> None:
        self._process = process

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees its memory and its connection now, rather than when it is collected."""
        self._process.close()

    def call(self, method: str, **request: object) -> dict[str, Any]:
        """Any method of the API, such as `call("GetNode", model="net.onnx", node="0:3")`, with protobuf JSON."""
        return self._process.call(method, request)

    def pages(self, method: str, **request: object) -> Iterator[dict[str, Any]]:
        """The same for each page of a list."""
        while True:
            page = self._process.call(method, request)
            yield page
            if not page["nextPageToken"]:
                return
            request["page_token"] = page["nextPageToken"]

    def items(self, method: str, key: str, convert: Callable[[Any], Item], **request: object) -> Items[Item]:
        """The members of the list `key` on all pages."""
        return Items(convert(item) for page in self.pages(method, **request) for item in page[key])

    def open(
        self,
        model: Path | bytes | bytearray | memoryview,
        *,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        sources: Sequence[Path] = (),
    ) -> Model:
        """A model's path, its bytes, or its name on the server. `sources` are the files that it was made from."""
        if isinstance(model, (bytes, bytearray, memoryview)):
            opened = Model(self, _write_temporary(model), input_shapes or {}, sources)
            weakref.finalize(opened, _remove, opened.name, os.getpid())
        else:
            opened = Model(self, name_of(model), input_shapes or {}, sources)
        opened.call("ListGraphs", page_size=1)  # A bad file is an error here, rather than at the first question.
        return opened

    def push(self, model: Path | bytes | bytearray | memoryview, name: str = "") -> messages.StoredModel:
        """Stores a model on the server with its weights, and points `name` at it."""
        if not isinstance(model, (bytes, bytearray, memoryview)):
            header = {"name": name, "files": [{"path": os.path.abspath(model)}]}
            return messages.StoredModel(self.call("UploadModel", header=header)["model"])
        path = _write_temporary(model)
        try:
            return self.push(path, name)
        finally:
            os.unlink(path)

    def models(self, prefix: str = "") -> Items[messages.StoredModel]:
        """What the server's store holds."""
        return self.items("ListModels", "models", messages.StoredModel, prefix=prefix)

    def remove(self, name: str) -> messages.DeleteModelResponse:
        return messages.DeleteModelResponse(self.call("DeleteModel", model=name))

    def backends(self) -> Items[messages.Backend]:
        return self.items("ListBackends", "backends", messages.Backend)


def connect(
    address: str,
    *,
    token: str | None = None,
    tls_ca: Path | None = None,
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
    send_weights: bool = False,
) -> Client:
    """Uses the oplensd at HOST:PORT or https://HOST:PORT. What is not given is taken from OPLENS_TOKEN and so on."""
    options = [f"--server={address}"] + ["--send-weights"] * send_weights
    for option, path in (("--tls-ca", tls_ca), ("--tls-cert", tls_cert), ("--tls-key", tls_key)):
        if path is not None:
            options += [option, os.fspath(path) and os.path.abspath(path)]
    # Any user can read a process's arguments, but not its environment.
    return Client(Process(options, dict(os.environ) if token is None else {**os.environ, "OPLENS_TOKEN": token}))


def open(
    model: Path | bytes | bytearray | memoryview,
    *,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    sources: Sequence[Path] = (),
) -> Model:
    """Opens a model in a private service, which listens on no socket and ends with the model."""
    environment = {name: value for name, value in os.environ.items() if name != "OPLENS_SERVER"}
    return Client(Process([], environment)).open(model, input_shapes=input_shapes, sources=sources)
