"""The speed and the memory of `clinsynth deidentify` with the rule tagger, on one core and on two. For Linux.

    python -m benchmarks.deidentify --data FOLDER

Each run is the real command, start-up included: on all of MTSamples, and on ten times as many notes. Memory is the sum
over the command's processes, so pages that they share count once for each.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from apps.surrogates.core.keys import Key, save_key

SPLITS = ("train", "test", "unlabelled")
LEAST_RATE, LEAST_GAIN, MOST_TIME, MOST_MEMORY = 150, 1.7, 1.1, 1.5
_WORD_OR_LAST_DIGIT = re.compile(r"[A-Za-z]{4,}|[0-9](?![0-9])")
_SAMPLE_SECONDS = 0.05


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    digest: str


def multiplied(notes: list[dict[str, Any]], times: int) -> Iterator[dict[str, Any]]:
    """The notes, and copies with other ids, patients and numbers. Words that occur only once differ in each copy too,
    so that the vocabulary keeps growing as that of more notes would.
    """
    counts = Counter(word for note in notes for word in _WORD_OR_LAST_DIGIT.findall(note["text"]))

    def varied(copy: int, match: re.Match[str]) -> str:
        if match[0].isdigit():
            return str((int(match[0]) + copy) % 10)
        letter = chr(ord("A" if match[0].isupper() else "a") + copy % 26)
        return match[0] + letter if counts[match[0]] == 1 else match[0]

    yield from notes
    for copy in range(1, times):
        for note in notes:
            text = f"{_WORD_OR_LAST_DIGIT.sub(partial(varied, copy), note['text'])} (copy {copy})"
            yield note | {"id": f"{note['id']}-{copy}", "patient": f"{note['patient']}-{copy}", "text": text}


def write_lines(notes: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(note) + "\n" for note in notes)


def resident_bytes(pid: int) -> int:
    """Of a process and all below it. psutil finds those by reading every process, which would slow the run."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(resident_bytes(int(child)) for child in children)
    return 0


def deidentify(source: Path, key: Path, cores: list[int]) -> Run:
    outputs = source.with_name("release.jsonl"), source.with_name("answers.jsonl")
    command = [Path(sys.executable).with_name("clinsynth"), "deidentify", source, "--workers", str(len(cores))]
    command += ["--key-file", key, "--out", outputs[0], "--answer-key", outputs[1]]
    before, started, peak = os.times(), time.perf_counter(), 0
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        os.sched_setaffinity(process.pid, cores)
        while process.returncode is None:
            peak = max(peak, resident_bytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                _, messages = process.communicate(timeout=_SAMPLE_SECONDS)
    seconds, after = time.perf_counter() - started, os.times()
    if process.returncode:
        sys.exit(messages)
    digest = hashlib.sha256()
    for path in outputs:
        digest.update(path.read_bytes())
        path.unlink()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(seconds, cpu, peak / 1024**2, digest.hexdigest())


def measure(source: Path, count: int, key: Path, cores: list[int], repeats: int) -> tuple[Run, Run]:
    """The median run on one core and on two. They take turns, so that a slow spell of the machine meets both."""
    rounds = [(deidentify(source, key, cores[:1]), deidentify(source, key, cores)) for _ in range(repeats)]
    if len({run.digest for pair in rounds for run in pair}) > 1:
        sys.exit(f"the releases of {count:,} notes differ under one key")
    one, two = (sorted(runs)[repeats // 2] for runs in zip(*rounds, strict=True))
    for workers, run in enumerate((one, two), 1):
        print(
            f"| {count:,} | {workers} | {run.seconds:.1f} | {run.cpu_seconds:.1f} | {count / run.seconds:,.0f} "
            f"| {one.seconds / run.seconds:.2f} | {run.megabytes:.0f} MB |",
            flush=True,
        )
    return one, two


def report(what: str, figure: float, bound: float, *, at_most: bool = False) -> None:
    is_met = figure <= bound if at_most else figure >= bound
    print(f"{what}: {figure:.2f} (at {'most' if at_most else 'least'} {bound:g}: {'met' if is_met else 'MISSED'})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds mtsamples/")
    parser.add_argument("--times", type=int, default=10, help="the size of the larger input; 1 leaves it out")
    parser.add_argument("--repeats", type=int, default=3, help="runs of the smaller input, of which the median counts")
    given = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        parser.error("this needs two cores")
    files = [given.data / "mtsamples" / f"{split}.jsonl" for split in SPLITS]
    notes = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    print(f"{len(notes):,} notes of {sum(len(note['text']) for note in notes) // len(notes):,} characters on average")
    print("| Notes | Cores | Seconds | CPU seconds | Notes a second | Times one core's | Peak memory |")
    sizes = {}
    with tempfile.TemporaryDirectory() as folder:
        source, key = Path(folder, "notes.jsonl"), Path(folder, "release.key")
        save_key(Key.generate(), key)
        for times in sorted({1, given.times}):
            write_lines(multiplied(notes, times), source)
            sizes[times] = measure(source, times * len(notes), key, cores, given.repeats if times == 1 else 1)
    print("One core and two gave the same release and answer key, byte for byte.")
    for times, (one, two) in sizes.items():
        report(f"{times * len(notes):,} notes, a second on two cores", times * len(notes) / two.seconds, LEAST_RATE)
        report(f"{times * len(notes):,} notes, times one core's rate", one.seconds / two.seconds, LEAST_GAIN)
    if given.times == 1:
        return
    for workers, (small, large) in enumerate(zip(sizes[1], sizes[given.times], strict=True), 1):
        what = f"{given.times} times the notes with --workers {workers}, times the"
        report(f"{what} time", large.seconds / small.seconds, MOST_TIME * given.times, at_most=True)
        report(f"{what} memory", large.megabytes / small.megabytes, MOST_MEMORY, at_most=True)


if __name__ == "__main__":
    main()
