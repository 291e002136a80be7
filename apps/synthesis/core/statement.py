"""What a generator guarantees, and what it does not."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from apps.synthesis.core.accounting import Mechanism, accountant_for
from apps.synthesis.core.cohort import Census
from apps.synthesis.core.plans import Plan


@dataclass(frozen=True, slots=True)
class Statement:
    """`epsilon` and `delta` are `None` with no noise. Go by `is_private`: a per-note ε protects no patient."""

    is_private: bool
    unit: str
    epsilon: float | None
    delta: float | None
    accountant: str
    patients: int
    mechanisms: Sequence[Mechanism]
    outside: Sequence[str]
    warnings: Sequence[str]

    @property
    def headline(self) -> str:
        if self.is_private:
            return (
                f"Differentially private for each patient, at ε = {self.epsilon:g} and δ = {self.delta:g}, "
                "however many notes are written."
            )
        cause = (
            "no noise was added" if self.epsilon is None else "the noise hides one note, and a patient may have many"
        )
        return f"Not private: {cause}. Guard the generator and its notes like the original notes."

    def lines(self) -> list[str]:
        """The whole statement as plain text."""
        lines = [self.headline, *self.warnings]
        if self.is_private:
            lines += [f"Unit: one patient, added or removed, among {self.patients:,}. Accountant: {self.accountant}."]
            lines += ["Mechanisms:", *(f"- {describe(each)}" for each in self.mechanisms)]
            lines += ["Outside the guarantee:", *(f"- {each}" for each in self.outside)]
        return lines

    def as_dict(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("outside", "warnings")}
        return {**asdict(self), **lists, "mechanisms": [asdict(each) for each in self.mechanisms]}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Statement":
        lists = {name: tuple(fields[name]) for name in ("outside", "warnings")}
        return cls(**{**fields, **lists, "mechanisms": tuple(Mechanism(**each) for each in fields["mechanisms"])})


def describe(mechanism: Mechanism) -> str:
    figures = [f"Gaussian noise of {mechanism.noise:.3g} times one patient's bound"]
    if mechanism.rate < 1:
        figures.append(f"{mechanism.steps:,} steps that each take a patient with probability {mechanism.rate:.3g}")
    elif mechanism.steps > 1:
        figures.append(f"{mechanism.steps:,} rounds over all patients")
    if mechanism.delta:
        figures.append(f"{mechanism.delta:.3g} of δ for its threshold")
    return f"{mechanism.description} {'; '.join(figures)}."


def state(plan: Plan, census: Census, mechanisms: Sequence[Mechanism]) -> Statement:
    return Statement(
        is_private=plan.is_private,
        unit=plan.unit,
        epsilon=plan.epsilon if plan.is_noised else None,
        delta=plan.delta if plan.is_noised else None,
        accountant=accountant_for(mechanisms) if plan.is_noised else "none",
        patients=census.patients,
        mechanisms=tuple(mechanisms),
        outside=_outside(plan, census),
        warnings=guarantee_warnings(plan, census),
    )


def guarantee_warnings(plan: Plan, census: Census) -> tuple[str, ...]:
    if not plan.is_private:
        return ()
    found = []
    if census.notes_without_patient:
        found.append(
            "There are notes with no patient id, and each counts as its own patient. "
            "A person with several of them is not protected at the stated ε."
        )
    if plan.delta * census.patients >= 1:
        found.append("δ is at least one over the number of patients, which allows a patient to be exposed outright.")
    return tuple(found)


def _outside(plan: Plan, census: Census) -> tuple[str, ...]:
    found = ["The number of patients, and whether any note lacks a patient id, which are treated as public."]
    if plan.label_field:
        found.append(f"The list of values of {plan.label_field}, which is public.")
    if model := plan.settings.get("base_model"):
        found.append(f"Whatever the base model {model} and its tokenizer already knew.")
    if census.public_characters:
        found.append("The notes that were given as public. They get no protection, and may be repeated.")
    return (
        *found,
        "What many patients' notes share, such as a clinician's name, and what a note says of another patient.",
        "Choosing settings or a generator by comparing with the real notes, and filtering the output against them.",
        "Rounding in floating-point arithmetic, and how long the training took.",
        "Other runs on the same patients: their ε and δ add to these.",
    )
