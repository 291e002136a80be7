"""How many steps private tuning takes, and how many patients each one draws. Free of torch."""

import math

from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.plans import Plan

PLAIN_BATCH = 8
_LEVEL_STEPS = 256


def tuning_mechanism(plan: Plan, patients: int) -> Mechanism:
    settings = plan.settings
    # Noise is added once a step, so large batches drown it. The square root leaves more steps too as patients grow.
    batch = settings["batch_patients"] or (round(math.sqrt(patients)) if plan.is_noised else PLAIN_BATCH)
    rate = min(batch / patients, 1.0)
    description = (
        f"DP-SGD on LoRA adapters. A step takes up to {settings['patient_chunks']} of a {plan.unit}'s chunks, "
        f"and clips their summed gradient to a norm of {settings['clip_norm']:g}."
    )
    return Mechanism("adapters", description, rate=rate, steps=max(round(settings["epochs"] / rate), 1))


def learning_rate(largest: float, step: int, steps: int, *, is_noised: bool = False) -> float:
    """Level, then falling over the second half, which averages the noise of the last steps away."""
    if is_noised:
        # Adam's steps are then mostly a random walk, whose length this keeps the same however many they are.
        largest *= min(_LEVEL_STEPS / steps, 16) ** 0.5
    return largest * min((step + 1) / 2, 1, 2 * (steps - step) / steps)


def least_patients(plan: Plan, noise: float) -> int:
    """For tuning to learn more than style. `noise` is that of one Gaussian which spends the whole budget."""
    return int(float(f"{1000 * noise * (len(plan.label_values) or 1):.2g}"))
