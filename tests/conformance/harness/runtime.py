"""Installs a profile's runtime, and starts the worker in it."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from harness.profile import ROOT
from harness.store import Sample, Store, digest

# A thread pool started at import would not survive the worker's forks.
WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Two runs that share their work folder must not install into one place at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install_requirements(store: Store) -> str:
    """Returns the Python of a virtual environment that holds them."""
    folder = store.work / "venvs" / store.runtime_digest
    python, stamp = str(folder / "bin/python"), folder / "installed"
    with locked(folder):
        if not stamp.exists():
            print("installing", *store.profile.requirements, file=sys.stderr)
            venv.create(folder, clear=True, with_pip=True)
            subprocess.run([python, "-m", "pip", "install", "-q", *store.profile.requirements], check=True)
            stamp.touch()
    return python


def install_conda_packages(store: Store) -> Path:
    """Returns their prefix."""
    packages = store.profile.conda_packages
    prefix = store.work / "conda" / digest(*map(str.encode, packages))
    with locked(prefix):
        if packages and not (prefix / "installed").exists():
            print("installing", *packages, file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
            (prefix / "installed").touch()
    return prefix


def run_module(store: Store, python: str | None, module: str, request: dict[str, object]) -> None:
    """Runs a module of the harness where the runtime can be imported, with `request` on its standard input."""
    prefix = install_conda_packages(store)
    own = {name: value.format(conda=prefix) for name, value in store.profile.environment.items()}
    subprocess.run(
        [python or install_requirements(store), "-m", module],
        input=json.dumps({"profile": store.profile.name, "work": str(store.work)} | request).encode(),
        env=os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": str(ROOT)} | own,
        check=True,
    )


def ask_runtime(store: Store, python: str | None, samples: list[Sample], files: list[Path]) -> None:
    """Leaves the samples' models, and an answer for each of them and of `files`, in the store."""
    models = files + [model for sample in samples for model in store.models(sample)]
    if not (all(map(store.is_generated, samples)) and all(store.answer_path(model).exists() for model in models)):
        run_module(store, python, "harness.worker", {"samples": [*map(asdict, samples)], "models": [*map(str, files)]})
