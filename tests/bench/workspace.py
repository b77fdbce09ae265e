"""The work folder, with the peers' environments and the models. Each is made when first needed."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tests.bench.models.real_exports import EXPORTS
from tests.bench.models.shapes import NAME_PREFIX, weight_name
from tests.bench.peers import CONDA_PACKAGES, ENVIRONMENTS
from tests.support.programs import PROJECT

RUNTIMES = dict.fromkeys(("tflite", "task", "gz"), "xnnpack") | dict.fromkeys(("onnx", "ort"), "onnxruntime-cpu")
EARLIER_EXPORTS = {"mobilenet-int8.tflite": "mobilenet-float.tflite", "minilm.pte": "minilm.pt2"}
OTHER_PREFIX = "other/block_"  # As long as NAME_PREFIX, so that no offset moves.


class Workspace:
    def __init__(self, folder: Path, oplens: Path) -> None:
        self.folder, self.oplens = folder, oplens
        (folder / "models").mkdir(parents=True, exist_ok=True)
        self.models = (folder / "models").resolve()

    def python(self, environment: str) -> str:
        folder = self.folder / environment
        if not folder.exists():
            try:
                subprocess.run([sys.executable, "-m", "venv", folder], check=True)
                subprocess.run([folder / "bin/pip", "install", "--quiet", *ENVIRONMENTS[environment]], check=True)
                if packages := CONDA_PACKAGES.get(environment):
                    create = ["micromamba", "create", "-qy", "-p", folder / "conda", "-c", "conda-forge"]
                    subprocess.run([*create, *packages], check=True)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
        return str(folder / "bin/python")

    def file(self, name: str) -> Path:
        if not (self.models / name).exists():
            python = self.python(EXPORTS[name][0] if name in EXPORTS else "current")
            command = [python, "-m", "tests.bench.make_models", str(self.models), name]
            subprocess.run(command, check=True, cwd=PROJECT, stdout=sys.stderr)
        return self.models / name


def cached_by_system(path: Path) -> str:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass
    return str(path)


@dataclass
class Model:
    """A model, with the things in it that queries ask about. `str.format_map` finds them by name."""

    workspace: Workspace
    name: str

    def __getitem__(self, key: str) -> str:
        return str(getattr(self, key))

    def ask(self, command: str, *options: str) -> Any:
        return json.loads(subprocess.check_output([self.workspace.oplens, command, self.model, "--json", *options]))

    @property
    def extension(self) -> str:
        return self.name.split(".")[1]

    @property
    def backend(self) -> str:
        return RUNTIMES[self.extension]

    @cached_property
    def model(self) -> str:
        return cached_by_system(self.workspace.file(self.name))

    @cached_property
    def other(self) -> str:
        """To compare with: an earlier export, or else a copy, in which a made-up model's nodes all have new names."""
        if self.name in EARLIER_EXPORTS:
            return cached_by_system(self.workspace.file(EARLIER_EXPORTS[self.name]))
        path = self.workspace.models / f"other-{self.name}"
        if not path.exists():
            partial = path.with_name(f"{path.name}.part")
            partial.write_bytes(Path(self.model).read_bytes().replace(NAME_PREFIX.encode(), OTHER_PREFIX.encode()))
            partial.rename(path)
        return cached_by_system(path)

    @cached_property
    def info(self) -> Any:
        return self.ask("info")

    @property
    def node(self) -> str:
        """The one that gives the first output. In a wide model, it has all the others as inputs."""
        return str(self.info["outputs"][0]["producer"])

    @property
    def value(self) -> str:
        return str(self.info["inputs"][0]["name"])

    @cached_property
    def constant(self) -> str:
        """The largest."""
        if self.name not in EXPORTS:
            return weight_name(0)
        values = [value for node in self.ask("nodes", "--virtual")["nodes"] for value in node["outputs"]]
        return str(max(values, key=lambda value: int(value.get("constant", {}).get("storedBytes", 0)))["name"])
