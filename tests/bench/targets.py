"""The speed targets, and how the measured cases stand against them."""

from dataclasses import dataclass, field

from tests.bench.contest import Contest, Entrant
from tests.bench.markdown import Table, times


@dataclass
class Case:
    margin: float  # What was reached over what was wanted: 1 or more meets the target.
    text: str


@dataclass
class Target:
    work: str
    wanted: str
    cases: list[Case] = field(default_factory=list)

    def add(self, margin: float, text: str) -> None:
        self.cases.append(Case(margin, text))

    def add_contest(self, contest: Contest, entrant: Entrant | None, faster: float) -> None:
        """A contest in which no peer gave the answer is no case."""
        if entrant:
            speedup, over = contest.speedup(entrant), "over " if entrant.timing.over else ""
            where = f"{contest.query.label}, {contest.model.name}, against {entrant.peer.name}"
            self.add(speedup / faster, f"{over}{times(speedup)}: {where}")

    @property
    def misses(self) -> list[Case]:
        return sorted((case for case in self.cases if case.margin < 1), key=lambda case: case.margin)


DOCUMENTED = Target("An answer that another tool gives, on a real model", "10x the fastest documented way")
SHORTCUT = Target("The same", "3x any shortcut")
VERDICT = Target("A GPU's, an NPU's, onert's or the converter's verdicts on a real model", "50x asking the runtime")
INFO = Target("`info` on 200,000 nodes and more", "3x the barest parse")
SUPPORT = Target("`support` on 200,000 nodes", "100x asking the runtime")
BACKENDS = Target("`support` on 200,000 nodes, for every backend", "Within 2x of `info`'s time and memory")
WEIGHTS = Target("Opening 1 GB of weights", "100x a tool that loads them, within 64 MB")
FIXED_COST = Target("A command that reads no model", "Within 1.2x of `info` on a small model; `ops tensorflow` 2x")
SCALING = Target("Ten times the nodes, files, stored models or exceptions", "At most 12x the time and memory")


def tables() -> list[Table]:
    standing, misses = Table("Targets", "Work", "Target"), Table("Misses", "Target", "Case")
    for target in DOCUMENTED, SHORTCUT, VERDICT, INFO, SUPPORT, BACKENDS, WEIGHTS, FIXED_COST, SCALING:
        if not target.cases:
            continue
        met = len(target.cases) - len(target.misses)
        worst = min(target.cases, key=lambda case: case.margin)
        standing.put((target.work, target.wanted), {"Met": f"{met} of {len(target.cases)}", "Worst case": worst.text})
        for case in target.misses:
            misses.put((target.wanted, case.text), {})
    return [standing, misses]
