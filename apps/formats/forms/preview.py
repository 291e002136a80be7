"""The settings on the preview page. The fields depend on what was found, so the form is built from a preview."""

import hashlib
from typing import Any

from django import forms
from django.http import QueryDict

from apps.base.templatetags.figures import counted
from apps.corpora.schemes import labels_of
from apps.formats.choices import NEW, Choices
from apps.formats.core.reading import TITLES
from apps.formats.importing.labels import How, LabelMapper
from apps.formats.importing.layers import unused_name
from apps.formats.importing.matching import imported_corpora, imported_layers
from apps.formats.importing.notes import LAYER_NAME
from apps.formats.models import Holds, Upload
from apps.formats.previews import ROLES, FileLabel, Preview
from apps.formats.services import default_name

Options = list[tuple[str, str]]

DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe"}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "windows-1252": "Windows-1252",
    "windows-1250": "Windows-1250",
    "iso-8859-15": "ISO 8859-15",
    "mac-roman": "Mac Roman",
    "cp850": "DOS (850)",
}
_PEOPLE_FORMATS = ("csv", "tsv", "xlsx", "parquet", "jsonl", "fhir")
_ROLE_TITLES = {"line": "Line number", "shift_days": "Date shift in days", "name": "Whole name"}
_ID_TITLES = {Holds.NOTES.value: "Note id", Holds.PATIENTS.value: "Patient id", Holds.STAFF.value: "Staff id"}
_RARE_ROLES = ("line", "version", "spans", "middle_name", "second_last_name", "maiden_name", "other_names")
_PLAIN = ("format", "encoding", "delimiter", "sheet", "date_order", "patient_from", "corpus", "match_by", "layer")

# A value that comes from a file follows this mark, so that no column or label can be taken for one of the codes.
_NAMED, _NONE, _ADD = "=", "none", "add"
_MOST_LABELS_SHOWN = 250  # Django refuses a form of more than a thousand fields.
_FOLLOWED = {"class": "followed"}


