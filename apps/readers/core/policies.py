"""The kinds that a study attacks, and the policy that replaces them."""

from collections.abc import Iterable
from dataclasses import replace

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.policies import Action, Policy

DEFAULT_KINDS = (Kind.PATIENT_NAME, Kind.CLINICIAN_NAME, Kind.DATE, Kind.AGE, Kind.ORGANISATION)


def replacing(policy: Policy, kinds: Iterable[str]) -> Policy:
    """The policy, with surrogates for each of these kinds that it would keep: what is kept cannot leak."""
    kept = [Kind(kind) for kind in kinds if policy.keeps(Kind(kind))]
    if not kept:
        return policy
    title = f"{policy.title}, also replacing: {in_words(kept)}"
    return replace(policy, title=title, actions={**policy.actions, **dict.fromkeys(kept, Action.SURROGATE)})


def in_words(kinds: Iterable[str]) -> str:
    captions = (Kind(kind).caption for kind in kinds)
    return ", ".join(caption if caption[:2].isupper() else caption.lower() for caption in captions)
