"""Large models, beside the fastest peer."""

from dataclasses import replace

from tests.bench import targets
from tests.bench.contest import Contest, Entrant, hold
from tests.bench.harness import Harness
from tests.bench.markdown import Table, times, took_in_full
from tests.bench.peers import OPEN
from tests.bench.queries import DUMP, EVERY_FORMAT, JSON_LISTING, SUMMARY, SUPPORT, TENSOR

QUERIES = {
    "deep-200k": [SUMMARY, SUPPORT, DUMP, JSON_LISTING],
    "wide-200k": [SUMMARY, SUPPORT],
    "graphs-10k": [SUMMARY, SUPPORT],
    "deep-1m": [SUMMARY],
    "heavy-1g": [replace(SUMMARY, task=OPEN)],
    "weight-268m": [replace(TENSOR, extensions=("onnx",))],
}


def judge(shape: str, contest: Contest) -> None:
    query, is_tflite = contest.query, contest.model.extension == "tflite"
    if query in (DUMP, JSON_LISTING):
        targets.LISTING.add_contest(contest, faster=2)
    elif shape.endswith("200k") and query == SUPPORT:
        targets.SUPPORT.add_contest(contest, faster=50)
    elif shape.endswith("200k"):
        targets.INFO.add_contest(contest, faster=4 if is_tflite else 10, leaner=2 if is_tflite else 5)
    elif shape == "heavy-1g" and not is_tflite:
        targets.WEIGHTS.add_contest(contest, faster=100)
        targets.WEIGHTS.add(64 / contest.ours.megabytes, f"{contest.ours.megabytes:.0f} MB: {contest.model.name}")


def cell(contest: Contest, entrant: Entrant | None) -> str:
    if not entrant:
        return "all fail"
    over = "over " if entrant.timing.over else ""
    return f"**{over}{times(contest.speedup(entrant))}** {entrant.peer.name}: {took_in_full(entrant.timing)}"


def measure(harness: Harness) -> list[Table]:
    table = Table("Large models: how many times faster, time, time without start-up, and memory", "Model", "Command")
    for shape, queries in QUERIES.items():
        for model in (harness.model(f"{shape}.{extension}") for extension in EVERY_FORMAT):
            for contest in hold(harness, model, [query for query in queries if harness.wants(query, model)]):
                judge(shape, contest)
                fastest, documented = contest.fastest(), contest.fastest(shortcuts=False)
                cells = {
                    "oplens": took_in_full(contest.ours),
                    "Fastest peer": cell(contest, fastest),
                    "Without shortcuts": "the same" if documented is fastest else cell(contest, documented),
                }
                table.put((model.name, contest.query.label), cells)
    return [table]
