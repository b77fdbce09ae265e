"""Writes this folder's files. Run it here, with `deploy/samples` on PYTHONPATH."""

import nets
import onnx
import torch
from torch import nn


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 6)
        self.tied = nn.Parameter(self.fc.weight.detach()[2:])
        self.turned = nn.Parameter(torch.randn(6, 4).t())

    def forward(self, x):
        y = self.fc(x).masked_fill(x[:, :1] > 0, float("-inf"))
        with torch.no_grad():
            z = x @ self.tied * 0.5
        z = torch.cond(z.sum() > 0, lambda it: it.sin(), lambda it: it.cos(), (z,))
        first, second = (z @ self.turned).chunk(2, dim=1)
        return y.reshape(x.shape[0] * 2, 3), first + second


torch.manual_seed(0)
program = torch.export.export(Branches(), (torch.randn(3, 4),), dynamic_shapes=({0: torch.export.Dim("n", max=64)},))
torch.export.save(nets.without_local_paths(program), "branches.pt2")

model, inputs = torch.export.load("../../../../deploy/samples/gated.pt2"), (torch.randn(1, 3, 16, 16),)
torch.onnx.export(model, inputs, "dynamo.onnx", external_data=False, verbose=False)
converted = onnx.load("dynamo.onnx")
del converted.graph.metadata_props[:]
onnx.save(converted, "dynamo.onnx")
net = nets.Net().eval()
net.load_state_dict(model.state_dict)
torch.onnx.export(net, inputs, "torchscript.onnx", dynamo=False)
