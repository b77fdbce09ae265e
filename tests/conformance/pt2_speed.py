"""Compares opening a 1 GB `.pt2` with opening a small one of the same graph, and with `torch.export.load`.

    tests/conformance/python tests/conformance/pt2_speed.py build/bin/oplens

Times are of the processor, the least of five runs, with the file in the page cache. PyTorch's leave out its import.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

LAYERS = 16
# A child's peak memory starts at its parent's, so the command is run from a small process.
MEASURE = """
import os, sys
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def save(width: int, path: Path) -> None:
    model = torch.nn.Sequential(*(torch.nn.Linear(width, width) for _ in range(LAYERS)))
    torch.export.save(torch.export.export(model, (torch.zeros(1, width),)), path)


def oplens_info(binary: str, path: Path) -> tuple[float, int]:
    command = [sys.executable, "-S", "-c", MEASURE, binary, "info", str(path)]
    seconds, kilobytes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return float(seconds), int(kilobytes)


def torch_load(path: Path) -> float:
    start = time.process_time()
    torch.export.load(path)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.pt2"
        for width in (16, 4096):
            save(width, path)
            seconds, kilobytes = min(oplens_info(sys.argv[1], path) for _ in range(5))
            loaded = min(torch_load(path) for _ in range(5))
            print(
                f"{path.stat().st_size / 1e6:.2f} MB: info {seconds * 1e3:.1f} ms and {kilobytes / 1e3:.0f} MB; "
                f"torch.export.load {loaded * 1e3:.0f} ms, {loaded / seconds:.0f} times as long"
            )


if __name__ == "__main__":
    main()
