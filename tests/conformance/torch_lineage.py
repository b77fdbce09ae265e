"""Measures how many nodes of litert-torch's conversions get their module and line from the `.pt2`.

    tests/conformance/python tests/conformance/torch_lineage.py build/bin/oplens [NETWORK]...

Each network is converted twice: as a user would, and with the converter made to write each op's module and line into
the names, which is the truth. oplens cannot read the second file's names, so that one also measures lineage without
names. Nodes that the converter names after an output have no truth, and are not counted.

The converter moves attention's scaling up past a transpose, and leaves the scaling's line on the transpose. So for a
TRANSPOSE, the permute that such an op read is true too, if it has the same permutation.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

# The alignment was developed with the first group in view.
DEVELOPED_ON = ("minilm", "qwen3_decode", "mobilenet_v2", "convnext", "swin", "gpt2", "t5_encoder", "segformer", "unet")
HELD_OUT = ("wav2vec2", "phi_decode", "mobilevit", "efficientnet", "deberta")
WEIGHTED_OPS = {"conv1d", "conv2d", "linear", "addmm"}
ANCHORS = {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}
Place = tuple[str, str, int]


def ask(binary: str, *arguments: str | Path) -> list[dict[str, Any]]:
    done = subprocess.run([binary, *arguments, "--json"], capture_output=True, check=True)
    return list(json.loads(done.stdout)["nodes"])


def places(name: str) -> set[Place]:
    return {(module, file, int(line)) for module, file, line in re.findall(r"<([^|]*)\|([^|]*)\|(\d+)>", name)}


def permutes(binary: str, model: Path, node: dict[str, Any]) -> set[Place]:
    """Of the permutes that a TRANSPOSE's name lists, those with its own permutation."""
    listed = re.findall(r"\{([\d ]+)\|([^|]*)\|([^|]*)\|(\d+)\}", node["name"])
    if node["op"] != "TRANSPOSE" or not listed:
        return set()
    constant = subprocess.check_output([binary, "tensor", str(model), f"0:{node['index']}:1", "--json"])
    permutation = " ".join(str(int(axis)) for axis in json.loads(constant)["values"])
    return {(module, file, int(line)) for axes, module, file, line in listed if axes == permutation}


def is_true(claim: Place, truth: set[Place]) -> bool:
    return claim in truth if claim[2] else any(module == claim[0] for module, _, _ in truth)


def measure(binary: str, folder: Path, file: str, show: bool) -> Counter[str]:
    annotated = ask(binary, "nodes", folder / "truth.tflite")
    nodes = ask(binary, "origins", folder / file, "--source", folder / "model.pt2")
    if [node["op"] for node in nodes] != [node["op"] for node in annotated]:
        sys.exit(f"{folder}: the two conversions differ")
    # A fused name can list a layer that only shared a constant, so also check that no layer is given out twice.
    owners = Counter(n["origins"][0]["name"] for n in nodes if n["op"] in ANCHORS and n["origins"])
    tally: Counter[str] = Counter()
    for node, known in zip(nodes, annotated, strict=True):
        truth = places(known["name"])
        if not truth:
            continue
        if node["op"] in ANCHORS:  # It may be named after a reshape that it took in, but its weights are not.
            truth |= places(known["inputs"][1]["name"])
        truth |= permutes(binary, folder / "truth.tflite", known)
        found = [o for o in node["origins"] if o["moduleClass"]]
        claims = [(o["module"], Path(o["file"]).name, o["line"]) for o in found]
        first = found[0] if found and node["op"] in ANCHORS else {}
        is_repeated = first.get("node", {}).get("op") in WEIGHTED_OPS and owners[first["name"]] > 1
        if is_repeated or not all(is_true(claim, truth) for claim in claims):
            verdict = "false"
        else:
            verdict = "unknown" if not claims else "right" if claims[0][2] else "module only"
        tally.update([verdict, "nodes"])
        if show and verdict != "right":
            print(f"  {folder.name} {node['index']} {node['op']}: {verdict}: {claims}, expected {sorted(truth)}")
    return tally


def row(name: str, tally: Counter[str]) -> str:
    return f"{name:28}" + "".join(
        f"{tally[key]:6} {key}" for key in ("nodes", "right", "module only", "unknown", "false")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("networks", nargs="*", default=HELD_OUT, help=f"also: {DEVELOPED_ON}")
    parser.add_argument("--work", type=Path, default=Path("build/conformance/torch"), help="where exports are kept")
    parser.add_argument("--show", choices=("model.tflite", "truth.tflite"), help="list this file's misses")
    args = parser.parse_intermixed_args()
    for name in args.networks:
        if not (args.work / name / "truth.tflite").exists():
            import torch_export  # Slow, and not needed once the files are there.

            torch_export.export(name, args.work / name)
    totals = {}
    for file, label in (("model.tflite", "as converted"), ("truth.tflite", "without names")):
        tallies = {name: measure(args.binary, args.work / name, file, args.show == file) for name in args.networks}
        totals[label] = sum(tallies.values(), Counter())
        print(
            "\n".join(row(name, tally) for name, tally in (tallies | {f"all, {label}": totals[label]}).items()),
            end="\n\n",
        )
    total = totals["as converted"]
    return 0 if total["right"] >= 0.95 * total["nodes"] and total["false"] <= 0.005 * total["nodes"] else 1


if __name__ == "__main__":
    sys.exit(main())
