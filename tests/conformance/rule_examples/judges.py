"""Asks oplens and the runtime about a model's text."""

from __future__ import annotations

import json
import subprocess
from functools import partial
from pathlib import Path

from harness import Profile, Truth, isolated
from harness.profile import ROOT
from harness.score import FAILS, RUNNING, Json, node_verdict, one_line, outcome_of

PROJECT = ROOT.parents[1]
TIMEOUT_SECONDS = 8  # Shrinking often makes a model on which a runtime never ends, and that is no good example.


class Judges:
    def __init__(self, profile: Profile, program: str, folder: Path) -> None:
        self.profile = profile
        self._oracle = profile.load_oracle()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [program, profile.name, folder], stdin=pipe, stdout=pipe, text=True, cwd=PROJECT
        )
        listing = self._read()
        self.examples: list[Json] = listing["examples"]
        self.lacking: list[str] = listing["lacking"]

    def _read(self) -> Json:
        assert self._process.stdout
        reply: Json = json.loads(self._process.stdout.readline())
        return reply

    def oplens(self, model: Path | str) -> Json:
        """Of a file, or of a text."""
        text = {"text": model, "format": self.profile.suffix[1:]}
        request = {"model": str(model)} if isinstance(model, Path) else text
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return self._read()

    def runtime(self, reply: Json) -> Truth | None:
        """Of the model that oplens judged last. None if the oracle cannot handle it in time."""
        result = isolated(partial(self._oracle, Path(reply["model"])), TIMEOUT_SECONDS)
        if result.error == "SIGALRM":
            return None
        return Truth(starts=False, error=f"{result.error} {result.log}") if result.crashed else result.value


def contradiction(truth: Truth | None, reply: Json) -> str:
    """Empty if the runtime did nothing against what oplens says. An unknown contradicts nothing."""
    if truth is None:
        return "the oracle raised an exception, or took too long"
    if outcome_of(reply) in RUNNING and truth.fails:
        return f"it fails: {one_line(truth.error)}"
    if outcome_of(reply) == FAILS and not truth.fails:
        return "it runs"
    ours = {(node["graph"], node["index"]): node for node in reply["nodes"]}
    for node in truth.nodes:
        expected = "supported" if node.supported else "unsupported"
        if node_verdict(node, ours[node.graph, node.index]) not in (expected, "unknown"):
            return f"{node.graph}:{node.index} is {expected} {one_line(node.message)}"
    return ""
