"""The quick ways that we know to get each answer from another tool."""

import signal
from dataclasses import dataclass

ENVIRONMENTS = {
    "current": [
        "ai-edge-litert==2.4.1",
        "ethos-u-vela==5.2.0",
        "huggingface_hub",
        "onnx==1.24.0",
        "onnxruntime==1.32.0",
        "tflite-micro==0.dev20261023182759",
    ],
    "gpu": ["ai-edge-litert==2.4.1", "onnxruntime==1.32.0", "onnxruntime-ep-webgpu==0.5.0"],
    "onert": ["onert==0.2.0.dev250922"],
    "explorer": ["ai-edge-model-explorer-adapter==0.2.1"],
    "tensorflow": ["tensorflow-cpu==2.19.1"],
    "converter": ["tensorflow-cpu==2.22.1"],
    "torch": ["executorch==1.7.0", "transformers==5.27.1"],
}

# From conda-forge, into the folder `conda` of the environment.
CONDA_PACKAGES = {"gpu": ["mesa-lavapipe=26.2", "libvulkan-loader"]}

# What a peer can be asked to do, besides giving the verdicts of a backend, which goes by that backend's name.
OPEN, INFO, LIST, DRAW = "open", "info", "list", "draw"
WORK_SECONDS = "work took "


@dataclass(frozen=True)
class Peer:
    name: str
    extension: str
    tasks: tuple[str, ...]
    imports: str
    work: str  # One line, which may use `path` and `scratch`.
    environment: str = "current"
    shortcut: bool = False  # It goes around the tool's documented interface.
    answers: tuple[int, ...] = (0,)  # The exit statuses that are not failures.

    @property
    def label(self) -> str:
        return self.name + (" (shortcut)" if self.shortcut else "")

    def script(self) -> str:
        """Takes a scratch folder and, unless it should only import, the file. It skips Python's slow exit."""
        return "\n".join(
            [
                "import os, sys, time",
                self.imports,
                "scratch, *paths = sys.argv[1:]; start = time.perf_counter()",
                f"for path in paths: {self.work}",
                f"sys.stdout.flush(); print('\\n{WORK_SECONDS}', time.perf_counter() - start, file=sys.stderr)",
                "os._exit(0)",
            ]
        )


INTERPRETER = "from ai_edge_litert.interpreter import Interpreter"
ADAPTER = "import ai_edge_model_explorer_adapter as adapter"
# It refuses a model by raising an error or by aborting.
MICRO = """from tflite_micro.python.tflite_micro.runtime import Interpreter
def ask(path):
    try: return Interpreter.from_file(path)
    except RuntimeError: pass"""
SESSION = """import onnxruntime as ort
options = ort.SessionOptions(); options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
options.log_severity_level = 3; options.add_session_config_entry('session.disable_prepacking', '1')"""
SOFTWARE_GPU = """import ctypes
os.environ['VK_ICD_FILENAMES'] = sys.prefix + '/conda/share/vulkan/icd.d/lvp_icd.x86_64.json'
ctypes.CDLL(sys.prefix + '/conda/lib/libvulkan.so.1')
"""
LITERT_GPU = """from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator as Hardware
"""
# With every node excluded, the accelerator logs its choice and compiles no shader. If it has already pointed nodes at
# their float16 weights, the CPU then refuses them, but the choice is in the log by then.
LITERT_GPU_LOG = """os.environ['LITERT_GPU_DEBUG_EXCLUDE_NODES'] = ','.join(map(str, range(1000)))
def ask(path):
    try: return CompiledModel.from_file(path, Hardware.GPU | Hardware.CPU)
    except RuntimeError as error: assert 'Failed to modify graph with delegate' in str(error)"""
# It refuses a model by raising this error, and names only the first cause.
ONERT = """from onert.infer import session
from onert.native.libnnfw_api_pybind.exception import OnertError
def ask(path):
    try: session(path, 'cpu').prepare()
    except OnertError: pass"""
