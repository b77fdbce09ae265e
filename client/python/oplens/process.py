"""Runs `oplens api`, which holds the service or the connection to a server.

So this package needs no other, and shares the C++ client's retries, its TLS, and its way of sending no weights.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import site
import subprocess
import sys
import sysconfig
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import errors

_QUICK_REPLY_SECONDS = 0.0003


def find_program() -> str:
    """The `oplens` that was installed with this package."""
    here = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = [
        os.path.join(here, "bin"),  # pip install --target
        os.path.normpath(os.path.join(here, "..", "..", "..", "bin")),  # From PREFIX/lib/pythonX.Y/site-packages.
        sysconfig.get_path("scripts"),
        os.path.join(site.getuserbase(), "bin"),
    ]
    for folder in folders:
        if os.path.isfile(os.path.join(folder, "oplens")):
            return os.path.join(folder, "oplens")
    raise errors.Error(f"the program oplens is in none of {', '.join(folders)}; install the wheel again")


def _stop(child: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A fork shares the child with its parent, which still needs it.
        child.kill()
        child.wait()
    else:
        child.returncode = 0  # Or Popen would warn that it still runs.
    for pipe in (child.stdin, child.stdout):
        with contextlib.suppress(OSError):
            if pipe:
                pipe.close()


def _to_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if hasattr(value, "__index__"):  # NumPy's integers.
        return value.__index__()
    raise TypeError(f"a request cannot hold a {type(value).__name__}")


_encode = json.JSONEncoder(default=_to_json).encode


class Process:
    """Starts on first use, and again after `close`, a fork or a change of folder. Thread-safe."""

    def __init__(self, options: Sequence[str], environment: Mapping[str, str]) -> None:
        self._options = options
        self._environment = environment
        self._lock = threading.Lock()
        self._pid = os.getpid()
        self._folder = ""
        self._stop: Any = None

    def close(self) -> None:
        if self._stop:
            self._stop()
        self._folder = ""

    def call(self, method: str, request: Mapping[str, object]) -> dict[str, Any]:
        if self._pid != os.getpid():
            self._pid, self._lock, self._folder = os.getpid(), threading.Lock(), ""
        with self._lock:
            return self._exchange(f"{method} {_encode(request)}\n".encode())

    def stream(self, method: str, request: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        """The replies of a method that never ends, from a process of their own."""
        own = Process(self._options, self._environment)
        try:
            yield own.call(method, request)
            while True:
                yield own._exchange(b"")
        finally:
            own.close()

    def _start(self) -> None:
        self.close()
        child = subprocess.Popen(
            [find_program(), "api", *self._options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._environment,
            start_new_session=True,  # Ctrl-C at a prompt is not meant for it. It ends when its input does.
        )
        assert child.stdin and child.stdout
        self._input, self._output = child.stdin, child.stdout
        self._poller = select.poll()
        self._poller.register(self._output, select.POLLIN)
        self._stop = weakref.finalize(self, _stop, child, os.getpid())
        self._folder = os.getcwd()

    def _exchange(self, request: bytes) -> dict[str, Any]:
        if request and self._folder != os.getcwd():
            self._start()
        try:
            with contextlib.suppress(BrokenPipeError):  # Its last words say why.
                self._input.write(request)
                self._input.flush()
            self._stay_awake()
            line = self._read_answer()
        except BaseException:
            self.close()  # Or the next call would get this one's reply.
            raise
        answer: dict[str, Any] = json.loads(line[len(b"reply ") :])
        if line.startswith(b"error "):
            raise errors.from_json(answer)
        return answer

    def _stay_awake(self) -> None:
        """Polls for a quick reply, since sleeping and being woken would take as long as the rest of a warm call."""
        deadline = time.perf_counter() + _QUICK_REPLY_SECONDS
        while not self._poller.poll(0) and time.perf_counter() < deadline:
            os.sched_yield()

    def _read_answer(self) -> bytes:
        notes = ""
        for line in self._output:
            if line.startswith((b"reply ", b"error ")) and line.endswith(b"\n"):
                if notes:
                    sys.stderr.write(notes)
                return line
            notes += line[:1000].decode(errors="replace")
        raise errors.Error(notes.replace("oplens: ", "", 1).strip() or "the program oplens has ended")
