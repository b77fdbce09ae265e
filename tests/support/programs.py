"""Starts the real programs for a stress check or a benchmark, and ends them with it."""

import re
import subprocess
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

MEGABYTE = 1_000_000
PROJECT = Path(__file__).resolve().parents[2]


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


class Server:
    def __init__(self, process, log):
        self.process = process

        def announced(lead):
            assert process.poll() is None, log.read_text()
            return re.search(lead + r" on (\S+)\n", log.read_text())

        self.address = wait_for(lambda: announced("listening"), "the server")[1]
        self.pages = announced("metrics")[1]
        self.http = "--http" in process.args and wait_for(lambda: announced("http"), "HTTP")[1]

    def memory(self, field):
        """VmRSS for now, VmHWM for the peak; in bytes."""
        return int(re.search(field + r":\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) * 1024

    def metric(self, name):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{self.pages}/metrics") as page:
            return float(re.search(rf"^oplens_{name} (\S+)", page.read().decode(), re.MULTILINE)[1])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Programs(ExitStack):
    def __init__(self, binaries, folder):
        """`binaries` holds oplens and oplensd; `folder` takes the logs."""
        super().__init__()
        self.binaries = binaries
        self.folder = folder
        self.started = 0

    def start(self, command, **options):
        """Returns the process and its log."""
        self.started += 1
        log = self.folder / f"{self.started}.log"
        with log.open("w") as output:
            process = self.enter_context(subprocess.Popen(command, stdout=output, stderr=output, **options))
        self.callback(process.kill)
        return process, log

    def serve(self, *flags, log_level="warning"):
        free_ports = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
        return Server(*self.start([self.binaries / "oplensd", *free_ports, "--log-level", log_level, *flags]))

    def oplens(self, *arguments):
        done = subprocess.run([self.binaries / "oplens", *arguments], capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout
