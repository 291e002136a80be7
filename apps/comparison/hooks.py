from django.urls import reverse

from apps.comparison.access import comparisons_for
from apps.corpora.models import Corpus
from apps.projects.access import OVERSEERS, Access
from apps.projects.steps import Step, step


@step(order=85, roles=OVERSEERS)
def compare_the_corpora(access: Access) -> Step | None:
    title = "Compare what could be shared"
    if comparison := comparisons_for(access).first():
        detail = f"“{comparison.name}” shows what each corpus is good for, and what it leaks."
        return Step(title, detail, comparison.get_absolute_url(), "Open", done=True)
    if not (access.manages and access.project.corpora.filter(origin=Corpus.Origin.SYNTHETIC).exists()):
        return None
    detail = "Measure what the synthetic notes are good for and what they leak, beside real ones."
    return Step(title, detail, reverse("comparison:new", args=[access.project.id]), "Compare")
