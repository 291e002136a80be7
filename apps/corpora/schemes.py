"""A project's label scheme."""

from itertools import chain, cycle, repeat

from django.db import transaction

from apps.accounts.models import User
from apps.base.remembering import once_a_page
from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import BUILTIN_LABELS, Scheme
from apps.corpora.models import Colour, Label
from apps.projects.models import Project
from apps.projects.services import create_project

# Digits first, then letters in the keyboard's order. The editor's own commands use no letter or digit by itself.
LABEL_KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"


@transaction.atomic
def start_project(*, actor: User, name: str, language: str, scheme: str, description: str = "") -> Project:
    """A new project, with its own copy of a built-in scheme."""
    project = create_project(actor=actor, name=name, language=language, description=description)
    looks = zip(cycle(Colour), chain(LABEL_KEYS, repeat("")))
    Label.objects.bulk_create(
        Label(project=project, name=name, kind=kind, title=title, colour=colour, key=key, position=position)
        for position, ((name, kind, title), (colour, key)) in enumerate(
            zip(BUILTIN_LABELS[scheme], looks, strict=False)
        )
    )
    return project


@once_a_page
def scheme_of(project: Project) -> Scheme:
    return Scheme("project", {label.name: Kind(label.kind) for label in project.labels.all()})


def labels_of(project: Project) -> dict[str, Label]:
    return {label.name: label for label in project.labels.all()}
