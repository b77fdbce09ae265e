"""The command line of tests/conformance/examples."""

from __future__ import annotations

import argparse
import subprocess
from dataclasses import asdict
from pathlib import Path

from harness.command import BUILD, chosen_samples, common_options, for_each_profile
from harness.runtime import run_module
from harness.store import Store

BELOW_TARGET = 3  # The worker's exit status, since Python's own for an exception is 1.


def run_worker(store: Store, args: argparse.Namespace) -> bool:
    request = {
        "judge": str(args.judge.resolve()),
        "mine": args.mine,
        "rules": args.rule,
        "samples": [asdict(sample) for sample in chosen_samples(store.profile, args)],
        "corpus": args.corpus and str(args.corpus.resolve()),
    }
    try:
        run_module(store, args.python, "rule_examples.worker", request)
    except subprocess.CalledProcessError as error:
        if error.returncode != BELOW_TARGET:
            raise
        return False
    return True


def main() -> int:
    parser = common_options("Check the rules' examples against their runtimes, and list the rules that lack one.")
    add = parser.add_argument
    add("--mine", action="store_true", help="instead, find examples for those rules and add them to the files")
    add("--rule", action="append", metavar="ID", help="only this rule; repeatable")
    add("--judge", type=Path, default=BUILD / "tests/judge_examples", metavar="PATH")
    args = parser.parse_args()
    if not args.judge.is_file():
        parser.error(f"{args.judge} does not exist; build it, or give --judge")
    return for_each_profile(run_worker, args)
