"""Shows that whenever a change to a model changes what the real runtime computes, `oplens diff` finds it.

    tests/conformance/python tests/conformance/diff_outputs.py build/bin/oplens [--models 40] [--seed 1] [MODEL...]

Each model, random or given, gets some mutants: one field changed, dropped or swapped with its neighbour, chosen from
the runtime's own schema. Both are run on the same inputs, by ONNX Runtime or LiteRT with default settings. Exits 1 if
the outputs differ, or only the original runs, and `diff` says "no differences".
"""

from __future__ import annotations

import argparse
import copy
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import flatbuffers
import numpy as np
import onnx
import onnx_models
import onnxruntime
import tflite_models
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from harness import isolated

COMPUTING_FIELDS = r"(data|Options\w*\.\w+|AttributeProto\.(f|i|ints)|NodeProto\.input|OperatorT\.inputs|scale)$"
RUNS = 2  # So that state carried from one run to the next shows.


@dataclass(frozen=True)
class Slot:
    """A field of one message or table."""

    kind: str  # "NodeProto.input".
    owner: Any
    name: str


def changed(value: Any, others: list[Any], random: Random) -> Any:
    """Another value, often one that the same kind of field holds elsewhere: that is how names get rewired."""
    if others and random.random() < 0.5:
        return random.choice(others)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return random.choice([value + 1, max(value - 1, 0), 0 if value else 2])
    if isinstance(value, float):
        return value * 2 + 0.5
    if isinstance(value, str):
        return value + "x"
    if not value:
        return b"x"
    at = random.randrange(len(value))
    return value[:at] + bytes([value[at] ^ 0x40]) + value[at + 1 :]


def is_scalar(value: Any) -> bool:
    return isinstance(value, (int, float, str, bytes))


def changed_list(items: list[Any], others: list[Any], random: Random) -> list[Any]:
    at, how = random.randrange(len(items)), random.random()
    if how < 0.6 and is_scalar(items[at]):
        items[at] = changed(items[at], others, random)
    elif how < 0.85 and len(items) > 1:
        items[at], items[at - 1] = items[at - 1], items[at]
    else:
        del items[at]
    return items


def choose(slots: Iterator[Slot], random: Random) -> tuple[Slot, list[Any]]:
    """Mostly each kind of field is as likely as another, however rare. Also gives the values of its kind."""
    by_kind = defaultdict(list)
    for slot in slots:
        by_kind[slot.kind].append(slot)
    kinds = sorted(by_kind)
    if random.random() < 0.4:  # Most other changes either break the model or do nothing.
        kinds = [kind for kind in kinds if re.search(COMPUTING_FIELDS, kind)] or kinds
    alike = by_kind[random.choice(kinds)]
    values = [getattr(slot.owner, slot.name) for slot in random.sample(alike, min(len(alike), 20))]
    items = [item for value in values for item in ([value] if is_scalar(value) else as_list(value)[:8])]
    return random.choice(alike), [item for item in items if is_scalar(item)]


def as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.tolist())
    return list(value) if hasattr(value, "__len__") else []


def proto_slots(message: Any) -> Iterator[Slot]:
    for field, value in message.ListFields():
        yield Slot(f"{message.DESCRIPTOR.name}.{field.name}", message, field.name)
        if field.message_type:
            for child in as_list(value) or [value]:
                yield from proto_slots(child)


def mutate_onnx(data: bytes, random: Random) -> tuple[str, bytes]:
    model = onnx.load_from_string(data)
    slot, others = choose(proto_slots(model), random)
    value = getattr(slot.owner, slot.name)
    if is_scalar(value):
        setattr(slot.owner, slot.name, changed(value, others, random))
    else:
        items = changed_list(copy.deepcopy(as_list(value)), others, random) if as_list(value) else []
        slot.owner.ClearField(slot.name)
        if items:
            getattr(slot.owner, slot.name).extend(items)
    return slot.kind, model.SerializeToString()


def table_slots(table: Any) -> Iterator[Slot]:
    for name, value in vars(table).items():
        if value is None or (not is_scalar(value) and hasattr(value, "__len__") and not len(value)):
            continue
        yield Slot(f"{type(table).__name__}.{name}", table, name)
        for child in value if isinstance(value, list) else [value]:
            if hasattr(child, "Pack"):
                yield from table_slots(child)


def mutate_tflite(data: bytes, random: Random) -> tuple[str, bytes]:
    model = schema.ModelT.InitFromPackedBuf(data, 0)
    slot, others = choose(table_slots(model), random)
    value = getattr(slot.owner, slot.name)
    if is_scalar(value):
        value = changed(value, others, random)
    elif isinstance(value, np.ndarray):
        value = np.array(changed_list(as_list(value), others, random)).astype(value.dtype)
    else:
        value = changed_list(value, others, random) if isinstance(value, list) else None
    setattr(slot.owner, slot.name, value)
    return slot.kind, packed(model)


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def spread_tflite(data: bytes) -> bytes:
    """The same model with other bytes around its constants, which shows a kernel that reads past one."""
    model = schema.ModelT.InitFromPackedBuf(data, 0)
    for buffer in model.buffers:
        buffer.offset = buffer.size = 1  # What the converter writes for "not outside the FlatBuffer".
    return packed(model)


