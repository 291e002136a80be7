"""The demo's machine attacks."""

from apps.attacks.models import Attack
from apps.attacks.services import start_linkage, start_parrot
from apps.demo.waiting import completed
from apps.releases.models import Release


def play(release: Release) -> None:
    """Both attacks, by whoever made the release, unless they have been run."""
    done, actor = set(Attack.objects.filter(release=release).values_list("method", flat=True)), release.created_by
    if Attack.Method.PARROT not in done:
        # Fewer iterations than usual, so that the demo is soon ready.
        completed(start_parrot(actor=actor, release=release, settings={"iterations": 20}))
    if Attack.Method.LINKAGE not in done:
        completed(start_linkage(actor=actor, release=release, attributes=["sex", "specialty"], sizes=[0.5, 1]))