class PreviewForm(forms.Form):
    """For display. `posted_choices` reads what comes back, which may be from an earlier preview."""

    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self._preview, self._upload, self._choices = preview, preview.upload, preview.upload.choices
        self.groups: dict[str, list[forms.BoundField]] = {"file": [], "columns": [], "rare": [], "target": []}
        self.label_rows: list[tuple[FileLabel, forms.BoundField]] = []
        self._add_file()
        self._add_columns()
        if self._upload.holds == Holds.NOTES:
            self._add_reading()
            self._add_labels()
            self._add_target()

    @property
    def has_rare_choice(self) -> bool:
        return any(field.value() for field in self.groups["rare"])

    def _add(self, group: str, name: str, field: forms.Field) -> None:
        self.fields[name] = field
        self.groups.setdefault(group, []).append(self[name])

    def _select(self, group: str, name: str, title: str, options: Options, value: str | None) -> None:
        if value and value not in dict(options):  # Chosen under other settings. It stays until it is changed.
            options = [*options, (value, value.removeprefix(_NAMED))]
        widget = forms.Select(_FOLLOWED)
        field = forms.ChoiceField(label=title, choices=options, initial=value, required=False, widget=widget)
        self._add(group, name, field)

    def _add_file(self) -> None:
        report, survey, choices = self._preview.report, self._preview.survey, self._choices
        formats = TITLES if self._upload.holds == Holds.NOTES else _PEOPLE_FORMATS
        found = ", ".join(TITLES.get(name, name) for name in survey.formats or report.formats)
        options = [_guess(found, choices.format), *((name, TITLES[name]) for name in formats)]
        self._select("file", "format", "Format", options, choices.format)
        found = ", ".join(survey.encodings or report.encodings)
        if found or self._preview.error or choices.encoding:
            options = [_guess(found, choices.encoding), *_ENCODINGS.items()]
            self._select("file", "encoding", "Encoding", options, choices.encoding)
        if report.delimiter or choices.delimiter or choices.format in ("csv", "tsv"):
            found = DELIMITERS.get(report.delimiter or "", report.delimiter or "")
            options = [_guess(found, choices.delimiter), *DELIMITERS.items()]
            self._select("file", "delimiter", "Delimiter", options, choices.delimiter)
        if len(report.sheets) > 1 or choices.sheet:
            options = [_guess(report.sheet, choices.sheet), *((name, name) for name in report.sheets)]
            self._select("file", "sheet", "Sheet", options, choices.sheet)
        if self._upload.holds == Holds.PATIENTS and ("birth_date" in report.chosen or choices.date_order):
            options = [("", "As the dates show"), ("dmy", "Day first"), ("mdy", "Month first")]
            self._select("file", "date_order", "Date order", options, choices.date_order)

    def _add_columns(self) -> None:
        report, choices, holds = self._preview.report, self._choices, self._upload.holds
        named = [(_NAMED + name, name if len(name) <= 60 else f"{name[:60]}…") for name in report.columns]
        for role in ROLES[holds] if report.columns or choices.columns else ():
            asked, found = choices.columns.get(role), report.chosen.get(role)
            guess = _guess(found, asked, otherwise="None found")
            options = [guess, *([] if role == "text" else [(_NONE, "None")]), *named]
            title = _ID_TITLES[holds] if role == "id" else _ROLE_TITLES.get(role, role.replace("_", " ").capitalize())
            title = f"{title} column" if holds == Holds.NOTES else title
            group = "rare" if role in _RARE_ROLES and not found else "columns"
            value = None if asked is None else _NAMED + asked if asked else _NONE
            self._select(group, f"column-{role}", title, options, value)
        if fields := self._preview.fields:
            kept = {name.casefold() for name in (fields if choices.meta_columns is None else choices.meta_columns)}
            self.fields["kept"] = forms.MultipleChoiceField(
                label="Keep as metadata" if holds == Holds.NOTES else "Keep as attributes",
                choices=[(name, name) for name in fields],
                initial=[name for name in fields if name.casefold() in kept],
                required=False,
                widget=forms.CheckboxSelectMultiple(_FOLLOWED),
            )
            self.fields["offered"] = forms.Field(initial=fields, required=False, widget=forms.MultipleHiddenInput)

    def _add_reading(self) -> None:
        choices = self._choices
        if choices.patient_from or {"text", "brat"} & self._preview.report.formats.keys():
            options = [("", "Nowhere"), ("folder", "The folder's name"), ("name", "The start of the file's name")]
            self._select("columns", "patient_from", "Take the patient from", options, choices.patient_from)
        field = forms.CharField(label="Annotator", initial=choices.annotator, required=False, max_length=200)
        field.widget.attrs |= _FOLLOWED
        field.help_text = "Whose spans to take, where an export has several people's."
        self._add("rare", "annotator", field)
        for name, title in (
            ("keep_markup", "Keep markup: leave RTF and HTML as they are"),
            ("repair", "Repair: replace broken characters with �"),
        ):
            box = forms.CheckboxInput(_FOLLOWED)
            self._add(
                "rare",
                name,
                forms.BooleanField(label=title, initial=getattr(choices, name), required=False, widget=box),
            )

    def _add_labels(self) -> None:
        scheme = labels_of(self._upload.project)
        own = [(_NAMED + name, f"{label.title} ({name})") for name, label in scheme.items()]
        names = {name.casefold() for name in scheme}
        for label in self._preview.labels[:_MOST_LABELS_SHOWN]:
            to, how = label.destination.to, label.destination.how
            value = _NONE if to is None else _ADD if how == How.ADDED and to == label.name else _NAMED + to
            addition = [] if label.name.casefold() in names else [(_ADD, "Add it to the scheme")]
            name = _label_field(label.name)
            self._select("labels", name, label.name, [*own, *addition, (_NONE, "Drop its spans")], value)
            self.label_rows.append((label, self[name]))

    def _add_target(self) -> None:
        project, choices, corpus = self._upload.project, self._choices, self._preview.target.corpus
        options = [(NEW, "A new corpus")]
        options += [
            (str(one.id), f"{one.name} ({counted(one.note_count, 'note')})") for one in imported_corpora(project)
        ]
        shown = str(corpus.id) if corpus else NEW
        if choices.corpus is None:  # Left as it is, the job looks again: the same file may be on its way in.
            options = [("" if value == shown else value, title) for value, title in options]
        self._select("target", "corpus", "Import into", options, None if choices.corpus is None else shown)
        if corpus:
            by = "Their text" if self._preview.target.by_text else "Their id"
            options = [_guess(by, choices.match_by), ("id", "Their id"), ("text", "Their text")]
            self._select("target", "match_by", "Recognise stored notes by", options, choices.match_by)
        else:
            taken = imported_corpora(project).values_list("name", flat=True)
            self._add_name("name", "Name of the corpus", unused_name(default_name(self._upload), list(taken)))
        if self._preview.survey.annotated or self._preview.report.annotated:
            layers = imported_layers(project).filter(corpus=corpus) if corpus else ()
            if layers:
                options = [("", "A new layer"), *((str(layer.id), layer.name) for layer in layers)]
                self._select("target", "layer", "Put the spans in", options, choices.layer)
            if not self._preview.target.layer:
                names = [layer.name for layer in corpus.layers.all()] if corpus else []
                self._add_name("layer_name", "Name of the layer", unused_name(LAYER_NAME, names))

    def _add_name(self, name: str, title: str, default: str) -> None:
        widget = forms.TextInput({"placeholder": default, "hx-preserve": True})
        field = forms.CharField(
            label=title, initial=getattr(self._choices, name), required=False, max_length=200, widget=widget
        )
        self._add("target", name, field)


