"""Compares the MAC formulas of `oplens info` with PyTorch's FlopCounterMode, at three sizes each.

    flop_counter.py build/bin/oplens [FOLDER]

Needs torch, transformers and onnxscript. Exports a Llama decoder with a cache, and a CNN with an open batch, height and
width, into FOLDER or a temporary one. Exits 1 if a figure differs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

LAYERS, KEY_HEADS, HEAD_SIZE = 2, 2, 16


class Decoder(nn.Module):
    def __init__(self, attention):
        super().__init__()
        config = LlamaConfig(
            vocab_size=100,
            hidden_size=64,
            intermediate_size=96,
            num_hidden_layers=LAYERS,
            num_attention_heads=4,
            num_key_value_heads=KEY_HEADS,
            attn_implementation=attention,
        )
        self.llama = LlamaForCausalLM(config)

    def forward(self, ids, key0, value0, key1, value1):
        cache = DynamicCache()
        cache.update(key0, value0, 0)
        cache.update(key1, value1, 1)
        return self.llama(input_ids=ids, past_key_values=cache).logits


def decoder_inputs(batch, seq, past):
    cached = (torch.zeros(batch, KEY_HEADS, past, HEAD_SIZE) for _ in range(2 * LAYERS))
    return (torch.zeros(batch, seq, dtype=torch.int64), *cached)


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 7, 2, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
        self.block = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU(), nn.Conv2d(8, 8, 1))
        self.down = nn.Conv2d(8, 16, 3, stride=2, dilation=2)
        self.up = nn.ConvTranspose2d(16, 4, 2, stride=2)
        self.head = nn.Linear(4, 10)

    def forward(self, image):
        x = self.stem(image)
        return self.head(self.up(self.down(x + self.block(x))).mean((2, 3)))


def cnn_inputs(batch, height, width):
    return (torch.zeros(batch, 3, height, width),)


def counted_macs(module, inputs):
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        module(*inputs)
    return counter.get_total_flops() // 2


def compare(binary, path, counted, make_inputs, sizes):
    cost = json.loads(subprocess.check_output([binary, "info", path, "--json"]))["cost"]
    print(f"{path.name}: {cost['macsFormula'] or cost['gaps']}")
    agrees = True
    for size in sizes:
        ours = eval(cost["macsFormula"].replace("^", "**") or "None", {"__builtins__": {}}, size)  # noqa: S307
        theirs = counted_macs(counted, make_inputs(**size))
        print(f"  {size}: {ours}, and PyTorch counts {theirs}")
        agrees &= ours == theirs
    return agrees


def export(path, module, inputs, axes, **options):
    if not path.exists():
        names = [f"input{i}" for i in range(len(inputs))]
        open_axes = (
            {"dynamic_shapes": axes} if options["dynamo"] else {"dynamic_axes": dict(zip(names, axes, strict=True))}
        )
        torch.onnx.export(module.eval(), inputs, path, input_names=names, verbose=False, **open_axes, **options)
    return path


def check(binary, folder):
    results = []
    sizes = [{"batch": 1, "seq": 1, "past": 7}, {"batch": 2, "seq": 5, "past": 3}, {"batch": 3, "seq": 33, "past": 90}]
    axes = [{0: "batch", 1: "seq"}] + [{0: "batch", 2: "past"}] * (2 * LAYERS)
    counted = Decoder("eager").eval()  # FlopCounterMode has no rule for the CPU's fused attention.
    for name, attention, opset in ("decoder", "eager", 18), ("decoder_fused", "sdpa", 23):
        path = export(
            folder / f"{name}.onnx", Decoder(attention), decoder_inputs(2, 3, 4), axes, dynamo=True, opset_version=opset
        )
        results.append(compare(binary, path, counted, decoder_inputs, sizes))
    sizes = [
        dict(zip(("batch", "height", "width"), size, strict=True)) for size in ((1, 32, 32), (2, 57, 91), (5, 224, 130))
    ]
    for name, dynamo in ("cnn", True), ("cnn_torchscript", False):
        path = export(
            folder / f"{name}.onnx",
            Cnn(),
            cnn_inputs(2, 64, 96),
            [{0: "batch", 2: "height", 3: "width"}],
            dynamo=dynamo,
        )
        results.append(compare(binary, path, Cnn().eval(), cnn_inputs, sizes))
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not check(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch)))
