"""Exports the networks of `torch_networks.py`, with a copy of each conversion that says where its nodes came from."""

import re
from pathlib import Path
from typing import Any
from unittest import mock

import litert_torch
import torch
import torch_networks
from litert_torch.backend import debuginfo


def place(node: Any) -> str:
    """`blocks.0.gate|nets.py|28`."""
    module = [path for path, _ in node.meta["nn_module_stack"].values()][-1]
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    file, line = ([frame for frame in frames if "-packages/torch/" not in frame[0]] or [("", "0")])[-1]
    return f"{module}|{Path(file).name}|{line}"


def label(node: Any) -> str | None:
    """`<PLACE>;` for an FX node that the converter is about to lower.

    An elementwise op that reads a permute also gets that one's permutation and place: `<PLACE>{0 2 1 3|PLACE};`.
    """
    if "nn_module_stack" not in node.meta:
        return None
    operand = node.all_input_nodes[0] if torch.Tag.pointwise in getattr(node.target, "tags", ()) else None
    if operand and operand.target is torch.ops.aten.permute.default and "nn_module_stack" in operand.meta:
        axes = " ".join(str(axis % len(operand.args[1])) for axis in operand.args[1])
        return f"<{place(node)}>{{{axes}|{place(operand)}}};"
    return f"<{place(node)}>;"


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        model, inputs = getattr(torch_networks, name)()
    model.eval()
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(model, inputs), folder / "model.pt2")
    litert_torch.convert(model, inputs).export(str(folder / "model.tflite"))
    with mock.patch.object(debuginfo, "build_mlir_debuginfo", label):
        litert_torch.convert(model, inputs).export(str(folder / "truth.tflite"))
