"""What a leak budget would mean for a stored tagger, for the slider and the API."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from apps.base.templatetags.figures import counted, percent
from apps.corpora.core.kinds import Kind
from apps.taggers.core.budget import FEWEST_PATIENTS, BudgetError, CurvePoint, LeakCurve
from apps.taggers.models import Tagger

_HARMS_THE_TEXT = 0.05
UNVERIFIED = (
    "These figures are from the tagger's own gold. On any other notes the budget is unverified until a sample of "
    "them has been audited."
)


@dataclass(frozen=True, slots=True)
class Outlook:
    """`steps` are the budgets at which the threshold changes, from the loosest to the tightest."""

    kept: bool
    explanation: str
    point: CurvePoint | None = None
    patients_with_leak: float | None = None
    steps: list[float] = field(default_factory=list)
    points: list[CurvePoint] = field(default_factory=list)
    caution: str = ""


def curve_of(tagger: Tagger | None, kinds: Collection[Kind] | None = None) -> LeakCurve:
    """The curve of leaks among `kinds`, or among all. Raises `BudgetError`, with the reason, if there is none."""
    if tagger and (curve := tagger.leak_curve):
        return curve.for_kinds(kinds)
    if tagger is None:
        reason = "The built-in rules cannot keep a leak budget, since their leaks were never measured. Train a tagger"
    elif tagger.origin == Tagger.Origin.TRAINED:
        reason = "This tagger cannot keep a leak budget, since it had too little gold, or no folds. Train one"
    elif tagger.origin == Tagger.Origin.COMBINED:
        reason = "Taggers combined after their training cannot keep a leak budget. Train the ensemble engine"
    else:
        reason = "This tagger cannot keep a leak budget, since its leaks were never measured. Make one"
    raise BudgetError(f"{reason} on annotated notes of at least {FEWEST_PATIENTS} patients, or leave the budget empty.")


def outlook(tagger: Tagger | None, max_leak_rate: float | None, kinds: Collection[Kind] | None = None) -> Outlook:
    try:
        curve = curve_of(tagger, kinds)
    except BudgetError as error:
        return Outlook(max_leak_rate is None, str(error))
    steps, points = _steps(curve), list(curve.points)
    try:
        point = points[0] if max_leak_rate is None else curve.point_for(max_leak_rate)
    except BudgetError as error:
        reason = str(error)
        return Outlook(False, f"{reason[0].upper()}{reason[1:]}.", steps=steps, points=points, caution=UNVERIFIED)
    share = point.patients_with_leak / curve.patients
    explanation = (
        f"{'With no budget' if max_leak_rate is None else 'With this budget'}, {percent(point.leak_rate, 2)} of "
        f"identifiers leaked (at most {percent(point.upper_bound, 2)}, with 95% confidence), and "
        f"{percent(point.over_scrub_rate, 2)} of harmless words were tagged. {percent(share)} of patients had a leak: "
        f"{point.patients_with_leak:,} of {counted(curve.patients, 'patient')}, each held out of training."
    )
    if (point.over_scrub_rate or 0) >= _HARMS_THE_TEXT:
        explanation += " So many replaced words would make the notes hard to use: more gold would lower the cost."
    return Outlook(True, explanation, point, share, steps, points, UNVERIFIED)


def _steps(curve: LeakCurve) -> list[float]:
    # Rounded up to a figure that a person can type. Two that round alike lead to one threshold.
    tightest: dict[float, float] = {}
    for budget in sorted({min(math.ceil(point.upper_bound * 10_000) / 10_000, 1) for point in curve.points}):
        with suppress(BudgetError):
            tightest.setdefault(curve.point_for(budget).threshold, budget)
    return sorted(tightest.values(), reverse=True)
