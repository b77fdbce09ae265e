"""The part that runs in the runtime's own Python. It reads its request as JSON from standard input."""

from __future__ import annotations

import json
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from harness.profile import find_profiles
from harness.score import Json
from harness.store import Sample, Store
from harness.worker import check_pins, generated_models

from rule_examples.command import BELOW_TARGET
from rule_examples.judges import PROJECT, Judges, contradiction
from rule_examples.mining import Miner

LINE_WIDTH = 120
NO_BREAK = "\N{NO-BREAK SPACE}"


def check(judges: Judges, examples: list[Json]) -> bool:
    wrong = 0
    for example in examples:
        flaws = [example["flaw"]]
        for side in () if example["flaw"] else ("passing", "failing"):
            reply = judges.oplens(example[side])
            if flaw := contradiction(judges.runtime(reply), reply):
                flaws.append(f"the runtime disagrees on the {side} model: {flaw}")
        if any(flaws):
            wrong += 1
            print(f"{example['place']}: {example['rule']}:", "; ".join(filter(None, flaws)))
    print(f"{judges.profile.name}: the runtime confirms {len(examples) - wrong} of {len(examples)} examples")
    return not wrong


def add_to_file(profile: str, rule: str, text: str) -> None:
    """At the end of the profile's section."""
    path = PROJECT / "tests/rules/examples" / f"{profile.partition('@')[0]}.txt"
    lines, heading = path.read_text().splitlines() if path.exists() else [], f"[{profile}]"
    if heading not in lines:
        lines += ["", heading] if lines else [heading]
    later = (n - 1 for n in range(lines.index(heading) + 1, len(lines)) if lines[n].startswith("["))
    end = next(later, len(lines))
    glued = re.sub(r" (?=[\w.]+=)|(?<=->) ", NO_BREAK, f"{rule}: {text}")  # Lines break between operands.
    wrapped = textwrap.wrap(glued, LINE_WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    lines[end:end] = [line.replace(NO_BREAK, " ") for line in wrapped]
    path.write_text("\n".join(lines) + "\n")


def mine(judges: Judges, rules: list[str], models: list[Path]) -> list[str]:
    """Returns the rules for which it found nothing."""
    miner, lacking = Miner(judges, models), []
    for rule in rules:
        if text := miner.example(rule):
            add_to_file(judges.profile.name, rule, text)
            continue
        lacking.append(rule)
        if seeds := miner.failing[rule]:
            print(f"{rule}: no confirmed pair from {len(seeds)} models that fail it, such as {seeds[0]}", flush=True)
    return lacking


def main() -> int:
    request = json.load(sys.stdin)
    store = Store(find_profiles()[request["profile"]], Path(request["work"]))
    check_pins(store.profile)
    with tempfile.TemporaryDirectory() as folder:
        judges, only = Judges(store.profile, request["judge"], Path(folder)), request["rules"]
        lacking, confirmed = [rule for rule in judges.lacking if not only or rule in only], True
        if not request["mine"]:
            confirmed = check(judges, [example for example in judges.examples if not only or example["rule"] in only])
        elif lacking:
            corpus = store.profile.files_under(request["corpus"] and Path(request["corpus"]))
            lacking = mine(judges, lacking, corpus + generated_models(store, [Sample(**s) for s in request["samples"]]))
    if lacking:
        print(f"{store.profile.name}: {len(lacking)} rules lack an example:", *lacking)
    return 0 if confirmed and not lacking else BELOW_TARGET


if __name__ == "__main__":
    sys.exit(main())
