"""What annotating and adjudicating share: a draft's spans, and the changes that are sent to it."""

from collections.abc import Callable
from math import isnan
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from apps.accounts.models import User
from apps.annotation.core.marks import MAX_SPANS, load
from apps.annotation.models import Draft
from apps.annotation.services import editing


class PersonSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        ref_name = "Colleague"
        fields = ["id", "name"]


class PlainSpanSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(help_text="In code points.")
    end = serializers.IntegerField(help_text="Exclusive.")
    label = serializers.CharField(max_length=100)  # type: ignore[assignment]


class MarkSerializer(PlainSpanSerializer):
    unconfirmed = serializers.BooleanField(
        default=False, help_text="Only proposed. Add it again without this to confirm."
    )


class StoredMarkSerializer(MarkSerializer):
    source = serializers.CharField(required=False, help_text="What proposed it, if no annotator did.")  # type: ignore[assignment]


class Number(serializers.FloatField):
    """A number within bounds. Not-a-number passes every comparison, so it is refused by name."""

    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if isnan(value):
            self.fail("invalid")
        return value


class ChangeSerializer(serializers.Serializer[Any]):
    key = serializers.SlugField(max_length=64, help_text="Yours to choose. A key that was seen before changes nothing.")
    revision = serializers.IntegerField(min_value=0, help_text="The revision that you changed.")
    remove = serializers.ListField(child=MarkSerializer(), default=list, max_length=MAX_SPANS)
    add = serializers.ListField(child=MarkSerializer(), default=list, max_length=MAX_SPANS)
    action = serializers.ChoiceField(
        [editing.FINISH, editing.FINISH_EMPTY, editing.REOPEN],
        required=False,
        help_text="`finish_empty` says that the note has no identifiers.",
    )
    seconds = Number(
        min_value=0, max_value=86_400, default=0, help_text="Active time to add. Sent alone, it makes no revision."
    )


class SavedSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    finished = serializers.BooleanField()


class DraftSerializer(SavedSerializer):
    spans = StoredMarkSerializer(many=True)


class StaleSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    current = DraftSerializer()


saves_a_change = extend_schema(request=ChangeSerializer, responses={200: SavedSerializer, 409: StaleSerializer})


def saved(given: dict[str, Any], save: Callable[[editing.Edit], Draft]) -> Response:
    edit = editing.Edit(**{**given, "add": load(given["add"]), "remove": load(given["remove"])})
    try:
        return Response(SavedSerializer(save(edit)).data)
    except editing.StaleError as error:
        return Response(StaleSerializer({"detail": str(error), "current": error.draft}).data, status=409)
