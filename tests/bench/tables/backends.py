"""Every backend on a large model and a tenth of it, beside `info`; and some on real models, beside their runtimes."""

import json
import subprocess

from tests.bench import targets
from tests.bench.contest import Contest, Entrant, hold
from tests.bench.harness import Harness
from tests.bench.markdown import Table, times, took
from tests.bench.queries import SUMMARY, support
from tests.bench.timing import in_turns

EXTENSIONS = {"tflite": "tflite", "onnx": "onnx", "tensorflow": "pb"}
REAL_MODELS = {
    "mobilenet-int8.tflite": ["litert-gpu", "ethos-u55", "ethos-u65", "ethos-u85", "onert-cpu"],
    "pose.tflite": ["litert-gpu", "ethos-u85", "onert-cpu"],
    "palm.tflite": ["litert-gpu", "onert-cpu"],
    "kokoro.onnx": ["onnxruntime-webgpu"],
    "minilm.onnx": ["onnxruntime-webgpu"],
    "piper.onnx": ["onnxruntime-webgpu"],
    "mobilenet.pb": ["tflite-converter"],
}


def newest_profiles(harness: Harness) -> list[tuple[str, str]]:
    """Each backend's newest profile, with the extension of each format that it takes."""
    listed = json.loads(subprocess.check_output([harness.workspace.oplens, "backends", "--json"]))["backends"]
    newest = {profile["name"].partition("@")[0]: profile for profile in reversed(listed)}
    return sorted((p["name"], EXTENSIONS[name]) for p in newest.values() for name in p["formats"] if name in EXTENSIONS)


def large_models(harness: Harness) -> Table:
    table = Table("`support` on 200,000 nodes, as a multiple of `info` and of itself on 20,000", "Backend", "Model")
    for backend, extension in newest_profiles(harness):
        query = support(backend, extension)
        small, large = (harness.model(f"deep-{nodes}.{extension}") for nodes in ("20k", "200k"))
        if not harness.wants(query, large):
            continue
        summary, tenth, whole = (
            harness.oplens(SUMMARY, large),
            harness.oplens(query, small),
            harness.oplens(query, large),
        )
        in_turns([[summary, tenth, whole]])
        time, memory, growth = (
            whole.seconds / summary.seconds,
            whole.megabytes / summary.megabytes,
            whole.seconds / tenth.seconds,
        )
        case = f"{backend}, {large.name}"
        targets.BACKENDS.add(2 / max(time, memory), f"{times(time)} the time and {times(memory)} the memory: {case}")
        targets.SCALING.add(12 / growth, f"{times(growth)} the time: `support`, {case}")
        cells = {
            "Time": took(whole),
            "Of `info`'s time": times(time),
            "Of its memory": times(memory),
            "Growth": times(growth),
        }
        table.put((f"`{backend}`", large.name), cells)
    return table


def beside(contest: Contest, peer: Entrant | None) -> str:
    return f"{took(peer.timing)}, {times(contest.speedup(peer))}" if peer else "fails"


def real_models(harness: Harness) -> Table:
    table = Table("Verdicts on real models, and how many times faster than asking the runtime", "Backend", "Model")
    for name, backends in REAL_MODELS.items():
        model = harness.model(name)
        queries = [support(backend, model.extension) for backend in backends]
        for contest in hold(harness, model, [query for query in queries if harness.wants(query, model)]):
            quickest, documented = contest.fastest(), contest.fastest(shortcut=False)
            targets.VERDICT.add_contest(contest, documented, faster=50)
            cells = {
                "oplens": took(contest.ours),
                "The runtime": beside(contest, documented),
                "By a shortcut": beside(contest, quickest) if quickest is not documented else "",
            }
            table.put((f"`{contest.query.task}`", name), cells)
    return table


def measure(harness: Harness) -> list[Table]:
    return [large_models(harness), real_models(harness)]
