"""The command line of tests/conformance/run."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from harness.profile import ROOT, Profile, find_profiles
from harness.score import Score, ask_oplens
from harness.store import Store

BUILD = ROOT.parents[1] / "build"
# A thread pool started at import would not survive the worker's forks.
WORKER_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}


def parse_arguments(known: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Compare backend profiles with their runtimes.")
    add = parser.add_argument
    add("profiles", nargs="*", metavar="PROFILE", help=f"default: {', '.join(known)}")
    add("--corpus", type=Path, metavar="DIR", help="also compare on the models under DIR")
    add("--models", type=int, default=4000, metavar="N", help="random models per profile")
    add("--seed", type=int, default=1, metavar="S")
    add("--binary", type=Path, default=BUILD / "bin/oplens", metavar="PATH")
    add("--python", metavar="PATH", help="use this Python's runtime instead of installing one")
    add("--work", type=Path, default=BUILD / "conformance", metavar="DIR", help="for all output")
    add("--examples", type=int, default=3, metavar="N", help="misses to show for each op")
    add("--op", action="append", help="compare only the models that hold this op; repeatable")
    add("--fresh", action="store_true", help="forget the runtime's earlier answers")
    add("--runtime-only", action="store_true", help="store the runtime's answers and stop")
    args = parser.parse_args()
    if not (args.runtime_only or args.binary.is_file()):
        parser.error(f"{args.binary} does not exist; build it, or give --binary")
    if args.corpus and not args.corpus.is_dir():
        parser.error(f"{args.corpus} is not a folder")
    return args


def select(profiles: dict[str, Profile], names: list[str]) -> list[Profile]:
    """A name without a release stands for all of that backend's profiles."""
    selected = []
    for name in names or profiles:
        matches = [p for p in profiles.values() if name in (p.name, p.name.partition("@")[0])]
        if not matches:
            sys.exit(f"no profile is named {name}; there are {', '.join(profiles)}")
        selected += matches
    return selected


def install_runtime(store: Store) -> str:
    """Returns the Python of a virtual environment that holds the profile's requirements."""
    folder = store.work / "venvs" / store.runtime_digest
    python, stamp = str(folder / "bin/python"), folder / "installed"
    if not stamp.exists():
        print("installing", *store.profile.requirements, file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *store.profile.requirements], check=True)
        stamp.touch()
    return python


def ask_runtime(store: Store, models: list[Path], args: argparse.Namespace) -> None:
    generated = not args.models or store.is_generated(args.seed, args.models)
    if generated and all(store.answer_path(model).exists() for model in models):
        return
    request = {
        "profile": store.profile.name,
        "work": str(store.work),
        "seed": args.seed,
        "count": args.models,
        "models": [str(model) for model in models],
    }
    subprocess.run(
        [args.python or install_runtime(store), "-m", "harness.worker"],
        input=json.dumps(request).encode(),
        env=os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
        check=True,
    )


def compare(store: Store, models: list[Path], args: argparse.Namespace) -> Score:
    score = Score()
    for model in models:
        truth = store.answer(model)
        if args.op and (isinstance(truth, str) or all(node.op not in args.op for node in truth.nodes)):
            continue
        reply = ask_oplens(args.binary, store.profile.name, model)
        if isinstance(truth, str):
            score.add_unjudged(model, truth, reply)
        else:
            score.add(model, truth, reply)
    return score


def check_profile(profile: Profile, args: argparse.Namespace) -> bool:
    store = Store(profile, args.work.resolve())
    if args.fresh:
        shutil.rmtree(store.folder / "answers", ignore_errors=True)
    corpus = sorted(args.corpus.resolve().rglob(f"*{profile.suffix}")) if args.corpus else []
    generated = store.generated_models(args.seed, args.models)
    ask_runtime(store, generated + corpus, args)
    if args.runtime_only:
        return True
    passed = True
    for title, models in ((f"seed {args.seed}", generated), ("corpus", corpus)):
        if models:
            score = compare(store, models, args)
            score.report(f"{profile.name}, {title}", args.examples)
            passed &= score.meets_targets()
    return passed


def main() -> int:
    profiles = find_profiles()
    args = parse_arguments(list(profiles))
    try:
        results = [check_profile(profile, args) for profile in select(profiles, args.profiles)]
    except (OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if all(results) else 1
