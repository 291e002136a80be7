from collections.abc import Iterable

from apps.corpora.consent import listing
from apps.projects.access import Access
from apps.projects.models import Project, Role
from apps.projects.steps import Step, step
from apps.releases.access import releases_for


@listing
def opt_outs(project: Project) -> Iterable[str]:
    return project.opt_outs.values_list("patient", flat=True)


@step(order=60, roles=[Role.OFFICER])
def review_the_release(access: Access) -> Step | None:
    if release := releases_for(access).first():
        detail = f"See how {release.name} was made, what its tagger misses, and each note beside its original."
        return Step("Review the newest release", detail, release.get_absolute_url(), "Review")
    return None
