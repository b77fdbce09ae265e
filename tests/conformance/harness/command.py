"""The command line of tests/conformance/run."""

from __future__ import annotations

import argparse
import math
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness.profile import ROOT, Profile, find_profiles
from harness.questions import Oplens
from harness.runtime import ask_runtime
from harness.score import Score
from harness.store import Sample, Store

BUILD = ROOT.parents[1] / "build"


def common_options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("profiles", nargs="*", metavar="PROFILE", help=f"default: {', '.join(find_profiles())}")
    add("--set", action="append", metavar="NAME", help="only this set of generated models; repeatable")
    add("--models", type=int, default=4000, metavar="N", help="generated models per set, times its share")
    add("--seed", type=int, default=1, metavar="S")
    add("--corpus", type=Path, metavar="DIR", help="also use the models under DIR")
    add("--python", metavar="PATH", help="use this Python's runtime instead of installing one")
    add("--work", type=Path, default=BUILD / "conformance", metavar="DIR", help="for all output")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = common_options("Compare backend profiles with their runtimes.")
    add = parser.add_argument
    add("--binary", type=Path, default=BUILD / "bin/oplens", metavar="PATH")
    add("--backend", metavar="FILE", help="give oplens this profile instead of the built-in one")
    add("--examples", type=int, default=3, metavar="N", help="misses to show of each kind")
    add("--op", action="append", help="compare only the models that hold this op; repeatable")
    add("--missed", action="store_true", help="compare only the models that the last run missed")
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


def chosen_samples(profile: Profile, args: argparse.Namespace) -> list[Sample]:
    if strangers := set(args.set or []).difference(profile.sets):
        sys.exit(f"{profile.name} has no set named {min(strangers)}; it has {', '.join(profile.sets)}")
    names = (args.set or profile.sets) if args.models else []
    return [Sample(name, args.seed, math.ceil(args.models * profile.sets[name].share)) for name in names]


def compare(store: Store, title: str, models: list[Path], args: argparse.Namespace) -> bool:
    score, missed = Score(), store.folder / f"{title}.missed"
    if args.missed and missed.exists():
        models = [*map(Path, missed.read_text().splitlines())]
    with closing(Oplens(args.binary, args.backend or store.profile.name)) as oplens:
        for model in models:
            truth = store.answer(model)
            if not args.op or (not isinstance(truth, str) and any(node.op in args.op for node in truth.nodes)):
                score.add(model, truth, oplens.support(model))
    if not args.op:
        missed.write_text("".join(f"{model}\n" for model in sorted(score.missed_models)))
    score.report(f"{store.profile.name}, {title}", args.examples)
    return score.meets_targets()


def check_profile(store: Store, args: argparse.Namespace) -> bool:
    if args.fresh:
        shutil.rmtree(store.folder / "answers", ignore_errors=True)
    samples = chosen_samples(store.profile, args)
    corpus = store.profile.files_under(args.corpus)
    ask_runtime(store, args.python, samples, corpus)
    if args.runtime_only:
        return True
    sets = {store.sample_folder(sample).name: store.models(sample) for sample in samples} | {"corpus": corpus}
    results = [compare(store, title, models, args) for title, models in sets.items() if models]
    return all(results)


def for_each_profile(job: Callable[[Store, argparse.Namespace], bool], args: argparse.Namespace) -> int:
    """Returns the exit status."""
    stores = [Store(profile, args.work.resolve()) for profile in select(find_profiles(), args.profiles)]
    try:
        results = [job(store, args) for store in stores]
    except (OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if all(results) else 1


def main() -> int:
    return for_each_profile(check_profile, parse_arguments())
