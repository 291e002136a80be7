"""Is every MEDDOCAN span read right, how fast are notes read, and does memory stay flat?

    python -m benchmarks.formats --data FOLDER [--formats jsonl,csv] [--sizes 10000,100000]

FOLDER holds `meddocan/train` and `meddocan/dev`. Each reading runs in a process of its own, for its peak memory.
"""

import argparse
import csv
import json
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from apps.corpora.core.notes import Note
from apps.formats.core.reading import read_notes
from apps.formats.core.writing import WRITERS, write_notes

CLARITY_LINE = 1950


def check_meddocan(folder: Path) -> list[Note]:
    """Compare with the files themselves, by plain splitting that shares nothing with the reader."""
    notes = {note.id: note for split in ("train", "dev") for note in read_notes(folder / split)}
    files = [path for split in ("train", "dev") for path in (folder / split).glob("*.ann")]
    texts = spans = right = extra = 0
    for path in files:
        note = notes[path.stem]
        raw = path.with_suffix(".txt").read_bytes().decode()
        shift = raw.startswith("\ufeff")
        texts += note.text == raw[shift:]
        read = {(span.label, span.start, span.end, note.text[span.start : span.end]) for span in note.spans or ()}
        given = set()
        for line in filter(None, path.read_bytes().decode("utf-8-sig").split("\n")):
            _, place, quote = line.split("\t")
            label, start, end = place.split()
            given.add((label, int(start) - shift, int(end) - shift, quote))
        spans, right, extra = spans + len(given), right + len(given & read), extra + len(read - given)
    print(f"MEDDOCAN: {texts} of {len(files)} texts and {right:,} of {spans:,} spans right, {extra} spans too many")
    if (len(notes), texts, right, extra) != (len(files), len(files), spans, 0):
        raise SystemExit(1)
    return list(notes.values())


def many(notes: list[Note], count: int) -> Iterator[Note]:
    for number, note in enumerate(islice(cycle(notes), count)):
        yield replace(note, id=f"n{number}", patient=f"p{number // 5}", text=f"{note.text}{number}")


def write_clarity(notes: Iterator[Note], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="|")
        writer.writerow(["NOTE_ID", "PAT_ID", "LINE", "NOTE_TEXT"])
        for note in notes:
            for line, start in enumerate(range(0, len(note.text), CLARITY_LINE), 1):
                writer.writerow([note.id, note.patient, line, note.text[start : start + CLARITY_LINE]])


def ours(path: Path) -> int:
    return sum(1 for _ in read_notes(path))


def bare_json(path: Path) -> int:
    """The ceiling: parsing alone, with no check."""
    with path.open(encoding="utf-8") as file:
        return sum(1 for line in file if json.loads(line))


def measured(read: Callable[[Path], int], path: Path) -> tuple[int, float, float]:
    """Notes, seconds of processor time, and peak megabytes."""
    start = time.process_time()
    count = read(path)
    seconds = time.process_time() - start
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())  # getrusage counts the parent's too.
    return count, seconds, int(peak) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--formats", default="jsonl,csv,clarity,xlsx,parquet,fhir,brat")
    parser.add_argument("--sizes", default="10000,100000")
    options = parser.parse_args()
    notes = check_meddocan(options.data / "meddocan")
    print(f"{'format':<24}{'notes':>9}{'notes/s':>9}{'peak MB':>9}")
    for name in filter(None, options.formats.split(",")):
        for size in map(int, options.sizes.split(",")):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"notes{WRITERS[name].suffix if name in WRITERS else '.txt'}")
                if name == "clarity":
                    write_clarity(many(notes, size), path)
                else:
                    write_notes(many(notes, size), name, path)
                for title, read in [(name, ours)] + [("jsonl, json.loads alone", bare_json)] * (name == "jsonl"):
                    with multiprocessing.get_context("spawn").Pool(1) as pool:
                        count, seconds, peak = pool.apply(measured, (read, path))
                    if count != size:
                        raise SystemExit(f"{title}: read {count} of {size} notes")
                    print(f"{title:<24}{count:>9,}{count / seconds:>9,.0f}{peak:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
