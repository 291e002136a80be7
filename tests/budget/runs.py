"""Runs for the ledger alone, whose jobs no worker ever takes."""

from apps.budget.balances import Payers
from apps.budget.core.costs import Cost
from apps.budget.services import reserve


def payers_of(corpus):
    return Payers(set(corpus.notes.values_list("patient", flat=True)), bool(corpus.notes_without_patient))


def run_on(corpus, epsilon, delta=1e-7, **more):
    project, actor = corpus.project, corpus.created_by
    given = {
        "cost": None if epsilon is None else Cost(epsilon, delta),
        "launch": lambda charge: project.jobs.create(created_by=actor, kind="train", title="A run"),
    }
    return reserve(
        actor=actor, project=project, name="A run", source_name=corpus.name, payers=payers_of(corpus), **given | more
    )
