from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.http import QueryDict

from apps.base.templatetags.figures import counted
from apps.corpora.models import Corpus, Layer
from apps.formats import exporting
from apps.formats.core.writing import WRITERS
from apps.formats.exporting import META, TABLES, Column, Plan
from apps.formats.forms.preview import DELIMITERS
from apps.projects.access import Access

_FOLLOWED = {"class": "followed"}
_TITLES = {"id": "Note id", "patient": "Patient", "text": "Text"}


class LayerField(forms.ModelChoiceField[Layer]):
    def label_from_instance(self, obj: Layer) -> str:
        return f"{obj.name} ({counted(obj.span_count, 'span')} over {counted(obj.note_count, 'note')})"


@dataclass(frozen=True, slots=True)
class ColumnRow:
    key: str  # Of its inputs. A field's name may hold anything, so the page carries only its number.
    title: str
    name: str
    is_kept: bool
    is_needed: bool


class ExportForm(forms.Form):
    to = forms.ChoiceField(label="Format", widget=forms.Select(_FOLLOWED))
    layer = LayerField(None, label="Spans", required=False, empty_label="No spans", widget=forms.Select(_FOLLOWED))
    delimiter = forms.ChoiceField(required=False, widget=forms.Select(_FOLLOWED))
    without_opted_out = forms.BooleanField(
        label="Leave out patients who have opted out",
        required=False,
        help_text="This corpus cannot be downloaded with their notes.",
        widget=forms.CheckboxInput(_FOLLOWED),
    )

    def __init__(self, access: Access, corpus: Corpus, data: QueryDict | None, layer: str | None) -> None:
        default = self._default = exporting.as_it_came(access, corpus)
        layers = exporting.exportable_layers(access, corpus)
        chosen = next((one for one in layers if str(one.id) == layer), None if layer == "none" else default.layer)
        values: dict[str, Any] = {
            "to": default.to,
            "layer": chosen and chosen.id,
            "delimiter": default.delimiter or ",",
            "without_opted_out": "on",
        }
        for number, column in enumerate(default.columns):
            values |= {f"keep-{number}": "on", f"name-{number}": column.name} if data is None else {}
        super().__init__(values if data is None else {"delimiter": values["delimiter"], **data.dict()})
        shape = exporting.shape_of(corpus)
        fields: dict[str, Any] = self.fields
        fields["to"].choices = [
            (name, f"{writer.title} (as it came in)" if shape and shape.format == name else writer.title)
            for name, writer in WRITERS.items()
        ]
        self.has_opted_out = bool(exporting.opted_out_notes(corpus))
        fields["layer"].queryset = layers
        fields["delimiter"].choices = {values["delimiter"]: values["delimiter"], **DELIMITERS}
        for number in range(len(default.columns)):
            fields[f"name-{number}"] = forms.CharField(required=False, strip=False)

    @property
    def is_table(self) -> bool:
        return self.data.get("to") in TABLES

    @property
    def rows(self) -> list[ColumnRow]:
        rows = []
        for number, column in enumerate(self._default.columns):
            is_mark = column == exporting.mark_of(self._default.corpus)
            is_needed = is_mark or column.field == "text" or (column.field == "id" and not self.is_table)
            title = _TITLES.get(column.field) or column.field.removeprefix(META)
            name = self.data.get(f"name-{number}", "")
            is_kept = is_needed or f"keep-{number}" in self.data
            rows.append(ColumnRow(str(number), title, name if name.strip() else column.name, is_kept, is_needed))
        return rows

    def plan(self) -> Plan:
        pairs = zip(self._default.columns, self.rows, strict=True)
        return replace(
            self._default,
            columns=[Column(column.field, row.name) for column, row in pairs if row.is_kept],
            to=self.cleaned_data["to"],
            layer=self.cleaned_data["layer"],
            delimiter=self.cleaned_data["delimiter"] or None,
            without_opted_out=self.has_opted_out and self.cleaned_data["without_opted_out"],
        )
