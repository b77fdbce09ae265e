"""Writes the profile of the installed ONNX Runtime's CPU provider, as its differences from the next release's."""

import argparse
import json
import re
from pathlib import Path

import onnxruntime
from kernel_rows import Json, merge, to_json
from onnxruntime_probes import PROBED_OPS, newest_ir_version, newest_opsets, probed_rows
from onnxruntime_registry import qualified_name, read_ops, registered_rows
from onnxruntime_schemas import catalog_keys, schema_differences

PROFILES = Path(__file__).parent.parent / "profiles"
BACKEND = "onnxruntime-cpu"


def installed_release() -> str:
    return str(onnxruntime.__version__.rpartition(".")[0])


def installed_table(opsets: dict[str, int]) -> dict[str, Json]:
    table = {}
    for (domain, name), op in read_ops(opsets).items():
        rows = probed_rows(op) if (domain, name) in PROBED_OPS else registered_rows(op)
        if rows:
            kernels = to_json(merge([catalog_keys(row, op) for row in rows]), op.newest_opset)
            table[qualified_name(domain, name)] = {"kernels": kernels} | schema_differences(op)
    return table


def write_table(release: str, later: list[str], opsets: dict[str, int]) -> None:
    texts = [(PROFILES / f"{BACKEND}@{other}.jsonl").read_text() for other in later]
    inherited = {line.pop("op"): line for text in texts for line in map(json.loads, text.splitlines())}
    table = installed_table(opsets)
    nothing: Json = {"kernels": []}
    changed = [op for op in sorted({*table, *inherited}) if table.get(op, nothing) != inherited.get(op, nothing)]
    lines = [json.dumps({"op": op} | table.get(op, nothing)) + "\n" for op in changed]
    (PROFILES / f"{BACKEND}@{release}.jsonl").write_text("".join(lines))


def write_profile(release: str, released: str, later: list[str], opsets: dict[str, int]) -> None:
    """Replaces the keys that stand before the first blank line. What follows it is not generated."""
    path = PROFILES / f"{BACKEND}@{release}.json"
    commit = re.search(r"git-commit-id=(\w+)", onnxruntime.get_build_info())
    assert commit
    base = json.loads((PROFILES / f"{BACKEND}@{later[-1]}.json").read_text()) if later else None
    dropped = {domain: None for domain, newest in base["opsets"].items() if newest} if base else {}
    generated = {
        "name": f"{BACKEND}@{release}",
        "description": f"ONNX Runtime {release}'s CPU provider on x86-64",
        "describes": f"ONNX Runtime {release}",
        "released": released,
        **({"extends": base["name"]} if base else {}),
        "source": {"repo": "microsoft/onnxruntime", "commit": commit[1]},
        "kernels": [f"{BACKEND}@{release}.jsonl"],
        "opsets": dict(sorted((dropped | opsets).items())),
    }
    kept = path.read_text().partition("\n\n")[2] if path.exists() else '  "rules": [\n    IR_VERSION\n  ]\n}\n'
    kept = kept.replace("IR_VERSION", '{"id": "ir-version", "require": [{"fact": "format_version", "max": 0}]}')
    kept = re.sub(r'(?<="format_version", "max": )\d+', str(newest_ir_version()), kept, count=1)
    path.write_text("{\n" + "".join(f'  "{key}": {json.dumps(v)},\n' for key, v in generated.items()) + "\n" + kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", help="the month of the release, as 2024-01")
    parser.add_argument("later", nargs="*", help="the later releases, newest first")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    release = installed_release()
    opsets = newest_opsets()
    write_table(release, args.later, opsets)
    write_profile(release, args.released, args.later, opsets)


if __name__ == "__main__":
    main()
