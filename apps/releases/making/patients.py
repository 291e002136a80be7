"""Who the patients of some notes are, and which of them have opted out."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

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
    """The primary keys of those of these notes' patients who are on the project's list."""
    return _among(project.opt_outs.values_list("patient", flat=True), originals)


def opted_out_since(release: Release) -> frozenset[int]:
    later = release.project.opt_outs.filter(created_at__gte=release.created_at)
    return _among(later.values_list("patient", flat=True), release.originals())


def _among(ids: Iterable[str], originals: QuerySet[Note]) -> frozenset[int]:
    listed = list(ids)
    return directory_of(originals).possibly(listed).patients if listed else frozenset()
