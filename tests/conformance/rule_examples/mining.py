"""Finds a rule's example: shrinks a generated model that fails it, and then finds the nearest model that passes."""

from __future__ import annotations

import importlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from harness.score import Json, outcome_of, reasons_of, without_particulars

from rule_examples.changes import Change, borrowings, changed, mutations, simplifications
from rule_examples.judges import Judges, contradiction
from rule_examples.text import Model, Statement, both_in_one, model_text

MOST_SEEDS = 4  # Generated models to try for each rule, and for each op.
MOST_DESCENTS = 3
MOST_NEIGHBOURS = 12  # To put to the runtime.


@dataclass(frozen=True)
class Judged:
    model: Model
    text: str
    reply: Json  # From oplens.


@dataclass(frozen=True)
class Goal:
    changes: Callable[[Model], Iterable[Change]]
    cost: Callable[[str], tuple[int, ...]]  # Of a model's text.
    is_wanted: Callable[[Json], object]  # Of the reply from oplens.


def rules_of(reply: Json) -> set[str]:
    """With the file's faults, so that shrinking does not bring in harmless ones."""
    return {reason["rule"] for reason in reasons_of(reply)} | {f"({kind})" for kind in reply["faults"]}


def firings(reply: Json, rule: str) -> list[Json]:
    return [reason for reason in reasons_of(reply) if reason["rule"] == rule and reason["fires"]]


def ops_of(reply: Json) -> set[str]:
    return {node["op"] for node in reply["nodes"]}


def bulk(text: str) -> tuple[int, int]:
    return len(text), sum(map(int, re.findall(r"\d+", text)))


def distance(first: str, second: str) -> tuple[int, int]:
    """Before all else, the second is not to have scales on floats just because the first has them on integers."""
    words = [re.findall(r"[\w.-]+|\S", text) for text in (first, second)]
    shared = sum(block.size for block in SequenceMatcher(None, *words, autojunk=False).get_matching_blocks())
    return len(re.findall(r"float\d+\S* scale", second)), len(words[0]) + len(words[1]) - 2 * shared


def node_of(model: Model, op: str) -> list[Statement]:
    """The last of that op, or none."""
    return [statement for statement in model.statements if statement.op.split("::")[-1] == op][-1:]


