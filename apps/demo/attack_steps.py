"""The demo's machine attacks."""

from apps.attacks.models import Attack
from apps.attacks.services import start_linkage, start_parrot
from apps.demo.waiting import completed
from apps.releases.models import Release


def play(release: Release) -> None:
    """Both attacks, by whoever made the release, unless they have been run."""
    done, actor = set(release.attacks.values_list("method", flat=True)), release.created_by
    if Attack.Method.PARROT not in done:
        completed(start_parrot(actor=actor, release=release))
    if Attack.Method.LINKAGE not in done:
        completed(start_linkage(actor=actor, release=release, attributes=["sex", "specialty"], sizes=[0.5, 1]))
