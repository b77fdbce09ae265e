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
    documented: list[Case] = field(default_factory=list)  # The same cases, with the peers' shortcuts left out.

    def add(self, margin: float, text: str) -> None:
        self.cases.append(Case(margin, text))
        self.documented.append(Case(margin, text))

    def add_contest(self, contest: Contest, faster: float, leaner: float | None = None) -> None:
        """A contest in which no peer gave an answer is no case."""
        for cases, entrant in (self.cases, contest.fastest()), (self.documented, contest.fastest(shortcuts=False)):
            if entrant:
                cases.append(judge(contest, entrant, faster, leaner))


def judge(contest: Contest, entrant: Entrant, faster: float, leaner: float | None) -> Case:
    speedup, over = contest.speedup(entrant), "over " if entrant.timing.over else ""
    margin, reached = speedup / faster, over + times(speedup)
    if leaner:
        share = contest.ours.megabytes / entrant.timing.megabytes
        margin, reached = min(margin, 1 / (share * leaner)), f"{reached} in {share:.0%} of the memory"
    return Case(margin, f"{reached}: {contest.query.label}, {contest.model.name}, against {entrant.peer.name}")


TYPICAL = Target("Any command on a typical model, whole process", "10x faster than the fastest peer")
INFO = Target(
    "`info` on 200,000 nodes",
    "ONNX, with types, and TensorFlow: 10x faster, a fifth of the memory. TFLite: 4x faster, half the memory",
)
SUPPORT = Target("`support` on 200,000 nodes", "50x faster than asking the runtime")
WEIGHTS = Target("Opening 1 GB of ONNX or TensorFlow weights", "100x faster, within 64 MB")
LISTING = Target(
    "`dump` and `nodes --json` of a whole model", "2x faster than the fastest listing, within 1.25x of `info`'s memory"
)
WARM_NODE = Target(
    "Warm `GetNode`, at any model size", "Median and p99 within 1.2x of the health check's; 80% of its calls a second"
)
BACKENDS = Target("`support` on 200,000 nodes, for every backend", "Within 2x of `info`'s time and memory")
VERDICT = Target(
    "A GPU's, an NPU's, onert's or the converter's verdicts on a real model", "50x faster than asking the runtime"
)
SCALING = Target("Ten times the nodes", "At most 12x the time and memory, for every query")


def standing(cases: list[Case]) -> str:
    met = sum(case.margin >= 1 for case in cases)
    return f"{'met' if met == len(cases) else 'missed'}: {met} of {len(cases)} pass" if cases else "not measured"


def worst(cases: list[Case]) -> str:
    return min(cases, key=lambda case: case.margin).text if cases else ""


def table() -> Table:
    result = Table("Targets", "Work", "Target")
    for target in TYPICAL, INFO, SUPPORT, BACKENDS, VERDICT, WEIGHTS, LISTING, WARM_NODE, SCALING:
        without = "the same"
        if target.documented != target.cases:
            without = f"{standing(target.documented)}; worst {worst(target.documented)}"
        cells = {"Result": standing(target.cases), "Worst case": worst(target.cases), "Without shortcuts": without}
        result.put((target.work, target.wanted), cells)
    return result
