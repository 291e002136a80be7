"""The processes of a one-machine site: started together, restarted if they die, and stopped together."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

from apps.base.core.errors import ClinSynthError

WEB_PROCESSES = min(os.cpu_count() or 1, 4)

_PYTHON = (sys.executable, "-P", "-m")
_PR_SET_PDEATHSIG = 1
_SECONDS_TO_START = 10
_SECONDS_TO_STOP = 5


@dataclass
class Child:
    name: str
    arguments: Sequence[str]
    stop_signal: signal.Signals
    keep_open: Sequence[int] = ()
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = field(init=False)

    def __post_init__(self) -> None:
        self.start()

    def start(self) -> None:
        # Linux can stop a child whose parent was killed outright, and so had no chance to.
        libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self.process = subprocess.Popen(
            [*_PYTHON, *self.arguments],
            stdin=subprocess.DEVNULL,
            pass_fds=self.keep_open,
            preexec_fn=(lambda: libc.prctl(_PR_SET_PDEATHSIG, self.stop_signal)) if libc else None,
        )
        self.started = time.monotonic()

    def revive(self) -> bool:
        """Start the process again if it has died. One that fails as soon as it starts would only fail again."""
        status = self.process.poll()
        if status is None:
            return False
        if status > 0 and time.monotonic() - self.started < _SECONDS_TO_START:
            raise ClinSynthError(f"the {self.name} failed to start (status {status}); its messages are above")
        self.start()
        return True


def web_arguments(socket_descriptor: int, processes: int, seconds_to_finish: int) -> list[str]:
    return [
        *("gunicorn", "clinsynth_web.wsgi", "--bind", f"fd://{socket_descriptor}", "--log-level", "error"),
        *("--workers", str(processes), "--threads", "8", "--graceful-timeout", str(seconds_to_finish)),
        *("--no-control-socket", "--config", "python:clinsynth_web.gunicorn_hooks"),
    ]


def worker_arguments(queue: str, number: int) -> list[str]:
    # One job at a time in each, so that a long job holds no other job's message back.
    return [
        *("celery", "--quiet", "--app", "clinsynth_web.celery", "worker", "--pool", "solo"),
        *("--queues", queue, "--hostname", f"{queue}-{number}@%h"),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def web_server(socket_descriptor: int, processes: int) -> Child:
    arguments = web_arguments(socket_descriptor, processes, seconds_to_finish=2)
    return Child("web server", arguments, signal.SIGTERM, keep_open=[socket_descriptor])


def worker(queue: str, number: int) -> Child:
    # A job is safe to interrupt anywhere, and starts again when the site does.
    return Child(f"{queue} worker", worker_arguments(queue, number), signal.SIGKILL)


def become(arguments: Sequence[str]) -> NoReturn:
    """Run in this process's place, for a site whose processes something else looks after."""
    os.execv(sys.executable, [*_PYTHON, *arguments])


def stop(children: Sequence[Child]) -> None:
    for child in children:
        child.process.send_signal(child.stop_signal)
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(_SECONDS_TO_STOP)
        child.process.kill()
        child.process.wait()
