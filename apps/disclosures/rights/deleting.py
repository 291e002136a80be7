"""Deleting a whole project. Its audit trail has no key to it, and stays."""

import time
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.db.models import ProtectedError, QuerySet, RestrictedError
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.consent import moment
from apps.corpora.models import Provenance
from apps.disclosures.models import Deletion
from apps.disclosures.rights import storage
from apps.disclosures.rights.scope import path_to_project, rows_of
from apps.formats.models import Upload
from apps.jobs.kinds import job_kind
from apps.jobs.models import UNFINISHED, Job, State
from apps.jobs.run import Run
from apps.jobs.services import start_job
from apps.notices.services import notify
from apps.oversight.models.requests import agreements_of
from apps.projects.access import OVERSEERS, Access
from apps.projects.models import Project, Role

DELETE = "delete-project"
ASKED = Action("project.ask-deletion", "Asked for the project to be deleted")
WITHDRAWN = Action("project.keep", "Called the project's deletion off")
STARTED = Action("project.start-deletion", "Began to delete the project")
DELETED = Action("project.delete", "Deleted the project")

_ROWS_AT_ONCE = 500


def pending(project: Project) -> Deletion | None:
    return Deletion.objects.filter(id=project.id, started_at=None).select_related("asked_by").first()


def deletions_for(administrator: User) -> QuerySet[Deletion]:
    if not administrator.is_administrator:
        raise PermissionDenied
    return Deletion.objects.exclude(started_at=None).select_related("asked_by", "agreed_by")


def why_not(access: Access) -> str:
    """Empty if this person can take the next step. Once there has been an officer, it takes a manager and one."""
    project, asked = access.project, pending(access.project)
    if live := project.disclosures.live().count():
        return (
            f"Recipients may still hold data under {counted(live, 'disclosure')}, and without the register nobody "
            "could trace or recall it. Record the destruction of each first."
        )
    if asked is None:
        return "" if access.manages else "A manager has to ask for it first."
    if not access.holds({Role.OFFICER}) or asked.asked_by == access.user:
        return "A privacy officer, other than whoever asked, has yet to agree."
    return ""


@transaction.atomic
def delete_project(access: Access, name: str) -> Deletion:
    """Start it, or ask the officers to agree. The caller has asked for the password again."""
    project, user = access.project, access.user
    access.require(OVERSEERS)
    now = moment(project)
    if Deletion.objects.filter(id=project.id).exclude(started_at=None).exists():
        raise ClinSynthError("This project is being deleted.")
    if reason := why_not(access):
        raise ClinSynthError(reason)
    if name.split() != project.name.split():
        raise ClinSynthError("That is not this project's name.")
    if deletion := pending(project):
        deletion.agreed_by = user
    else:
        deletion = Deletion.objects.create(id=project.id, name=project.name, asked_by=user, asked_at=now)
        ASKED.record(actor=user, project=project, target=project)
        if project.is_governed():
            title, url = f"{user.name} asks to delete {project.name}", reverse("disclosures:delete", args=[project.id])
            notify(people=project.people(Role.OFFICER), project=project, title=title, url=url)
            return deletion
    deletion.name, deletion.started_at = project.name, now
    return _start(user, project, deletion)


@transaction.atomic
def call_off(access: Access) -> None:
    access.require(OVERSEERS)
    moment(access.project)
    if not Deletion.objects.filter(id=access.project.id, started_at=None).delete()[0]:
        raise ClinSynthError("Nobody has asked for this project to be deleted.")
    WITHDRAWN.record(actor=access.user, project=access.project, target=access.project)


@transaction.atomic
def try_again(*, actor: User, deletion: Deletion) -> Deletion:
    if not Deletion.objects.filter(id=deletion.id).exclude(error="").update(error=""):
        raise ClinSynthError("Only a deletion that has failed can be tried again.")
    deletion.error = ""
    return _start(actor, Project.objects.get(id=deletion.id), deletion)


