"""Packs the cases that a runtime takes into few rows of a kernel table."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

Json = dict[str, Any]
# Stands for every case that takes one value from each set. The keys are OPSET and those of a table's "types".
Row = dict[str, frozenset[str]]
OPSET = " opset"  # Sorts before any name.
# Ends a row that reaches the runtime's newest opset, so that the next release's table need not repeat it.
ANY_LATER_OPSET = 999


def opset_set(opsets: Iterable[int]) -> frozenset[str]:
    return frozenset(map(str, opsets))


def merge_along(rows: list[Row], key: str) -> list[Row]:
    """Join the rows that differ only under `key`."""
    groups: dict[frozenset[tuple[str, frozenset[str]]], set[str]] = defaultdict(set)
    for row in rows:
        if key in row:
            groups[frozenset(item for item in row.items() if item[0] != key)] |= row[key]
    return [row for row in rows if key not in row] + [dict(rest) | {key: frozenset(v)} for rest, v in groups.items()]


def includes(row: Row, other: Row) -> bool:
    return all(key in other and other[key] <= values for key, values in row.items())


def merge(rows: list[Row]) -> list[Row]:
    """Return as few rows as joining pairs allows. Opsets go last, so that one opset's types stay together."""
    for key in sorted({key for row in rows for key in row}, reverse=True):
        rows = merge_along(rows, key)
    return [row for row in rows if not any(other is not row and includes(other, row) for other in rows)]


def to_json(rows: list[Row], newest_opset: int) -> list[Json]:
    """One entry for each run of opsets."""
    entries: list[Json] = []
    for row in rows:
        types = {key: sorted(values) for key, values in sorted(row.items()) if key != OPSET}
        for _, run in groupby(enumerate(sorted(map(int, row[OPSET]))), lambda item: item[1] - item[0]):
            opsets = [opset for _, opset in run]
            until = ANY_LATER_OPSET if opsets[-1] == newest_opset else opsets[-1]
            entries.append({"since": opsets[0], "until": until, "types": types})
    return sorted(entries, key=lambda entry: (entry["since"], str(entry)))
