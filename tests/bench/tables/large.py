"""Large models, beside the fastest peer."""

from dataclasses import replace

from tests.bench import targets
from tests.bench.contest import Contest, Entrant, hold
from tests.bench.harness import Harness
from tests.bench.markdown import Table, times, took_in_full
from tests.bench.peers import OPEN
from tests.bench.queries import DUMP, JSON_LISTING, MADE_UP_FORMATS, SUMMARY, SUPPORT, TENSOR

QUERIES = {
    "deep-200k": [SUMMARY, SUPPORT, DUMP, JSON_LISTING],
    "wide-200k": [SUMMARY, SUPPORT],
    "graphs-10k": [SUMMARY, SUPPORT],
    "deep-1m": [SUMMARY],
    "heavy-1g": [replace(SUMMARY, task=OPEN)],
    "weight-268m": [replace(TENSOR, extensions=("onnx",))],
}
MODELS = [*(f"{shape}.{extension}" for shape in QUERIES for extension in MADE_UP_FORMATS), "heavy-1g.pt2"]


def judge(shape: str, contest: Contest) -> None:
    if contest.query == SUPPORT and shape.endswith("200k"):
        targets.SUPPORT.add_contest(contest, contest.fastest(), faster=100)
    elif contest.query == SUMMARY and shape.endswith(("200k", "1m")):
        targets.INFO.add_contest(contest, contest.fastest(), faster=3)
    elif shape == "heavy-1g" and contest.model.extension != "tflite":  # LiteRT maps the file, and loads nothing.
        targets.WEIGHTS.add_contest(contest, contest.fastest(), faster=100)
        targets.WEIGHTS.add(64 / contest.ours.megabytes, f"{contest.ours.megabytes:.0f} MB: {contest.model.name}")


def cell(contest: Contest, entrant: Entrant | None) -> str:
    if not entrant:
        return "none answers"
    over = "over " if entrant.timing.over else ""
    return f"**{over}{times(contest.speedup(entrant))}** {entrant.peer.name}: {took_in_full(entrant.timing)}"


def measure(harness: Harness) -> list[Table]:
    table = Table("Large models: how many times faster, time, time without start-up, and memory", "Model", "Command")
    for model in map(harness.model, MODELS):
        shape = model.name.partition(".")[0]
        for contest in hold(harness, model, [query for query in QUERIES[shape] if harness.wants(query, model)]):
            judge(shape, contest)
            fastest, documented = contest.fastest(), contest.fastest(shortcut=False)
            cells = {
                "oplens": took_in_full(contest.ours),
                "Fastest peer": cell(contest, fastest),
                "Without shortcuts": "the same" if documented is fastest else cell(contest, documented),
            }
            table.put((model.name, contest.query.label), cells)
    return [table]