class Miner:
    def __init__(self, judges: Judges, models: Iterable[Path]) -> None:
        self.judges = judges
        self.read = importlib.import_module(f"rule_examples.from_{judges.profile.suffix[1:]}").read
        self.failing: defaultdict[str, list[Path]] = defaultdict(list)  # By rule, the simplest first.
        self.clean: defaultdict[str, list[Path]] = defaultdict(list)  # By op.
        self.donor, self.runtime_error = cache(self._donor), cache(self._runtime_error)
        replies = [reply for reply in map(judges.oplens, models) if "error" not in reply]
        for reply in sorted(
            replies, key=lambda r: (len(rules_of(r)), len(r["nodes"]), Path(r["model"]).stat().st_size)
        ):
            for rule in filter(partial(firings, reply), rules_of(reply)):
                self.failing[rule].append(Path(reply["model"]))
            for op in [] if rules_of(reply) else ops_of(reply):
                self.clean[op].append(Path(reply["model"]))

    def judge(self, model: Model, is_wanted: Callable[[Json], object]) -> Judged | None:
        reply = self.judges.oplens(text := model_text(model))
        return Judged(model, text, reply) if "error" not in reply and is_wanted(reply) else None

    def _runtime_error(self, text: str) -> str | None:
        """Its kind, which is empty if the model runs. None if the runtime contradicts oplens."""
        truth = self.judges.runtime(reply := self.judges.oplens(text))
        return None if truth is None or contradiction(truth, reply) else without_particulars(truth.error)

    def descend(self, start: Judged, goal: Goal, banned: set[str]) -> list[Judged]:
        """Asks only oplens. Makes changes while any lowers the cost, and brings in no other rule."""
        trail, tried, position = [start], set(banned), 0

        def is_no_worse(reply: Json) -> bool:
            return bool(goal.is_wanted(reply)) and rules_of(reply) <= rules_of(trail[-1].reply)

        while True:
            changes, cost = list(goal.changes(trail[-1].model)), goal.cost(trail[-1].text)
            # Those before the last that worked have mostly failed already, so they wait for their turn.
            for position in [*range(position, len(changes)), *range(min(position, len(changes)))]:  # noqa: B020
                model = changed(trail[-1].model, changes[position])
                if (text := model_text(model)) not in tried and goal.cost(text) < cost:
                    tried.add(text)
                    if judged := self.judge(model, is_no_worse):
                        trail.append(judged)
                        break
            else:
                return trail

    def improve(self, best: Judged, goal: Goal) -> Judged:
        """The runtime is slow, so it is asked about a descent's end, and only then about where that went wrong."""
        banned: set[str] = set()

        def is_astray(step: Judged) -> bool:
            error = self.runtime_error(step.text)
            is_alike = error in ("", self.runtime_error(best.text)) or rules_of(step.reply) < rules_of(best.reply)
            return error is None or not is_alike

        while len(banned) < MOST_DESCENTS:
            trail = self.descend(best, goal, banned)
            if not is_astray(trail[-1]):
                return trail[-1]
            first_astray = bisect_left(trail, True, lo=1, hi=len(trail) - 1, key=is_astray)
            best = trail[first_astray - 1]
            banned.add(trail[first_astray].text)
        return best

    def shrunk(self, path: Path, is_wanted: Callable[[Json], object]) -> Judged | None:
        try:
            model = self.read(path)
        except (LookupError, ValueError):  # Too broken for the text form.
            return None
        start = self.judge(model, is_wanted)
        if not start or self.runtime_error(start.text) is None:
            return None
        return self.improve(start, Goal(simplifications, bulk, is_wanted))

    def _donor(self, path: Path, op: str) -> Judged | None:
        """A small model with the op that fails no rule."""
        return self.shrunk(path, lambda reply: op in ops_of(reply) and not rules_of(reply))

    def neighbours(self, failing: Judged, op: str, may_change_op: bool) -> Iterator[Model]:
        """Models that may pass, the nearest first."""
        model, ops = failing.model, sorted(self.clean) if may_change_op else []
        for change in chain(reversed(list(simplifications(model))), mutations(model, ops)):
            yield changed(model, change)
        donors = []
        for donor in filter(None, (self.donor(path, op) for path in self.clean[op][:MOST_SEEDS])):
            donors.append(donor.model)
            for node in node_of(model, op):
                yield from (changed(model, change) for change in borrowings(node, *node_of(donor.model, op)))
        yield from donors

    def passing(self, failing: Judged, rule: str) -> Judged | None:
        needed = firings(failing.reply, rule)[0]["op"]
        blamed = [node["op"] for node in failing.reply["nodes"] if any(r["rule"] == rule for r in node["reasons"])]
        op = needed or next(iter(blamed or sorted(ops_of(failing.reply))), "")
        op = op if needed or self.clean[op] else max(self.clean, key=lambda name: len(self.clean[name]))

        def passes(allowed: set[str], reply: Json) -> bool:
            return rules_of(reply) <= allowed and (needed in ops_of(reply) if needed else bool(reply["nodes"]))

        def toward_failing(model: Model) -> Iterator[Change]:
            for node, source in zip(node_of(model, op), node_of(failing.model, op), strict=False):
                yield from reversed(list(borrowings(node, source)))

        for allowed in dict.fromkeys([frozenset[str](), frozenset(rules_of(failing.reply) - {rule})]):
            is_wanted = partial(passes, set(allowed))
            judged = (self.judge(model, is_wanted) for model in self.neighbours(failing, op, may_change_op=not needed))
            for near in islice(filter(None, judged), MOST_NEIGHBOURS):
                if (error := self.runtime_error(near.text)) == "" or (error and allowed):
                    return self.improve(near, Goal(toward_failing, partial(distance, failing.text), is_wanted))
        return None

    def example(self, rule: str) -> str | None:
        for path in self.failing[rule][:MOST_SEEDS]:
            outcome = outcome_of(self.judges.oplens(path))
            failing = self.shrunk(path, partial(fails_alike, rule, outcome))
            if failing and (passing := self.passing(failing, rule)):
                return both_in_one(passing.text, failing.text)
        return None


def fails_alike(rule: str, outcome: str, reply: Json) -> bool:
    return bool(firings(reply, rule)) and (outcome_of(reply) == outcome or rules_of(reply) == {rule})
