import logging
import threading
import time
from typing import Any

from celery.signals import worker_ready
from django.db import connection

from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.storing import forget_patients_without_notes
from apps.formats import services, surveys, uploads
from apps.formats.choices import Choices, without_flags
from apps.formats.importing import people
from apps.formats.importing.notes import import_notes
from apps.formats.importing.turns import take_turn
from apps.formats.models import Holds, Upload
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, State
from apps.jobs.run import Run

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CLEARANCES = 15 * 60
_IMPORTERS = {
    Holds.NOTES.value: import_notes,
    Holds.PATIENTS.value: people.import_patients,
    Holds.STAFF.value: people.import_staff,
}


def _tidy(job: Job) -> None:
    if job.state == State.SUCCEEDED:
        people.remove_older_rows(job.project)
    else:
        forget_patients_without_notes(job.project)
    upload = Upload.objects.filter(job=job).first()
    if upload and not (job.state == State.FAILED and job.arguments["keep_on_failure"]):
        uploads.remove(upload)


@job_kind(services.IMPORT, tidy=_tidy)
def import_upload(run: Run) -> None:
    upload = _upload_of(run)
    take_turn(run)
    try:
        _IMPORTERS[upload.holds](run, upload, Choices.from_dict(run.arguments["choices"]))
    except InputError as error:
        raise ClinSynthError(without_flags(str(error))) from None


@job_kind(surveys.SURVEY)
def survey_upload(run: Run) -> None:
    surveys.survey_the_whole(run, _upload_of(run))


@worker_ready.connect
def keep_removing_abandoned_uploads(**_: Any) -> None:
    def clear_up() -> None:
        while True:
            try:
                uploads.remove_abandoned()
            except Exception:
                logger.exception("Abandoned uploads could not be removed, and will be tried again")
            connection.close()
            time.sleep(_SECONDS_BETWEEN_CLEARANCES)

    threading.Thread(target=clear_up, name="abandoned-uploads", daemon=True).start()


def _upload_of(run: Run) -> Upload:
    upload = Upload.objects.filter(id=run.arguments["upload"]).first()
    if upload is None or not upload.folder.is_dir():
        raise ClinSynthError("The uploaded files are gone. Upload them again.")
    return upload
