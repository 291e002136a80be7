"""The presets, and a project's own policies."""

from dataclasses import replace

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.projects.models import Project
from apps.releases.models import OwnPolicy
from apps.surrogates.core.policies import PRESETS, Policy

SAVED = Action("policy.save", "Saved a replacement policy")
DELETED = Action("policy.delete", "Deleted a replacement policy")


def policies_of(project: Project) -> dict[str, Policy]:
    """By name. The name of a project's own is its id."""
    return {**PRESETS, **{str(own.id): own.rules for own in project.policies.all()}}


@transaction.atomic
def save_policy(*, actor: User, project: Project, policy: Policy, own: OwnPolicy | None = None) -> OwnPolicy:
    """Add a policy, or change `own`. Releases keep the policy as it was."""
    own = own or OwnPolicy(project=project)
    # A release shows its policy's title, so one that passed for a preset would mislead its reviewer.
    others = [other.title.casefold() for name, other in policies_of(project).items() if name != str(own.id)]
    if policy.title.casefold() in (*others, *PRESETS):
        raise ClinSynthError("Another policy has that title.")
    own.title, own.data = policy.title, replace(policy, name=str(own.id)).as_dict()
    own.save()
    SAVED.record(actor=actor, project=project, target=own)
    return own


@transaction.atomic
def delete_policy(*, actor: User, own: OwnPolicy) -> None:
    DELETED.record(actor=actor, project=own.project, target=own)
    own.delete()
