"""Agreement, and the rounds of training."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import REVIEWERS, annotated_corpora, batches_for
from apps.annotation.api.drafts import PersonSerializer
from apps.annotation.models import Batch
from apps.annotation.reports.agreement import agreement_report
from apps.annotation.reports.rounds import rounds_of, suggestion_effect
from apps.annotation.services.batches import start_round
from apps.annotation.services.plans import LARGEST_BATCH, METHODS
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow


def _figure(**options: Any) -> serializers.FloatField:
    """Null where it is not computable."""
    return serializers.FloatField(allow_null=True, **options)


def _interval(**options: Any) -> serializers.ListField:
    text = "95%, from a bootstrap over patients."
    return serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text=text, **options)


class MatchesSerializer(serializers.Serializer[Any]):
    f1 = _figure()
    precision = _figure()
    recall = _figure()
    correct = serializers.IntegerField()


class TallySerializer(serializers.Serializer[Any]):
    notes = serializers.IntegerField(help_text="Those that both finished.")
    f1 = _figure(help_text="Start, end and label must match.")
    f1_interval = _interval()
    span_f1 = _figure(help_text="With the label ignored.")
    kappa = _figure(help_text="Cohen's, over words.")
    alpha = _figure(help_text="Krippendorff's, over words.")


class AnnotatorPairSerializer(serializers.Serializer[Any]):
    annotators = PersonSerializer(many=True)
    agreement = TallySerializer(source="tally")


class LabelAgreementSerializer(serializers.Serializer[Any]):
    f1 = _figure()
    agreed = serializers.IntegerField(source="correct")


class LabelConfusionSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    other = serializers.CharField(allow_null=True, help_text="Null: not tagged. The same label: other edges.")
    count = serializers.IntegerField()


class AgreementSerializer(serializers.Serializer[Any]):
    overall = TallySerializer(source="measures.overall")
    pairs = AnnotatorPairSerializer(many=True)
    labels = serializers.DictField(source="measures.labels", child=LabelAgreementSerializer())
    confusions = LabelConfusionSerializer(source="measures.confusions", many=True)
    suggested_notes = serializers.IntegerField(help_text="Both began from the same suggestions, so they agree more.")


class ArmSerializer(serializers.Serializer[Any]):
    annotations = serializers.IntegerField()
    spans = serializers.IntegerField()
    beyond_tagger = serializers.IntegerField(help_text="Annotators' spans that the tagger would have leaked.")
    share_beyond_tagger = _figure()
    minutes_a_note = _figure()


class SuggestionEffectSerializer(serializers.Serializer[Any]):
    with_suggestions = ArmSerializer()
    without = ArmSerializer()
    difference = _figure(help_text="In `share_beyond_tagger`. Below 0, people overlook what the tagger overlooked.")
    interval = _interval()


class RoundScoreSerializer(serializers.Serializer[Any]):
    notes = serializers.IntegerField()
    f1 = _figure()
    interval = _interval()
    biases = serializers.ListField(child=serializers.CharField())


class RoundSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    batch = serializers.UUIDField(source="batch.id")
    trained_on = serializers.IntegerField(allow_null=True, help_text="How many notes its tagger learnt from.")
    gold_notes = serializers.IntegerField()
    minutes_a_note = _figure()
    unassisted = RoundScoreSerializer(help_text="On the notes that had no suggestions.")
    overall = RoundScoreSerializer()
    seen_notes = serializers.IntegerField(help_text="Left out, since the tagger had learnt from their patients.")


class RoundsSerializer(serializers.Serializer[Any]):
    rounds = RoundSerializer(many=True)
    suggestion_effect = SuggestionEffectSerializer(allow_null=True)


class BatchChoiceSerializer(serializers.Serializer[Any]):
    batch = ProjectRow(batches_for, required=False, help_text="Without one, all of the project's batches.")


class AnnotatedCorpusSerializer(serializers.Serializer[Any]):
    corpus = ProjectRow(annotated_corpora)


class NewRoundSerializer(AnnotatedCorpusSerializer):
    size = serializers.IntegerField(min_value=1, max_value=LARGEST_BATCH, required=False)
    picked = serializers.ChoiceField(list(METHODS), required=False)


class Agreement(ProjectAPIView[Batch]):
    read_roles = REVIEWERS

    @extend_schema(parameters=[BatchChoiceSerializer], responses=AgreementSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Agreement over the notes that two annotators finished. A figure that is not computable is null."""
        report = agreement_report(self.access, **self.given(BatchChoiceSerializer, request.query_params))
        data = AgreementSerializer(report).data
        data["overall"]["kappa"] = report.measures.kappa
        return Response(data)


class Rounds(ProjectAPIView[Batch]):
    @extend_schema(parameters=[AnnotatedCorpusSerializer], responses=RoundsSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """F1 and minutes a note for each training batch of a corpus."""
        corpus = self.given(AnnotatedCorpusSerializer, request.query_params)["corpus"]
        effect = suggestion_effect(self.access, corpus.batches.all())
        return Response(RoundsSerializer({"rounds": rounds_of(self.access, corpus), "suggestion_effect": effect}).data)

    @extend_schema(request=NewRoundSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Retrain on the gold so far, and draw a batch like the last. The job's result names `tagger` and `batch`."""
        return accepted(start_round(actor=self.access.user, **self.given(NewRoundSerializer)))


routes = [path("agreement/", Agreement.as_view(), name="agreement"), path("rounds/", Rounds.as_view(), name="rounds")]
