from django.urls import reverse

from apps.attacks.access import attacks_for
from apps.projects.access import MANAGERS, Access
from apps.projects.steps import Step, step
from apps.releases.access import releases_for


@step(order=55, roles=MANAGERS)
def attack_the_release(access: Access) -> Step | None:
    if not (release := releases_for(access).first()):
        return None
    title, url = "Attack the release", reverse("attacks:release", args=[access.project.id, release.id])
    if attack := attacks_for(access).filter(release=release).defer("figures").first():
        return Step(title, f"{attack.get_method_display()}: {attack.verdict.caption.lower()}.", url, "Open", done=True)
    detail = "Let machines try to tell its leaks from its surrogates, and to name its patients."
    return Step(title, detail, url, "Attack", optional=True)
