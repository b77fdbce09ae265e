"""What the tests of the installed wheel share."""

import random
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.programs import PROJECT, Programs
from tests.support.wire import field

BIN = Path(shutil.which("oplens")).parent
TFLITE = (PROJECT / "deploy/samples/mobilenet_int8.tflite").read_bytes()
READER, WEIGHTS, WRITER = (f"{holder}-0123456789abcdef" for holder in ("reader", "weights", "writer"))
FLOAT, INT8, DOUBLE = 1, 3, 11


def tensor(name, element, dims, data):
    return field(5, b"".join(field(1, dim) for dim in dims) + field(2, element) + field(8, name) + field(9, data))


def node(op, inputs, output, more=b""):
    return field(
        1, b"".join(field(1, name) for name in inputs) + field(2, output) + field(3, output) + field(4, op) + more
    )


def model(graph, output, element=FLOAT, width=256):
    shape = field(1, field(2, "batch")) + field(1, field(1, width))
    ends = field(11, field(1, "x") + field(2, field(1, field(1, element) + field(2, shape)))) + field(
        12, field(1, output)
    )
    return field(1, 9) + field(8, field(2, 21)) + field(7, graph + ends)


def weights(layer, width=256):
    return random.Random(layer).randbytes(4 * width * width)


def layers(count, width=256, first=0):
    """Matrix products in a row, with random weights."""
    graph = [
        node("MatMul", [f"y{i - 1}" if i else "x", f"w{i}"], f"y{i}")
        + tensor(f"w{i}", FLOAT, [width, width], weights(first + i, width))
        for i in range(count)
    ]
    return model(b"".join(graph), f"y{count - 1}", width=width)


def quantized():
    """Its verdict depends on 256 scales."""
    scales = tensor("s", FLOAT, [256], struct.pack("256f", *[0.5] * 256))
    graph = tensor("q", INT8, [256, 256], weights(0)[: 256 * 256]) + scales
    return model(graph + node("DequantizeLinear", ["q", "s"], "w") + node("MatMul", ["x", "w"], "y"), "y")


def without_a_kernel(name="y", trace=""):
    """ONNX Runtime 1.26 has no Tan for doubles."""
    notes = {"pkg.torch.onnx.name_scopes": "['', 'head', 'tan']", "pkg.torch.onnx.stack_trace": trace} if trace else {}
    more = b"".join(field(9, field(1, key) + field(2, value)) for key, value in notes.items())
    return model(node("Tan", ["x"], name, more), name, DOUBLE)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.private = Path(self.enterContext(tempfile.TemporaryDirectory()))  # The server's.
        self.programs = self.enterContext(Programs(BIN, self.private))

    def write(self, name, contents, folder=None):
        path = (folder or self.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def serve(self, *flags):
        """With the three tokens, a store, HTTP, and a root that holds net.tflite."""
        self.served = self.write("root/net.tflite", TFLITE, self.private)
        tokens = f"read-only r {READER}\nread-weights t {WEIGHTS}\nread-write w {WRITER}\n"
        flags += ("--tokens", self.write("tokens", tokens, self.private), "--http", "127.0.0.1:0")
        server = self.programs.serve("--root", self.served.parent, "--store", self.private / "store", *flags)
        server.http = re.search(r"http on (\S+)", (self.private / f"{self.programs.started}.log").read_text())[1]
        return server

    def run_in_folder(self, *command, status=0, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def oplens(self, *arguments, **options):
        return self.run_in_folder(BIN / "oplens", *arguments, **options)
