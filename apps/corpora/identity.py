"""Finding patients by an id or a record number, and finding every note that is about them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast, Length

from apps.base.queries import among
from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import loosely
from apps.corpora.models import Corpus, Entry, Note, PatientRow
from apps.corpora.schemes import scheme_of
from apps.projects.models import Project

Thing = TypeVar("Thing")

# A text that more patients of one corpus have is a template's, and one that is shorter may be the same by chance.
MOST_WITH_ONE_TEXT = 3
SHORTEST_TELLING_TEXT = 200
_POINT_AT_A_PERSON = frozenset({Kind.PATIENT_NAME, Kind.IDENTIFIER})


def in_parts(things: Iterable[Thing], size: int = 500) -> Iterator[list[Thing]]:
    """Lists that are short enough to go into a query."""
    remaining = iter(things)
    while part := list(islice(remaining, size)):
        yield part


def originals_of(project: Project) -> QuerySet[Note]:
    """With drafts, since an import that is still running may hold the patient too."""
    notes: QuerySet[Note] = Note.with_drafts.filter(erased_at=None)
    return notes.filter(corpus__project=project, corpus__origin=Corpus.Origin.IMPORTED)


def names_by_patient(project: Project, digits: str = "") -> dict[int, list[str]]:
    """What each patient goes by: their id, and then their record numbers. Those without `digits` may be left out.

    A note with no patient is its own, and goes by its own id. The patient table may list it under that.
    """
    named = project.patients.filter(erased_at=None).exclude(external_id=None)
    rows = PatientRow.with_drafts.filter(project=project)
    unnamed = originals_of(project).filter(patient__in=project.patients.filter(external_id=None))
    if digits:
        numbered = rows.alias(written=Cast("record_numbers", TextField())).filter(written__contains=digits)
        listed_ids = list(numbered.values_list("patient", flat=True))
        has_digits = Q(external_id__contains=digits)
        ids = among([*named.filter(has_digits).values_list("id", flat=True), *listed_ids])
        named, rows = named.filter(id__in=ids), rows.filter(patient__in=ids)
        unnamed = unnamed.filter(has_digits | Q(external_id__in=named.values("external_id")))
    names = {patient: [name or ""] for patient, name in named.values_list("id", "external_id")}
    for patient, numbers in rows.values_list("patient", "record_numbers"):
        if patient in names:
            names[patient] += numbers
    listed = {own[0]: own for own in names.values() if len(own) > 1}
    return names | {
        patient: listed.get(name, [name]) for patient, name in unnamed.values_list("patient", "external_id")
    }


def patients_going_by(project: Project, identifier: str) -> dict[int, list[str]]:
    """Compared loosely, which leaves digits as they are: so the database can pick the few names to compare."""
    wanted = loosely(identifier)
    names = names_by_patient(project, max(re.findall("[0-9]+", wanted), key=len, default=""))
    return {patient: own for patient, own in names.items() if wanted in map(loosely, own)}


def patients_called(project: Project, is_wanted: Callable[[str], bool]) -> dict[int, list[str]]:
    return {patient: own for patient, own in names_by_patient(project).items() if any(map(is_wanted, own))}


def notes_about(project: Project, patients: Collection[int]) -> set[int]:
    """The primary keys of their notes, of copies that are filed under someone else or nobody, and of their releases."""
    found: set[int] = set()
    for part in in_parts(patients):
        found.update(Note.with_drafts.filter(patient__in=part, erased_at=None).values_list("id", flat=True))
        copies = copies_of(project, part)
        found.update(copies)
        for some in in_parts(copies):
            found.update(Note.with_drafts.filter(source__in=some, erased_at=None).values_list("id", flat=True))
    return found


def copies_of(project: Project, patients: Collection[int]) -> list[int]:
    """Other imported notes with the very text of one of theirs, unless that is only wording which patients share.

    Their released notes count too, since a release may have been imported again.
    """
    own = Note.with_drafts.filter(patient__in=patients, erased_at=None)
    twins = originals_of(project).filter(digest__in=own.values("digest")).exclude(patient__in=patients)
    if not twins.exists():
        return []
    telling = telling_texts(project, own.filter(digest__in=twins.values("digest")))
    homes = set(own.values_list("digest", "corpus"))
    return [
        note
        for part in in_parts(telling)
        for note, digest, corpus in twins.filter(digest__in=part).values_list("id", "digest", "corpus")
        # Within one corpus, two patients may well have the same long text from a template.
        if telling[digest] or (digest, corpus) not in homes
    ]


def telling_texts(project: Project, notes: QuerySet[Note]) -> dict[str, bool]:
    """The digests of those texts that can only be one person's, each with whether a layer marks a name or id in it."""
    alike = originals_of(project).filter(digest__in=notes.values("digest"))
    holders: Counter[str] = Counter()
    for digest, _, count in alike.values_list("digest", "corpus").annotate(Count("patient", distinct=True)).order_by():
        holders[digest] = max(holders[digest], count)
    scheme, marked = scheme_of(project), defaultdict[str, bool](bool)
    for digest, labels in Entry.objects.filter(note__in=alike).values_list("note__digest", "labels").distinct():
        marked[digest] |= any(scheme.kind_of(label) in _POINT_AT_A_PERSON for label in labels.split("\n") if label)
    return {
        digest: marked[digest]
        for digest, length in notes.values_list("digest", Length("text"))
        if holders[digest] <= MOST_WITH_ONE_TEXT and (marked[digest] or length >= SHORTEST_TELLING_TEXT)
    }
