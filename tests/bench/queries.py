"""What the benchmark asks. `{model}` and the like stand for the fields of a `Model`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tests.bench.peers import DRAW, INFO, LIST
from tests.support.programs import PROJECT

MADE_UP_FORMATS = ("tflite", "onnx", "pb")  # Those in which the benchmark writes models of any size.
EVERY_FORMAT = (*MADE_UP_FORMATS, "pt2", "pte", "ort", "task", "gz")
WITH_BACKENDS = ("tflite", "onnx", "ort", "task", "gz")


@dataclass(frozen=True)
class Query:
    command: str  # Empty for an RPC that no command stands for.
    method: str = ""
    request: Mapping[str, object] = field(default_factory=dict, compare=False)  # Besides the model.
    task: str = ""  # What a peer has to do. Empty if no other tool gives this answer.
    extensions: tuple[str, ...] = EVERY_FORMAT
    needs_server: bool = False

    @property
    def label(self) -> str:
        words = self.command.replace(" {model}", "", 1)
        return "`" + re.sub(r"\{(\w+)\}", lambda name: name[1].upper(), words) + "`" if words else ""

    @property
    def reads_model(self) -> bool:
        return "{model}" in self.command


def support(backend: str, extension: str) -> Query:
    return Query(f"support {{model}} --backend {backend}", task=backend, extensions=(extension,))


BACKEND = "{backend}"  # The runtime for the model's format.
SUMMARY = Query("info {model}", "GetModel", task=INFO)
DUMP = Query("dump {model}", "DumpModel", task=LIST)
JSON_LISTING = Query("nodes {model} --json", "ListNodes", task=LIST)
SUPPORT = Query(
    "support {model} --backend {backend}",
    "CheckSupport",
    {"backend": BACKEND, "omitNodes": True},
    BACKEND,
    WITH_BACKENDS,
)
TENSOR = Query("tensor {model} {constant}", "GetTensor", {"tensor": "{constant}"})
ALL_OPS = Query("ops tensorflow", "ListOps", {"dialect": "tensorflow", "omitDetails": True})

# Each reads a model, and needs no server.
ANALYSES = [
    SUMMARY,
    DUMP,
    Query("nodes {model}", task=LIST),
    JSON_LISTING,
    Query("nodes {model} {node}", "GetNode", {"node": "{node}"}),
    Query("layers {model}", "ListLayers", {"top": 20}),
    Query("origins {model}", "ListOrigins"),
    Query("origins {model} --source {other}", "ListOrigins", {"sources": ["{other}"]}),
    SUPPORT,
    Query("support {model}", "CompareBackends", {"omitNodes": True}, extensions=WITH_BACKENDS),
    Query("requires {model}", "FindRequirements", extensions=WITH_BACKENDS),
    Query("dump {model} --backend {backend}", "DumpModel", {"backend": BACKEND}, extensions=WITH_BACKENDS),
    Query("check {model} --backend {backend}", "CheckModel", {"backends": [BACKEND]}, BACKEND, WITH_BACKENDS),
    Query("diff {model} {other}", "DiffModels", {"baseline": "{other}"}),
    TENSOR,
    Query("export {model} --format dot", "ExportModel"),
    Query("export {model} --format svg"),
    Query("export {model} --format model-explorer", task=DRAW),
    Query("export {model} --around {node}", "ExportModel", {"node": "{node}"}),
]
COMMANDS = [
    *ANALYSES,
    support("litert", "tflite"),
    support("tflite-micro", "tflite"),
    Query("export {model} --format micro-resolver", "ExportResolver", {"models": ["{model}"]}, extensions=("tflite",)),
    Query("view {model} --no-browser"),
    # In this order, so that each push finds the store empty.
    Query("push {model} bench", needs_server=True),
    Query("models", "ListModels", needs_server=True),
    Query("rm bench", needs_server=True),
    Query(
        "support-op ADD --backend xnnpack --inputs int8,int8 --outputs int8",
        "CheckOpSupport",
        {"op": "ADD", "backend": "xnnpack", "inputs": ["int8", "int8"], "outputs": ["int8"]},
    ),
    Query("backends", "ListBackends"),
    Query("backends xnnpack", "ListRules", {"backend": "xnnpack"}),
    ALL_OPS,
]
WITHOUT_COMMAND = [
    Query("", "GetNeighborhood", {"node": "{node}"}),
    Query("", "GetValue", {"value": "{value}", "graph": "0"}),
]


def calls() -> list[Query]:
    """Every read RPC with one request. One that is not named in this file is asked with just the model."""
    known = [query for query in COMMANDS + WITHOUT_COMMAND if query.method]
    service = (PROJECT / "proto/oplens/v1/inspector.proto").read_text()
    methods = re.findall(r"rpc (\w+)\((?!stream)[^;]*NO_SIDE_EFFECTS", service)
    covered = {query.method for query in known}
    return known + [Query("", method) for method in methods if method not in covered]
