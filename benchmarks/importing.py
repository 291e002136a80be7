"""The speed and the memory of the real import job, on SQLite.

    python -m benchmarks.importing --data FOLDER

FOLDER holds MEDDOCAN's `train` and `dev` in brat format. Their cases are repeated, each copy with its own id and a last
line of its own, to make files of the sizes asked for. Each import runs in a new process with a new home folder. The
floor beside it is the same file read by `json` and inserted by `sqlite3`, with no checks, indexes or search text.
The job that then indexes a large corpus for search runs in the same process, and has a column of its own.
"""

import argparse
import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from apps.corpora.core.notes import Note
from apps.formats.core.reading import read_notes
from apps.formats.core.writing import WRITERS, write_notes

NOTES_A_PATIENT = 4


def repeated(cases: list[Note], count: int) -> Iterator[Note]:
    for number, case in enumerate(islice(cycle(cases), count)):
        patient = f"p{number // NOTES_A_PATIENT}"
        yield replace(case, id=f"n{number}", patient=patient, text=f"{case.text}\nCopia {number}.")


def import_in_this_process(path: Path) -> dict[str, Any]:
    import django
    from django.conf import settings
    from django.core.management import call_command

    os.environ["DJANGO_SETTINGS_MODULE"] = "clinsynth_web.settings"
    django.setup()
    settings.JOBS_INLINE = True
    call_command("migrate", verbosity=0)

    from apps.accounts.services import create_user
    from apps.corpora.schemes import start_project
    from apps.formats.services import import_file
    from apps.jobs.worker import work_on

    manager = create_user(username="manager", name="Manager", password=os.urandom(16).hex())
    project = start_project(actor=manager, name="Benchmark", language="es", scheme="meddocan")

    def carry_out(start: Callable[[], object]) -> dict[str, Any]:
        started, cpu = time.perf_counter(), time.process_time()
        with patch("apps.jobs.services.dispatch"):  # So that the job which follows is measured by itself.
            start()
            job = project.jobs.get(state="queued")
            work_on(job.id)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        job.refresh_from_db()
        if job.state != "succeeded":
            sys.exit(job.error)
        return {**job.result, "seconds": seconds, "cpu": cpu, "peak_mb": peak_megabytes()}

    found = carry_out(lambda: import_file(actor=manager, project=project, path=path))
    return {**found, "indexing": project.jobs.filter(state="queued").exists() and carry_out(lambda: None)}


def peak_megabytes() -> float:
    """On Linux `ru_maxrss` starts from the parent's peak, which would hide growth."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def measured_import(path: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "CLINSYNTH_HOME": home, "DATABASE_URL": ""}
        command = [sys.executable, "-m", "benchmarks.importing", "--one", str(path)]
        result: dict[str, Any] = json.loads(subprocess.check_output(command, env=environment))
        return result


def floor_seconds(path: Path) -> float:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(Path(folder, "floor"))) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (id, patient, text, spans)")
        with path.open(encoding="utf-8") as file:
            while notes := [json.loads(line) for line in islice(file, 500)]:
                rows = ((note["id"], note["patient"], note["text"], json.dumps(note["spans"])) for note in notes)
                with database:
                    database.executemany("INSERT INTO notes VALUES (?, ?, ?, ?)", rows)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="MEDDOCAN's folder")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--format", choices=["jsonl", "csv", "parquet", "brat"], default="jsonl")
    parser.add_argument("--one", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.one:
        print(json.dumps(import_in_this_process(given.one)))
        return
    if not given.data:
        parser.error("--data is required")
    data = given.data / "meddocan" if (given.data / "meddocan").is_dir() else given.data
    cases = [note for split in ("train", "dev") for note in read_notes(data / split)]
    print(f"{len(cases)} cases of {sum(len(case.text) for case in cases) // len(cases):,} characters on average")
    print("| Notes | Spans | Seconds | CPU seconds | Notes a second | Peak memory | Floor, notes a second | Indexing |")
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"notes{WRITERS[given.format].suffix}")
            write_notes(repeated(cases, size), given.format, path)
            found = measured_import(path)
            floor = f"{size / floor_seconds(path):,.0f}" if given.format == "jsonl" else "-"
        then = found["indexing"]
        indexing = f"{then['seconds']:.1f} s, {then['peak_mb']:.0f} MB" if then else "none"
        print(
            f"| {found['notes_added']:,} | {found['spans_added']:,} | {found['seconds']:.1f} | {found['cpu']:.1f} "
            f"| {found['notes_added'] / found['seconds']:,.0f} | {found['peak_mb']:.0f} MB | {floor} | {indexing} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
