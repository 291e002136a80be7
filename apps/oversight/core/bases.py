"""The legal bases, and what contradicts each. No contradiction does not mean that the basis is met."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.policies import Action, Policy


class Basis(StrEnum):
    SAFE_HARBOR = "safe-harbor"
    EXPERT_DETERMINATION = "expert-determination"
    LIMITED_DATA_SET = "limited-data-set"
    IDENTIFIABLE = "identifiable"

    @property
    def caption(self) -> str:
        return _WORDS[self][0]

    @property
    def meaning(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Basis.SAFE_HARBOR: (
        "Safe Harbor",
        "18 kinds of identifier are removed, dates keep only their year, and ids are random.",
    ),
    Basis.EXPERT_DETERMINATION: (
        "Expert Determination",
        "A qualified person documents that the risk is very small for this recipient. Shifted dates belong here.",
    ),
    Basis.LIMITED_DATA_SET: (
        "Limited data set",
        "Dates, towns and ZIP codes may stay, under a data use agreement. Direct identifiers may not.",
    ),
    Basis.IDENTIFIABLE: (
        "Not de-identified",
        "It leaves as protected health information: with the patients' authorisation, under an IRB's waiver, or for "
        "the hospital's own operations.",
    ),
}

# A place of no stated size may be a street, and a label of no known kind may be anything.
_DIRECT = (
    *(Kind.PATIENT_NAME, Kind.OTHER_NAME, Kind.USERNAME, Kind.STREET, Kind.LOCATION, Kind.PHONE, Kind.EMAIL),
    *(Kind.URL, Kind.IP_ADDRESS, Kind.IDENTIFIER, Kind.OTHER),
)
_HIDDEN = (Action.PLACEHOLDER, Action.MASK)


def _kept(policy: Policy, kinds: Iterable[Kind]) -> str:
    return ", ".join(kind.caption.lower() for kind in kinds if policy.keeps(kind))


def contradictions(basis: Basis, policy: Policy) -> list[str]:
    """Why a release made under this replacement policy cannot leave on this basis."""
    if basis == Basis.SAFE_HARBOR:
        return list(_against_safe_harbor(policy))
    if basis == Basis.LIMITED_DATA_SET and (kept := _kept(policy, _DIRECT)):
        return [f"A limited data set holds no direct identifiers, and this release keeps: {kept}."]
    return []


def _against_safe_harbor(policy: Policy) -> Iterator[str]:
    if policy.actions[Kind.DATE] == Action.SURROGATE:
        yield "Its dates are shifted. Safe Harbor keeps only the year; shifted dates need Expert Determination."
    if policy.keeps(Kind.DATE):
        yield "It keeps full dates, and Safe Harbor keeps only the year."
    if not policy.fold_ages and (policy.actions[Kind.AGE] == Action.KEEP or policy.actions[Kind.DATE] not in _HIDDEN):
        yield "It does not fold ages over 89, and the years of birth that show them, into “90 or older”."
    if policy.keeps(Kind.POSTAL_CODE):
        yield "It keeps whole ZIP codes, and Safe Harbor keeps at most three digits."
    if kept := _kept(policy, (*_DIRECT, Kind.CITY)):
        yield f"It keeps what Safe Harbor removes: {kept}."
    if not policy.random_ids:
        yield "Its ids are derived from the key and the real ids. Safe Harbor needs ids drawn at random."


def doubts(basis: Basis, policy: Policy, *, study_ids: int = 0, meta_fields: int = 0) -> list[str]:
    """What the policy leaves open about the basis, for a person to settle."""
    strict, found = basis == Basis.SAFE_HARBOR, []
    if strict and (kept := _kept(policy, (Kind.CLINICIAN_NAME, Kind.ORGANISATION, Kind.PROFESSION))):
        found.append(f"The release keeps these, which can point to a patient, an employer or a small area: {kept}.")
    if strict and any(policy.actions[kind] == Action.SURROGATE for kind in _DIRECT):
        found.append(
            "Surrogates are drawn from the key and the real value. Whether that makes them codes derived from the "
            "patient, which Safe Harbor forbids, is for you to judge."
        )
    if strict and study_ids:
        found.append(
            "Some patients' ids came from the patient table. ClinSynth cannot tell whether they were derived from "
            "facts about the patient, which Safe Harbor forbids."
        )
    if meta_fields and basis != Basis.IDENTIFIABLE:
        found.append("The release keeps metadata fields as they were. No leak measurement looks inside them.")
    return found
