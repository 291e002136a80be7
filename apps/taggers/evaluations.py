"""Lets a higher app add to an evaluation, within its job."""

from collections.abc import Callable

from apps.jobs.run import Run
from apps.taggers.models import Evaluation

FollowUp = Callable[[Run, Evaluation], None]

FOLLOW_UPS: list[FollowUp] = []


def after_evaluation(work: FollowUp) -> FollowUp:
    """Register work on a draft evaluation. What it writes as drafts of the job is published with it."""
    FOLLOW_UPS.append(work)
    return work
