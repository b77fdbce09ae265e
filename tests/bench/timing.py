"""Times whole processes, in turns."""

import re
import signal
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tests.bench.peers import WORK_SECONDS

MOST_RUNS = 25
WARM_UP_SECONDS = 0.5  # A first run shorter than this is not counted.
PATIENCE_SECONDS = 30


@dataclass
class Timing:
    stopwatch: Path
    command: list[str]
    answers: tuple[int, ...]  # The exit statuses that are not failures.
    until: str = "exit"
    patience: int = PATIENCE_SECONDS
    enough: float = 1  # Seconds, for all its runs.
    warm: bool = False
    runs: list[float] = field(default_factory=list)
    work: list[float] = field(default_factory=list)  # Without start-up, if the command tells.
    peaks: list[float] = field(default_factory=list)
    over: bool = False  # It was stopped, so its figures are lower bounds.
    failed: bool = False

    @property
    def finished(self) -> bool:
        return not (self.over or self.failed)

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)

    @property
    def megabytes(self) -> float:
        return statistics.median(self.peaks)

    @property
    def wants_more(self) -> bool:
        allowed = self.enough * (3 if len(self.runs) < 3 else 1)  # A median needs three runs to leave out a bad one.
        return self.finished and sum(self.runs) < allowed and len(self.runs) < MOST_RUNS

    def run_once(self) -> None:
        command = [str(self.stopwatch), str(self.patience), self.until, *self.command]
        done = subprocess.run(command, check=True, capture_output=True, text=True, errors="replace")
        seconds, kibibytes, status = map(float, done.stdout.split())
        self.over = status == -signal.SIGKILL and seconds >= self.patience
        self.failed = not self.over and status not in self.answers
        if self.failed:
            print(f"{self.command} ended with {status:.0f}:", *done.stderr.splitlines()[-1:], file=sys.stderr)
        if self.warm or seconds >= WARM_UP_SECONDS or not self.finished:
            self.runs.append(seconds)
            self.peaks.append(kibibytes * 1024 / 1e6)
            self.work += map(float, re.findall(rf"^{WORK_SECONDS}(.+)", done.stderr, re.MULTILINE))
        self.warm = True


def median_time(work: Callable[[], object], runs: int) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=runs))


def in_turns(groups: Iterable[list[Timing]]) -> None:
    """The members of a group depend on each other's effects, so they run equally often."""

    def goes_on(group: list[Timing]) -> bool:
        return all(timing.wants_more for timing in group) or not all(timing.runs for timing in group)

    waiting = list(groups)
    while waiting := list(filter(goes_on, waiting)):
        for group in waiting:
            for timing in group:
                timing.run_once()
