"""The dossiers of synthetic corpora."""

from collections.abc import Sequence
from uuid import UUID

from django.urls import reverse

from apps.budget.balances import balance_of
from apps.budget.core.costs import as_left, as_spent
from apps.comparison import canaries
from apps.comparison.evidence import measures_of_all
from apps.corpora.models import Corpus, Protection
from apps.oversight.core.dossier import SYNTHETIC, Dossier, Item, Link, State
from apps.oversight.core.weighing import state_of
from apps.oversight.evidence import comparing
from apps.oversight.evidence.scene import with_action
from apps.projects.models import Project, Role
from apps.synthesis.models import Generator, Output

_NO_GENERATOR = "These notes were not written by a generator of this project, so nothing is known of their training."
_WARNINGS: dict[str, tuple[str, ...]] = {
    Protection.UNPROTECTED: ("These notes are not private. Guard them like the original notes.",),
    Protection.SEALED: ("These notes come from a sealed run, which was never charged. They cannot leave.",),
}


def dossiers_of(project: Project, corpora: Sequence[Corpus]) -> dict[UUID, Dossier]:
    outputs = Output.objects.filter(corpus__in=corpora).select_related("generator__charge", "generator__project")
    generators = {one.corpus_id: one.generator for one in outputs}
    budget, measures = _budget(project), measures_of_all(corpora)
    planted = canaries.evidence_of_all(list(set(generators.values())))

    def dossier(corpus: Corpus) -> Dossier:
        generator = generators.get(corpus.id)
        if generator:
            own = [_epsilon(generator), budget, *comparing.planted(planted[generator.id], generator)]
        else:
            keys = ("epsilon", "budget", "canaries", "audit")
            own = [Item.of(key, State.MISSING, sentence=_NO_GENERATOR) for key in keys]
        items = (*own, *comparing.compared(measures[corpus.id]))
        return Dossier(SYNTHETIC, items, _WARNINGS.get(corpus.protection, ()))

    return {corpus.id: dossier(corpus) for corpus in corpora}


def _epsilon(generator: Generator) -> Item:
    statement, link = generator.statement, reverse("synthesis:statement", args=[generator.project_id, generator.id])
    again = Link("Train a private generator", reverse("synthesis:new", args=[generator.project_id]))
    if statement is None:
        return Item.of("epsilon", State.MISSING, sentence="The generator has no privacy statement.", action=again)
    if not statement.is_private or statement.epsilon is None:
        return Item.of("epsilon", State.MEASURED, adverse=True, sentence=statement.headline, link=link, action=again)
    sealed = generator.protection == Protection.SEALED
    item = Item.of(
        "epsilon",
        state_of((), statement.warnings),
        value=max(statement.epsilon, generator.charge.spent_epsilon),
        adverse=sealed,
        sentence=f"{statement.headline} A smaller ε is a stronger guarantee.",
        cautions=(*statement.warnings, *(_WARNINGS[Protection.SEALED] if sealed else ())),
        basis=f"Among {statement.patients:,} patients. Accountant: {statement.accountant}.",
        link=link,
    )
    return with_action(item, again)


def _budget(project: Project) -> Item:
    """For whichever of the project's patients has spent most, so it is never more than these patients have left."""
    balance, link = balance_of(project), reverse("budget:ledger", args=[project.id])
    used, cautions = as_spent(balance.used.epsilon), []
    if unprotected := project.charges.filter(protection=Protection.UNPROTECTED).count():
        cautions.append(f"Runs with no guarantee, which no budget covers: {unprotected:,}.")
    if balance.limit is None or balance.left is None:
        action = Link("Set the budget", link, role=Role.OFFICER.value)
        sentence = f"No total is set. The project's private runs add up to ε = {used}."
        return Item.of("budget", State.MISSING, sentence=sentence, cautions=tuple(cautions), link=link, action=action)
    whose = "the patient who has spent most" if balance.limit.by_patient else "all of the project's runs together"
    is_over = not balance.used.fits(balance.limit.total)
    left = "That is past the total." if is_over else f"That leaves ε = {as_left(balance.left.epsilon)}."
    return Item.of(
        "budget",
        State.MEASURED,
        value=balance.left.epsilon,
        adverse=is_over,
        sentence=f"ε = {used} of {as_left(balance.limit.epsilon)} is used, for {whose}. {left}",
        cautions=tuple(cautions),
        basis="From the project's ledger, in which runs add up.",
        link=link,
    )
