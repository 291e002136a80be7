"""The demo's notes and tables, brought in as files by the real import."""

import csv
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from apps.accounts.models import User
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.demo.core.corpus import demo_patients, demo_staff
from apps.demo.waiting import completed
from apps.formats.choices import NEW, Choices
from apps.formats.core.writing import write_notes
from apps.formats.models import Holds
from apps.formats.services import import_file
from apps.projects.models import Project


def import_notes(manager: User, project: Project, name: str, notes: Sequence[Note]) -> Corpus:
    with _scratch(f"{name}.jsonl") as path:
        write_notes(notes, "jsonl", path)
        choices = Choices(corpus=NEW, name=name, layer_name="Model-labelled")
        job = import_file(actor=manager, project=project, path=path, choices=choices)
    return project.corpora.get(id=completed(job).result["corpus"])


def import_people(manager: User, project: Project) -> None:
    patients = (
        {"patient_id": one.id, "name": one.names[0], "mrn": one.record_numbers[0], "birth_date": one.birth_date}
        | dict(one.attributes)
        for one in demo_patients()
    )
    staff = ({"id": one.id, "name": one.name, **one.attributes} for one in demo_staff())
    _import_table(manager, project, Holds.PATIENTS, patients)
    _import_table(manager, project, Holds.STAFF, staff)


def _import_table(manager: User, project: Project, holds: Holds, rows: Iterable[Mapping[str, object]]) -> None:
    table = list(rows)
    with _scratch(f"{holds}.csv") as path:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)
        job = import_file(actor=manager, project=project, path=path, holds=holds)
    completed(job)


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=Path(settings.HOME) / "tmp") as folder:
        yield Path(folder) / name
