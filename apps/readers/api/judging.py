"""A judge's part of the API."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.core.errors import ClinSynthError
from apps.readers.access import own_parts, reader_for
from apps.readers.api.reading import ReadingView
from apps.readers.judging.desk import Docket
from apps.readers.models import Phase, Purpose, Reader
from apps.readers.services import judging
from apps.readers.wording import SCALES, VERDICTS, agreement_of
from apps.releases.api.making import StrictSerializer

PHASES = [Phase.AGREEMENT.value, Phase.STAGE_1.value, Phase.DONE.value]


def _scale(name: str) -> serializers.IntegerField:
    question, points = SCALES[name]
    about = f"{question} From “{points[0]}” to “{points[-1]}”."
    return serializers.IntegerField(
        min_value=1, max_value=len(points), required=False, allow_null=True, help_text=about
    )


class JudgesAnswersSerializer(StrictSerializer):
    verdict = serializers.ChoiceField(list(VERDICTS), required=False, allow_null=True)
    confidence = _scale("confidence")
    readability = _scale("readability")
    coherence = _scale("coherence")


class ExhibitSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(help_text="Its place in your own order.")
    answers = JudgesAnswersSerializer()
    is_answered = serializers.BooleanField()


class ExhibitTextSerializer(ExhibitSerializer):
    text = serializers.CharField()


class JudgesPartSerializer(serializers.Serializer[Any]):
    study = serializers.UUIDField(source="study_id")
    name = serializers.CharField(source="study.name")
    phase = serializers.ChoiceField(PHASES, help_text="You judge in `stage-1`.")


class JudgesTaskSerializer(serializers.Serializer[Any]):
    judge = JudgesPartSerializer()
    agreement = serializers.CharField()
    notes = ExhibitSerializer(many=True)
    to_go = serializers.IntegerField()


class JudgesPhaseEndSerializer(StrictSerializer):
    phase = serializers.ChoiceField(PHASES[:-1])


class JudgesParts(ReadingView, generics.ListAPIView[Reader]):
    """The studies in which you are a judge."""

    serializer_class = JudgesPartSerializer

    def rows(self) -> QuerySet[Reader]:
        return own_parts(self.access, Purpose.JUDGING).filter(withdrawn=False)


class JudgesTask(ReadingView):
    serializer_class = JudgesTaskSerializer

    def get(self, request: Request, study_id: UUID, **_: Any) -> Response:
        """What you have to do next, and your answers so far."""
        reader = reader_for(self.access, study_id, Purpose.JUDGING)
        docket, agreement = Docket(reader), reader.agreement or agreement_of(reader.study)
        state = {"judge": reader, "agreement": agreement, "notes": docket.exhibits, "to_go": docket.to_go}
        return Response(JudgesTaskSerializer(state).data)

    @extend_schema(request=JudgesPhaseEndSerializer)
    def post(self, request: Request, study_id: UUID, **_: Any) -> Response:
        """End your current phase: accept the agreement, or hand in your answers, which locks them."""
        reader = reader_for(self.access, study_id, Purpose.JUDGING)
        judging.advance(reader=reader, **self.given(JudgesPhaseEndSerializer))
        return self.get(request, study_id)


class JudgedNote(ReadingView):
    @extend_schema(responses=ExhibitTextSerializer)
    def get(self, request: Request, study_id: UUID, number: int, **_: Any) -> Response:
        """A note's excerpt, with your answers."""
        docket = Docket(reader_for(self.access, study_id, Purpose.JUDGING))
        exhibit = docket.exhibit(number)
        if any(corpus.sealed for corpus in docket.reader.study.lineup.sources()):
            # Giving the others would tell which are real.
            raise ClinSynthError("Some of this study's notes are sealed, so the API gives none. Read them on the site.")
        return Response(ExhibitSerializer(exhibit).data | {"text": judging.show(docket, exhibit)})

    @extend_schema(request=JudgesAnswersSerializer, responses=ExhibitSerializer)
    def patch(self, request: Request, study_id: UUID, number: int, **_: Any) -> Response:
        """Give or change any of your answers. One that is left out, or null, stays as it was."""
        exhibit = Docket(reader_for(self.access, study_id, Purpose.JUDGING)).exhibit(number)
        saved = judging.save_answers(exhibit=exhibit, answers=self.given(JudgesAnswersSerializer))
        return Response(ExhibitSerializer(saved).data)


routes = [
    path("judging/", JudgesParts.as_view(), name="judgings"),
    path("judging/<uuid:study_id>/", JudgesTask.as_view(), name="judging"),
    path("judging/<uuid:study_id>/notes/<int:number>/", JudgedNote.as_view(), name="judged-note"),
]
