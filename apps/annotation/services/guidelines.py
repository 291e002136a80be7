"""A project's guidelines, and their history."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db import transaction
from django.http import Http404

from apps.accounts.models import User
from apps.annotation.core.guidelines import Advice, advice_for, general_advice, pieces
from apps.annotation.models import Guidelines
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Label
from apps.projects.models import Project

EDITED = Action("guidelines.edit", "Edited the guidelines")

LONGEST = 20_000


@dataclass(frozen=True, slots=True)
class Section:
    label: Label
    advice: Advice

    @property
    def shown_examples(self) -> list[list[tuple[str, bool]]]:
        return [pieces(example) for example in self.advice.examples]


@dataclass(frozen=True, slots=True)
class Guide:
    """One version as it reads with today's labels. A label that it says nothing about has the shipped advice."""

    number: int
    general: str
    sections: list[Section]
    comment: str = ""
    author: User | None = None
    created_at: datetime | None = None

    @property
    def labels(self) -> dict[str, Advice]:
        return {section.label.name: section.advice for section in self.sections}


def current_number(project: Project) -> int:
    return project.guidelines.values_list("number", flat=True).first() or 0


def guide_of(project: Project, number: int | None = None) -> Guide:
    number = current_number(project) if number is None else number
    row = project.guidelines.filter(number=number).first()
    if row is None and number:
        raise Http404
    stored = {name: Advice(**advice) for name, advice in row.labels.items()} if row else {}
    sections = [
        Section(label, stored.get(label.name) or advice_for(label.name, Kind(label.kind), project.language))
        for label in project.labels.all()
    ]
    if row is None:
        return Guide(0, general_advice(), sections)
    return Guide(number, row.general, sections, row.comment, row.created_by, row.created_at)


def changes_in(guide: Guide, before: Guide) -> list[tuple[str, str, str]]:
    """Each part that differs: its title, and its text before and after."""
    parts = [("General", before.general, guide.general)]
    for old, new in zip(before.sections, guide.sections, strict=True):
        was, now = ("\n".join([one.advice.rule, *one.advice.examples]) for one in (old, new))
        parts.append((new.label.title, was, now))
    return [part for part in parts if part[1] != part[2]]


@transaction.atomic
def edit_guidelines(
    *,
    actor: User,
    project: Project,
    based_on: int,
    general: str | None = None,
    labels: Mapping[str, Advice] | None = None,
    comment: str = "",
) -> Guide:
    """Add a version. What is not given stays as it was."""
    project.take_turn()
    current = guide_of(project)
    if based_on != current.number:
        raise ClinSynthError(
            f"Someone saved version {current.number} while you were editing version {based_on}. Nothing was "
            "overwritten: see what they changed in the history."
        )
    if unknown := sorted((labels or {}).keys() - current.labels.keys()):
        raise ClinSynthError(f"The project has no label {unknown[0]}.")
    general, merged = current.general if general is None else general, {**current.labels, **(labels or {})}
    if (general, merged) == (current.general, current.labels):
        return current
    row = Guidelines.objects.create(
        project=project,
        number=current.number + 1,
        general=general,
        labels={name: asdict(advice) for name, advice in merged.items()},
        comment=comment,
        created_by=actor,
    )
    EDITED.record(actor=actor, project=project, target=row, number=row.number)
    return guide_of(project)
