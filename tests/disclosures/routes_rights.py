from uuid import uuid4

from django.utils import timezone

from apps.disclosures.models import Deletion, Erasure
from tests.routes import ADMINISTRATOR, OVERSEERS, route

OFFICER = frozenset({"officer"})


def routes(world):
    team, project, patient, now = world.team, world.project, world.note.patient.uid, timezone.now()
    gone = team.project.patients.create(erased_at=now)
    made = {"job": world.job, "created_by": team.officer, "removed_at": now}
    erasure = Erasure.objects.create(project=team.project, patient=gone, **made).id
    Deletion.objects.create(id=project, name="Ward notes", asked_by=team.manager, asked_at=now)
    deleted = Deletion.objects.create(id=uuid4(), name="Old", asked_by=team.manager, asked_at=now, started_at=now).id
    return [
        route("disclosures:patients", project, get=OVERSEERS, post=OVERSEERS),
        route("disclosures:patient", project, patient, get=OVERSEERS),
        route("disclosures:patient-statement", project, patient, get=OVERSEERS),
        route("disclosures:opt-out", project, patient, post=OVERSEERS),
        route("disclosures:erase", project, patient, get=OFFICER, post=OFFICER),
        route("disclosures:erasure", project, erasure, get=OVERSEERS, post=OFFICER),
        route("disclosures:erasure-statement", project, erasure, get=OVERSEERS),
        route("disclosures:delete", project, get=OVERSEERS, post=OVERSEERS),
        route("disclosures:keep", project, post=OVERSEERS),
        route("disclosures:deleted-projects", get=ADMINISTRATOR),
        route("disclosures:deleted-project", deleted, get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("disclosures:retry-deletion", deleted, post=ADMINISTRATOR),
        route("api:find-patient", project, post=OVERSEERS),
        route("api:patient-holdings", project, patient, get=OVERSEERS),
        route("api:patient-statement", project, patient, get=OVERSEERS),
        route("api:patient-opt-out", project, patient, post=OVERSEERS),
        route("api:patient-erasure", project, patient, get=OFFICER, post=OFFICER),
        route("api:erasures", project, get=OVERSEERS),
        route("api:erasure", project, erasure, get=OVERSEERS, post=OFFICER),
        route("api:erasure-statement", project, erasure, get=OVERSEERS),
        route("api:project-deletion", project, get=OVERSEERS, post=OVERSEERS, delete=OVERSEERS),
        route("api:deleted-projects", get=ADMINISTRATOR),
        route("api:deleted-trail", deleted, get=ADMINISTRATOR, post=ADMINISTRATOR),
        route("api:retry-deletion", deleted, post=ADMINISTRATOR),
    ]
