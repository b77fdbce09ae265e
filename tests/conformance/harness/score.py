"""Sets the answers of oplens beside a runtime's, and reports how far they agree."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.profile import NodeTruth, Truth

NODES_TARGET = 0.995
REFUSALS_TARGET = 0.99
FAILURES_TARGET = 0.99
SOUND_FAILED_LIMIT = 0.002
ARENA_EXCESS_LIMIT = 0.02
# In the last few bytes that it needs, a runtime may overwrite what it still uses and get away with it.
ARENA_EXCESS_BYTES = 64
FAILS, WRONG_RESULTS, UNKNOWN = "OUTCOME_FAILS", "OUTCOME_WRONG_RESULTS", "OUTCOME_UNKNOWN"
RUNNING = ("OUTCOME_RUNS", "OUTCOME_FALLS_BACK", WRONG_RESULTS)
Json = dict[str, Any]


def outcome_of(reply: Json) -> str:
    """An error from oplens is no answer, and so counts as unknown."""
    return str(reply.get("summary", {}).get("outcome", UNKNOWN))


def reasons_of(reply: Json) -> list[Json]:
    of_nodes = [reason for node in reply.get("nodes", []) for reason in node["reasons"]]
    return [*reply.get("summary", {}).get("modelReasons", []), *of_nodes]


def is_misread(node: Json) -> bool:
    return {reason["effect"] for reason in node.get("reasons", [])} - {UNKNOWN} == {WRONG_RESULTS}


def node_verdict(truth: NodeTruth, ours: Json) -> str:
    """A backend does take a node that it misreads, and that is all that a NodeTruth tells."""
    return "supported" if truth.supported and is_misread(ours) else ours["verdict"].removeprefix("VERDICT_").lower()


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(text.split())[:limit]


def without_particulars(message: str) -> str:
    """What a runtime's messages of one kind have in common."""
    return one_line(re.sub(r"/\S+/|\d+", "", message), 80)


def describe_miss(heading: str, runtime_says: str, error: str, reasons: list[Json]) -> str:
    lines = [heading]
    lines += [f"runtime: {one_line(runtime_says)}"] if runtime_says else []
    lines += [f"oplens: {one_line(error)}"] if error else []
    lines += [f"oplens: [{reason['rule']}] {one_line(reason['message'])}" for reason in reasons[:4]]
    return "\n        ".join(lines)


@dataclass
class Tally:
    count: int = 0
    total: int = 0

    def add(self, counts: bool) -> None:
        self.count += counts
        self.total += 1

    def at_least(self, share: float) -> bool:
        return self.count >= share * self.total

    def at_most(self, share: float) -> bool:
        return self.count <= share * self.total

    def __str__(self) -> str:
        share = f" ({self.count / self.total:.2%})" if self.total else ""
        return f"{self.count} of {self.total}{share}"


