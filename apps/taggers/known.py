"""The patient table and the staff roster as an input of results: the second pass tags what they list."""

from typing import Any

from django.db.models import Count, Max

from apps.base.remembering import once_a_page
from apps.corpora.models import PatientRow, Provenance, StaffRow
from apps.projects.models import Project


@once_a_page
def known_people(project: Project) -> dict[str, Any]:
    """For a provenance's settings. Rows are added and deleted but never edited, so any change shows in these."""
    tables = {"patients": PatientRow.objects.filter(project=project), "staff": StaffRow.objects.filter(project=project)}
    return {"known": {name: rows.aggregate(rows=Count("id"), last=Max("id")) for name, rows in tables.items()}}


def used_known_people(provenance: Provenance) -> bool:
    return any(table["rows"] for table in provenance.settings.get("known", {}).values())


def staleness(provenance: Provenance, version: int, project: Project) -> list[str]:
    reasons = provenance.staleness(version)
    if "known" in provenance.settings and provenance.settings["known"] != known_people(project)["known"]:
        reasons.append("The patient table or the staff roster has changed since.")
    return reasons
