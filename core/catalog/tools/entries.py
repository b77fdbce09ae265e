"""Reads and writes catalog files, keeping what maintainers wrote when the mechanical part is regenerated."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DATA = Path(__file__).resolve().parent.parent / "data"
# The loader indexes a line by these keys without parsing it, so they come first, in this order.
LEADING_KEYS = ("op", "domain", "code", "classes")


def identity(entry: Json) -> tuple[str, str]:
    return entry.get("domain", ""), entry["op"]


def read(dialect: str) -> tuple[Json, list[Json]]:
    """Return the settings and the entries of a dialect."""
    path = DATA / f"{dialect}.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else [{}]
    return lines[0], lines[1:]


def write(dialect: str, settings: Json, entries: Iterable[Json]) -> None:
    ordered = ({key: e[key] for key in LEADING_KEYS if key in e} | e for e in sorted(entries, key=identity))
    lines = (json.dumps(line, allow_nan=False) + "\n" for line in [settings, *ordered])
    (DATA / f"{dialect}.jsonl").write_text("".join(lines))


def regenerate(dialect: str, settings: Json, entries: Iterable[Json], mechanical: Collection[str]) -> None:
    """Replace the `mechanical` keys of these entries. Other keys, and entries that are not given, stay."""
    old_settings, old_entries = read(dialect)
    merged = {identity(entry): entry for entry in old_entries}
    for entry in entries:
        # A key that stays keeps its place, so that an entry in which nothing changed is the same line.
        old = merged.get(identity(entry), {})
        kept = {key: value for key, value in old.items() if key in entry or key not in mechanical}
        merged[identity(entry)] = kept | entry
    write(dialect, old_settings | settings, merged.values())
