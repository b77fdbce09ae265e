"""Profiles under test, and what their runtimes say."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class NodeTruth:
    graph: int
    index: int
    op: str
    supported: bool  # By the first backend of the stack.
    message: str = ""  # The runtime's own words, if it has any for this node.


@dataclass(frozen=True)
class Truth:
    """What a runtime with its default settings did with one model."""

    nodes: Sequence[NodeTruth] = ()  # Those that it leaves undecided are not listed.
    partitions: int | None = None  # Over the graphs of `nodes`, if the runtime forms any.
    starts: bool = True  # It loads, compiles and allocates.
    runs: bool | None = True  # False if it failed on every input tried; None if the inputs may be to blame.
    error: str = ""  # Why it does not start or run.
    correct: bool | None = None  # Whether its results are right, if the oracle has something to compare them with.
    arena: int | None = None  # The fewest bytes of tensor arena that it runs in, if the runtime has one.

    @property
    def fails(self) -> bool:
        return not self.starts or self.runs is False


# Runs in a forked process. It reports the runtime's errors in its Truth, and to abort or hang means that the model
# fails. An exception is a fault of the oracle, and fails the whole check.
Oracle = Callable[[Path], Truth]


@dataclass(frozen=True)
class ModelFiles:
    model: bytes
    side_files: Mapping[str, bytes] = field(default_factory=dict)  # By their paths from the model's folder.


@dataclass(frozen=True)
class ModelSet:
    generate: Callable[[Random], bytes | ModelFiles]  # One model, decided by the given randomness alone.
    share: float = 1  # Of the number that --models gives. Less than 1 for models that are slow to judge.


@dataclass(frozen=True)
class Profile:
    name: str  # As given to `oplens support --backend`.
    requirements: tuple[str, ...]  # For pip. Those pinned with == are checked before each use.
    suffix: str  # Of generated models, and of the corpus files that the runtime reads.
    sets: Mapping[str, ModelSet]  # By name: "small", "large", "edited".
    load_oracle: Callable[[], Oracle]  # Imports the runtime. Called once, before any fork.
    timeout_seconds: int = 120  # For one model.
    other_suffixes: tuple[str, ...] = ()  # Of further corpus files that the runtime reads.
    conda_packages: tuple[str, ...] = ()  # From conda-forge.
    environment: Mapping[str, str] = field(default_factory=dict)  # "{conda}" stands for those packages' prefix.

    def files_under(self, folder: Path | None) -> list[Path]:
        suffixes = (self.suffix, *self.other_suffixes)
        return sorted(path for path in folder.resolve().rglob("*") if path.suffix in suffixes) if folder else []


def find_profiles() -> dict[str, Profile]:
    modules = [f"backends.{path.stem}" for path in sorted(ROOT.glob("backends/[!_]*.py"))]
    return {p.name: p for module in modules for p in importlib.import_module(module).PROFILES}
