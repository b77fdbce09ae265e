"""The part that runs in the runtime's own Python: writes models and asks the oracle about them.

It reads its request as JSON from standard input, and leaves its results in the store.
"""

from __future__ import annotations

import json
import shutil
import signal
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from random import Random

from harness.isolation import attempt, isolated
from harness.profile import ModelFiles, Oracle, Profile, Truth, find_profiles
from harness.store import Sample, Store

# Forking a process that holds a whole framework costs more than judging a small model.
MODELS_PER_FORK = 50


def check_pins(profile: Profile) -> None:
    for requirement in profile.requirements:
        name, _, pin = requirement.partition("==")
        if pin and (installed := attempt(partial(version, name))[0]) != pin:
            sys.exit(f"{profile.name} needs {requirement}; {sys.executable} has {installed}")


def generate(store: Store, sample: Sample) -> None:
    shutil.rmtree(store.sample_folder(sample), ignore_errors=True)
    for number, path in enumerate(store.models(sample)):
        made = store.profile.sets[sample.set_name].generate(Random(f"{sample.seed}/{number}"))
        files = made if isinstance(made, ModelFiles) else ModelFiles(made)
        for name, data in {path.name: files.model, **files.side_files}.items():
            (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
            (path.parent / name).write_bytes(data)
    store.mark_generated(sample)


def generated_models(store: Store, samples: list[Sample]) -> list[Path]:
    for sample in samples:
        if not store.is_generated(sample):
            generate(store, sample)
    return [model for sample in samples for model in store.models(sample)]


def judge_batch(store: Store, oracle: Oracle, models: list[Path]) -> None:
    for model in models:
        signal.alarm(store.profile.timeout_seconds)
        truth, error = attempt(partial(oracle, model))
        store.save_answer(model, truth or error)


def judge_alone(store: Store, oracle: Oracle, model: Path) -> None:
    result = isolated(partial(judge_batch, store, oracle, [model]))
    if not store.answer_path(model).exists():
        store.save_answer(model, Truth(starts=False, error=f"{result.error} {result.log}".strip()))


def judge(store: Store, models: list[Path]) -> None:
    def unanswered(some: list[Path]) -> list[Path]:
        return [model for model in some if not store.answer_path(model).exists()]

    if not (models := unanswered(models)):
        return
    oracle = store.profile.load_oracle()
    for start in range(0, len(models), MODELS_PER_FORK):
        while batch := unanswered(models[start : start + MODELS_PER_FORK]):
            isolated(partial(judge_batch, store, oracle, batch))
            # An earlier model may have caused the crash, so the one that met it gets a clean try.
            for model in unanswered(batch)[:1]:
                judge_alone(store, oracle, model)


def main() -> None:
    request = json.load(sys.stdin)
    store = Store(find_profiles()[request["profile"]], Path(request["work"]))
    check_pins(store.profile)
    samples = [Sample(**fields) for fields in request["samples"]]
    judge(store, [*map(Path, request["models"]), *generated_models(store, samples)])


if __name__ == "__main__":
    main()
