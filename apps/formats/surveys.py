"""Reading a whole upload without storing it, to find all its labels and any fault that lies past the first rows.

A request reads for a few seconds at most. If that does not reach the end, a job reads it all.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db import transaction

from apps.accounts.models import User
from apps.base.core.errors import InputError
from apps.base.core.progress import Progress
from apps.base.templatetags.figures import counted
from apps.formats import uploads
from apps.formats.choices import Choices, without_flags
from apps.formats.core.people import read_patients, read_staff
from apps.formats.core.reading import ReadReport, read_notes
from apps.formats.importing.progress import bytes_read
from apps.formats.models import Holds, Upload
from apps.jobs.run import Run
from apps.jobs.services import start_job

SURVEY = "check-upload"
SECONDS_IN_A_REQUEST = 3.0
NOUNS = {Holds.NOTES.value: "note", Holds.PATIENTS.value: "patient", Holds.STAFF.value: "name"}

_VERSION = 1
_MOST_FIELDS = 200


@dataclass
class Survey:
    key: str  # Of the settings that it was made with.
    is_complete: bool = False
    error: str | None = None
    count: int = 0
    annotated: int = 0
    without_patient: int = 0
    duplicate_texts: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    fields: list[str] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    encodings: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class _OutOfTimeError(Exception):
    pass


def survey_of(upload: Upload, actor: User) -> Survey:
    """The survey for the upload's present settings, made now if there is none."""
    choices = _reading(upload.choices)
    if upload.stored_survey and upload.stored_survey["key"] == _key(choices):
        return Survey(**upload.stored_survey)
    deadline = time.monotonic() + SECONDS_IN_A_REQUEST

    def until_the_deadline(step: str, done: int = 0, total: int | None = None) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    survey = _survey(upload, choices, until_the_deadline)
    with transaction.atomic():
        uploads.stop_survey(actor=actor, upload=upload)
        upload.stored_survey, upload.survey_job = asdict(survey), None
        if not survey.is_complete and not survey.error:
            upload.survey_job = start_job(
                actor=actor,
                project=upload.project,
                kind=SURVEY,
                title="Check an upload",
                upload=str(upload.id),
                choices=choices.as_dict(),
            )
        Upload.objects.filter(id=upload.id).update(stored_survey=upload.stored_survey, survey_job=upload.survey_job)
    return survey


def survey_the_whole(run: Run, upload: Upload) -> None:
    noun = NOUNS[upload.holds]
    survey = _survey(upload, Choices.from_dict(run.arguments["choices"]), bytes_read(run))
    with run.finish(summary=f"Checked {counted(survey.count, noun)}. Nothing was imported."):
        Upload.objects.filter(id=upload.id, survey_job=run.job).update(stored_survey=asdict(survey))


def _reading(choices: Choices) -> Choices:
    """Without the choices that change nothing in a survey, so that making one of them starts no other."""
    unread: dict[str, Any] = {"corpus": None, "name": "", "match_by": None, "layer": None, "layer_name": ""}
    return replace(choices, meta_columns=None, label_map={}, **unread)


def _key(choices: Choices) -> str:
    return hashlib.sha256(json.dumps([_VERSION, choices.as_dict()], sort_keys=True).encode()).hexdigest()


def _survey(upload: Upload, choices: Choices, progress: Progress) -> Survey:
    survey, report = Survey(_key(choices)), ReadReport()
    fields: dict[str, Any] = {}
    try:
        for own in _fields_of_each(upload, choices, report, progress):
            if len(fields) < _MOST_FIELDS:
                fields |= dict.fromkeys(own)
        survey.is_complete = True
    except InputError as error:
        survey.error = without_flags(str(error))
    except _OutOfTimeError:
        pass
    return replace(
        survey,
        count=report.count,
        annotated=report.annotated,
        without_patient=report.without_patient,
        duplicate_texts=report.duplicate_texts,
        labels=dict(report.labels.most_common()),
        fields=list(fields)[:_MOST_FIELDS],
        formats=[name for name, _ in report.formats.most_common()],
        encodings=[name for name, _ in report.encodings.most_common()],
        notices=list(map(without_flags, report.notices)),
    )


def _fields_of_each(upload: Upload, choices: Choices, report: ReadReport, progress: Progress) -> Iterator[list[str]]:
    path, name = upload.source
    if upload.holds == Holds.NOTES:
        return (list(note.meta) for note in read_notes(path, choices.for_notes(name), report, progress))
    if upload.holds == Holds.PATIENTS:
        return (list(row.attributes) for row in read_patients(path, choices.for_people(name), report, progress))
    return (list(row.attributes) for row in read_staff(path, choices.for_people(name), report, progress))