def _start(actor: User, project: Project, deletion: Deletion) -> Deletion:
    """With its roles goes everyone's access, at once."""
    deletion.save()
    project.memberships.all().delete()
    project.invitations.update(closed_at=timezone.now())
    _stop(project.jobs.all())
    STARTED.record(actor=actor, project=project, target=project)
    start_job(actor=actor, project=project, kind=DELETE, title="Delete the project")
    return deletion


def _stop(jobs: QuerySet[Job]) -> bool:
    """Whether all have ended. A worker sees the request at its job's next step, unless it has died."""
    now, unfinished = timezone.now(), jobs.filter(state__in=UNFINISHED)
    unfinished.update(cancel_requested=True)
    idle = models.Q(state=State.QUEUED) | models.Q(lease_until__lt=now)
    unfinished.filter(idle).update(state=State.CANCELLED, finished_at=now)
    return not unfinished.exists()


def _close(job: Job) -> None:
    """The job's own row needs the project's, so these two go only once it has ended."""
    with transaction.atomic():
        if job.state != State.SUCCEEDED:
            Deletion.objects.filter(id=job.project_id).update(error=job.error or "The job was stopped.")
        elif Deletion.objects.filter(id=job.project_id, finished_at=None).update(finished_at=timezone.now()):
            DELETED.record(actor=job.created_by, project=job.project, target=job.project)
            DELETED.record(actor=job.created_by, target=job.project)
            Project.objects.filter(id=job.project_id).delete()


@job_kind(DELETE, attempts=5, cancellable=False, alone=True, tidy=_close)
def delete(run: Run) -> None:
    project, others = run.project, run.project.jobs.exclude(id=run.job.id)
    while not _stop(others):
        run.progress("Waiting for the project's other jobs to stop")
        time.sleep(1)
    others.update(tidied=True)
    # Before the rows, which say whose the files are.
    run.progress("Removing files")
    for path in _files_of(project):
        storage.remove(path)
    storage.remove_leftovers(run)
    storage.forget_searches(project)
    _delete_rows(run)
    with run.write():
        Project.objects.filter(id=project.id).update(description="")
    storage.compact(run)
    with run.finish(summary="The project is deleted."):
        pass


def _files_of(project: Project) -> list[Path]:
    home, jobs = Path(settings.HOME), {str(job) for job in project.jobs.values_list("id", flat=True)}
    return [
        *(path for path in (home / "files").glob("*") if path.name[:36] in jobs),
        *(upload.folder for upload in Upload.objects.filter(project=project)),
        *(home / "keys").rglob(f"*{project.id}*"),
        agreements_of(project.id),
    ]


def _delete_rows(run: Run) -> None:
    """The latest model first. One whose rows are still needed by another's waits for the next round."""
    waiting = [model for model in reversed(apps.get_models()) if model is not Project and path_to_project(model)]
    while waiting:
        needed = [model for model in waiting if not _emptied(run, model)]
        if len(needed) == len(waiting):
            raise ClinSynthError(
                f"Something outside the project still needs its {needed[0]._meta.verbose_name_plural}."
            )
        waiting = needed


def _emptied(run: Run, model: type[models.Model]) -> bool:
    rows: QuerySet[Any] = rows_of(model, run.project)
    rows = rows.exclude(id=run.job.id) if model is Job else rows
    keys = [key for key in model._meta.concrete_fields if isinstance(key, models.ForeignKey)]
    # A release's notes are later than their sources, as its versions are.
    by_age = any(key.related_model is model for key in keys) and hasattr(model, "created_at")
    while ids := list(rows.order_by("-created_at" if by_age else "-pk").values_list("pk", flat=True)[:_ROWS_AT_ONCE]):
        run.progress(f"Deleting {model._meta.verbose_name_plural}")
        batch = model._base_manager.filter(pk__in=ids)
        try:
            with run.write():
                # One that was made without a job leads to no project.
                own = [
                    one
                    for key in keys
                    if key.related_model is Provenance
                    for one in batch.values_list(key.name, flat=True)
                ]
                batch.delete()
                Provenance.with_drafts.filter(id__in=own, job=None).delete()
        except (ProtectedError, RestrictedError):
            return False
    return True
