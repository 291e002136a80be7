"""The bounds to size a sample for, unless a manager asks for others."""

from math import floor

from apps.oversight.approvals.policies import tier_of
from apps.oversight.core.audit_bounds import Figures
from apps.oversight.core.audit_design import Goal
from apps.oversight.core.policy import PARTNER
from apps.projects.models import Project
from apps.releases.models import Release
from apps.taggers.models import Evaluation

# Where nothing has been measured, allow for this much of each bound: a sample sized for no leak fails on its first.
_GUESS = 0.25


def usual_tier(project: Project) -> str:
    """That of the last request for a release, or else the middle one."""
    return project.requests.filter(content="release").values_list("tier", flat=True).first() or PARTNER


def evaluation_for(release: Release) -> Evaluation | None:
    """The latest score of its tagger, as it was set, on patients who were new to it."""
    scored = release.project.evaluations.filter(tagger=release.tagger_id, max_leak_rate=release.max_leak_rate)
    return None if release.layer_id else scored.filter(seen_patients=0).defer("first_leaks").first()


def shares_in(evaluation: Evaluation, more: int = 0) -> tuple[float, float]:
    """Of patients with a leak, and of identifiers that leaked."""
    scores = evaluation.scores
    leaking, leaks = scores["patients_with_leak"]["count"] + more, scores["leaks"] + more
    return leaking / max(scores["patients"], 1), leaks / max(scores["gold_spans"], 1)


def goal_for(project: Project, tier: str, evaluation: Evaluation | None) -> Goal:
    rules = tier_of(project, tier).rules
    patients, rate = (rule.limit if (rule := rules.get(key)) else None for key in ("patients_with_leak", "leak_rate"))
    patients = patients or (1.0 if rate else Goal().patients)
    # One more leak than was seen, since a test set that had none does not promise a release without any.
    if evaluation and is_within(Goal(patients, rate), *(expected := shares_in(evaluation, more=1))):
        return Goal(patients, rate or None, *(floor(share * 10_000) / 10_000 for share in expected))
    return Goal(patients, rate or None, patients * _GUESS, (rate or 0) * _GUESS)


def is_within(goal: Goal, patients: float, leak_rate: float) -> bool:
    return patients < goal.patients and leak_rate < (goal.leak_rate or 1)


def meets(goal: Goal, figures: Figures) -> bool:
    patients, rate = figures.patients.upper, figures.leaks.upper
    if patients is None or patients > goal.patients:
        return False
    return not goal.leak_rate or (rate is not None and rate <= goal.leak_rate)
