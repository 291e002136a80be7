"""Showing the patient table and the staff roster to those who may see them, with the record that they did."""

from collections.abc import Iterable

from django.db.models import QuerySet

from apps.audit.actions import Action
from apps.corpora import people
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.models import PatientRow, StaffRow
from apps.projects.access import OVERSEERS, Access

PATIENTS_LISTED = Action("patients.list", "Saw rows of the patient table")
STAFF_LISTED = Action("staff.list", "Saw rows of the staff roster")


def patients_for(access: Access) -> QuerySet[PatientRow]:
    access.require(OVERSEERS)
    return people.patient_table(access.project)


def staff_for(access: Access) -> QuerySet[StaffRow]:
    access.require(OVERSEERS)
    return people.staff_roster(access.project)


def shown_patients(access: Access, rows: Iterable[PatientRow]) -> list[PatientRecord]:
    rows = list(rows)
    if rows:
        PATIENTS_LISTED.record(actor=access.user, project=access.project, patients=[row.patient.uid for row in rows])
    return [row.as_core() for row in rows]


def shown_staff(access: Access, rows: Iterable[StaffRow]) -> list[StaffRecord]:
    records = [row.as_core() for row in rows]
    if records:
        STAFF_LISTED.record(actor=access.user, project=access.project, rows=len(records))
    return records
