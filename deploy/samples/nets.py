"""The tutorial's model. Run this file with litert-torch installed to export it again."""

import re

import litert_torch
import torch
from torch import Tensor, nn


class Gate(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        running = x.cumsum(dim=1)
        return x * running.sigmoid()


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)
        self.norm = nn.GroupNorm(2, channels)
        self.gate = Gate()

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.conv(x))
        return x + self.gate(y)


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU())
        self.blocks = nn.ModuleList([Block(8), Block(8)])
        self.head = nn.Linear(8, 4)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        for block in self.blocks:
            x = block(x)
        return self.head(x.mean((2, 3)))


def without_local_paths(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            trace = re.sub(
                r'File "[^"]*/site-packages/', 'File "/usr/lib/python3/site-packages/', node.stack_trace or ""
            )
            node.stack_trace = re.sub(r'File "(?!/usr/lib/python3/)[^"]*/', 'File "/project/', trace) or None
    program.example_inputs = None
    return program


if __name__ == "__main__":
    import nets  # So that the classes are `nets.Gate`, and not `__main__.Gate`.

    torch.manual_seed(0)
    model, inputs = nets.Net(), (torch.randn(1, 3, 16, 16),)
    model(torch.randn(4, 3, 16, 16))  # Gives the batch norm some statistics.
    model.eval()
    torch.export.save(without_local_paths(torch.export.export(model, inputs)), "gated.pt2")
    litert_torch.convert(model, inputs).export("gated.tflite")
