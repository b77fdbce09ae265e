"""A model above 2 GB uploads and answers, while the server's memory stays flat."""

import json
import time

from tests.support.onnx_bytes import chain, external_weights
from tests.support.programs import MEGABYTE

MOST_GROWTH = 32 * MEGABYTE


def check(programs, megabytes):
    size = megabytes * MEGABYTE
    model = programs.folder / "large.onnx"
    model.write_bytes(chain("Abs", 3, "large", external_weights("large.data", size)))
    with model.with_suffix(".data").open("wb") as weights:
        weights.truncate(size)

    server = programs.serve("--store", programs.folder / "store")
    idle, start = server.memory("VmRSS"), time.monotonic()
    programs.oplens("push", model, "large", "--server", server.address)
    seconds, growth = time.monotonic() - start, server.memory("VmHWM") - idle
    info = json.loads(programs.oplens("info", "large", "--json", "--server", server.address))
    print(f"{megabytes} MB in {seconds:.0f} s; the server's memory peaked {growth // MEGABYTE} MB above idle")
    assert info["nodeCount"] == 3 and int(info["externalFiles"][0]["bytes"]) == size
    assert growth < MOST_GROWTH
