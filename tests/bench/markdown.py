"""Tables, and the figures in them."""

import statistics
import sys

from tests.bench.timing import Timing


class Table:
    """Is filled a cell or a row at a time, and shows its progress on standard error."""

    def __init__(self, title: str, *headings: str) -> None:
        self.title, self.headings = title, headings
        self.columns: dict[str, None] = {}  # In the order of their first use.
        self.rows: dict[tuple[str, ...], dict[str, str]] = {}

    def put(self, row: tuple[str, ...], cells: dict[str, str]) -> None:
        """`row` has a cell for each of the first headings. `cells` go by their columns, which are added as needed."""
        self.rows.setdefault(row, {}).update(cells)
        self.columns |= dict.fromkeys(cells)
        print(*filter(None, row), *(f"{column}: {cell}" for column, cell in cells.items()), sep=" | ", file=sys.stderr)

    def __str__(self) -> str:
        lines = [[*self.headings, *self.columns], ["---"] * (len(self.headings) + len(self.columns))]
        lines += ([*row, *(cells.get(column, "") for column in self.columns)] for row, cells in self.rows.items())
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.2g}"


def times(ratio: float) -> str:
    """With a digit more than `figure`, to tell a target that is met from one that is missed."""
    return f"{ratio:,.0f}x" if ratio >= 99.5 else f"{ratio:.3g}x" if ratio >= 1 else f"{ratio:.2g}x"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.0009995 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def took(timing: Timing) -> str:
    return "fails" if timing.failed else f"over {timing.patience} s" if timing.over else duration(timing.seconds)


def took_in_full(timing: Timing) -> str:
    """With the time without start-up, if known, and the peak memory."""
    if not timing.finished:
        return took(timing)
    work = f" ({duration(statistics.median(timing.work))})" if timing.work else ""
    return f"{took(timing)}{work}, {timing.megabytes:,.0f} MB"
