"""Writes the kernel table of the installed ONNX Runtime's CPU provider, less what earlier tables already say."""

import argparse
import json
from pathlib import Path

from kernel_rows import Json, merge, to_json
from onnxruntime_probes import PROBED_OPS, probed_rows
from onnxruntime_registry import read_ops, registered_rows


def installed_table() -> dict[str, list[Json]]:
    table = {}
    for (domain, name), op in read_ops().items():
        rows = probed_rows(op) if (domain, name) in PROBED_OPS else registered_rows(op)
        table[".".join(filter(None, ["onnx", domain, name]))] = to_json(merge(rows), op.newest_opset)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", nargs="*", type=Path, help="the tables of earlier releases, oldest first")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    lines = [json.loads(line) for path in args.earlier for line in path.read_text().splitlines()]
    earlier = {line["op"]: line["kernels"] for line in lines}
    table = installed_table()
    changed = [op for op in sorted({*table, *earlier}) if table.get(op, []) != earlier.get(op, [])]
    args.output.write_text("".join(json.dumps({"op": op, "kernels": table.get(op, [])}) + "\n" for op in changed))


if __name__ == "__main__":
    main()
