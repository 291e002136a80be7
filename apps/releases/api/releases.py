"""A finished release, its leaks against gold, and its downloads."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.serializers import ProvenanceSerializer
from apps.exports.api import A_FILE, DownloadView
from apps.formats.core.writing import WRITERS
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView
from apps.releases import downloads
from apps.releases.access import releases_for
from apps.releases.core import crosswalk
from apps.releases.core.cohort import Exclusion
from apps.releases.describing import id_sentences
from apps.releases.making import measuring
from apps.releases.models import Release
from apps.releases.services import starting
from apps.taggers.budgets import UNVERIFIED


class CohortCountsSerializer(serializers.Serializer[Any]):
    total = serializers.IntegerField(help_text="The notes of the source.")
    notes = serializers.IntegerField()
    patients = serializers.IntegerField()
    excluded = serializers.DictField(
        child=serializers.IntegerField(), help_text=f"Notes, under the first that fits of: {', '.join(Exclusion)}."
    )
    returning = serializers.IntegerField(help_text="Patients who are in an earlier delivery too.")
    study_ids = serializers.IntegerField(help_text="Patients whose id came from the patient table.")
    given_shifts = serializers.IntegerField(help_text="Patients whose shift came from the table or the notes.")
    unknown_count = serializers.IntegerField(help_text="Listed ids that matched no patient.")
    unknown_ids = serializers.ListField(child=serializers.CharField(), help_text="The first 1,000 of them.")
    cautions = serializers.ListField(child=serializers.CharField())


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    note_count = serializers.IntegerField(source="corpus.note_count")
    fingerprint = serializers.CharField(source="corpus.fingerprint")
    corrected_by = serializers.UUIDField(source="corrected_by.id", allow_null=True, help_text="The next version.")
    selection = CohortCountsSerializer()
    cautions = serializers.SerializerMethodField()
    provenance = ProvenanceSerializer()

    class Meta:
        model = Release
        fields = [
            *("id", "name", "corpus", "source", "tagger", "layer", "max_leak_rate", "budget", "policy", "keep_meta"),
            *("series", "delivery", "version", "corrects", "corrected_by", "use_table", "selection"),
            *("note_count", "notes_left_out", "counts", "finding_counts", "cautions"),
            *("key_fingerprint", "key_scheme", "key_lists", "fingerprint", "staleness", "provenance", "created_at"),
        ]

    def get_cautions(self, release: Release) -> list[str]:
        found = {
            UNVERIFIED: release.budget,
            "A corrected version shows the holder of the old one each fix.": release.version > 1,
        }
        return [*id_sentences(release), *(sentence for sentence, holds in found.items() if holds)]


class WholeReleaseSerializer(ReleaseSerializer):
    cohort = serializers.SerializerMethodField(
        help_text="Null where it lists patients, once the project has had a privacy officer."
    )

    class Meta:
        model = Release
        fields = [*ReleaseSerializer.Meta.fields, "cohort"]

    def get_cohort(self, release: Release) -> dict[str, Any] | None:
        return None if release.criteria.patients and release.project.governed_since else dict(release.cohort)


class ReleaseLeaksSerializer(serializers.Serializer[Any]):
    gold = serializers.UUIDField(help_text="The layer.")
    notes = serializers.IntegerField(help_text="The released notes that have gold.")
    spans = serializers.IntegerField(help_text="Gold spans, less those that the policy keeps on purpose.")
    kept_on_purpose = serializers.IntegerField()
    leaks = serializers.IntegerField()
    earlier_leaks = serializers.IntegerField(
        required=False, help_text="The most that a count against other gold found, of what this release still has."
    )
    leak_rate = serializers.FloatField(allow_null=True)
    leak_rate_upper_bound = serializers.FloatField(
        allow_null=True, required=False, help_text="Fay and Feuer, one-sided, 95%. Older counts lack it."
    )
    upper_bounds_by_kind = serializers.DictField(child=serializers.FloatField(), required=False)
    version = serializers.IntegerField(required=False, help_text="Of the method. A count with none is out of date.")
    patients = serializers.IntegerField()
    patients_with_leak = serializers.IntegerField()
    patients_upper_bound = serializers.FloatField(allow_null=True, help_text="Clopper-Pearson, one-sided, 95%.")
    by_kind = serializers.DictField(child=serializers.DictField(child=serializers.IntegerField()))
    seen_patients = serializers.IntegerField(help_text="Those that the tagger was trained on.")
    cautions = serializers.ListField(child=serializers.CharField())


class FormatSerializer(serializers.Serializer[Any]):
    to = serializers.ChoiceField(list(WRITERS), default="jsonl")


class CrosswalkSerializer(serializers.Serializer[Any]):
    of = serializers.ChoiceField(list(crosswalk.TABLES), default="patients")
    to = serializers.ChoiceField(list(crosswalk.FORMATS), default="csv")


class ReleaseView(ProjectAPIView[Release]):
    serializer_class: type[serializers.BaseSerializer[Any]] = ReleaseSerializer
    lookup_url_kwarg = "release_id"

    def rows(self) -> QuerySet[Release]:
        return releases_for(self.access)


class ReleaseDetail(ReleaseView, generics.RetrieveAPIView[Release]):
    """One release, with its confidential cohort."""

    serializer_class = WholeReleaseSerializer


class Leaks(ReleaseView):
    @extend_schema(responses=ReleaseLeaksSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The leaks against gold, in figures; the findings list them. 404 if they were never counted."""
        release = self.get_object()
        if (found := measuring.measurement_of(release)) is None:
            raise Http404
        more = {"gold": found.gold_id, "seen_patients": found.seen_patients}
        return Response({**found.figures, **more, "cautions": measuring.cautions(release, found)})

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Count them again, against the gold as it is now."""
        return accepted(starting.start_measuring(actor=self.access.user, release=self.get_object()))


class Download(DownloadView, ReleaseView):
    @extend_schema(parameters=[FormatSerializer], responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The released notes."""
        return downloads.send_release(self.access, self.get_object(), self.given(FormatSerializer, request.GET)["to"])


class AnswerKeyDownload(DownloadView, ReleaseView):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The confidential answer key. Never send it with the release."""
        return downloads.send_answer_key(self.access, self.get_object())


class CrosswalkDownload(DownloadView, ReleaseView):
    @extend_schema(parameters=[CrosswalkSerializer], responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The confidential table of real ids, released ids and shifts. Never send it with the release."""
        return downloads.send_crosswalk(self.access, self.get_object(), **self.given(CrosswalkSerializer, request.GET))
