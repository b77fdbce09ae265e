#!/usr/bin/env python3
"""Compares the ONNX reader and type inference with onnx's own, and with the shapes that models really produce.

Needs the packages onnx, onnxruntime and huggingface_hub. docs/maintainers/shape-rules.md explains the figures.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto, TypeProto
from onnx.backend.test.loader import DATA_DIR, load_model_tests

Json = dict[str, Any]
Sizes = dict[str, int]
TRANSFORMER = ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
ELEMENT_NAMES = {"float": "float32", "double": "float64"}
# Inputs up to this size may be axes, shapes or scales, which real models hold as constants.
LARGEST_PARAMETER = 8


@dataclass
class Tally:
    """One figure: the share of cases that must be right is `need`."""

    label: str
    need: float = 1
    total: int = 0
    misses: list[str] = field(default_factory=list)

    def add(self, right: bool, miss: str) -> None:
        self.total += 1
        if not right:
            self.misses.append(miss)

    def report(self, examples: int) -> bool:
        right = self.total - len(self.misses)
        holds = right >= self.need * self.total
        if self.total:
            print(f"  {right}/{self.total} {self.label}{'' if holds else ': FALLS SHORT'}")
        for miss in self.misses[:examples]:
            print(f"      {miss}")
        return holds


@dataclass(frozen=True)
class Type:
    element: str
    dims: tuple[str, ...] | None

    @staticmethod
    def parse(text: str) -> "Type":
        element, bracket, dims = text.partition("[")
        return Type(element, tuple(filter(None, dims[:-1].split(","))) if bracket else None)

    @staticmethod
    def of(element_code: int, dims: Sequence[object] | None) -> "Type":
        element = TensorProto.DataType.Name(element_code).lower()
        return Type(ELEMENT_NAMES.get(element, element), None if dims is None else tuple(map(str, dims)))

    def __str__(self) -> str:
        return self.element + ("" if self.dims is None else f"[{','.join(self.dims)}]")

    def contradicts(self, truth: "Type") -> bool:
        if self.element not in ("", truth.element):
            return True
        if self.dims is None or truth.dims is None:
            return False
        pairs = zip(self.dims, truth.dims, strict=False)
        return len(self.dims) != len(truth.dims) or any(a.isdigit() and b.isdigit() and a != b for a, b in pairs)

    def covers(self, truth: "Type") -> bool:
        """Whether this says at least as much."""
        if not self.element or self.contradicts(truth) or self.dims is None:
            return truth.dims is None and self.element == truth.element
        pairs = zip(self.dims, truth.dims or (), strict=False)
        return all(a == b if b.isdigit() else b == "?" or a != "?" for a, b in pairs)

    def evaluated(self, sizes: Sizes) -> "Type":
        """Replaces names, and polynomials in them, by their values."""

        def value(dim: str) -> str:
            numbers = re.sub(r"[A-Za-z_][\w.]*", lambda name: str(sizes.get(name[0], "?")), dim)
            return str(eval(numbers)) if re.fullmatch(r"[\d()*/+-]+", numbers) else "?"  # noqa: S307

        return Type(self.element, None if self.dims is None else tuple(map(value, self.dims)))


def stated_type(proto: TypeProto) -> Type | None:
    tensor = proto.tensor_type
    dims = [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else re.sub(r"^(unk__\d+)?$", "?", dim.dim_param)
        for dim in tensor.shape.dim
    ]
    return Type.of(tensor.elem_type, dims if tensor.HasField("shape") else None) if tensor.elem_type else None


def stated_types(body: GraphProto | FunctionProto) -> dict[str, Type]:
    infos = [*body.value_info, *(body.output if isinstance(body, GraphProto) else [])]
    return {info.name: stated for info in infos if (stated := stated_type(info.type))}


def as_tensor(value: Any) -> TensorProto | None:
    if isinstance(value, np.ndarray | np.generic):
        return onnx.numpy_helper.from_array(np.asarray(value))
    return value if isinstance(value, TensorProto) else None


def bodies(model: ModelProto) -> list[GraphProto | FunctionProto]:
    """In the order of oplens's graph numbers."""
    found: list[GraphProto | FunctionProto] = [model.graph, *model.functions]
    for body in found:
        for attribute in (attribute for node in body.node for attribute in node.attribute):
            found += [attribute.g] if attribute.HasField("g") else attribute.graphs
    return found


