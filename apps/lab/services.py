from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.jobs.models import Job
from apps.jobs.services import start_job
from apps.lab.models import Experiment
from apps.lab.plans import Plan, estimate

DELETED = Action("experiment.delete", "Deleted an experiment")

EXPERIMENT = "experiment"


def start_experiment(*, actor: User, plan: Plan, name: str = "") -> Job:
    estimate(plan)  # Folds that cannot be dealt are refused now, and not by the job.
    corpus = plan.gold.corpus
    design = f"From {plan.training.corpus.name} to {corpus.name}" if plan.training else f"Comparison on {corpus.name}"
    name = (name or design)[:200]
    given = {"name": name, "plan": plan.as_dict()}
    return start_job(actor=actor, project=corpus.project, kind=EXPERIMENT, title=f"Experiment: {name}", **given)


@transaction.atomic
def delete_experiment(*, actor: User, experiment: Experiment) -> None:
    DELETED.record(actor=actor, project=experiment.project, target=experiment)
    experiment.delete()
    experiment.provenance.delete()
