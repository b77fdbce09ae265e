"""Exports the networks of `torch_networks.py`, with a copy of each conversion that says where its nodes came from."""

import re
from pathlib import Path
from typing import Any
from unittest import mock

import litert_torch
import torch
import torch_networks
from litert_torch.backend import debuginfo


def place(node: Any) -> str | None:
    """`<blocks.0.gate|nets.py|28>;` for an op that the converter is about to lower."""
    if "nn_module_stack" not in node.meta:
        return None
    module = [path for path, _ in node.meta["nn_module_stack"].values()][-1]
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    file, line = ([frame for frame in frames if "-packages/torch/" not in frame[0]] or [("", "0")])[-1]
    return f"<{module}|{Path(file).name}|{line}>;"


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        model, inputs = getattr(torch_networks, name)()
    model.eval()
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(model, inputs), folder / "model.pt2")
    litert_torch.convert(model, inputs).export(str(folder / "model.tflite"))
    with mock.patch.object(debuginfo, "build_mlir_debuginfo", place):
        litert_torch.convert(model, inputs).export(str(folder / "truth.tflite"))
