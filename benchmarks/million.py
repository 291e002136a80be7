"""One run of many notes through import, tagging and release, by real workers.

    DATABASE_URL=postgres://... CELERY_BROKER_URL=redis://... CLINSYNTH_HOME=NEW_FOLDER \\
        python -m benchmarks.million --data FOLDER

It needs an empty database, and leaves its site there for `benchmarks.load`. Each note is a piece of an MTSamples note
under a header with a made-up name, record number and date. A patient has four notes, which lie far apart in the file.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import psutil

NOTES_A_PATIENT = 4
COMMAND = [sys.executable, "-m", "clinsynth_web"]


def lines(data: Path, count: int, characters: int) -> Iterator[str]:
    from faker.providers.person.en_US import Provider

    folder = data / "mtsamples" if (data / "mtsamples").is_dir() else data
    cases = [json.loads(line) for path in sorted(folder.glob("*.jsonl")) for line in path.read_bytes().splitlines()]
    given, family, draw = list(Provider.first_names), list(Provider.last_names), random.Random(0)
    for number in range(count):
        case, patient = draw.choice(cases), number % -(-count // NOTES_A_PATIENT)
        name = f"{given[patient * 7 % len(given)]} {family[patient * 13 % len(family)]}"
        day = date(2015, 1, 1) + timedelta(days=draw.randrange(3650))
        header, text = f"Patient: {name}  MRN: {40_000_000 + patient}  Date: {day:%m/%d/%Y}\n", case["text"]
        if characters and len(text) > (room := characters - len(header)):
            start = text.rfind(" ", 0, draw.randrange(len(text) - room)) + 1
            text = text[start : start + room].rpartition(" ")[0]
        meta = {"specialty": case.get("meta", {}).get("specialty", "Unknown")}
        yield json.dumps({"id": f"n{number}", "patient": f"p{patient}", "text": header + text, "meta": meta}) + "\n"


@contextmanager
def running(count: int) -> Iterator[list[psutil.Process]]:
    workers = [subprocess.Popen([*COMMAND, "worker"]) for _ in range(count)]
    try:
        time.sleep(8)  # Their start is not the jobs' time.
        yield [psutil.Process(worker.pid) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 2**20)
    return 0.0


def cpu_seconds(workers: list[psutil.Process]) -> tuple[float, float]:
    """The workers', and the whole machine's."""
    machine = psutil.cpu_times()
    return sum(sum(worker.cpu_times()[:4]) for worker in workers), machine.user + machine.nice + machine.system


def measured(title: str, count: int, workers: list[psutil.Process], start: Callable[[], Any]) -> dict[str, Any]:
    from django.db import connection

    started, before, peak, steps = time.monotonic(), cpu_seconds(workers), 0.0, {}
    job = start()
    jobs = job.project.jobs  # The one that indexes the notes counts too, and is there before this one is tidied.
    while current := jobs.filter(tidied=False).first():
        time.sleep(0.5)
        peak = max(peak, *map(megabytes, workers))
        steps.setdefault(current.step, time.monotonic() - started)
    seconds = time.monotonic() - started
    if faulty := jobs.exclude(state="succeeded", attempt=1).first():
        sys.exit(f"{faulty.title}: {faulty.state} at attempt {faulty.attempt}. {faulty.error}")
    job.refresh_from_db()
    own, machine = (now - then for now, then in zip(cpu_seconds(workers), before, strict=True))
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        size = cursor.fetchone()[0] / 10**9
    row = f"{seconds:,.0f} | {count / seconds:,.0f} | {own:,.0f} | {machine:,.0f} | {peak:.0f} MB | {size:.2f} GB"
    print(f"| {title} | {row} |", flush=True)
    print(" ", job.summary, *(f"{step}: from {at:.0f} s." for step, at in steps.items() if step), file=sys.stderr)
    return dict(job.result)


def run(path: Path, count: int, workers: list[psutil.Process]) -> None:
    from apps.accounts.services import create_user
    from apps.corpora.models import Corpus, Layer
    from apps.corpora.schemes import start_project
    from apps.formats.services import import_file
    from apps.releases.services import start_release
    from apps.taggers.services import start_tagging

    actor = create_user(username="manager", name="Manager", password=os.urandom(16).hex())
    project = start_project(actor=actor, name="Benchmark", language="en", scheme="hipaa")
    print("| Step | Seconds | Notes a second | Workers' CPU seconds | The machine's | A worker's peak | Database |")
    done = measured("Import", count, workers, lambda: import_file(actor=actor, project=project, path=path))
    corpus = Corpus.objects.get(id=done["corpus"])
    done = measured("Tagging", count, workers, lambda: start_tagging(actor=actor, corpus=corpus, tagger=None))
    layer = Layer.objects.get(id=done["layer"])
    done = measured("Release", count, workers, lambda: start_release(actor=actor, source=corpus, layer=layer))
    released = Corpus.objects.get(id=done["corpus"])
    if {corpus.notes.count(), layer.entries.count(), released.notes.count()} != {count}:
        sys.exit("Notes were lost.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data, or of MTSamples")
    parser.add_argument("--notes", type=int, default=1_000_000)
    parser.add_argument("--characters", type=int, default=0, help="cut each note to this length (default: whole notes)")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    if not os.environ.get("DATABASE_URL", "").startswith("postgres") or "CLINSYNTH_HOME" not in os.environ:
        parser.error("set DATABASE_URL to an empty PostgreSQL database, and CLINSYNTH_HOME to a new folder")
    subprocess.run([*COMMAND, "upgrade"], check=True)
    os.environ["DJANGO_SETTINGS_MODULE"] = "clinsynth_web.settings"
    import django

    django.setup()
    from apps.accounts.models import User

    if User.objects.exists():
        parser.error("that database already holds a site")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.jsonl")
        with path.open("w", encoding="ascii") as file:
            file.writelines(lines(given.data, given.notes, given.characters))
        print(f"{given.notes:,} notes in {path.stat().st_size / 10**6:,.0f} MB, and {given.workers} workers")
        with running(given.workers) as workers:
            run(path, given.notes, workers)


if __name__ == "__main__":
    main()
