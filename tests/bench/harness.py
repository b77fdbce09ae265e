"""What every table works with: the programs, a server, the models, and the rows that were asked for."""

import re
import subprocess
from pathlib import Path

from tests.bench.peers import Peer
from tests.bench.queries import Query
from tests.bench.timing import Timing
from tests.bench.workspace import Model, Workspace
from tests.support.programs import Programs

BUILD_TARGETS = ["oplens", "oplensd", "stopwatch", "time_call", "time_get_node"]


class Harness:
    def __init__(self, build: Path, work: Path, programs: Programs, only: str) -> None:
        self.tools, self.programs, self.scratch, self.only = build / "tests", programs, programs.folder, only
        self.workspace = Workspace(work, programs.binaries / "oplens")
        # With its default log level, as it would be deployed.
        self.server = programs.serve(
            "--root",
            self.workspace.models,
            "--store",
            self.scratch / "store",
            "--http",
            "127.0.0.1:0",
            log_level="info",
        )
        self.imported: set[str] = set()

    def model(self, name: str) -> Model:
        return Model(self.workspace, name)

    def wants(self, query: Query, model: Model) -> bool:
        row = " ".join(filter(None, [model.name, query.label.strip("`"), query.method]))
        return model.extension in query.extensions and bool(re.search(self.only, row))

    def oplens(self, query: Query, model: Model, remote: bool = False) -> Timing:
        command = [str(self.workspace.oplens), *(word.format_map(model) for word in query.command.split())]
        if remote or query.needs_server:
            command += ["--server", self.server.address]
        until = "output" if command[1] == "view" else "exit"
        return Timing(self.tools / "stopwatch", command, answers=(0, 1), until=until)

    def peer(self, peer: Peer, path: str) -> Timing:
        command = [self.workspace.python(peer.environment), "-c", peer.script(), str(self.scratch)]
        if peer.imports not in self.imported:  # So that no run reads its libraries from the disk.
            subprocess.run(command, check=True, capture_output=True)
            self.imported.add(peer.imports)
        return Timing(self.tools / "stopwatch", [*command, path], peer.answers)

    def figures(self, tool: str, *arguments: str) -> list[list[float]]:
        """The lines of numbers from one of the programs that time RPCs."""
        output = subprocess.check_output([self.tools / tool, self.server.address, *arguments], text=True)
        return [[float(word) for word in line.split()] for line in output.splitlines()]