def same_attribute(attribute: AttributeProto, text: str | None) -> bool:
    if text is None or attribute.ref_attr_name:
        return text == f"@{attribute.ref_attr_name}"
    value = onnx.helper.get_attribute_value(attribute)
    match attribute.type:
        case AttributeProto.STRING:
            return bool(value.decode(errors="backslashreplace") == text)
        case AttributeProto.STRINGS:
            return bool([item.decode(errors="backslashreplace") for item in value] == json.loads(text))
        case AttributeProto.INT | AttributeProto.INTS:
            return bool(value == json.loads(text))
        case AttributeProto.FLOAT | AttributeProto.FLOATS:
            return np.allclose(value, np.array(json.loads(text), float), rtol=1e-6, atol=0, equal_nan=True)
    return True


def difference(want: NodeProto, got: Json, recorded: dict[str, Type]) -> str | None:
    names = [[operand["name"] for operand in got[side]] for side in ("inputs", "outputs")]
    if [got["op"], *names] != [want.op_type, list(want.input), list(want.output)] or want.name not in ("", got["name"]):
        return f"is {got['op']} {got['name']!r} {names}"
    for output in got["outputs"]:
        if output["name"] in recorded and not Type.parse(output["type"]).covers(recorded[output["name"]]):
            return f"gives {output['type']}, but the file records {recorded[output['name']]}"
    attributes = {attribute["name"]: attribute["value"] for attribute in got["attributes"]}
    wrong = (a.name for a in want.attribute if not same_attribute(a, attributes.get(a.name)))
    return next((f"has {name}={attributes.get(name)!r:.80}" for name in wrong), None)


def stripped(model: ModelProto) -> ModelProto:
    """Without any recorded type of a result, so that the rules alone must supply it."""
    copy = ModelProto()
    copy.CopyFrom(model)
    for body in bodies(copy):
        del body.value_info[:]
        for output in body.output if isinstance(body, GraphProto) else []:
            output.ClearField("type")
    return copy


def with_parameters(model: ModelProto, inputs: Sequence[Any]) -> ModelProto:
    """With the test's small inputs as constants."""
    copy = stripped(model)
    for formal, tensor in zip(model.graph.input, map(as_tensor, inputs), strict=False):
        if tensor is not None and len(tensor.dims) <= 1 and math.prod(tensor.dims) <= LARGEST_PARAMETER:
            copy.graph.initializer.append(tensor)
            copy.graph.initializer[-1].name = formal.name
    return copy


def with_named_sizes(model: ModelProto) -> tuple[ModelProto, Sizes]:
    """With a name for each size of the inputs."""
    copy, sizes = stripped(model), {}
    for dim in (dim for formal in copy.graph.input for dim in formal.type.tensor_type.shape.dim):
        if dim.dim_value > 0:
            sizes[f"n{dim.dim_value}"] = dim.dim_value
            dim.dim_param = f"n{dim.dim_value}"
    return copy, sizes


