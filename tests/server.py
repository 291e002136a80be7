"""The real `clinsynth serve`, with its workers, in a home folder of its own."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# Only a test that fails waits this long, so it allows for a machine that is many times slower.
PATIENCE = 300


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    address: str

    @property
    def output(self):
        return self.log.read_text()


def site_environment(home, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    return {**inherited, "CLINSYNTH_HOME": str(home), "DATABASE_URL": "", "CELERY_BROKER_URL": "", **variables}


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def is_alive(process):
    """Of a `psutil.Process`. An orphan that has ended stays a zombie where nothing reaps it, as in a container."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop(process):
    """Its exit status once it has been asked to stop. One that does not is an error, and is not left behind."""
    process.terminate()
    try:
        return process.wait(PATIENCE)
    finally:
        process.kill()


@contextmanager
def serving(home, *arguments, command=(sys.executable, "-m", "clinsynth_web"), **variables):
    log = home.with_name(f"{home.name}.log")
    with log.open("w") as file:
        process = subprocess.Popen(
            [*command, "serve", "--port", "0", *arguments],
            env=site_environment(home, **variables),
            cwd=home.parent,
            stdout=file,
            stderr=file,
        )
    try:
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Server(process, log, re.search(r"running at (\S+)/", log.read_text())[1])
    finally:
        stop(process)
