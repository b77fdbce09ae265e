"""How the installed ONNX Runtime's schemas differ from the op catalog's.

The runtime's own ops stay at version 1 while they gain operands and attributes. The catalog has their newest form.
"""

import json
from functools import cache
from pathlib import Path

from kernel_rows import Json, Row
from onnxruntime_registry import Op

CATALOG = Path(__file__).parents[2] / "catalog/data/onnx.ops.json"
SIDES = ("inputs", "outputs")


@cache
def unversioned_entries() -> dict[tuple[str, str], Json]:
    entries = json.loads(CATALOG.read_text())[1:]
    return {(entry.get("domain", ""), entry["op"]): entry for entry in entries if "versions" not in entry}


def catalog_entry(op: Op) -> Json | None:
    return unversioned_entries().get((op.schemas[0].domain, op.schemas[0].name)) if len(op.schemas) == 1 else None


def schema_differences(op: Op) -> Json:
    """Return the attributes and operands that this release `lacks`, and the optional ones that it still `needs`."""
    if not (entry := catalog_entry(op)):
        return {}
    schema = op.schemas[0]
    lacks = [item["name"] for item in entry.get("attributes", []) if item["name"] not in schema.attributes]
    needs = [
        item["name"]
        for item in entry.get("attributes", [])
        if item["name"] not in lacks and schema.attributes[item["name"]].required and not item.get("required")
    ]
    for side in SIDES:
        formals, items = getattr(schema, side), entry.get(side, [])
        lacks += [item["name"] for item in items[len(formals) :]]
        pairs = zip(formals, items, strict=False)
        needs += [item["name"] for formal, item in pairs if formal.option.name == "Single" and "arity" in item]
    return {key: names for key, names in (("lacks", lacks), ("needs", needs)) if names}


def catalog_keys(row: Row, op: Op) -> Row:
    """An operand that has since moved to another type variable gets its limit by name."""
    if not (entry := catalog_entry(op)):
        return row
    pairs = [pair for side in SIDES for pair in zip(getattr(op.schemas[0], side), entry.get(side, []), strict=False)]
    moved = {item["name"]: formal.typeStr for formal, item in pairs if formal.typeStr != item.get("type")}
    return row | {name: row[variable] for name, variable in moved.items() if variable in row}
