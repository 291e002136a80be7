"""Who the patients of some notes are, and which of them have opted out."""

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from apps.corpora.consent import withheld
from apps.corpora.models import Note
from apps.corpora.people import patient_records
from apps.projects.models import Project
from apps.releases.core.patient_lists import Directory
from apps.releases.models import Release


def directory_of(originals: QuerySet[Note]) -> Directory:
    """A note with no patient is its own patient, and goes by its own id."""
    named = originals.annotate(name=Coalesce("patient_ref", "external_id")).values_list("patient_id", "name")
    names = dict(named.order_by().distinct())
    records = patient_records(names)
    return Directory(
        {one: [name, *(records[one].record_numbers if one in records else ())] for one, name in names.items()}
    )


def opted_out(project: Project, originals: QuerySet[Note]) -> frozenset[int]:
    """The primary keys of those of these notes' patients who have opted out."""
    return frozenset(withheld(Note.with_drafts.filter(id__in=originals.values("id"))).values_list("patient", flat=True))


def opted_out_since(release: Release) -> frozenset[int]:
    """Those who have been erased too. A release never takes anyone who had opted out before it."""
    return frozenset(withheld(Note.with_drafts.filter(corpus=release.corpus_id)).values_list("patient", flat=True))
