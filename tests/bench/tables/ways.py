"""Every read RPC, each way that it can be asked."""

import http.client
import json
import re

from tests.bench.harness import Harness
from tests.bench.markdown import Table, duration, took
from tests.bench.queries import Query, calls
from tests.bench.timing import in_turns, median_time
from tests.bench.workspace import Model

MODELS = {"Small": "mobilenet-int8.tflite", "Large": "deep-200k.tflite"}
AS_MANY_AS_FIT = 2**31 - 1  # The page size that the commands ask for.


def request(query: Query, model: Model) -> str:
    template = json.dumps({"model": "{model}", "pageSize": AS_MANY_AS_FIT, **query.request})
    return re.sub(r'"\{(\w+)\}"', lambda name: json.dumps(model[name[1]]), template)


def over_http(harness: Harness, method: str, body: str) -> float:
    """Of the reply, it decodes only the token of the next page."""
    connection = http.client.HTTPConnection(harness.server.http)
    path, headers = f"/oplens.v1.InspectorService/{method}", {"Content-Type": "application/json"}

    def post(fields: dict[str, object]) -> tuple[int, bytes]:
        connection.request("POST", path, json.dumps(fields).encode(), headers)
        reply = connection.getresponse()
        return reply.status, reply.read()

    # Every request is offered a model and a page size, which not all have.
    first = json.loads(body)
    while lacking := re.search(rb"(\w+): Cannot find field", post(first)[1][:200]):
        del first[lacking[1].decode()]

    def fetch_pages() -> None:
        page = dict(first)
        while True:
            status, text = post(page)
            assert status == 200, text
            if not (token := re.search(rb'"nextPageToken":"([^"]+)"', text)):
                return
            page["pageToken"] = token[1].decode()

    return median_time(fetch_pages, 3)


def measure(harness: Harness) -> list[Table]:
    title = f"Each way to ask about {' and '.join(MODELS.values())}: whole commands, and warm calls with all pages"
    table = Table(title, "RPC", "Command")
    for size, name in MODELS.items():
        model = harness.model(name)
        for query in calls():
            if not harness.wants(query, model) or (query.command and not query.reads_model and size == "Large"):
                continue
            ((stub, library),) = harness.figures("time_call", query.method, request(query, model))
            embedded = remote = ""
            if query.command:
                timings = [harness.oplens(query, model), harness.oplens(query, model, remote=True)]
                in_turns([timing] for timing in timings)
                embedded, remote = "" if query.needs_server else took(timings[0]), took(timings[1])
            ways = {"embedded": embedded, "`--server`": remote, "stub": duration(stub), "library": duration(library)}
            if query.method != "WatchModel":  # A stream, which never ends.
                ways["HTTP"] = duration(over_http(harness, query.method, request(query, model)))
            table.put((f"`{query.method}`", query.label), {f"{size}, {way}": ways[way] for way in ways})
    return [table]