class Score:
    """One profile's results on one set of models."""

    def __init__(self) -> None:
        self.models = 0
        self.foreseen, self.called_running, self.wrong_results = Tally(), Tally(), Tally()
        self.sound_failed, self.sound_unknown = Tally(), Tally()
        self.nodes, self.refusals, self.partitions = Tally(), Tally(), Tally()
        self.arenas_known, self.arenas_close, self.arenas_exact = Tally(), Tally(), Tally()
        self.ops: set[str] = set()
        self.oracle_faults = 0
        self.undecided = 0
        self.misread: Counter[str] = Counter()
        self.misses: defaultdict[str, list[str]] = defaultdict(list)  # By kind.
        self.missed_models: set[Path] = set()

    def add(self, model: Path, truth: Truth | str, reply: Json) -> None:
        self.models += 1
        if isinstance(truth, str):
            self.oracle_faults += 1
            self._miss(f"the oracle raised {without_particulars(truth)}", model, f"{model}: {one_line(truth)}")
            return
        self._add_outcome(model, truth, reply)
        verdicts = {(node["graph"], node["index"]): node for node in reply.get("nodes", [])}
        no_verdict = {"verdict": "error", "error": reply.get("error", "the node is not listed")}
        for node in truth.nodes:
            self._add_node(model, node, verdicts.get((node.graph, node.index), no_verdict))
        if truth.arena is not None:
            self._add_arena(model, truth.arena, reply.get("summary", {}).get("arena", {}))
        if truth.partitions is not None:
            graphs = {node.graph for node in truth.nodes}
            count = sum(part["graph"] in graphs for part in reply.get("partitions", []))
            self.partitions.add(count == truth.partitions and "error" not in reply)
            if count != truth.partitions:
                self._miss("partitions", model, f"{model}: {count}, not {truth.partitions}")

    def _miss(self, kind: str, model: Path, description: str) -> None:
        self.misses[kind].append(description)
        self.missed_models.add(model)

    def _add_outcome(self, model: Path, truth: Truth, reply: Json) -> None:
        outcome, kind = outcome_of(reply), ""
        reasons = [reason for reason in reasons_of(reply) if reason.get("effect") == outcome]
        rule = f"[{reasons[0]['rule']}]" if reasons else ""
        if truth.fails:
            self.foreseen.add(outcome == FAILS)
            self.called_running.add(outcome in RUNNING)
            if outcome != FAILS:
                called = "running" if outcome in RUNNING else "unknown"
                kind = f"failure called {called}: {without_particulars(truth.error)}"
        elif truth.runs is None:
            self.undecided += 1
            kind = f"may depend on the inputs: {without_particulars(truth.error)}"
        elif truth.correct is False:
            self.wrong_results.add(outcome == WRONG_RESULTS)
            kind = "" if outcome == WRONG_RESULTS else f"wrong results called {outcome}"
        else:
            failed = outcome == FAILS or (outcome == WRONG_RESULTS and truth.correct is True)
            self.sound_failed.add(failed)
            self.sound_unknown.add(outcome == UNKNOWN)
            if failed or outcome == UNKNOWN:
                kind = f"sound model {'failed' if failed else 'called unknown'} {rule}"
        if kind:
            self._miss(kind, model, describe_miss(f"{model}: {outcome}", truth.error, reply.get("error", ""), reasons))

    def _add_arena(self, model: Path, need: int, ours: Json) -> None:
        self.arenas_known.add("bytes64" in ours)
        if "bytes64" not in ours:
            self._miss("arena unknown", model, f"{model}: {ours.get('unknownBecause')}")
            return
        size = int(ours["bytes64"])
        is_close = 0 <= size - need <= max(ARENA_EXCESS_LIMIT * need, ARENA_EXCESS_BYTES)
        self.arenas_close.add(is_close)
        self.arenas_exact.add(size == need)
        if not is_close:
            self._miss("arena too small" if size < need else "arena too large", model, f"{model}: {size}, not {need}")

    def _add_node(self, model: Path, node: NodeTruth, ours: Json) -> None:
        verdict = node_verdict(node, ours)
        expected = "supported" if node.supported else "unsupported"
        reasons = ours.get("reasons", [])
        self.ops.add(node.op)
        if node.supported and is_misread(ours):
            self.misread[reasons[0]["rule"]] += 1
        self.nodes.add(verdict == expected)
        if not node.supported:
            self.refusals.add(verdict == expected)
        if verdict != expected:
            heading = f"{model} {node.graph}:{node.index} is {expected}, not {verdict}"
            self._miss(node.op, model, describe_miss(heading, node.message, ours.get("error", ""), reasons))

    def meets_targets(self) -> bool:
        return (
            self.models > 0
            and not self.oracle_faults
            and self.foreseen.at_least(FAILURES_TARGET)
            and self.called_running.at_most(0)
            and self.sound_failed.at_most(SOUND_FAILED_LIMIT)
            and self.nodes.at_least(NODES_TARGET)
            and self.refusals.at_least(REFUSALS_TARGET)
            and self.arenas_close.at_least(1)
        )

    def report(self, title: str, examples: int) -> None:
        figures = {
            "models": f"{self.models}, with {len(self.ops)} kinds of op",
            "oracle faults": self.oracle_faults,
            "failures foreseen": f"{self.foreseen}, target {FAILURES_TARGET:.0%}",
            "failures called running": f"{self.called_running}, target none",
            "sound models failed": f"{self.sound_failed}, target at most {SOUND_FAILED_LIMIT:.1%}",
            "sound models unknown": self.sound_unknown,
            "wrong results foreseen": self.wrong_results.total and self.wrong_results,
            "may depend on the inputs": self.undecided,
            "nodes right": f"{self.nodes}, target {NODES_TARGET:.1%}",
            "refusals predicted": f"{self.refusals}, target {REFUSALS_TARGET:.0%}",
            "partition counts": self.partitions.total and self.partitions,
            "arenas known": self.arenas_known.total and self.arenas_known,
            "arenas close above": self.arenas_close.total and f"{self.arenas_close}, target all",
            "arenas exact": self.arenas_exact.total and self.arenas_exact,
            "taken, said to misread": ", ".join(f"{count} [{rule}]" for rule, count in self.misread.most_common()),
        }
        print(f"{title}: {'ok' if self.meets_targets() else 'BELOW TARGET'}")
        for label, figure in figures.items():
            if figure:
                print(f"  {label:<26}{figure}")
        for kind, misses in sorted(self.misses.items(), key=lambda item: -len(item[1])) if examples else []:
            print(f"  {len(misses)} x {kind}", *misses[:examples], sep="\n    ")
