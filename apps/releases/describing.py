"""Policies and released ids, in words."""

from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.releases.models import Release
from apps.surrogates.core.policies import REPEATS, Action, Policy

ACTIONS = {
    Action.SURROGATE: "A realistic stand-in. Dates are shifted.",
    Action.PLACEHOLDER: "The kind in brackets, as in [DATE].",
    Action.MASK: "A star for each letter and digit.",
    Action.GENERALISE: "A coarser value, such as a date's year or a ZIP code's first three digits.",
    Action.KEEP: "Left as it is, and no leak.",
}
DATE_ORDER_TITLES = {
    "auto": "As the language and the patient's other dates suggest",
    "day-first": "Day first: 3/4 is 3 April",
    "month-first": "Month first: 3/4 is March 4",
}


def options_of(policy: Policy) -> dict[str, str]:
    """Everything but the actions."""
    return {
        "Repeated mentions": REPEATS[policy.repeats].title,
        "Jitter of ages": f"Up to {counted(policy.jitter_years, 'year')}" if policy.jitter_years else "None",
        "Ages over 89": "Folded" if policy.fold_ages else "As other ages",
        "Day and month": policy.date_order.replace("auto", "automatic").replace("-", " ").capitalize(),
        "Released ids": "Random" if policy.random_ids else "From the key",
    }


def policy_facts(policy: Policy) -> dict[str, str]:
    kinds = {action: [kind.caption for kind in Kind if policy.actions[kind] == action] for action in Action}
    return {**{action.capitalize(): ", ".join(own) for action, own in kinds.items() if own}, **options_of(policy)}


def id_sentences(release: Release) -> list[str]:
    """Where the released ids and shifts come from, and what that means under HIPAA."""
    tally = release.selection
    found = {
        "Ids were drawn at random, and are kept in a confidential crosswalk for later versions and deliveries.": (
            release.rules.random_ids
        ),
        "Ids are derived from the key. Under HIPAA they need Expert Determination; Safe Harbor needs random ones.": (
            not release.rules.random_ids
        ),
        f"The patient table gave the study id of {counted(tally['study_ids'], 'patient')}. Safe Harbor allows those "
        "only if they were not derived from facts about the patient.": tally["study_ids"],
        f"The patient table or the notes gave the shift of {counted(tally['given_shifts'], 'patient')}.": (
            tally["given_shifts"]
        ),
    }
    return [sentence for sentence, holds in found.items() if holds]
