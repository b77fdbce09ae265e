"""Every command on real exports, and every peer that it was timed against."""

from tests.bench import targets
from tests.bench.contest import Contest, hold
from tests.bench.harness import Harness
from tests.bench.markdown import Table, figure, times, took, took_in_full
from tests.bench.queries import ALL_OPS, COMMANDS, SUMMARY

MODELS = [
    "sample.tflite",
    "mobilenet-int8.tflite",
    "pose.tflite",
    "palm.tflite",
    "resnet.onnx",
    "minilm.onnx",
    "piper.onnx",
    "kokoro.onnx",
    "minilm.ort",
    "mobilenet.pb",
    "minilm.pt2",
    "minilm.pte",
    "palm.task",
    "palm.gz",
]
LEAST_NODES = 100  # On fewer, every tool's time is its start-up.


def cell(contest: Contest) -> str:
    ratios = [times(contest.speedup(one)) for one in (contest.fastest(False), contest.fastest(True)) if one]
    return ", ".join([took(contest.ours), *ratios])


def judge(contests: list[Contest]) -> None:
    summary = next((contest.ours for contest in contests if contest.query == SUMMARY), None)
    for contest in contests:
        query = contest.query
        if int(contest.model.info["nodeCount"]) >= LEAST_NODES:
            targets.DOCUMENTED.add_contest(contest, contest.fastest(shortcut=False), faster=10)
            targets.SHORTCUT.add_contest(contest, contest.fastest(shortcut=True), faster=3)
        if summary and not (query.reads_model or query.needs_server):
            ratio = contest.ours.seconds / summary.seconds
            targets.FIXED_COST.add((2 if query == ALL_OPS else 1.2) / ratio, f"{times(ratio)}: {query.label}")


def measure(harness: Harness) -> list[Table]:
    ours = Table("Real models: time, and how many times faster than the fastest documented way and shortcut", "Command")
    theirs = Table("The peers on those: time, time without start-up, and memory", "Peer", "Counts for")
    for model in map(harness.model, MODELS):
        # The commands that read no model are timed once, but the store's are all needed to empty it again.
        relevant = [query for query in COMMANDS if query.reads_model or query.needs_server or model.name == MODELS[0]]
        queries = [query for query in relevant if harness.wants(query, model)]
        if not queries:
            continue
        if any(query.needs_server for query in queries):
            queries = [query for query in relevant if query in queries or query.needs_server]
        size = f"{model.info['nodeCount']:,}; {figure(int(model.info['fileBytes']) / 1e6)} MB"
        ours.put(("Nodes; size",), {model.name: size})
        contests = hold(harness, model, queries)
        peaks = [contest.ours.megabytes for contest in contests]
        ours.put(("Peak memory of the commands",), {model.name: f"{min(peaks):.0f} to {max(peaks):.0f} MB"})
        for contest in contests:
            ours.put((contest.query.label,), {model.name: cell(contest)})
        judge(contests)
        for peer, timing in {one.peer: one.timing for contest in contests for one in contest.entrants}.items():
            theirs.put((peer.label, ", ".join(peer.tasks)), {model.name: took_in_full(timing)})
    return [ours, theirs]
