"""The fastest way that we know to get each answer from another tool."""

from dataclasses import dataclass, replace

ENVIRONMENTS = {
    "current": ["ai-edge-litert==2.4.1", "onnx==1.24.0", "onnxruntime==1.32.0", "ethos-u-vela==5.2.0"],
    "tensorflow": ["tensorflow-cpu==2.19.1"],
}


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    imports: str
    work: str  # May use `path` and `scratch`.
    hurried: bool = True  # Skips Python's slow exit, as oplens skips its own.

    def script(self) -> str:
        """Prints the seconds of the work alone."""
        return "\n".join(
            [
                "import os, sys, time",
                self.imports,
                "path, scratch = sys.argv[1:]; start = time.perf_counter()",
                self.work,
                "sys.stdout.flush(); print(f'\\nseconds {time.perf_counter() - start}', file=sys.stderr)",
                "os._exit(0)" if self.hurried else "",
            ]
        )


LITERT = "from ai_edge_litert.interpreter import Interpreter"
LITERT_OPEN = Peer("LiteRT", "current", LITERT, "i = Interpreter(path); i.get_input_details()")
LITERT_PLAIN = replace(LITERT_OPEN, name="LiteRT, ending as usual", hurried=False)
LITERT_DELEGATE = Peer("LiteRT", "current", LITERT, "i = Interpreter(path); i.allocate_tensors()")
LITERT_LIST = Peer("LiteRT", "current", LITERT, "for op in Interpreter(path)._get_ops_details(): print(op)")
ONNX_LOAD = Peer("onnx", "current", "import onnx", "m = onnx.load(path)")
ONNX_INFER = Peer("onnx", "current", "import onnx", "m = onnx.shape_inference.infer_shapes(onnx.load(path))")
ONNX_LIST = Peer("onnx", "current", "import onnx", "print(onnx.printer.to_text(onnx.load(path)))")
ONNXRUNTIME = Peer(
    "ONNX Runtime",
    "current",
    "import onnxruntime as ort",
    "o = ort.SessionOptions(); o.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL\n"
    "s = ort.InferenceSession(path, o, providers=['CPUExecutionProvider'])",
)
TENSORFLOW_PARSE = Peer(
    "TensorFlow",
    "tensorflow",
    "from tensorflow.core.framework.graph_pb2 import GraphDef",
    "g = GraphDef.FromString(open(path, 'rb').read())",
)
VELA = Peer(
    "Vela",
    "current",
    "from ethosu.vela.vela import main",
    "main([path, '--accelerator-config', 'ethos-u55-128', '--output-dir', scratch])",
)
