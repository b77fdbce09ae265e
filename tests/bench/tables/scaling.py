"""Every analysis on ten times the nodes, for each shape and format."""

from itertools import product

from tests.bench import targets
from tests.bench.harness import Harness
from tests.bench.markdown import Table, times, took, took_in_full
from tests.bench.queries import ANALYSES, MADE_UP_FORMATS
from tests.bench.timing import Timing, in_turns

PAIRS = [("deep-100k", "deep-1m"), ("wide-20k", "wide-200k"), ("graphs-1k", "graphs-10k")]


def growth(case: str, small: Timing, large: Timing) -> str:
    """Judges it, and returns its cell."""
    if not (small.finished and large.finished):
        outcome = took(large if small.finished else small)
        targets.SCALING.add(0, f"{outcome}: {case}")
        return outcome
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    targets.SCALING.add(12 / max(time, memory), f"{times(time)} the time and {times(memory)} the memory: {case}")
    return f"{took_in_full(large)} ({time:.1f}x, {memory:.1f}x)"


def measure(harness: Harness) -> list[Table]:
    table = Table("Ten times the nodes: time and memory, and their growth from a model a tenth the size", "Command")
    for shapes, extension in product(PAIRS, MADE_UP_FORMATS):
        small, large = (harness.model(f"{shape}.{extension}") for shape in shapes)
        for query in (query for query in ANALYSES if harness.wants(query, large)):
            before, after = harness.oplens(query, small), harness.oplens(query, large)
            before.enough = after.enough = 0.3  # There are many cells.
            in_turns([[before], [after]])
            case = f"{query.label}, {large.name}"
            table.put((query.label,), {large.name: growth(case, before, after)})
    return [table]
