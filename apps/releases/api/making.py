"""Making releases, versions and deliveries, previewing them, and going on after notes have failed."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.access import layers_for, originals_for
from apps.jobs.api import JobSerializer, accepted
from apps.projects.access import MANAGERS, Access
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.releases.access import previews_for, stopped_for
from apps.releases.api.releases import CohortCountsSerializer, ReleaseSerializer, ReleaseView
from apps.releases.api.review import ComparedNoteSerializer
from apps.releases.core.cohort import EVERY_NOTE, Cohort
from apps.releases.core.patient_lists import LONGEST_ID
from apps.releases.making.previews import preview_of, quick_outlook
from apps.releases.models import Plan, Release
from apps.releases.services import starting
from apps.releases.services.policies import policies_of
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS, Policy
from apps.taggers.api import TaggerChoiceSerializer


class StrictSerializer(serializers.Serializer[Any]):
    """A misspelt filter must not pass for no filter, which would release every note."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise serializers.ValidationError({unknown[0]: ["There is no such field."]})
        return super().to_internal_value(data)


def _values(help_text: str) -> serializers.DictField:
    values = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    return serializers.DictField(child=values, default=dict, help_text=help_text)


class CohortSerializer(StrictSerializer):
    patients = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID), allow_empty=False, allow_null=True, default=None
    )
    date_field = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)
    first_day = serializers.DateField(allow_null=True, default=None)
    last_day = serializers.DateField(allow_null=True, default=None)
    by_real_date = serializers.BooleanField(
        default=False, help_text="Windows cut by real date give shifts away, so by default the shifted date counts."
    )
    only = _values("For each metadata field, the values of which a note must have one.")
    without = _values("For each metadata field, such as the note type, the values that leave a note out.")

    def validate(self, attrs: dict[str, Any]) -> Cohort:
        rules = {rule: {name: tuple(each) for name, each in attrs[rule].items()} for rule in ("only", "without")}
        return Cohort(**{**attrs, **rules, "patients": attrs["patients"] and tuple(dict.fromkeys(attrs["patients"]))})


class NewReleaseSerializer(StrictSerializer, TaggerChoiceSerializer):
    source = ProjectRow(originals_for, help_text="The corpus to release.")  # type: ignore[assignment]
    layer = ProjectRow(layers_for, allow_null=True, default=None, help_text="Replace its spans, and run no tagger.")
    policy = serializers.CharField(
        default=DEFAULT_POLICY.name, help_text=f"{', '.join(PRESETS)}, or the id of one of the project's own."
    )
    keep_meta = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)
    cohort = CohortSerializer(required=False)
    use_table = serializers.BooleanField(default=True, help_text="Take study ids and shifts from the patient table.")
    name = serializers.CharField(max_length=200, default="", allow_blank=True)

    def validate_policy(self, name: str) -> Policy:
        if policy := policies_of(self.context["access"].project).get(name):
            return policy
        raise serializers.ValidationError("There is no such policy.")


class DeliverySerializer(StrictSerializer):
    source = ProjectRow(  # type: ignore[assignment]
        originals_for, allow_null=True, default=None, help_text="By default, the same corpus or one imported since."
    )
    layer = ProjectRow(layers_for, allow_null=True, default=None, help_text="For a series made from a layer's spans.")
    last_day = serializers.DateField(allow_null=True, default=None, help_text="By default, a month after the last.")
    date_field = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)
    preview = serializers.BooleanField(default=False, help_text="Answer as a preview does, and release nothing.")


class ReleasePreviewSerializer(serializers.Serializer[Any]):
    selection = CohortCountsSerializer()
    notes = ComparedNoteSerializer(many=True)
    notices = serializers.ListField(child=serializers.CharField())


class FailedNoteSerializer(serializers.Serializer[Any]):
    note = serializers.UUIDField()
    external_id = serializers.CharField()
    cause = serializers.CharField()


def _previewed(access: Access, plan: Plan) -> Response:
    outlook = plan.outlook or quick_outlook(access, plan)
    if outlook is None:
        return accepted(starting.start_preview(actor=access.user, plan=plan))
    seen = preview_of(access, plan, outlook)
    notes = [ComparedNoteSerializer.of(one.original, one.released, one.scores) for one in seen.notes]
    return Response({"selection": seen.tally, "notes": notes, "notices": seen.notices})


def _planned(view: ProjectAPIView[Any]) -> Plan:
    return starting.plan_release(**{"cohort": EVERY_NOTE, **view.given(NewReleaseSerializer)})


class Releases(ReleaseView, generics.ListAPIView[Release]):
    """The releases, newest first. Each one's notes are those of its `corpus`."""

    @extend_schema(request=NewReleaseSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a release. The job's result names the `release` and its `corpus`, or what `stopped` if notes fail."""
        return accepted(starting.start_plan(actor=self.access.user, plan=_planned(self)))


class Previews(ReleaseView):
    @extend_schema(request=NewReleaseSerializer, responses={200: ReleasePreviewSerializer, 202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Count the cohort, and see a few notes as they would be released. If that takes a job, read its `preview`."""
        return _previewed(self.access, _planned(self))


class PreviewDetail(ProjectAPIView[Plan]):
    lookup_url_kwarg = "plan_id"
    read_roles = MANAGERS

    def rows(self) -> QuerySet[Plan]:
        return previews_for(self.access)

    @extend_schema(responses=ReleasePreviewSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The preview that your job has made. It can be read for an hour."""
        plan = self.get_object()
        if plan.outlook is None:
            raise Http404
        return _previewed(self.access, plan)


class Stopped(ProjectAPIView[Plan]):
    lookup_url_kwarg = "plan_id"

    def rows(self) -> QuerySet[Plan]:
        return stopped_for(self.access)

    @extend_schema(responses=FailedNoteSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The notes that stopped a release."""
        plan = self.get_object()
        failed = plan.failed_notes(self.paginate_queryset(plan.failures) or ())
        rows = [{"note": note.uid, "external_id": note.external_id, "cause": cause} for note, cause in failed]
        return self.get_paginated_response(rows)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Leave those notes out, and run the release again."""
        return accepted(starting.leave_out_and_retry(actor=self.access.user, stopped=self.get_object()))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Give the release up."""
        starting.discard(actor=self.access.user, stopped=self.get_object())
        return Response(status=204)


class Versions(ReleaseView):
    @extend_schema(responses=ReleaseSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The versions of this delivery, oldest first."""
        release = self.get_object()
        versions = self.rows().filter(series=release.series, delivery=release.delivery).order_by("version")
        return self.listed(versions, ReleaseSerializer)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a new version with the fixes that wait. It shows anyone who holds this one each fix."""
        return accepted(starting.start_version(actor=self.access.user, release=self.get_object()))


class Deliveries(ReleaseView):
    @extend_schema(responses=ReleaseSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The newest version of each delivery of this series, oldest first."""
        newest = self.rows().filter(series=self.get_object().series, correction=None).order_by("delivery")
        return self.listed(newest, ReleaseSerializer)

    @extend_schema(request=DeliverySerializer, responses={200: ReleasePreviewSerializer, 202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Release the notes that the series has not yet released, with the same settings and surrogates."""
        release, given = self.get_object(), self.given(DeliverySerializer)
        previewing, plan = given.pop("preview"), starting.plan_delivery(release, **given)
        if previewing:
            return _previewed(self.access, plan)
        return accepted(starting.start_plan(actor=self.access.user, plan=plan))