class Comparison:
    def __init__(self, binary: Path, folder: Path, exact_share: float = 0.95) -> None:
        self.binary, self.file = binary, folder / "model.onnx"
        self.structure = Tally("models read right")
        self.consistent = Tally("types that do not contradict onnx's")
        self.complete = Tally("types that say as much as onnx's", 0.95)
        self.true = Tally("types true of the real result")
        self.exact = Tally("real results known exactly, given fixed sizes and constant parameters", exact_share)

    def report(self, title: str, examples: int) -> bool:
        print(title)
        tallies = [self.structure, self.consistent, self.complete, self.true, self.exact]
        return all([tally.report(examples) for tally in tallies])  # A list, so that every one prints.

    def nodes(self, model: ModelProto, *options: str) -> list[Json]:
        self.file.write_bytes(model.SerializeToString())
        command = [str(self.binary), "nodes", str(self.file), "--json", *options]
        nodes: list[Json] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["nodes"]
        return nodes

    def types(self, model: ModelProto, *options: str) -> dict[str, Type]:
        results = (output for node in self.nodes(model, *options) if node["graph"] == 0 for output in node["outputs"])
        return {output["name"]: Type.parse(output["type"]) for output in results}

    def check_structure(self, name: str, model: ModelProto) -> None:
        nodes = self.nodes(model)
        wanted = [(node, recorded) for body in bodies(model) for recorded in [stated_types(body)] for node in body.node]
        faults = (
            f"{got['graph']}:{got['index']} {fault}"
            for (want, recorded), got in zip(wanted, nodes, strict=False)
            if (fault := difference(want, got, recorded))
        )
        fault = next(faults, None) if len(nodes) == len(wanted) else f"has {len(nodes)} nodes, not {len(wanted)}"
        self.structure.add(fault is None, f"{name} {fault}")

    def check_with_onnx(self, name: str, model: ModelProto) -> None:
        bare = stripped(model)
        got = self.types(bare)
        for value, want in stated_types(onnx.shape_inference.infer_shapes(bare, data_prop=True).graph).items():
            if value in got:
                miss = f"{name}: {value} is {got[value]}, and {want} for onnx"
                self.consistent.add(not got[value].contradicts(want), miss)
                self.complete.add(got[value].covers(want), miss)

    def check_with_results(self, name: str, got: dict[str, Type], results: Json, sizes: Sizes | None = None) -> None:
        for value, result in results.items():
            if value in got and (tensor := as_tensor(result)) is not None:
                real = Type.of(tensor.data_type, tensor.dims)
                miss = f"{name}: {value} is {got[value]}, and really {real}"
                self.true.add(not got[value].evaluated(sizes or {}).contradicts(real), miss)
                if sizes is None:
                    self.exact.add(got[value] == real, miss)

    def check_test(self, name: str, model: ModelProto, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        self.check_structure(name, model)
        self.check_with_onnx(name, model)
        if results := {formal.name: result for formal, result in zip(model.graph.output, outputs, strict=False)}:
            fixed = with_parameters(model, inputs)
            named, sizes = with_named_sizes(fixed)
            self.check_with_results(name, self.types(fixed), results)
            self.check_with_results(name, self.types(named), results, sizes)

    def check_network(self, name: str, model: ModelProto) -> None:
        """Runs the model, to learn the real shape of every value in its main graph."""
        self.check_structure(name, model)
        self.check_with_onnx(name, model)
        bare = stripped(model)
        feeds, sizes = sample_inputs(bare)
        options = [f"--input-shape={key}={','.join(map(str, feed.shape))}" for key, feed in feeds.items() if feed.ndim]
        results = run_everything(bare, feeds)
        self.check_with_results(name, self.types(bare), results, sizes)
        self.check_with_results(name, self.types(bare, *options), results)


def sample_inputs(model: ModelProto) -> tuple[Json, Sizes]:
    """Zeros, with a different size for each name."""
    sizes: Sizes = {}
    feeds = {}
    weights = {tensor.name for tensor in model.graph.initializer}
    for formal in (formal for formal in model.graph.input if formal.name not in weights):
        tensor = formal.type.tensor_type
        shape = [dim.dim_value or sizes.setdefault(dim.dim_param, 3 + 2 * len(sizes)) for dim in tensor.shape.dim]
        feeds[formal.name] = np.zeros(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return feeds, sizes


def run_everything(model: ModelProto, feeds: Json) -> Json:
    names = [name for node in model.graph.node for name in node.output if name]
    probe = stripped(model)
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options)
    return dict(zip(names, session.run(names, feeds), strict=True))


def backend_tests() -> Iterator[tuple[str, ModelProto, Sequence[Any], Sequence[Any]]]:
    """Each model's name, the model, and the inputs and outputs of one run if the test has them."""
    with warnings.catch_warnings(action="ignore"):  # Some tests overflow on purpose.
        generated = load_model_tests(kind="node")
    for case in generated:
        if case.model and case.data_sets:
            yield case.name, case.model, *case.data_sets[0]
    for path in sorted(Path(DATA_DIR).rglob("*.onnx")):
        model = onnx.load(path)

        def load(side: str, formals: Any, folder: Path = path.parent / "test_data_set_0") -> list[Any]:
            files = sorted(folder.glob(f"{side}_*.pb"))
            pairs = zip(files, formals, strict=False)
            return [onnx.load_tensor(file) if formal.type.HasField("tensor_type") else None for file, formal in pairs]

        yield (
            str(path.relative_to(DATA_DIR)),
            model,
            load("input", model.graph.input),
            load("output", model.graph.output),
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the oplens command")
    parser.add_argument("networks", nargs="*", type=Path, metavar="MODEL", help=f"default: {TRANSFORMER[0]}")
    parser.add_argument("--tests", default="", metavar="REGEX", help="run only the backend tests with such names")
    parser.add_argument("--examples", type=int, default=5, metavar="N", help="misses to show for each figure")
    args = parser.parse_intermixed_args()
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as folder:
        tests = Comparison(args.binary, Path(folder))
        for test in backend_tests():
            if re.search(args.tests, test[0]):
                tests.check_test(*test)
        holds = tests.report(f"Backend tests of onnx {onnx.__version__}", args.examples)
        for path in args.networks or [Path(hf_hub_download(*TRANSFORMER))]:
            # Any other network may have sizes that depend on its data.
            network = Comparison(args.binary, Path(folder), 0 if args.networks else 1)
            network.check_network(path.name, onnx.load(path))
            holds &= network.report(str(path) if args.networks else TRANSFORMER[0], args.examples)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
