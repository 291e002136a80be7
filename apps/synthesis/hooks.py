from django.urls import reverse

from apps.projects.access import MANAGERS, Access
from apps.projects.steps import Step, step
from apps.synthesis.access import generators_for, sources_for


@step(order=80, roles=MANAGERS)
def make_synthetic_notes(access: Access) -> Step | None:
    title = "Make synthetic notes"
    if generator := generators_for(access).filter(stated__isnull=False).first():
        return Step(title, f"{generator.name} is ready to write.", generator.get_absolute_url(), "Open", done=True)
    if not sources_for(access).exists():
        return None
    detail = "Train a generator with a privacy guarantee for each patient, and have it write any number of notes."
    return Step(title, detail, reverse("synthesis:new", args=[access.project.id]), "Train a generator", optional=True)
