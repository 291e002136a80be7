"""The demo's audit sample. A script stands in for its annotator, and the sample's batch says so."""

from django.db import transaction

from apps.accounts.models import User
from apps.annotation.services import queue
from apps.demo.annotation_steps import BY_A_SCRIPT, Truth, finish_with
from apps.oversight.core.audit_design import Goal
from apps.oversight.models import AuditSample
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import Wish, shape_of
from apps.projects.access import MEMBERS, access_to
from apps.releases.models import Release

PATIENTS = 10


@transaction.atomic
def play(release: Release, truth: Truth) -> AuditSample:
    """All at once or not at all, since a sample that is left unfinished would leave the release with no bound."""
    if made := release.project.audit_samples.filter(release=release).first():
        return made
    annotator = User.objects.get(username="annotator2")
    wish = Wish(Goal(), cap=max(shape_of(release.corpus).frame.sizes), patients=PATIENTS)
    sample = draw_sample(actor=release.created_by, release=release, wish=wish, annotators=[annotator])
    sample.batch.name = f"{sample.name} (annotated {BY_A_SCRIPT})"
    sample.batch.save(update_fields=["name"])
    access = access_to(annotator, release.project_id, MEMBERS)
    while assignment := queue.next_assignment(access, sample.batch):
        finish_with(access, assignment, truth.get(assignment.item.note.external_id, ()))
    sample.refresh_from_db()
    return sample
