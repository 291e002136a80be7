"""All that a reader sends and gets. Every field is named here, so nothing of the key can come along."""

from typing import Any

from rest_framework import serializers

from apps.annotation.api.drafts import Number, PlainSpanSerializer
from apps.readers import feedback, finding, wording
from apps.readers.core.marks import CONFIDENCES, LONGEST_REASON, MOST_MARKS, USUAL_CONFIDENCE
from apps.readers.models import Phase
from apps.readers.services.reading import READ, STEPS


class ReaderMarkSerializer(PlainSpanSerializer):
    confidence = serializers.ChoiceField(list(CONFIDENCES), default=USUAL_CONFIDENCE)
    reason = serializers.CharField(
        max_length=LONGEST_REASON,
        allow_blank=True,
        required=False,
        help_text="Without it, a changed mark keeps its own.",
    )


class ActiveTimeSerializer(serializers.Serializer[Any]):
    seconds = Number(min_value=0, max_value=86_400, default=0, help_text="Active time to add.")


class MarksChangeSerializer(ActiveTimeSerializer):
    key = serializers.SlugField(
        max_length=64, help_text="Yours to choose. A change that is sent twice is applied once."
    )
    revision = serializers.IntegerField(min_value=0, help_text="The note's, as you last saw it.")
    remove = serializers.ListField(child=ReaderMarkSerializer(), default=list, max_length=MOST_MARKS)
    add = serializers.ListField(child=ReaderMarkSerializer(), default=list, max_length=MOST_MARKS)
    action = serializers.ChoiceField(
        [READ], default="", help_text="Counts the note as read. In practice, that locks it."
    )


class SheetSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    read = serializers.BooleanField()


class KindCountSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="The label of its marks.")
    marked = serializers.IntegerField(help_text="By you, in the whole corpus.")
    wanted = serializers.IntegerField(allow_null=True, help_text="In stage 2: the number of leaks.")


class ReaderNoteSerializer(SheetSerializer):
    number = serializers.IntegerField()
    patient = serializers.IntegerField()
    patient_notes = serializers.ListField(child=serializers.IntegerField())
    text = serializers.CharField()
    spans = ReaderMarkSerializer(many=True)
    notes = serializers.IntegerField(help_text="In the corpus.")
    notes_read = serializers.IntegerField()
    kinds = KindCountSerializer(many=True)


class NoteLineSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    patient = serializers.IntegerField()
    read = serializers.BooleanField()
    marks = ReaderMarkSerializer(many=True)


class StandingSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(source="desk.reading.position")
    name = serializers.CharField(source="desk.name")
    read = serializers.IntegerField()
    unread = serializers.IntegerField()
    kinds = KindCountSerializer(many=True)


class OwnPartSerializer(serializers.Serializer[Any]):
    study = serializers.UUIDField(source="study_id")
    name = serializers.CharField(source="study.name")
    phase = serializers.ChoiceField(Phase.choices)
    stage = serializers.IntegerField(allow_null=True, help_text="In which you can mark now. The practice is 0.")


class TaskSerializer(serializers.Serializer[Any]):
    reader = OwnPartSerializer()
    agreement = serializers.CharField()
    corpora = StandingSerializer(many=True)
    obstacles = serializers.ListField(child=serializers.CharField(), help_text="Why this phase cannot end yet.")


class ClosingAnswersSerializer(serializers.Serializer[Any]):
    methods = serializers.ListField(child=serializers.ChoiceField(list(wording.METHODS.items())), default=list)
    account = serializers.CharField(max_length=wording.LONGEST_ACCOUNT, default="", allow_blank=True)
    difficulty = serializers.ChoiceField(list(wording.DIFFICULTIES.items()))
    outside_help = serializers.BooleanField(default=False, help_text="You used a health record, or conferred.")


class PhaseEndSerializer(serializers.Serializer[Any]):
    phase = serializers.ChoiceField(list(STEPS), help_text="Your current one. To end `agreement` is to accept it.")
    answers = ClosingAnswersSerializer(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["phase"] == Phase.CLOSING and "answers" not in attrs:
            raise serializers.ValidationError({"answers": "The closing questions need answers."})
        return attrs


class CorpusQuerySerializer(serializers.Serializer[Any]):
    query = serializers.CharField(max_length=finding.LONGEST_QUERY)
    page = serializers.IntegerField(min_value=1, default=1)


class PassageSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    before = serializers.CharField()
    text = serializers.CharField()
    after = serializers.CharField()


class NoteHitsSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    patient = serializers.IntegerField()
    count = serializers.IntegerField()
    hits = PassageSerializer(many=True, help_text=f"The first {finding.HITS_A_NOTE}.")
    marked = serializers.ListField(child=serializers.BooleanField(), help_text="Whether you have marked each hit.")


class CorpusSearchSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    notes = serializers.IntegerField()
    patients = serializers.IntegerField()
    results = NoteHitsSerializer(many=True)
    next_page = serializers.IntegerField(allow_null=True)


class PracticeAnswerSerializer(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(list(feedback.OUTCOMES.items()))
    kind = serializers.CharField()
    passage = PassageSerializer()
