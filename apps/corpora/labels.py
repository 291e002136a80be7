"""Changing a project's label scheme."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Colour, Label, Layer
from apps.corpora.schemes import LABEL_KEYS
from apps.jobs.models import UNFINISHED
from apps.projects.models import Project

ADDED = Action("label.add", "Added a label")
CHANGED = Action("label.change", "Changed a label")
REMOVED = Action("label.remove", "Removed a label")
REORDERED = Action("label.reorder", "Reordered the labels")

MOST_LABELS = 300

Use = Callable[[Project], Iterable[str]]

_USES: list[Use] = []


def label_use(names: Use) -> Use:
    """Register a function that gives the names of the labels that an app's data uses. Apps do so in their `hooks`.

    People are told the function's name as the reason, so name it for what uses the labels: `open_annotations`.
    """
    _USES.append(names)
    return names


@label_use
def spans(project: Project) -> Iterable[str]:
    counts = Layer.objects.filter(corpus__project=project).values_list("label_counts", flat=True)
    return {name for layer in counts for name in layer}


def uses_of_labels(project: Project) -> dict[str, list[str]]:
    """For each label that is in use, what uses it."""
    uses: dict[str, list[str]] = {}
    for names in _USES:
        for name in set(names(project)):
            uses.setdefault(name, []).append(names.__name__.strip("_").replace("_", " "))
    return uses


def free_looks(labels: Sequence[Label]) -> tuple[str, str]:
    """The least used colour, and the first free key if any is left."""
    colours, keys = Counter(label.colour for label in labels), {label.key for label in labels}
    return min(Colour.values, key=colours.__getitem__), next((key for key in LABEL_KEYS if key not in keys), "")


@transaction.atomic
def add_label(
    *, actor: User, project: Project, name: str, kind: str, title: str = "", colour: str = "", key: str | None = None
) -> Label:
    """With no colour, or with `key=None`, it takes a free one."""
    others = _locked_labels(project)
    if len(others) >= MOST_LABELS:
        raise ClinSynthError(f"A scheme holds at most {MOST_LABELS} labels.")
    free_colour, free_key = free_looks(others)
    label = Label(
        project=project,
        name=name,
        title=title,
        kind=kind,
        colour=colour or free_colour,
        key=free_key if key is None else key,
        position=max((other.position for other in others), default=-1) + 1,
    )
    _check_and_save(label, others)
    ADDED.record(actor=actor, project=project, target=label, kind=label.kind)
    return label


@transaction.atomic
def change_label(*, actor: User, label: Label, **changes: Any) -> None:
    """`changes` are among name, title, kind, colour and key."""
    others = [other for other in _locked_labels(label.project) if other.id != label.id]
    label.refresh_from_db()
    changes = {field: value for field, value in changes.items() if value != getattr(label, field)}
    if "name" in changes:
        _require_unused(label, "so its stored name cannot change. Its title can")
    for field, value in changes.items():
        setattr(label, field, value)
    _check_and_save(label, others)
    if changes:
        CHANGED.record(actor=actor, project=label.project, target=label, fields=sorted(changes), kind=label.kind)


@transaction.atomic
def remove_label(*, actor: User, label: Label) -> None:
    if len(_locked_labels(label.project)) == 1:
        raise ClinSynthError("A scheme needs at least one label.")
    _require_unused(label, "so it cannot be removed")
    REMOVED.record(actor=actor, project=label.project, target=label)
    label.delete()


@transaction.atomic
def reorder_labels(*, actor: User, project: Project, order: Sequence[UUID]) -> None:
    labels = {label.id: label for label in _locked_labels(project)}
    if sorted(order) != sorted(labels):
        raise ClinSynthError("The order must name each of the scheme's labels once.")
    for position, label_id in enumerate(order):
        labels[label_id].position = position
    Label.objects.bulk_update(labels.values(), ["position"])
    REORDERED.record(actor=actor, project=project)


@transaction.atomic
def move_label(*, actor: User, label: Label, by: int) -> None:
    order = [other.id for other in _locked_labels(label.project)]
    place = order.index(label.id)
    order.insert(max(place + by, 0), order.pop(place))
    reorder_labels(actor=actor, project=label.project, order=order)


def _locked_labels(project: Project) -> list[Label]:
    project.take_turn()
    return list(Label.objects.filter(project=project))


def _require_unused(label: Label, consequence: str) -> None:
    if users := uses_of_labels(label.project).get(label.name):
        raise ClinSynthError(f"{label.name} is used by {' and '.join(users)}, {consequence}.")
    if label.project.jobs.filter(state__in=UNFINISHED).exists():
        raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the label.")


def _check_and_save(label: Label, others: Sequence[Label]) -> None:
    label.key, label.kind = label.key.lower(), Kind(label.kind).value
    label.title = label.title or label.name.replace("_", " ").capitalize()[:100]
    if not label.name or label.name != label.name.strip() or not label.name.isprintable():
        raise ClinSynthError("A label's name is one line of text, with no space at either end.")
    if label.key and (len(label.key) > 1 or label.key not in LABEL_KEYS):
        raise ClinSynthError("A key is one letter from a to z, or one digit.")
    for other in others:
        if other.name.casefold() == label.name.casefold() or other.name.upper() == label.name.upper():
            raise ClinSynthError(f"The scheme already has a label named {other.name}.")
        if label.key and other.key == label.key:
            raise ClinSynthError(f"The key {label.key} already gives {other.title}.")
    label.save()
