"""The one-run audit: canary patients join the training by fair coins, and an attacker guesses which did."""

import math
import random
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.comparison.core.audit_bound import lower_bound
from apps.comparison.core.audit_canaries import attack_for
from apps.comparison.core.canaries.design import MOST_NOTES, NOTES
from apps.comparison.core.options import FEWEST_NOTES
from apps.corpora.core.notes import Note
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.training import train
from apps.taggers.core.settings import SettingError

AUDIT_VERSION = 1
CANARIES, GUESSES, MOST_CANARIES = 1000, 200, 50_000
CLAIMED, CONTROL = "claimed", "control"
ZERO_PROVES_NOTHING = "A bound of 0 proves nothing."


@dataclass(frozen=True, slots=True)
class Audit:
    """The `control` is a second run with no privacy, which shows whether the attack can see anything at all."""

    plan: Plan
    canaries: int = CANARIES
    guesses: int = GUESSES
    control: bool = True
    notes: int = NOTES

    def __post_init__(self) -> None:
        if not self.plan.is_private:
            name = "unit" if self.plan.is_noised else "epsilon"
            raise SettingError("an audit tests a claim, so it takes a finite ε and the patient as the unit", name)
        for name, most in (("canaries", MOST_CANARIES), ("notes", MOST_NOTES)):
            if not FEWEST_NOTES <= getattr(self, name) <= most:
                raise SettingError(f"{name} must be from {FEWEST_NOTES} to {most:,}", name)
        if not 2 <= self.guesses <= self.canaries:
            raise SettingError("there must be at least 2 guesses, and no more than there are canaries", "guesses")

    @property
    def plans(self) -> dict[str, Plan]:
        return {CLAIMED: self.plan, **({CONTROL: replace(self.plan, epsilon=math.inf)} if self.control else {})}

    @property
    def reach(self) -> float:
        """The bound if every guess were right. An audit cannot refute a claim above this."""
        return lower_bound(self.canaries, self.guesses, self.guesses, self.plan.delta)

    @property
    def cautions(self) -> list[str]:
        if self.reach > self.plan.epsilon:
            return []
        return [
            f"With {self.guesses:,} guesses the bound cannot pass {self.reach:.2f}, so this audit cannot refute "
            f"ε = {self.plan.epsilon:g}. To test the mechanism, audit the same settings at a smaller ε, such as 1."
        ]

    def verdict(self, guessing: "Guessing") -> str:
        """Of the run at the claimed ε."""
        right = f"{guessing.right:,} of {self.guesses:,} guesses were right"
        if guessing.bound > self.plan.epsilon:
            return (
                f"{right}, so at 95% confidence ε is at least {guessing.bound:.2f}, above the claimed "
                f"{self.plan.epsilon:g}. Share nothing from this engine until that is explained."
            )
        if guessing.bound:
            return (
                f"{right}, so at 95% confidence ε is at least {guessing.bound:.2f}. That fits the claimed "
                f"{self.plan.epsilon:g}, and does not prove it."
            )
        return f"{right}, which chance could explain. {ZERO_PROVES_NOTHING}"

    def as_dict(self) -> dict[str, Any]:
        sizes = {name: getattr(self, name) for name in ("canaries", "guesses", "control", "notes")}
        return {"version": AUDIT_VERSION, "plan": self.plan.as_dict(), **sizes}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Audit":
        if fields["version"] > AUDIT_VERSION:
            raise ClinSynthError("this audit was made by a newer release of ClinSynth; upgrade")
        return cls(
            Plan.from_dict(fields["plan"]), *(fields[name] for name in ("canaries", "guesses", "control", "notes"))
        )


@dataclass(frozen=True, slots=True)
class Guessing:
    """`included` canaries were trained on, `right` guesses were right, and so ε is at least `bound`."""

    included: int
    right: int
    bound: float


def blindness(audit: Audit, control: Guessing | None) -> list[str]:
    """What the control, or the lack of one, takes away from a low bound."""
    if control is None:
        return ["There is no control without privacy, so nothing shows that this attack can find a leak."]
    if not control.bound:
        return ["The attack found nothing even without privacy, so its bound says nothing of the noise."]
    if control.bound <= audit.plan.epsilon < audit.reach:
        return [
            "Even without privacy the bound stays under the claim, so this audit would not catch missing noise. "
            "Use fewer canaries, and train for more epochs."
        ]
    return []


def run_audit(
    audit: Audit, run: str, real: Sequence[Note], work: Path, seed: int, progress: Progress = unwatched
) -> Guessing:
    """One of `audit.plans`. The seed fixes the canaries and their coins, so that a stopped run can go on from `work`.

    The noise has no seed, and the attack is never shown the coins.
    """
    plan, rng, folder = audit.plans[run], random.Random(f"{seed} {run}"), work / run
    progress("Making canaries")
    attack = attack_for(plan, audit.canaries, real, rng)
    coins = np.array([rng.random() < 0.5 for _ in attack.canaries])
    included = [canary for canary, coin in zip(attack.canaries, coins, strict=True) if coin]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    notes = [*real, *attack.carriers, *included]
    generator = train(plan, notes, folder / "generator", work=folder / "work", progress=progress)
    right = count_right(attack.scores(generator, progress).tolist(), coins.tolist(), audit.guesses)
    shutil.rmtree(folder)
    return Guessing(len(included), right, lower_bound(audit.canaries, audit.guesses, right, plan.delta))


def count_right(scores: Sequence[float], coins: Sequence[bool], guesses: int) -> int:
    """The top scores are guessed in, and as many of the lowest out. Ties go by order, which the coins do not know."""
    order, out = np.argsort(scores, kind="stable"), guesses // 2
    return sum(not coins[at] for at in order[:out]) + sum(coins[at] for at in order[len(order) - guesses + out :])
