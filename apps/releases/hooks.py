from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.projects.access import MANAGERS, Access
from apps.projects.models import Role
from apps.projects.steps import Step, step
from apps.releases.access import releases_for


@step(order=50, roles=MANAGERS)
def make_a_release(access: Access) -> Step:
    if release := releases_for(access).first():
        detail = f"{release.name}: {counted(release.replaced, 'identifier')} replaced."
        return Step("Make a release", detail, release.get_absolute_url(), "Open", done=True)
    detail = "Replace the identifiers with realistic surrogates, compare with the originals, and download."
    return Step("Make a release", detail, reverse("releases:new", args=[access.project.id]), "Make a release")


@step(order=60, roles=[Role.OFFICER])
def review_the_release(access: Access) -> Step | None:
    if release := releases_for(access).first():
        detail = f"See how {release.name} was made, what its tagger misses, and each note beside its original."
        return Step("Review the newest release", detail, release.get_absolute_url(), "Review")
    return None
