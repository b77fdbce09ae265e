"""Measures lineage on conversions whose true origins are known, as written and with every name replaced.

    python3 tests/conformance/lineage_accuracy.py build/bin/oplens

`tests/unit/lineage/data/SOURCES.md` describes the conversions and their truth.
"""

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parent.parent / "unit/lineage/data"


def nodes(binary: str, *arguments: str | Path) -> list[dict[str, Any]]:
    return list(
        json.loads(subprocess.run([binary, *arguments, "--json"], capture_output=True, check=True).stdout)["nodes"]
    )


def with_length(name: bytes, suffix: str) -> bytes:
    """A string as the format stores it."""
    if suffix == ".tflite":
        return len(name).to_bytes(4, "little") + name
    return bytes([len(name)] if len(name) < 128 else [len(name) % 128 + 128, len(name) // 128]) + name


def without_names(binary: str, model: Path) -> bytes:
    """Each name of a node or value becomes noise of the same length, so that nothing in the file moves."""
    names = {
        it["name"].encode()
        for node in nodes(binary, "nodes", model)
        for it in (node, *node["inputs"], *node["outputs"])
    }
    noise = {
        with_length(name, model.suffix): with_length(
            hashlib.shake_128(name).hexdigest(len(name)).encode()[: len(name)], model.suffix
        )
        for name in names
        if len(name) > 3
    }
    return re.sub(b"|".join(map(re.escape, noise)), lambda found: noise[found[0]], model.read_bytes())


def measure(binary: str, model: Path, folder: Path) -> Counter[str]:
    found = nodes(binary, "origins", model, "--source", next(folder.glob("source.*")))
    claims = {(node["graph"], node["index"]): {origin["name"] for origin in node["origins"]} for node in found}
    tally = Counter(conversions=1)
    for row in json.loads((folder / "origins.json").read_text()):
        claimed, allowed = claims[row["graph"], row["index"]], row["must"] + row.get("may", [])
        true = [name for name in claimed if name in allowed or name.startswith(tuple(row.get("scopes", [])))]
        tally.update(
            origins=len(row["must"]), found=len(claimed & set(row["must"])), claims=len(claimed), true=len(true)
        )
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    written: Counter[str] = Counter()
    renamed: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for model in sorted(DATA.glob("*/made.*")):
            written += measure(binary, model, model.parent)
            if model.suffix != ".pb":  # A GraphDef also spells names inside those of its edges.
                copy = Path(scratch) / model.name
                copy.write_bytes(without_names(binary, model))
                renamed += measure(binary, copy, model.parent)
    for label, it in (("as written", written), ("names replaced", renamed)):
        found, true = f"{it['found']} of {it['origins']} found", f"{it['true']} of {it['claims']} claims true"
        print(f"{it['conversions']} conversions, {label}: {found}, {true}")


if __name__ == "__main__":
    main()
