from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.queries import among
from apps.corpora import consent
from apps.corpora.core.people import loosely
from apps.corpora.identity import patients_called
from apps.corpora.models import Corpus, Note
from apps.projects.models import Project
from apps.releases.making.patients import directory_of
from apps.releases.models import OptOut

ADDED = Action("opt-out.add", "Added patients to the opt-out list")
REMOVED = Action("opt-out.remove", "Took a patient off the opt-out list")


@dataclass(frozen=True, slots=True)
class Added:
    added: int
    unknown: list[str]  # On the list all the same, for when their notes come.


def add_opt_outs(*, actor: User, project: Project, patients: Sequence[str]) -> Added:
    originals = Note.objects.filter(corpus__project=project, corpus__origin=Corpus.Origin.IMPORTED)
    wanted = set(map(loosely, patients))
    likely = patients_called(project, lambda name: loosely(name) in wanted)
    unknown = directory_of(originals.filter(patient__in=among(list(likely)))).possibly(patients).unknown
    with transaction.atomic():
        consent.moment(project)  # First, so that a release which is ending waits, and sees these.
        before = project.opt_outs.count()
        rows = [OptOut(project=project, patient=patient, created_by=actor) for patient in patients]
        OptOut.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
        consent.apply(project)
        added = project.opt_outs.count() - before
        ADDED.record(actor=actor, project=project, patients=added)
    return Added(added, unknown)


@transaction.atomic
def remove_opt_out(*, actor: User, opt_out: OptOut) -> None:
    REMOVED.record(actor=actor, project=opt_out.project, target=opt_out)
    opt_out.delete()
    consent.lift(opt_out.project, opt_out.patient)


def imports_skipped_since(opt_out: OptOut) -> bool:
    """Whether an import has left notes out that may be this patient's. It does not record whose."""
    jobs = opt_out.project.jobs.filter(finished_at__gte=opt_out.created_at)
    return jobs.filter(result__notes_opted_out__gt=0).exists()
