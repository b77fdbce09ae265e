"""Asks oplens about many models through one process, since starting it costs more than judging a small model."""

from __future__ import annotations

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from harness.score import Json


class Oplens:
    """`oplens api`, started on demand, and again after a model that ends it."""

    def __init__(self, binary: Path, backend: str) -> None:
        self._binary, self._backend = binary, backend
        self._process: subprocess.Popen[str] | None = None

    def support(self, model: Path) -> Json:
        """What `oplens support --json` prints, or else an `error`."""
        request = {"model": str(model), "backend": self._backend}
        reply = page = self._call(request)
        while token := page.get("nextPageToken"):
            page = self._call(request | {"pageToken": token})
            if "error" in page:
                return page
            reply["nodes"] += page["nodes"]
            reply["partitions"] += page["partitions"]
        return reply

    def close(self) -> int:
        """Returns the exit status."""
        process, self._process = self._process, None
        if not process:
            return 0
        process.communicate()
        return process.returncode

    def _call(self, request: Json) -> Json:
        pipe = subprocess.PIPE
        process = self._process = self._process or subprocess.Popen(
            [self._binary, "api"], stdin=pipe, stdout=pipe, encoding="utf-8"
        )
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print("CheckSupport", json.dumps(request), file=process.stdin, flush=True)
        line = process.stdout.readline()
        if not line.endswith("\n"):
            return {"error": f"exit status {self.close()}"}
        kind, _, text = line.partition(" ")
        answer: Json = json.loads(text)
        return answer if kind == "reply" else {"error": answer["message"]}
