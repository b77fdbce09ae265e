"""Runs code that may abort, hang or write to the terminal in a forked process."""

from __future__ import annotations

import os
import pickle
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
MAX_LOG_BYTES = 2000


@dataclass(frozen=True)
class JobResult(Generic[T]):
    value: T | None  # None if the job failed.
    error: str  # The exception or the signal; empty if the job succeeded.
    log: str  # The end of what it wrote to standard output and standard error.
    crashed: bool = False  # It did not end by returning or raising.


def isolated(job: Callable[[], T], timeout_seconds: int = 60) -> JobResult[T]:
    # A job that another has started must not outlive it.
    seconds = min(timeout_seconds, signal.getitimer(signal.ITIMER_REAL)[0] or timeout_seconds)
    sys.stdout.flush()
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as reply:
        if (child := os.fork()) == 0:
            try:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                signal.setitimer(signal.ITIMER_REAL, seconds)
                pickle.dump(attempt(job), reply)
                reply.flush()
                sys.stdout.flush()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(max(0, log.seek(0, os.SEEK_END) - MAX_LOG_BYTES))
        text = log.read().decode(errors="replace").strip()
        if status != 0:
            cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            return JobResult(None, cause, text, crashed=True)
        reply.seek(0)
        value, error = pickle.load(reply)
        return JobResult(value, error, text)


def attempt(job: Callable[[], T]) -> tuple[T | None, str]:
    try:
        return job(), ""
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"
