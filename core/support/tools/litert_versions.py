"""Writes the builtin ops and op versions that the installed interpreter has into its profile.

    litert_versions.py MODULE PROFILE [PROFILE...]

MODULE holds the runtime's `Interpreter`. The last profile is rewritten from its "versions" key on, with what differs
from the profiles before it, which it extends.
"""

import importlib
import json
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

import flatbuffers

CATALOG = Path(__file__).parents[2] / "catalog" / "data" / "tflite.ops.json"
CANDIDATE_VERSIONS = range(1, 33)
LARGEST_SHORT_CODE = 127  # An operator code's first field is one byte. Larger codes are in its fourth.
SCHEMA_VERSION = 3

Versions = dict[str, int | list[int]]  # By op: its newest version, or [oldest, newest].


def model_with_code(code: int, version: int) -> bytes:
    """A model with no nodes. The interpreter looks up every operator code, used or not."""
    builder = flatbuffers.Builder()

    def vector_of(table: int) -> Any:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(table)
        return builder.EndVector()

    def empty_table(field_count: int, empty_vectors: int = 0) -> Any:
        builder.StartVector(4, 0, 4)
        empty = builder.EndVector()
        builder.StartObject(field_count)
        for field in range(empty_vectors):
            builder.PrependUOffsetTRelativeSlot(field, empty, 0)
        return builder.EndObject()

    builder.StartObject(4)
    builder.PrependInt8Slot(0, min(code, LARGEST_SHORT_CODE), 0)
    builder.PrependInt32Slot(2, version, 1)
    builder.PrependInt32Slot(3, code, 0)
    codes = vector_of(builder.EndObject())
    subgraphs = vector_of(empty_table(4, empty_vectors=4))  # Tensors, inputs, outputs and operators.
    buffers = vector_of(empty_table(0))
    builder.StartObject(5)
    builder.PrependUint32Slot(0, SCHEMA_VERSION, 0)
    for field, vector in ((1, codes), (2, subgraphs), (4, buffers)):
        builder.PrependUOffsetTRelativeSlot(field, vector, 0)
    builder.Finish(builder.EndObject(), file_identifier=b"TFL3")
    return bytes(builder.Output())


def is_registered(runtime: Any, code: int, version: int) -> bool:
    try:
        runtime.Interpreter(model_content=model_with_code(code, version))
    except ValueError as error:
        if "Registration failed" not in str(error):
            raise
        return False
    return True


def registered_versions(runtime: Any) -> Versions:
    result: Versions = {}
    for entry in json.loads(CATALOG.read_text())[1:]:
        if "code" not in entry or entry["op"] == "CUSTOM":
            continue
        known = [version for version in CANDIDATE_VERSIONS if is_registered(runtime, entry["code"], version)]
        if not known:
            continue
        if known != list(range(known[0], known[-1] + 1)) or known[-1] == CANDIDATE_VERSIONS[-1]:
            sys.exit(f"{entry['op']} has versions {known}, which a range cannot state")
        result[entry["op"]] = known[-1] if known[0] == 1 else [known[0], known[-1]]
    return result


def stated_versions(profiles: list[Path]) -> Versions:
    merged: dict[str, Any] = {}
    for path in profiles:
        merged |= json.loads(path.read_text())["versions"]
    return {op: versions for op, versions in merged.items() if versions}


def member_text(key: str, value: object) -> str:
    """One member of the profile, wrapped between its items."""
    opening = f'  "{key}": '
    text = json.dumps(value, separators=(", ", ":"))
    lines = textwrap.wrap(re.sub(r"(\[\d+,) ", r"\1", text), 100, subsequent_indent=" " * (len(opening) + 1))
    return opening + "\n".join(lines).replace(":", ": ")


def main() -> None:
    *bases, profile = map(Path, sys.argv[2:])
    inherited, own = stated_versions(bases), registered_versions(importlib.import_module(sys.argv[1]))
    members = {
        "versions": {op: own.get(op) for op in sorted(inherited | own) if own.get(op) != inherited.get(op)},
        "ops": sorted(own.keys() - inherited.keys()),
        "remove_ops": sorted(inherited.keys() - own.keys()),
    }
    generated = [member_text(key, value) for key, value in members.items() if value or key == "versions"]
    written_by_hand, _ = profile.read_text().split('\n  "versions": ')
    profile.write_text(written_by_hand + "\n" + ",\n".join(generated) + "\n}\n")


if __name__ == "__main__":
    main()
