"""Compares the layout with Graphviz's: python3 -m tests.bench.layout build/bin/oplens MODEL...

Both draw the same boxes and edges: `dot` gets the DOT export. Times are processor time for the whole process, which
for oplens includes reading the model. A crossing is a place where the lines of two different sources meet.
"""

import argparse
import itertools
import re
import resource
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Line = tuple[str, list[complex]]  # An edge's source, and points along it.

# Without these limits on placing, dot takes minutes for the larger models. They do not touch its ordering.
DOT = ["dot", "-Tsvg", "-Gnslimit=8", "-Gnslimit1=8"]
STEPS_IN_CURVE = 6
CELL = 64


def timed(command: list[str], given: bytes = b"") -> tuple[bytes, float]:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    output = subprocess.run(command, input=given, check=True, capture_output=True).stdout
    return output, spent() - before


def flatten(path: str) -> list[complex]:
    numbers = [float(word) for word in re.findall(r"-?[\d.]+", path)]
    controls = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
    points = controls[:1]
    for start in range(0, len(controls) - 3, 3):
        a, b, c, d = controls[start : start + 4]
        for step in range(1, STEPS_IN_CURVE + 1):
            t = step / STEPS_IN_CURVE
            points.append((1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d)
    return points


def lines_of(svg: bytes) -> Iterator[Line]:
    for group in ElementTree.fromstring(svg).iterfind(".//{*}g"):
        if group.get("class") in ("link", "edge") and (path := group.find("{*}path")) is not None:
            yield group.get("data-source") or group.findtext("{*}title", "").split("->")[0], flatten(path.attrib["d"])


def cells_between(one: float, other: float) -> range:
    return range(int(min(one, other) // CELL), int(max(one, other) // CELL) + 1)


def meeting(a: complex, b: complex, c: complex, d: complex) -> complex | None:
    def cross(u: complex, v: complex) -> float:
        return (u.conjugate() * v).imag

    turn = cross(b - a, d - c)
    if abs(turn) < 1e-9:
        return None
    along, across = cross(c - a, d - c) / turn, cross(c - a, b - a) / turn
    return a + along * (b - a) if 0 <= along <= 1 and 0 <= across <= 1 else None


def count_crossings(svg: bytes) -> int:
    grid: dict[tuple[int, int], set[tuple[str, complex, complex]]] = defaultdict(set)
    for source, points in lines_of(svg):
        for a, b in itertools.pairwise(points):
            for cell in itertools.product(cells_between(a.real, b.real), cells_between(a.imag, b.imag)):
                grid[cell].add((source, a, b))
    places = set()
    for pieces in grid.values():
        for (one, a, b), (other, c, d) in itertools.combinations(pieces, 2):
            if one != other and (point := meeting(a, b, c, d)) is not None:
                places.add((frozenset((one, other)), round(point.real), round(point.imag)))
    return len(places)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oplens")
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--boxes", default="1500", help="as for `oplens export`")
    parser.add_argument("--pictures", type=Path, help="a folder to leave both drawings in")
    arguments = parser.parse_args()
    print("| Model | Boxes | Time | `dot`'s | Crossings | `dot`'s |\n|---|--:|--:|--:|--:|--:|")
    for model in arguments.models:
        export = [arguments.oplens, "export", str(model), "--boxes", arguments.boxes, "--format"]
        ours, our_time = timed([*export, "svg"])
        theirs, their_time = timed(DOT, timed([*export, "dot"])[0])
        if arguments.pictures:
            (arguments.pictures / f"{model.name}.oplens.svg").write_bytes(ours)
            (arguments.pictures / f"{model.name}.dot.svg").write_bytes(theirs)
        times = [f"{1000 * seconds:,.0f} ms" for seconds in (our_time, their_time)]
        counts = [f"{count_crossings(svg):,}" for svg in (ours, theirs)]
        print("|", " | ".join([model.name, f"{ours.count(b'data-id='):,}", *times, *counts]), "|", flush=True)


if __name__ == "__main__":
    main()
