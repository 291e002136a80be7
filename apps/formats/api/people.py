from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.consent import Refusals
from apps.corpora.models import PatientRow, StaffRow
from apps.corpora.people import coverage
from apps.exports.services import Content, Export, fetch_if_governed
from apps.formats import rosters
from apps.formats.importing.people import remove_table
from apps.formats.models import Holds
from apps.projects.api_base import ProjectAPIView


class PatientSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="What the notes give as their patient.")
    names = serializers.ListField(child=serializers.CharField())
    record_numbers = serializers.ListField(child=serializers.CharField())
    birth_date = serializers.DateField(allow_null=True)
    attributes = serializers.DictField(child=serializers.CharField())
    study_id = serializers.CharField(allow_null=True)
    shift_days = serializers.IntegerField(allow_null=True)


class StaffSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(allow_null=True)
    name = serializers.CharField()
    attributes = serializers.DictField(child=serializers.CharField())


class CoverageSerializer(serializers.Serializer[Any]):
    patients_with_notes = serializers.IntegerField()
    listed = serializers.IntegerField(help_text="How many of them the patient table lists.")


class Patients(ProjectAPIView[PatientRow]):
    serializer_class = PatientSerializer

    @extend_schema(responses=PatientSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The patient table. To add to it, import a file with `holds` set to `patients`.

        Once the project has had a privacy officer this is a disclosure, and leaves out those who have opted out.
        """
        project, rows = self.access.project, rosters.patients_for(self.access)
        fetch_if_governed(Export(self.access, Content.CROSSWALK, project))
        if project.is_governed():
            rows = rows.exclude(patient__in=list(Refusals(project).patients))
        records = rosters.shown_patients(self.access, self.paginate_queryset(rows) or ())
        return self.get_paginated_response(PatientSerializer(records, many=True).data)

    def delete(self, request: Request, **_: Any) -> Response:
        """Remove the whole table. The notes stay."""
        remove_table(actor=self.access.user, project=self.access.project, holds=Holds.PATIENTS)
        return Response(status=204)


class Coverage(ProjectAPIView[PatientRow]):
    serializer_class = CoverageSerializer

    def get(self, request: Request, **_: Any) -> Response:
        """How many of the notes' patients the patient table lists."""
        listed, patients = coverage(self.access.project)
        return Response({"patients_with_notes": patients, "listed": listed})


class Staff(ProjectAPIView[StaffRow]):
    serializer_class = StaffSerializer

    @extend_schema(responses=StaffSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The staff roster, one row a name. To add to it, import a file with `holds` set to `staff`."""
        records = rosters.shown_staff(self.access, self.paginate_queryset(rosters.staff_for(self.access)) or ())
        return self.get_paginated_response(StaffSerializer(records, many=True).data)

    def delete(self, request: Request, **_: Any) -> Response:
        """Remove the whole roster."""
        remove_table(actor=self.access.user, project=self.access.project, holds=Holds.STAFF)
        return Response(status=204)
