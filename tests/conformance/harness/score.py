"""Sets the answers of oplens beside a runtime's, and reports how far they agree."""

from __future__ import annotations

import json
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.profile import NodeTruth, Truth

NODES_TARGET = 0.995
REFUSALS_TARGET = 0.99
# Such a rule refuses a node that may run, but with wrong results, which no oracle looks at.
MISREAD_PREFIX = "misread-"
Json = dict[str, Any]


def ask_oplens(binary: Path, profile: str, model: Path) -> Json:
    command = [str(binary), "support", str(model), "--backend", profile, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return {"error": done.stderr.strip() or f"exit status {done.returncode}"}
    reply: Json = json.loads(done.stdout)
    return reply


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(text.split())[:limit]


@dataclass
class Tally:
    right: int = 0
    total: int = 0

    def add(self, right: bool) -> None:
        self.right += right
        self.total += 1

    def meets(self, target: float) -> bool:
        return self.right >= target * self.total

    def __str__(self) -> str:
        share = f" ({self.right / self.total:.2%})" if self.total else ""
        return f"{self.right} of {self.total}{share}"


class Score:
    """One profile's results on one set of models."""

    def __init__(self) -> None:
        self.models = 0
        self.nodes, self.refusals, self.partitions = Tally(), Tally(), Tally()
        self.ops: set[str] = set()
        self.unjudged: defaultdict[str, list[Path]] = defaultdict(list)
        self.misses: defaultdict[str, list[str]] = defaultdict(list)
        self.wrong_verdicts: Counter[str] = Counter()
        self.misread: Counter[str] = Counter()
        self.unjudged_but_taken: list[Path] = []

    def add_unjudged(self, model: Path, why: str, reply: Json) -> None:
        self.models += 1
        if {node["verdict"] for node in reply.get("nodes", [])} == {"VERDICT_SUPPORTED"}:
            self.unjudged_but_taken.append(model)
        self.unjudged[one_line(re.sub(r"\b\d+\b", "N", why), 200)].append(model)

    def add(self, model: Path, truth: Truth, reply: Json) -> None:
        self.models += 1
        verdicts = {(node["graph"], node["index"]): node for node in reply.get("nodes", [])}
        no_verdict = {"verdict": "error", "error": reply.get("error", "the node is not listed")}
        for node in truth.nodes:
            self._add_node(model, node, verdicts.get((node.graph, node.index), no_verdict))
        if truth.partitions is not None:
            graphs = {node.graph for node in truth.nodes}
            count = sum(part["graph"] in graphs for part in reply.get("partitions", []))
            self.partitions.add(count == truth.partitions and "error" not in reply)
            if count != truth.partitions:
                self.misses["(partitions)"].append(f"{model}: {count}, not {truth.partitions}")

    def _add_node(self, model: Path, node: NodeTruth, ours: Json) -> None:
        verdict = ours["verdict"].removeprefix("VERDICT_").lower()
        expected = "supported" if node.supported else "unsupported"
        self.ops.add(node.op)
        rules = [reason["rule"] for reason in ours.get("reasons", [])]
        if node.supported and rules and all(rule.startswith(MISREAD_PREFIX) for rule in rules):
            self.misread[rules[0]] += 1
            return
        self.nodes.add(verdict == expected)
        if not node.supported:
            self.refusals.add(verdict == expected)
        if verdict == expected:
            return
        self.wrong_verdicts[verdict] += 1
        lines = [f"{model} {node.graph}:{node.index} is {expected}, not {verdict}"]
        lines += [f"runtime: {one_line(node.message)}"] if node.message else []
        lines += [f"oplens: {one_line(ours['error'])}"] if "error" in ours else []
        lines += [f"oplens: [{r['rule']}] {one_line(r['message'])}" for r in ours.get("reasons", [])]
        self.misses[node.op].append("\n        ".join(lines))

    def meets_targets(self) -> bool:
        judged_any = self.nodes.total > 0
        return judged_any and self.nodes.meets(NODES_TARGET) and self.refusals.meets(REFUSALS_TARGET)

    def report(self, title: str, examples: int) -> None:
        unjudged = sum(map(len, self.unjudged.values()))
        print(f"{title}: {'ok' if self.meets_targets() else 'BELOW TARGET'}")
        print(f"  models judged       {self.models - unjudged}, with {len(self.ops)} kinds of op")
        print(f"  models not judged   {unjudged}, of which oplens takes {len(self.unjudged_but_taken)} whole")
        print(f"  nodes right         {self.nodes}, target {NODES_TARGET:.1%}")
        print(f"  refusals predicted  {self.refusals}, target {REFUSALS_TARGET:.0%}")
        if self.partitions.total:
            print(f"  partition counts    {self.partitions}")
        for rule, count in self.misread.most_common():
            print(f"  run, not counted    {count} [{rule}]")
        for verdict, count in self.wrong_verdicts.most_common():
            print(f"  wrongly {verdict:<11} {count}")
        for op, misses in sorted(self.misses.items(), key=lambda item: -len(item[1])):
            print(f"  {op}: {len(misses)} missed", *misses[:examples], sep="\n    ")
        for model in self.unjudged_but_taken[:examples]:
            print(f"  not judged, but taken whole: {model}")
        for why, models in sorted(self.unjudged.items(), key=lambda i: -len(i[1]))[:examples]:
            print(f"  {len(models)} not judged, such as {models[0]}: {why}")