def sample(shape: list[int], dtype: Any, seed: int) -> Any:
    """Small numbers, so that they are mostly valid as indices too."""
    numbers = np.random.default_rng(seed).uniform(0, 2, shape)
    if np.dtype(dtype).itemsize == 1 and dtype != np.bool_:
        numbers = numbers * 60
    return np.asarray(numbers - 1 if np.issubdtype(dtype, np.floating) else np.floor(numbers)).astype(dtype)


def frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, str(value.dtype), value.tolist() if value.dtype == object else value.tobytes()
    return [frozen(item) for item in value] if isinstance(value, list) else repr(value)


def run_onnx(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    feeds = {}
    for position, port in enumerate(session.get_inputs()):
        code = onnx.TensorProto.DataType.Value(port.type.removeprefix("tensor(").removesuffix(")").upper())
        shape = [size if isinstance(size, int) else 2 for size in port.shape]
        feeds[port.name] = sample(shape, onnx.helper.tensor_dtype_to_np_dtype(code), position)
    return list(feeds), [port.name for port in session.get_outputs()], frozen(session.run(None, feeds))


def run_tflite(path: Path) -> Any:
    """By position, and then through each signature."""
    interpreter = litert.Interpreter(str(path))
    interpreter.allocate_tensors()
    results = []
    for _ in range(RUNS):
        for position, port in enumerate(interpreter.get_input_details()):
            interpreter.set_tensor(port["index"], sample(port["shape"], port["dtype"], position))
        interpreter.invoke()
        results.append([frozen(interpreter.get_tensor(port["index"])) for port in interpreter.get_output_details()])
    for key in sorted(interpreter.get_signature_list()):
        runner = interpreter.get_signature_runner(key)
        ports = sorted(runner.get_input_details().items())
        outputs = runner(**{name: sample(port["shape"], port["dtype"], i) for i, (name, port) in enumerate(ports)})
        results.append([(key, name, frozen(value)) for name, value in sorted(outputs.items())])
    return results


@dataclass(frozen=True)
class Format:
    suffix: str
    generate: Callable[[Random], bytes]
    mutate: Callable[[bytes, Random], tuple[str, bytes]]
    run: Callable[[Path], Any]
    rewrite: Callable[[bytes], bytes] = bytes  # Without changing the model.

    def outputs(self, path: Path) -> Any:
        """None if the model does not run."""
        return isolated(lambda: self.run(path), 20).value


def random_onnx(random: Random) -> bytes:
    make = random.choice([onnx_models.small_model, onnx_models.large_model])
    return bytes(make(random).model)


def random_tflite(random: Random) -> bytes:
    return tflite_models.generate(random, tflite_models.Bias(oddness=0, multi_node=1))


FORMATS = [
    Format(".onnx", random_onnx, mutate_onnx, run_onnx),
    Format(".tflite", random_tflite, mutate_tflite, run_tflite, spread_tflite),
]


def try_mutants(form: Format, data: bytes, random: Random, args: argparse.Namespace, folder: Path) -> Counter[str]:
    original, mutant = folder / f"original{form.suffix}", folder / f"mutant{form.suffix}"
    original.write_bytes(data)
    mutant.write_bytes(form.rewrite(data))
    expected = form.outputs(original)
    if expected is None or expected != form.outputs(mutant):
        return Counter({"models set aside, which do not run or do not repeat": 1})
    counts = Counter({"models": 1})
    for _ in range(args.mutants):
        try:
            kind, bytes_ = form.mutate(data, random)
        except (TypeError, ValueError, AttributeError, OverflowError):  # The schema has no room for the new value.
            continue
        mutant.write_bytes(bytes_)
        outputs = form.outputs(mutant)
        effect = "same outputs" if outputs == expected else "no longer run" if outputs is None else "other outputs"
        status = subprocess.run([args.oplens, "diff", original, mutant], capture_output=True, check=False).returncode
        counts[f"{effect}: {('no differences', 'differs', 'error')[status] if 0 <= status <= 2 else 'CRASH'}"] += 1
        if status not in (1, 2) and (status != 0 or outputs != expected):
            kept = Path(tempfile.mkdtemp(prefix="oplens-diff-"))
            for path in (original, mutant):
                (kept / path.name).write_bytes(path.read_bytes())
            print(f"missed: {kind} ({effect}), kept in {kept}", flush=True)
            counts["missed"] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oplens", type=Path)
    parser.add_argument("files", type=Path, nargs="*", metavar="MODEL", help="models to mutate besides the random ones")
    parser.add_argument("--models", type=int, default=40, help="random models of each format")
    parser.add_argument("--mutants", type=int, default=15, help="of each model")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_intermixed_args()
    failed = False
    for form in FORMATS:
        random = Random(args.seed)
        models = [form.generate(random) for _ in range(args.models)]
        models += [path.read_bytes() for path in args.files if path.suffix == form.suffix]
        with tempfile.TemporaryDirectory() as folder:
            counts = sum((try_mutants(form, data, random, args, Path(folder)) for data in models), Counter[str]())
        print(form.suffix, *(f"  {count:5}  {what}" for what, count in sorted(counts.items())), sep="\n")
        failed |= counts["missed"] > 0 or (args.models > 0 and counts["other outputs: differs"] == 0)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