# The converter must be told the inputs and outputs.
CONVERTER = """import tensorflow as tf
def ask(path):
    nodes = tf.compat.v1.GraphDef.FromString(open(path, 'rb').read()).node
    inputs = [node.name for node in nodes if node.op == 'Placeholder']
    return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(path, inputs, [nodes[-1].name]).convert()"""
WEBGPU = """os.environ.update(ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER='1', ORT_DISABLE_TELEMETRY='1')
import onnxruntime as ort, onnxruntime_ep_webgpu as webgpu
ort.register_execution_provider_library('webgpu', webgpu.get_library_path())
options = ort.SessionOptions(); options.log_severity_level = 3
options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == webgpu.get_ep_name()][:1], {})"""
PARSE = "g = GraphDef.FromString(open(path, 'rb').read())"
PRINT_NODES = PARSE + "; sys.stdout.writelines(f'{n.name} {n.op} {n.input}\\n' for n in g.node)"
TENSORFLOW = "from tensorflow.core.framework.graph_pb2 import GraphDef"
# TensorFlow installs TensorBoard, whose copy of the schema loads without TensorFlow itself.
TENSORBOARD = "from tensorboard.compat.proto.graph_pb2 import GraphDef"


def adapter(extension: str, kind: str) -> Peer:
    work = f"print(adapter.Convert{kind}DirectlyToJson(adapter.VisualizeConfig(), path))"
    return Peer("Model Explorer's adapter", extension, (OPEN, INFO, LIST, DRAW), ADAPTER, work, "explorer")


def vela(npu: str, macs: int) -> Peer:
    work = f"assert main([path, '--accelerator-config', '{npu}-{macs}', '--output-dir', scratch]) == 0"
    return Peer("Vela", "tflite", (npu,), "from ethosu.vela.vela import main", work)


def in_container(extension: str, imports: str, content: str) -> list[Peer]:
    imports, work = f"{imports}; {INTERPRETER}", f"i = Interpreter(model_content={content})"
    return [
        Peer("LiteRT", extension, (INFO,), imports, work),
        Peer("LiteRT, delegating", extension, ("xnnpack",), imports, work + "; i.allocate_tensors()"),
    ]


