"""Attacks MEDDOCAN's releases: what each defence buys against the parrot, and what inference and linkage find.

The peer of the defences is the plain CRF, and that of linking is a scan of the population for each note.
"""

import argparse
import json
import multiprocessing
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import attacks_defences, attacks_linkage

PARTS = {
    "training": attacks_defences.training,
    "defences": attacks_defences.defences,
    "linkage": attacks_linkage.on_meddocan,
    "controls": attacks_linkage.controls,
    "scale": attacks_linkage.at_scale,
}


@contextmanager
def timed(name: str) -> Iterator[None]:
    def processor() -> float:
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(own.ru_utime + own.ru_stime for own in used)

    clock, spent = time.perf_counter(), processor()
    yield
    print(f"{name}: {time.perf_counter() - clock:.0f} s, {processor() - spent:.0f} CPU-s", flush=True)


def run(part: str, data: Path, work: Path) -> None:
    with timed(part):
        rows = list(PARTS[part](data / "meddocan", work, timed))
    (work / f"{part}.json").write_text(json.dumps(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER", help="keeps the models and the figures")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part named {min(unknown)}")
    options.work.mkdir(parents=True, exist_ok=True)
    for part in options.parts or PARTS:
        # In a process of its own, so that its peak memory is its own.
        process = multiprocessing.get_context("fork").Process(target=run, args=(part, options.data, options.work))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"the part {part} failed")
        for row in json.loads((options.work / f"{part}.json").read_text()):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
