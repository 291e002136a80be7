from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.confirming import confirm_password
from apps.disclosures.models import Erasure
from apps.disclosures.rights import erasing, persons
from apps.disclosures.rights.holdings import Holdings, Kind, holdings_of
from apps.disclosures.rights.statement import send_statement
from apps.exports.api import A_FILE, DownloadView
from apps.jobs.api import JobSerializer, accepted
from apps.projects.access import OVERSEERS, Roles
from apps.projects.api_base import ProjectAPIView
from apps.releases.api.standing import OwnPasswordSerializer
from apps.releases.core.patient_lists import LONGEST_ID


class PatientSearchSerializer(serializers.Serializer[Any]):
    identifier = serializers.CharField(max_length=LONGEST_ID, help_text="A patient's id or record number.")


class FoundPatientSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="patient.uid")
    ids = serializers.ListField(child=serializers.CharField(), help_text="As imported: their own, then their copies'.")
    record_numbers = serializers.ListField(child=serializers.CharField())
    name = serializers.CharField()
    opted_out = serializers.BooleanField(source="has_opted_out")


class HoldingSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    id = serializers.UUIDField()
    name = serializers.CharField()
    made_at = serializers.DateTimeField()
    detail = serializers.CharField()
    notes = serializers.IntegerField(allow_null=True, help_text="How many of the patient's it has.")
    guaranteed = serializers.BooleanField(help_text="Made with differential privacy for each patient.")


class PatientDeliverySerializer(serializers.Serializer[Any]):
    holding = serializers.UUIDField(source="holding.id")
    content = serializers.CharField()
    request = serializers.UUIDField(source="request.id", allow_null=True, help_text="Null: it needed no approval.")
    recipient = serializers.CharField(source="request.recipient.name", allow_null=True)
    purpose = serializers.CharField(source="request.purpose", allow_null=True)
    expires_at = serializers.DateTimeField(source="request.expires_at", allow_null=True)
    sent_at = serializers.ListField(source="times", child=serializers.DateTimeField())
    destroyed_at = serializers.DateTimeField(allow_null=True)


class HoldingsSerializer(serializers.Serializer[Any]):
    held = HoldingSerializer(many=True)
    deliveries = PatientDeliverySerializer(many=True)
    untold = serializers.ListField(
        child=serializers.UUIDField(),
        help_text="Requests under which something left that may have held the patient: it is deleted, or a table.",
    )
    untold_downloads = serializers.IntegerField(help_text="Downloads of such things that needed no approval.")


class PatientHoldingsSerializer(HoldingsSerializer):
    patient = FoundPatientSerializer()


class ErasurePreviewSerializer(serializers.Serializer[Any]):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="What would go.")
    copies = serializers.IntegerField(help_text="Original notes among them that are filed under another id.")
    models = HoldingSerializer(source="holdings.models", many=True, help_text="These stay, to be trained again.")


class ErasureSerializer(serializers.ModelSerializer[Erasure]):
    job = JobSerializer()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="What went.")

    class Meta:
        model = Erasure
        fields = ["id", "created_at", "created_by", "removed_at", "counts", "job"]


class ErasureDetailSerializer(HoldingsSerializer):
    erasure = ErasureSerializer()
    retrain = HoldingSerializer(many=True, help_text="The models that learnt from the patient, and are still there.")
    released_ids = serializers.ListField(child=serializers.CharField(), help_text="For recipients to destroy.")


def _shown(found: Holdings) -> dict[str, Any]:
    untold = {"untold": [one.id for one in found.untold], "untold_downloads": found.untold_downloads}
    return {"held": found.held, "deliveries": found.deliveries, **untold}


class RightsView(ProjectAPIView[Erasure]):
    read_roles: Roles = OVERSEERS
    write_roles: Roles = OVERSEERS
    serializer_class = ErasureSerializer
    lookup_url_kwarg = "erasure_id"

    def rows(self) -> QuerySet[Erasure]:
        return persons.erasures_for(self.access)

    def person(self) -> persons.Person:
        return persons.person_for(self.access, self.kwargs["patient_id"])


class PatientSearch(RightsView):
    pagination_class = None

    @extend_schema(request=PatientSearchSerializer, responses=FoundPatientSerializer(many=True))
    def post(self, request: Request, **_: Any) -> Response:
        """Everyone whom an id or a record number could mean. It is posted, so that it is in no address or log."""
        found = persons.find(self.access, **self.given(PatientSearchSerializer))
        return Response(FoundPatientSerializer(found, many=True).data)


class PatientHoldings(RightsView):
    @extend_schema(responses=PatientHoldingsSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Every corpus, release, model and study that holds a patient's notes, and everyone they went to."""
        person = self.person()
        found = holdings_of(self.access.project, person.notes)
        return Response(PatientHoldingsSerializer({"patient": person, **_shown(found)}).data)


class PatientStatement(DownloadView, RightsView):
    read_roles: Roles = OVERSEERS

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """One page of HTML in plain words, to give to the patient."""
        return send_statement(self.access, self.person())


class PatientOptOut(RightsView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Put the patient on the opt-out list."""
        persons.opt_out(self.access, self.person())
        return Response(status=204)


class PatientErasure(RightsView):
    def person(self) -> persons.Person:
        self.access.require(erasing.erasers_of(self.access.project))
        return super().person()

    @extend_schema(responses=ErasurePreviewSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """What erasing the patient would remove. For an officer, or a manager where there has never been one."""
        return Response(ErasurePreviewSerializer(erasing.preview_of(self.person())).data)

    @extend_schema(request=OwnPasswordSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Erase the patient. This cannot be undone. The job's `result` names the erasure."""
        person = self.person()
        confirm_password(request._request, self.access.user, self.given(OwnPasswordSerializer)["password"])
        return accepted(erasing.start_erasure(self.access, person).job)


class Erasures(RightsView, generics.ListAPIView[Erasure]):
    """The project's erasures, newest first."""


class ErasureDetail(RightsView):
    @extend_schema(responses=ErasureDetailSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """What went, the models to train again, and the recipients who had the notes."""
        erasure = self.get_object()
        found = erasing.holdings_after(erasure)
        shown = {"erasure": erasure, "retrain": found.models, **_shown(found)}
        return Response(ErasureDetailSerializer({**shown, "released_ids": erasing.released_ids(erasure)}).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Carry on with an erasure whose job has failed."""
        return accepted(erasing.resume(self.access, self.get_object()).job)


class ErasureStatement(DownloadView, RightsView):
    read_roles: Roles = OVERSEERS

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The patient's page, saying what was erased and what was not."""
        return send_statement(self.access, self.get_object())


rights = [
    path("patients/", PatientSearch.as_view(), name="find-patient"),
    path("patients/<uuid:patient_id>/", PatientHoldings.as_view(), name="patient-holdings"),
    path("patients/<uuid:patient_id>/statement/", PatientStatement.as_view(), name="patient-statement"),
    path("patients/<uuid:patient_id>/opt-out/", PatientOptOut.as_view(), name="patient-opt-out"),
    path("patients/<uuid:patient_id>/erasure/", PatientErasure.as_view(), name="patient-erasure"),
    path("erasures/", Erasures.as_view(), name="erasures"),
    path("erasures/<uuid:erasure_id>/", ErasureDetail.as_view(), name="erasure"),
    path("erasures/<uuid:erasure_id>/statement/", ErasureStatement.as_view(), name="erasure-statement"),
]

urlpatterns = [path("projects/<uuid:project_id>/rights/", include(rights))]
