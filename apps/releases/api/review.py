"""A release's notes beside their originals, its findings and its fixes."""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.paging import Counted
from apps.corpora.access import record_listing
from apps.corpora.models import Note
from apps.exports.services import Content, Export, fetch_if_governed, gated_transaction
from apps.projects.access import Channel
from apps.releases.access import (
    answer_key_for,
    answer_keys_for,
    count_answer_keys,
    count_findings,
    findings_for,
    fixes_for,
)
from apps.releases.api.releases import ReleaseView
from apps.releases.core.release import Released
from apps.releases.models import AnswerKey, Finding, Fix
from apps.releases.services import fixing

_GROUPS = {group.name.lower(): group for group in Finding.Group}


class ComparedNoteSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    original = serializers.CharField()
    released = serializers.CharField()
    meta = serializers.DictField(help_text="As released.")
    replacements = serializers.ListField(
        child=serializers.DictField(), help_text="As in the answer key, with each one's `entity` and `score`."
    )

    @staticmethod
    def of(original: Note, released: Released, scores: Sequence[float | None]) -> dict[str, Any]:
        changes = [{**one.as_dict(), "score": score} for one, score in zip(released.replacements, scores, strict=True)]
        texts = {"original": original.text, "released": released.note.text, "meta": released.note.meta}
        return {"id": original.external_id, **texts, "replacements": changes}


class ComparisonSerializer(ComparedNoteSerializer):
    released_id = serializers.CharField()


class ReleasedNoteSerializer(serializers.ModelSerializer[AnswerKey]):
    id = serializers.UUIDField(source="note.uid")
    original_id = serializers.CharField(source="original.external_id")
    released_id = serializers.CharField(source="note.external_id")

    class Meta:
        model = AnswerKey
        fields = ["id", "original_id", "released_id", "doubt"]


class ReleaseFindingSerializer(serializers.ModelSerializer[Finding]):
    note = serializers.UUIDField(source="note.uid", help_text="The released note. Offsets count in its original.")
    group = serializers.SerializerMethodField()

    class Meta:
        model = Finding
        fields = ["note", "group", "reason", "caption", "start", "end", "label", "score", "field", "text"]

    def get_group(self, finding: Finding) -> str:
        return Finding.Group(finding.group).name.lower()


class FindingFilterSerializer(serializers.Serializer[Any]):
    group = serializers.ChoiceField(list(_GROUPS), required=False)


class FixSerializer(serializers.ModelSerializer[Fix]):
    class Meta:
        model = Fix
        fields = [
            *("id", "type", "text", "label", "match_case", "scope"),
            *("places", "is_counted", "created_by", "created_at"),
        ]


class NewFixSerializer(serializers.Serializer[Any]):
    type = serializers.ChoiceField(Fix.Type.choices, help_text="`scan` needs no other field.")
    text = serializers.CharField(max_length=fixing.LONGEST_TEXT, default="")
    label = serializers.CharField(default="", help_text="For a miss.")  # type: ignore[assignment]
    match_case = serializers.BooleanField(default=False)
    scope = serializers.ChoiceField(Fix.Scope.choices, default=Fix.Scope.EVERYWHERE)
    note = serializers.UUIDField(allow_null=True, default=None, help_text="The released note, for a narrower scope.")


class FixReachSerializer(serializers.Serializer[Any]):
    places = serializers.IntegerField()
    notes = serializers.IntegerField()
    patients = serializers.IntegerField()
    is_counted = serializers.BooleanField(help_text="False where only the first notes were counted.")


class Notes(ReleaseView):
    @extend_schema(operation_id="releases_notes_list", responses=ReleasedNoteSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The released notes, the most doubtful first."""
        release = self.get_object()
        fetch_if_governed(Export(self.access, Content.CROSSWALK, release.corpus))
        keys = answer_keys_for(self.access, release)
        return self.listed(Counted(keys, count_answer_keys(self.access, release)), ReleasedNoteSerializer)


class Comparison(ReleaseView):
    @extend_schema(responses=ComparisonSerializer)
    def get(self, request: Request, **ids: Any) -> Response:
        """A released note beside its original."""
        access, release = self.access, self.get_object()
        with gated_transaction():
            if access.channel == Channel.TOKEN:
                fetch_if_governed(Export(access, Content.ANSWER_KEY, release.corpus))
                # That would have been refused if a patient of the release had opted out.
                fetch_if_governed(Export(access, Content.ORIGINALS, release.source, without_withheld=True))
            key = answer_key_for(access, release, ids["note_id"])
        compared = ComparedNoteSerializer.of(key.original, key.released(), key.scores)
        return Response({**compared, "released_id": key.note.external_id})


class Findings(ReleaseView):
    @extend_schema(parameters=[FindingFilterSerializer], responses=ReleaseFindingSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The doubtful places: leaks against gold, the scan's finds, doubtful replacements, and low scores."""
        release = self.get_object()
        fetch_if_governed(Export(self.access, Content.ANSWER_KEY, release.corpus))
        listed, counts = findings_for(self.access, release), count_findings(self.access, release)
        findings: Any = Counted(listed, counts.total())
        if group := self.given(FindingFilterSerializer, request.GET).get("group"):
            findings = Counted(listed.filter(group=_GROUPS[group]), counts[_GROUPS[group]])
        page: Any = self.paginate_queryset(findings)
        record_listing(self.access, release.source, {finding.original for finding in page})
        return self.get_paginated_response(ReleaseFindingSerializer(page, many=True).data)


class FixView(ReleaseView):
    def drafted(self) -> Fix:
        release, given = self.get_object(), self.given(NewFixSerializer)
        note = get_object_or_404(release.corpus.notes, uid=given["note"]) if given["note"] else None
        return fixing.draft_fix(self.access, release, **{**given, "note": note})


class Fixes(FixView):
    @extend_schema(responses=FixSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The fixes that wait for the next version, or that made it."""
        release = self.get_object()
        fetch_if_governed(Export(self.access, Content.ANSWER_KEY, release.corpus))
        record_listing(self.access, release.source, (), searched=True)
        return self.listed(fixes_for(self.access, release), FixSerializer)

    @extend_schema(request=NewFixSerializer, responses={201: FixSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a fix. The release stays as it is, and its next version makes the fix."""
        return Response(FixSerializer(fixing.add_fix(self.drafted())).data, status=201)


class FixReach(FixView):
    @extend_schema(request=NewFixSerializer, responses=FixReachSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """How many places a fix would touch."""
        fix = self.drafted()
        reach = fixing.reach_of(fix)
        record_listing(self.access, fix.release.source, (), searched=True)
        counts = {"places": reach.places, "notes": reach.notes, "patients": len(reach.patients)}
        return Response({**counts, "is_counted": reach.is_counted})


class FixDetail(ReleaseView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, **ids: Any) -> Response:
        """Take back a fix that still waits."""
        fixing.remove_fix(self.access, get_object_or_404(fixes_for(self.access, self.get_object()), id=ids["fix_id"]))
        return Response(status=204)
