"""Every command on real exports, and every peer that it was timed against."""

from tests.bench import targets
from tests.bench.contest import Contest, hold
from tests.bench.harness import Harness
from tests.bench.markdown import Table, figure, times, took, took_in_full
from tests.bench.peers import OPEN
from tests.bench.queries import COMMANDS, DUMP, JSON_LISTING

MODELS = [
    "sample.tflite",
    "mobilenet-int8.tflite",
    "pose.tflite",
    "resnet.onnx",
    "minilm.onnx",
    "piper.onnx",
    "mobilenet.pb",
]


def cell(contest: Contest) -> str:
    """A star says that no tool answers, so the peer merely opens the files."""
    entrant = contest.fastest()
    if not entrant:
        return took(contest.ours)
    task = contest.query.task.format_map(contest.model)
    star = "\\*" if task == OPEN or task not in entrant.peer.tasks else ""
    return f"{took(contest.ours)}, {times(contest.speedup(entrant))}{star}"


def measure(harness: Harness) -> list[Table]:
    ours = Table("Typical models: time, and how many times faster than the fastest peer", "Command")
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
            targets.TYPICAL.add_contest(contest, faster=10)
            if contest.query in (DUMP, JSON_LISTING):
                targets.LISTING.add_contest(contest, faster=2)
        single = [contest for contest in contests if "{other}" not in contest.query.command]
        for peer, timing in {one.peer: one.timing for contest in single for one in contest.entrants}.items():
            theirs.put((peer.label, ", ".join(peer.tasks)), {model.name: took_in_full(timing)})
    return [ours, theirs]
