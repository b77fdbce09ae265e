"""Where one profile's generated models and its runtime's answers are kept between runs."""

from __future__ import annotations

import hashlib
import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.profile import ROOT, NodeTruth, Profile, Truth


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


@dataclass(frozen=True)
class Store:
    profile: Profile
    work: Path

    @property
    def folder(self) -> Path:
        return self.work / self.profile.name

    @property
    def runtime_digest(self) -> str:
        return digest(*(requirement.encode() for requirement in self.profile.requirements))

    def generated_models(self, seed: int, count: int) -> list[Path]:
        folder = self.folder / f"seed-{seed}"
        return [folder / f"{number:05}{self.profile.suffix}" for number in range(count)]

    def is_generated(self, seed: int, count: int) -> bool:
        stamp = self._stamp(seed)
        return stamp.exists() and stamp.read_text() == self._generator_digest(count)

    def mark_generated(self, seed: int, count: int) -> None:
        self._stamp(seed).write_text(self._generator_digest(count))

    def answer_path(self, model: Path) -> Path:
        return self.folder / "answers" / self.runtime_digest / f"{digest(model.read_bytes())}.json"

    def save_answer(self, model: Path, answer: Truth | str) -> None:
        """Keeps the runtime's answer, or the reason why it has none."""
        path = self.answer_path(model)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(answer) if isinstance(answer, Truth) else answer))
        partial.replace(path)

    def answer(self, model: Path) -> Truth | str:
        saved = json.loads(self.answer_path(model).read_text())
        if isinstance(saved, str):
            return saved
        return Truth([NodeTruth(**node) for node in saved["nodes"]], saved["partitions"])

    def _stamp(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}.stamp"

    def _generator_digest(self, count: int) -> str:
        """Covers the backend's module and the generator packages, which are named *_models."""
        module = Path(str(sys.modules[self.profile.generate.__module__].__file__))
        sources = [module, *sorted(ROOT.glob("*_models/*.py"))]
        return digest(f"{self.runtime_digest} {count}".encode(), *map(Path.read_bytes, sources))