# Those likely to be fastest come first, since a peer is stopped once it cannot win.
PEERS = [
    Peer("LiteRT", "tflite", (OPEN, INFO), INTERPRETER, "i = Interpreter(path)"),
    Peer(
        "LiteRT's schema, counting ops",
        "tflite",
        (OPEN, INFO),
        "from collections import Counter; from ai_edge_litert.schema_py_generated import Model",
        "m = Model.GetRootAs(open(path, 'rb').read()); graphs = map(m.Subgraphs, range(m.SubgraphsLength())); "
        "Counter(g.Operators(i).OpcodeIndex() for g in graphs for i in range(g.OperatorsLength()))",
    ),
    Peer(  # Alone in LiteRT, this loads without NumPy.
        "LiteRT's Analyzer binding",
        "tflite",
        (OPEN, INFO, LIST),
        "from ai_edge_litert._pywrap_analyzer_wrapper import ModelAnalyzer",
        "text = ModelAnalyzer(path, True, False); print(text); assert 'Op#0' in text",  # It returns its errors.
        shortcut=True,
    ),
    Peer(
        "LiteRT's IR, printing ops",
        "tflite",
        (LIST,),
        "from ai_edge_litert.litert_model.litert_model import Model",
        "sys.stdout.writelines(f'{op.name} {[t.name for t in op.inputs]} {[t.name for t in op.outputs]}\\n' "
        "for g in Model.load_from_file(path).subgraphs for op in g.ops)",
    ),
    Peer(
        "LiteRT's `_get_ops_details`",
        "tflite",
        (LIST,),
        INTERPRETER,
        "print(Interpreter(path)._get_ops_details())",
        shortcut=True,
    ),
    adapter("tflite", "Flatbuffer"),
    Peer(
        "LiteRT, delegating",
        "tflite",
        ("xnnpack", "litert"),
        INTERPRETER,
        "i = Interpreter(path); i.allocate_tensors()",
    ),
    Peer("TFLite Micro", "tflite", ("tflite-micro",), MICRO, "i = ask(path)", answers=(0, -signal.SIGABRT)),
    vela("ethos-u55", 128),
    vela("ethos-u65", 256),
    vela("ethos-u85", 256),
    Peer(
        "LiteRT's GPU accelerator, logging its choice",
        "tflite",
        ("litert-gpu",),
        SOFTWARE_GPU + LITERT_GPU + LITERT_GPU_LOG,
        "m = ask(path)",
        "gpu",
        shortcut=True,
    ),
    Peer(
        "LiteRT's GPU accelerator",
        "tflite",
        ("litert-gpu",),
        SOFTWARE_GPU + LITERT_GPU,
        "m = CompiledModel.from_file(path, Hardware.GPU | Hardware.CPU)",
        "gpu",
    ),
    Peer("onert", "tflite", ("onert-cpu",), ONERT, "ask(path)", "onert"),
    Peer(
        "ONNX Runtime with WebGPU",
        "onnx",
        ("onnxruntime-webgpu",),
        SOFTWARE_GPU + WEBGPU,
        "s = ort.InferenceSession(path, options)",
        "gpu",
    ),
    Peer("onnx", "onnx", (OPEN,), "import onnx", "m = onnx.load(path)"),
    Peer(
        "onnx, inferring types",
        "onnx",
        (INFO,),
        "import onnx",
        "onnx.shape_inference.infer_shapes_path(path, os.devnull)",
    ),
    Peer("onnx's printer", "onnx", (LIST,), "import onnx", "print(onnx.printer.to_text(onnx.load(path)))"),
    Peer(
        "onnx, printing nodes",
        "onnx",
        (LIST,),
        "import onnx",
        "sys.stdout.writelines(f'{n.op_type} {n.input} {n.output}\\n' for n in onnx.load(path).graph.node)",
    ),
    Peer(
        "ONNX Runtime",
        "onnx",
        (OPEN, INFO, "onnxruntime-cpu"),
        SESSION,
        "s = ort.InferenceSession(path, options, providers=['CPUExecutionProvider'])",
    ),
    Peer("ONNX Runtime", "ort", (INFO, "onnxruntime-cpu"), SESSION, "s = ort.InferenceSession(path, options)"),
    *in_container("task", "import zipfile", "zipfile.ZipFile(path).read('model.tflite')"),
    *in_container("gz", "import gzip", "gzip.open(path).read()"),
    Peer(
        "The archive's JSON",
        "pt2",
        (INFO, LIST),
        "import json, zipfile",
        "z = zipfile.ZipFile(path); name = next(n for n in z.namelist() if n.endswith('models/model.json')); "
        "print(json.loads(z.read(name))['graph_module']['graph']['nodes'])",
        shortcut=True,
    ),
    Peer("torch.export.load", "pt2", (OPEN, INFO), "import torch.export", "p = torch.export.load(path)", "torch"),
    Peer(
        "torch.export.load, printing", "pt2", (LIST,), "import torch.export", "print(torch.export.load(path))", "torch"
    ),
    Peer(
        "ExecuTorch's deserializer",
        "pte",
        (INFO, LIST),
        "from executorch.exir._serialize._program import deserialize_pte_binary",
        "print(deserialize_pte_binary(open(path, 'rb').read()).program.execution_plan[0].chains)",
        "torch",
    ),
    Peer("TensorBoard's schema", "pb", (OPEN, INFO), TENSORBOARD, PARSE, "tensorflow", shortcut=True),
    Peer("TensorBoard's schema, printing nodes", "pb", (LIST,), TENSORBOARD, PRINT_NODES, "tensorflow", shortcut=True),
    Peer("TensorFlow", "pb", (OPEN, INFO), TENSORFLOW, PARSE, "tensorflow"),
    Peer("TensorFlow, printing nodes", "pb", (LIST,), TENSORFLOW, PRINT_NODES, "tensorflow"),
    adapter("pb", "GraphDef"),
    Peer("The TFLite converter", "pb", ("tflite-converter",), CONVERTER, "m = ask(path)", "converter"),
]


def peers_for(task: str, extension: str) -> list[Peer]:
    return [peer for peer in PEERS if peer.extension == extension and task in peer.tasks]
