"""How soon the command and a new demo answer: `python -m benchmarks.startup`."""

import statistics
import tempfile
import time
from pathlib import Path

from clinsynth_web.cli import FILE_COMMANDS
from tests.command_line import clinsynth
from tests.server import serving, wait_until

RUNS = 7


def seconds_for(*arguments: str) -> float:
    start = time.perf_counter()
    clinsynth(*arguments).check_returncode()
    return time.perf_counter() - start


def main() -> None:
    for command in ((), *((name,) for name in FILE_COMMANDS)):
        median = statistics.median(seconds_for(*command, "--help") for _ in range(RUNS))
        print(f"{' '.join(('clinsynth', *command, '--help')):<36}{median:6.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with serving(Path(folder) / "home", "--demo") as server:
            print(f"{'a new demo answers':<36}{time.perf_counter() - start:6.1f} s")
            wait_until(lambda: "The demo's jobs" in server.output or "incomplete" in server.output, seconds=900)
            if "incomplete" in server.output:
                raise SystemExit(server.output)
            print(f"{'its jobs have finished':<36}{time.perf_counter() - start:6.1f} s")


if __name__ == "__main__":
    main()
