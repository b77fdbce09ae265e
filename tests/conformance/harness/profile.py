"""Profiles under test, and what their runtimes say."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class NodeTruth:
    graph: int
    index: int
    op: str
    supported: bool
    message: str = ""  # The runtime's own words, if it has any for this node.


@dataclass(frozen=True)
class Truth:
    """A runtime's answer for one model. Nodes that it leaves undecided are not listed."""

    nodes: list[NodeTruth]
    partitions: int | None = None  # Over the graphs of `nodes`, if the runtime forms any.


# Runs in a forked process. To raise, abort or hang means that the runtime cannot judge the model.
Oracle = Callable[[Path], Truth]


@dataclass(frozen=True)
class Profile:
    name: str  # As given to `oplens support --backend`.
    requirements: tuple[str, ...]  # For pip. Those pinned with == are checked before each use.
    suffix: str  # Of generated models, and of the corpus files that the runtime reads.
    generate: Callable[[Random], bytes]  # One model, decided by the given randomness alone.
    load_oracle: Callable[[], Oracle]  # Imports the runtime. Called once, before any fork.
    timeout_seconds: int = 120  # For one model.


def find_profiles() -> dict[str, Profile]:
    modules = [f"backends.{path.stem}" for path in sorted(ROOT.glob("backends/[!_]*.py"))]
    return {p.name: p for module in modules for p in importlib.import_module(module).PROFILES}
