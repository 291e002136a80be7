"""An import's settings, checked. The preview page's are checked here too."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from rest_framework import serializers

from apps.base.core.errors import ClinSynthError
from apps.formats.choices import NEW, Choices
from apps.formats.core.reading import TITLES
from apps.formats.previews import ROLES

_UNSET: dict[str, Any] = {"required": False, "allow_null": True}


def _verbatim(**options: Any) -> serializers.CharField:
    return serializers.CharField(trim_whitespace=False, **options)


class SettingsSerializer(serializers.Serializer[Any]):
    """Each may be left out, or be null, to have it guessed."""

    format = serializers.ChoiceField(list(TITLES), **_UNSET)
    encoding = serializers.CharField(max_length=40, **_UNSET)
    delimiter = _verbatim(max_length=1, **_UNSET)
    sheet = _verbatim(max_length=200, **_UNSET)
    columns = serializers.DictField(
        child=_verbatim(allow_blank=True),
        required=False,
        help_text="The column of each role, by name or number; an empty name for none. The preview lists the roles.",
    )
    meta_columns = serializers.ListField(
        child=_verbatim(), help_text="Keep only these as metadata, or as people's attributes.", **_UNSET
    )
    date_order = serializers.ChoiceField(["dmy", "mdy"], help_text="Of a patient table's birth dates.", **_UNSET)
    annotator = serializers.CharField(max_length=200, help_text="Whose spans to take from an export.", **_UNSET)
    patient_from = serializers.ChoiceField(["folder", "name"], help_text="For one note a file.", **_UNSET)
    keep_markup = serializers.BooleanField(required=False, help_text="Leave RTF and HTML bodies as they are.")
    repair = serializers.BooleanField(required=False, help_text="Put U+FFFD for NUL and half characters.")
    label_map = serializers.DictField(
        child=serializers.CharField(max_length=100, allow_null=True),
        required=False,
        help_text="A file's label to the scheme's. Null drops its spans; a name that the scheme lacks is added to it.",
    )
    corpus = serializers.CharField(
        help_text="An imported corpus's id, or `new`. By default the corpus that has these notes, or else a new one.",
        **_UNSET,
    )
    name = serializers.CharField(max_length=200, required=False, allow_blank=True, help_text="Of a new corpus.")
    match_by = serializers.ChoiceField(["id", "text"], help_text="How stored notes are recognised.", **_UNSET)
    layer = serializers.UUIDField(help_text="An imported layer to add the spans to. By default a new one.", **_UNSET)
    layer_name = serializers.CharField(max_length=200, required=False, allow_blank=True, help_text="Of a new layer.")

    def validate_corpus(self, value: str | None) -> str | None:
        try:
            return value if value in (None, NEW) else str(UUID(value))
        except ValueError:
            raise serializers.ValidationError("Give a corpus's id, or `new`.") from None

    def validate_layer(self, value: UUID | None) -> str | None:
        return str(value) if value else None

    def validate_label_map(self, value: dict[str, Any]) -> dict[str, Any]:
        if not all("\0" not in name and not any("\ud800" <= each <= "\udfff" for each in name) for name in value):
            raise serializers.ValidationError("A label holds NUL or half a character.")
        return value


def changed(choices: Choices, holds: str, given: Any) -> Choices:
    """A misspelt setting is refused, since passing over it could import the wrong column."""
    form = SettingsSerializer(data=given)
    if not form.is_valid():
        name, reasons = next(iter(form.errors.items()))
        reason = reasons[0] if isinstance(reasons, list) else "One of its values is not valid."
        raise ClinSynthError(f"The setting {name}: {reason}" if name in form.fields else "Settings are a JSON object.")
    if unknown := given.keys() - form.fields.keys():
        raise ClinSynthError(f"There is no setting {min(unknown)!a}. There are: {', '.join(form.fields)}.")
    if unknown := form.validated_data.get("columns", {}).keys() - set(ROLES[holds]):
        raise ClinSynthError(f"A column cannot be the {min(unknown)!a}. The roles are: {', '.join(ROLES[holds])}.")
    return replace(choices, **form.validated_data)
