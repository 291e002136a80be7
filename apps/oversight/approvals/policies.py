"""A project's tiers, and an officer's edits to them."""

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.oversight.core import policy
from apps.oversight.core.policy import Tier
from apps.oversight.models.policies import PolicyChange
from apps.projects.models import Project, Role

CHANGED = Action("tier.change", "Changed the policy for a tier of recipient")


def newest_change(project: Project, key: str) -> PolicyChange | None:
    return project.policy_changes.filter(key=key).select_related("created_by").first()


def tier_of(project: Project, key: str) -> Tier:
    change = newest_change(project, key)
    return change.tier if change else policy.DEFAULT_TIERS[key]


def require_officer(actor: User, project: Project) -> None:
    if not project.people(Role.OFFICER).filter(id=actor.id).exists():
        raise ClinSynthError("Only a privacy officer of this project can do that.")


@transaction.atomic
def change_tier(*, actor: User, project: Project, tier: Tier, reason: str, after: int | None = None) -> PolicyChange:
    """`after` is the number of the tier's edit that the officer began from, and 0 for its default."""
    project.take_turn()
    require_officer(actor, project)
    newest = newest_change(project, tier.key)
    if after is not None and after != (newest.number if newest else 0):
        raise ClinSynthError("Someone has changed this tier since you opened it. Open it again to see how.")
    if not reason.strip():
        raise ClinSynthError("Say why the policy changes.")
    changes = policy.changes(tier_of(project, tier.key), tier)
    if newest and not changes:
        raise ClinSynthError("That is the policy as it stands: nothing was changed.")
    last = project.policy_changes.first()
    change = project.policy_changes.create(
        number=last.number + 1 if last else 1,
        key=tier.key,
        data=tier.as_dict(),
        changes=changes or ["Adopted the defaults as they are."],
        reason=reason.strip(),
        created_by=actor,
    )
    CHANGED.record(actor=actor, project=project, target=change, tier=tier.key, number=change.number)
    return change
