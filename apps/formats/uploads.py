"""An upload's life: received, given settings, and removed."""

import os
import shutil
import time
import uuid
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError, InputError
from apps.formats.choices import Choices
from apps.formats.models import Upload, uploads_folder
from apps.formats.receiving import Receiver, free_path, make_folder, safe_path
from apps.jobs.models import UNFINISHED
from apps.jobs.services import cancel_job
from apps.projects.access import MANAGERS, Access
from apps.projects.models import Project

RECEIVED = Action("upload.receive", "Uploaded files")
DISCARDED = Action("upload.discard", "Discarded an upload")
EXPIRED = Action("upload.expire", "An abandoned upload was removed")

LIFETIME = timedelta(hours=24)


def uploads_for(access: Access) -> QuerySet[Upload]:
    """A person's own: a colleague's file may hold spans on which they are to stay blind."""
    access.require(MANAGERS)
    return access.project.uploads.filter(created_by=access.user).select_related("job", "survey_job")


def keep_upload(*, actor: User, project: Project, receiver: Receiver, holds: str, is_whole: bool = True) -> Upload:
    receiver.require_files()
    first, count = receiver.paths[0], len(receiver.paths)
    is_one_thing = all(path.parts[0] == first.parts[0] for path in receiver.paths)
    name = first.parts[0] if is_one_thing else ""
    upload = Upload(id=receiver.id, holds=holds, name=name, file_count=count, size=receiver.size, is_whole=is_whole)
    _register(actor, project, upload)
    receiver.kept = True
    return upload


def add_files(*, actor: User, upload: Upload, receiver: Receiver, is_whole: bool) -> None:
    """A further part of a folder that has too many files for one request."""
    receiver.require_files()
    if upload.is_whole:
        raise ClinSynthError("This upload is complete, and takes no more files.")
    for path in receiver.paths:
        target = upload.folder / free_path(upload.folder, path)
        make_folder(target.parent)
        (receiver.folder / path).rename(target)
    upload.file_count += len(receiver.paths)
    upload.size += receiver.size
    upload.is_whole, upload.used_at = is_whole, timezone.now()
    with transaction.atomic():
        upload.save(update_fields=["file_count", "size", "is_whole", "used_at"])
        RECEIVED.record(
            actor=actor, project=upload.project, target=upload, files=len(receiver.paths), bytes=receiver.size
        )


def copy_upload(*, actor: User, project: Project, path: Path, holds: str) -> Upload:
    """An upload from a file or a folder on the server's own disk."""
    if not path.exists():
        raise InputError("no such file or folder", path)
    upload = Upload(id=uuid.uuid4(), holds=holds, name=safe_path(path.resolve().name).name, file_count=0, size=0)
    make_folder(upload.folder)
    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, upload.folder / upload.name)
    for folder, _, names in os.walk(upload.folder):
        Path(folder).chmod(0o700)
        upload.file_count += len(names)
        upload.size += sum(Path(folder, name).stat().st_size for name in names)
    _register(actor, project, upload)
    return upload


def choose(*, upload: Upload, choices: Choices) -> None:
    require_ready(upload)
    upload.stored_choices, upload.used_at = choices.as_dict(), timezone.now()
    Upload.objects.filter(id=upload.id).update(stored_choices=upload.stored_choices, used_at=upload.used_at)


def mark_used(upload: Upload) -> None:
    Upload.objects.filter(id=upload.id).update(used_at=timezone.now())


def require_ready(upload: Upload) -> None:
    if not upload.is_whole:
        raise ClinSynthError("Not all of this upload's files arrived. Discard it, and send them again.")
    if upload.is_importing:
        raise ClinSynthError("This upload is being imported.")


def stop_survey(*, actor: User, upload: Upload) -> None:
    if upload.survey_job and not upload.survey_job.is_finished:
        with suppress(ClinSynthError):  # It has ended in the meantime.
            cancel_job(actor=actor, job=upload.survey_job)


@transaction.atomic
def discard_upload(*, actor: User, upload: Upload) -> None:
    if upload.is_importing:
        raise ClinSynthError("This upload is being imported. Cancel the job to stop that.")
    stop_survey(actor=actor, upload=upload)
    DISCARDED.record(actor=actor, project=upload.project, target=upload)
    remove(upload)


@transaction.atomic
def remove(upload: Upload) -> None:
    Upload.objects.filter(id=upload.id).delete()
    upload.project.jobs.filter(link=upload.get_absolute_url()).update(link="")  # A failed one leads to the preview.
    transaction.on_commit(partial(shutil.rmtree, upload.folder, ignore_errors=True))


def remove_abandoned() -> None:
    """Remove uploads that nobody has used for `LIFETIME`, and files that a crash left without their record."""
    abandoned = Upload.objects.filter(used_at__lt=timezone.now() - LIFETIME).exclude(job__state__in=UNFINISHED)
    for upload in abandoned.select_related("project"):
        with transaction.atomic():
            if abandoned.filter(id=upload.id).exists():
                EXPIRED.record(actor=None, project=upload.project, target=upload)
                remove(upload)
    known = {str(each) for each in Upload.objects.values_list("id", flat=True)}
    for folder in uploads_folder().glob("*"):
        with suppress(FileNotFoundError):
            if folder.name not in known and time.time() - folder.stat().st_mtime > LIFETIME.total_seconds():
                shutil.rmtree(folder, ignore_errors=True)


@transaction.atomic
def _register(actor: User, project: Project, upload: Upload) -> None:
    upload.project, upload.created_by = project, actor
    upload.name = upload.name or f"Files of {timezone.localdate():%Y-%m-%d}"
    upload.save(force_insert=True)
    RECEIVED.record(actor=actor, project=project, target=upload, files=upload.file_count, bytes=upload.size)
