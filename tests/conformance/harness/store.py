"""Where one profile's generated models and its runtime's answers are kept between runs."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from harness.profile import ROOT, NodeTruth, Profile, Truth


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


@cache
def model_digest(model: Path) -> str:
    """Covers the names and sizes of the files beside it, since any of them may hold its weights."""
    others = sorted(path for path in model.parent.rglob("*") if path.is_file() and path.suffix != model.suffix)
    sizes = [f"{path.relative_to(model.parent)} {path.stat().st_size}".encode() for path in others]
    return digest(model.read_bytes(), *sizes)


@dataclass(frozen=True)
class Sample:
    """The first `count` models that a seed gives in one of a profile's sets."""

    set_name: str
    seed: int
    count: int


@dataclass(frozen=True)
class Store:
    profile: Profile
    work: Path

    @property
    def folder(self) -> Path:
        return self.work / self.profile.name

    @property
    def runtime_digest(self) -> str:
        return digest(*map(str.encode, self.profile.requirements + self.profile.conda_packages))

    def sample_folder(self, sample: Sample) -> Path:
        return self.folder / f"{sample.set_name}-{sample.seed}"

    def models(self, sample: Sample) -> list[Path]:
        """Each has a folder of its own, for its side files."""
        folder = self.sample_folder(sample)
        return [folder / str(number) / f"model{self.profile.suffix}" for number in range(sample.count)]

    def is_generated(self, sample: Sample) -> bool:
        stamp = self.sample_folder(sample) / self._generator_digest()
        return stamp.exists() and int(stamp.read_text()) >= sample.count

    def mark_generated(self, sample: Sample) -> None:
        (self.sample_folder(sample) / self._generator_digest()).write_text(str(sample.count))

    def answer_path(self, model: Path) -> Path:
        return self.folder / "answers" / self.runtime_digest / f"{model_digest(model)}.json"

    def save_answer(self, model: Path, answer: Truth | str) -> None:
        """Keeps the runtime's answer, or the exception that the oracle raised."""
        path = self.answer_path(model)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(answer) if isinstance(answer, Truth) else answer))
        partial.replace(path)

    def answer(self, model: Path) -> Truth | str:
        saved = json.loads(self.answer_path(model).read_text())
        if isinstance(saved, str):
            return saved
        return Truth(**saved | {"nodes": [NodeTruth(**node) for node in saved["nodes"]]})

    def _generator_digest(self) -> str:
        """Covers the backend's module and the format's generator package."""
        oracle = self.profile.load_oracle
        module = getattr(oracle, "func", oracle).__module__.replace(".", "/")
        sources = [ROOT / f"{module}.py", *sorted(ROOT.glob(f"{self.profile.suffix[1:]}_models/**/*.py"))]
        return digest(self.runtime_digest.encode(), *map(Path.read_bytes, sources))