def posted_choices(upload: Upload, data: QueryDict) -> dict[str, Any]:
    """The page's fields in the API's terms, to be checked as the API's are. Settings that it did not show stay."""
    before = upload.choices
    given: dict[str, Any] = {name: data[name] or None for name in (*_PLAIN, "annotator") if name in data}
    given |= {name: data[name] for name in ("name", "layer_name") if name in data}
    if "annotator" in data:
        given |= {name: name in data for name in ("keep_markup", "repair")}
    columns = {role: value for role in ROLES[upload.holds] if (value := data.get(f"column-{role}"))}
    given["columns"] = {role: "" if value == _NONE else value[1:] for role, value in columns.items()}
    if offered := data.getlist("offered"):
        kept = data.getlist("kept")
        given["meta_columns"] = None if set(offered) <= set(kept) else kept
    if given.get("corpus", before.corpus) != before.corpus:
        given |= {"layer": None, "match_by": None}
    if any(
        given.get(name, getattr(before, name)) != getattr(before, name) for name in ("format", "delimiter", "sheet")
    ):
        given |= {"columns": {}, "meta_columns": None}  # The table will have other columns.
    given["label_map"] = _posted_label_map(upload, before, data)
    return given


def _posted_label_map(upload: Upload, before: Choices, data: QueryDict) -> dict[str, str | None]:
    """Only what differs from the guess, so that a suggestion is still shown as one."""
    label_map = dict(before.label_map)
    guesses = LabelMapper(upload.project, {})
    for label in data.getlist("label"):
        if value := data.get(_label_field(label)):
            to = {_NONE: None, _ADD: label}.get(value, value[1:])
            label_map.pop(label, None)
            if to != guesses.destination(label).to:
                label_map[label] = to
    return label_map


def _label_field(label: str) -> str:
    return f"label-{hashlib.sha256(label.encode()).hexdigest()[:16]}"


def _guess(found: str | None, chosen: str | None, otherwise: str = "Find it from the content") -> tuple[str, str]:
    """The option that leaves a setting to be guessed. What was found says nothing of the guess once one is chosen."""
    if chosen is not None:
        return "", "Find it from the content"
    return "", f"{found[:60]} (found)" if found else otherwise
