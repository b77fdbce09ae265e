"""The part that runs in the runtime's own Python: writes models and asks the oracle about them.

It reads its request as JSON from standard input, and leaves its results in the store.
"""

from __future__ import annotations

import json
import signal
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from random import Random

from harness.isolation import attempt, isolated
from harness.profile import Oracle, Profile, find_profiles
from harness.store import Store

# Forking a process that holds a whole framework costs more than judging a small model.
MODELS_PER_FORK = 50


def check_pins(profile: Profile) -> None:
    for requirement in profile.requirements:
        name, _, pin = requirement.partition("==")
        if pin and (installed := attempt(partial(version, name))[0]) != pin:
            sys.exit(f"{profile.name} needs {requirement}; {sys.executable} has {installed}")


def generate(store: Store, seed: int, count: int) -> None:
    for number, path in enumerate(store.generated_models(seed, count)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(store.profile.generate(Random(f"{seed}/{number}")))
    store.mark_generated(seed, count)


def judge_batch(store: Store, oracle: Oracle, models: list[Path]) -> None:
    for model in models:
        signal.alarm(store.profile.timeout_seconds)
        truth, error = attempt(partial(oracle, model))
        store.save_answer(model, truth or error)


def judge_alone(store: Store, oracle: Oracle, model: Path) -> None:
    outcome = isolated(partial(oracle, model), store.profile.timeout_seconds)
    store.save_answer(model, outcome.value or f"{outcome.error} {outcome.log}")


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
    seed, count = request["seed"], request["count"]
    check_pins(store.profile)
    if count and not store.is_generated(seed, count):
        generate(store, seed, count)
    judge(store, [Path(model) for model in request["models"]])


if __name__ == "__main__":
    main()
