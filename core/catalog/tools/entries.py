"""Reads and writes catalog files, keeping what maintainers wrote when the mechanical part is regenerated."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DATA = Path(__file__).resolve().parent.parent / "data"
# The loader indexes an entry by these keys without parsing it, so they come first, in this order.
LEADING_KEYS = ("op", "domain", "code", "classes")
WIDTH = 118  # Leaves room for closing brackets.


def identity(entry: Json) -> tuple[str, str]:
    return entry.get("domain", ""), entry["op"]


def read(dialect: str) -> tuple[Json, list[Json]]:
    """Return the settings and the entries of a dialect."""
    path = DATA / f"{dialect}.ops.json"
    settings, *entries = json.loads(path.read_text()) if path.exists() else [{}]
    return settings, entries


def wrapped(value: Any, lead: str, indent: str) -> str:
    """`lead` and the value. A list or an object that is too long for the line goes on in further lines."""
    whole = lead + json.dumps(value, allow_nan=False)
    if len(whole) < WIDTH or not isinstance(value, dict | list):
        return whole
    if isinstance(value, dict):
        return filled(lead + "{", [(json.dumps(key) + ": ", item) for key, item in value.items()], indent) + "}"
    return filled(lead + "[", [("", item) for item in value], indent) + "]"


def filled(text: str, members: list[tuple[str, Any]], indent: str) -> str:
    """Continues an open list or object. A member that does not fit on the line starts the next."""
    indent += "  "
    follows_wrapped = False
    for label, item in members:
        separator = "" if text.endswith(("[", "{")) else ", "
        member = separator + label + json.dumps(item, allow_nan=False)
        if not follows_wrapped and len(text.rpartition("\n")[2] + member) < WIDTH:
            text += member
        elif text == indent[2:] + "{":  # Nothing is gained by leaving a brace alone on its line.
            text, follows_wrapped = wrapped(item, text + label, indent), True
        else:
            member = wrapped(item, indent + label, indent)
            text, follows_wrapped = f"{text}{separator.strip()}\n{member}", "\n" in member
    return text


def entry_text(entry: Json) -> str:
    leading = {key: entry[key] for key in LEADING_KEYS if key in entry}
    others = [(json.dumps(key) + ": ", value) for key, value in entry.items() if key not in leading]
    return filled(json.dumps(leading)[:-1], others, "") + "}"


def write(dialect: str, settings: Json, entries: Iterable[Json]) -> None:
    members = [entry_text(member) for member in [settings, *sorted(entries, key=identity)]]
    (DATA / f"{dialect}.ops.json").write_text("[\n" + ",\n".join(members) + "\n]\n")


def regenerate(dialect: str, settings: Json, entries: Iterable[Json], mechanical: Collection[str]) -> None:
    """Replace the `mechanical` keys of these entries. Other keys, and entries that are not given, stay."""
    old_settings, old_entries = read(dialect)
    merged = {identity(entry): entry for entry in old_entries}
    for entry in entries:
        # A key that stays keeps its place, so that an entry in which nothing changed has the same text.
        old = merged.get(identity(entry), {})
        kept = {key: value for key, value in old.items() if key in entry or key not in mechanical}
        merged[identity(entry)] = kept | entry
    write(dialect, old_settings | settings, merged.values())
