"""Starting an import."""

import re
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.formats import uploads
from apps.formats.choices import Choices
from apps.formats.importing.matching import chosen_target
from apps.formats.models import Holds, Upload
from apps.jobs.models import Job
from apps.jobs.services import start_job
from apps.projects.models import Project

IMPORT = "import"

_GUESSED = Choices()


@transaction.atomic
def start_import(*, actor: User, upload: Upload, keep_on_failure: bool = True) -> Job:
    """Import an upload with the settings that it has. After a failure it can be given others, and started again."""
    if upload.survey_job_id:  # Locked in the order of a survey that is finishing, or each could wait for the other.
        Job.objects.select_for_update().filter(id=upload.survey_job_id).first()
    current = Upload.objects.select_for_update().filter(id=upload.id).first()
    if current is None:
        raise ClinSynthError("This upload has been imported or discarded.")
    uploads.require_ready(current)
    choices = upload.choices
    corpus, _ = chosen_target(upload.project, choices)
    titles = {Holds.PATIENTS.value: "Import a patient table", Holds.STAFF.value: "Import a staff roster"}
    name = choices.name or default_name(upload)
    uploads.stop_survey(actor=actor, upload=current)
    job = start_job(
        actor=actor,
        project=upload.project,
        kind=IMPORT,
        title=titles.get(upload.holds) or (f"Import into {corpus.name}" if corpus else f"Import {name}"),
        upload=str(upload.id),
        choices=choices.as_dict(),
        keep_on_failure=keep_on_failure,
    )
    if keep_on_failure:
        Job.objects.filter(id=job.id).update(link=upload.get_absolute_url())
    Upload.objects.filter(id=upload.id).update(job=job, used_at=timezone.now())
    return job


def import_at_once(*, actor: User, upload: Upload, choices: Choices) -> Job:
    """With no preview to come back to, the files are removed however the import ends."""
    try:
        uploads.choose(upload=upload, choices=choices)
        return start_import(actor=actor, upload=upload, keep_on_failure=False)
    except ClinSynthError:
        uploads.remove(upload)
        raise


def import_file(
    *, actor: User, project: Project, path: Path, holds: str = Holds.NOTES, choices: Choices = _GUESSED
) -> Job:
    """Import a file, folder or zip on the server's disk. It is copied first, so the caller may then delete it."""
    upload = uploads.copy_upload(actor=actor, project=project, path=path, holds=Holds(holds))
    return import_at_once(actor=actor, upload=upload, choices=choices)


def default_name(upload: Upload) -> str:
    return (re.sub(r"(\.[A-Za-z][A-Za-z0-9]{1,7})?(\.gz)?$", "", upload.name) or upload.name)[:180]
