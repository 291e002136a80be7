"""Leaving out the patients who have opted out or been erased.

Their notes carry `withheld_at`, which `apply` works out from the lists. All later work reads notes through `willing`.
"""

import hmac
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from apps.base.core.site_keys import site_key
from apps.corpora.core.people import loosely
from apps.corpora.identity import in_parts, notes_about, originals_of, patients_called, patients_going_by, telling_texts
from apps.corpora.models import Note, Tombstone
from apps.projects.models import Project

Row = TypeVar("Row", bound=models.Model)
Listing = Callable[[Project], Iterable[str]]

_LISTINGS: list[Listing] = []


def willing(rows: QuerySet[Row], note: str = "") -> QuerySet[Row]:
    """The notes that work may use; or, of other rows, those whose field `note` leads to such a note."""
    return rows.filter(**{f"{note}__withheld_at__isnull".removeprefix("__"): True})


def withheld(rows: QuerySet[Row], note: str = "") -> QuerySet[Row]:
    """The opposite of `willing`. `Note.objects` hides erased notes: start from `Note.with_drafts` to count them."""
    return rows.filter(**{f"{note}__withheld_at__isnull".removeprefix("__"): False})


def listing(names: Listing) -> Listing:
    """Register a source of the ids and record numbers of a project's patients who have opted out."""
    _LISTINGS.append(names)
    return names


def name_digest(project: Project, name: str, *, exact: bool = False) -> str:
    """Keyed, so that it confirms no guess at an id to someone who has only the database."""
    message = f"{project.id} exact {name}" if exact else f"{project.id} loose {loosely(name)}"
    return hmac.digest(site_key(settings.HOME, "digest"), message.encode(errors="surrogatepass"), "sha256").hex()


class Refusals:
    """Who has opted out of a project or been erased from it, as the lists stand."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._listed = {loosely(name) for names in _LISTINGS for name in names(project)}
        self._tombstones = set(Tombstone.objects.filter(project=project).values_list("digest", flat=True))

    def __bool__(self) -> bool:
        return bool(self._listed or self._tombstones)

    @property
    def lists_anyone(self) -> bool:
        return bool(self._listed)

    def is_erased(self, name: str) -> bool:
        digests = (name_digest(self._project, name, exact=exact) for exact in (False, True))
        return bool(self._tombstones) and not self._tombstones.isdisjoint(digests)

    def has_name(self, name: str) -> bool:
        return loosely(name) in self._listed or self.is_erased(name)

    @cached_property
    def named(self) -> dict[int, list[str]]:
        """Those who go by a name on the lists, with all that they go by."""
        return patients_called(self._project, self.has_name) if self else {}

    @cached_property
    def unlinked(self) -> dict[int, list[str]]:
        """Those who are still left out, though the row that linked them to a listed record number has gone."""
        if not self.lists_anyone:
            return {}
        originals = originals_of(self._project)
        has_others = Exists(willing(originals).filter(patient=OuterRef("patient")))
        notes = withheld(originals).filter(~has_others).exclude(patient__external_id=None)
        rows = [one for one in notes.values_list("id", "patient", "patient__external_id") if one[1] not in self.named]
        copies = notes_about(self._project, self.named) if rows else set()
        return {patient: [name or ""] for note, patient, name in rows if note not in copies}

    @cached_property
    def patients(self) -> dict[int, list[str]]:
        return self.named | self.unlinked

    @cached_property
    def _ids(self) -> set[str]:
        return {names[0] for names in self.patients.values()}

    @cached_property
    def _texts(self) -> set[str]:
        return set(telling_texts(self._project, withheld(originals_of(self._project)))) | self._tombstones

    def has_note(self, name: str, digest: str) -> bool:
        """For a note that is yet to be stored. `name` is its patient's id, or else its own."""
        return self.has_name(name) or name in self._ids or digest in self._texts


def apply(project: Project) -> None:
    """Withhold the notes of everyone on the lists."""
    if not (refusals := Refusals(project)):
        return
    wanted = notes_about(project, refusals.named)
    with transaction.atomic():
        now = moment(project)
        for part in in_parts(wanted - _marked(project)):
            Note.with_drafts.filter(id__in=part, erased_at=None).update(withheld_at=now)


@transaction.atomic
def lift(project: Project, name: str) -> None:
    """Give back the notes of whoever goes by a name that has left the lists, unless the lists still have them.

    Nobody else's, while anyone is listed: the row that linked a listed record number to its patient may have gone.
    """
    moment(project)  # First, so that an opt-out that is being added is seen.
    refusals, freed = Refusals(project), _marked(project)
    if refusals.lists_anyone:
        freed &= notes_about(project, patients_going_by(project, name))
    for part in in_parts(freed - notes_about(project, refusals.named)):
        Note.with_drafts.filter(id__in=part).update(withheld_at=None)


def _marked(project: Project) -> set[int]:
    notes = Note.with_drafts.filter(corpus__project=project, erased_at=None)
    return set(withheld(notes).values_list("id", flat=True))


@transaction.atomic
def moment(project: Project) -> datetime:
    """A time by which every note with an earlier `withheld_at` is seen to have it."""
    project.take_turn()
    return timezone.now()
