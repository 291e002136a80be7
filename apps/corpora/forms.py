from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.core.schemes import BUILTIN_TITLES
from apps.corpora.models import Corpus, Label, Layer
from apps.corpora.search import SHOW
from apps.projects.forms import DescriptionForm


class ProjectForm(DescriptionForm):
    language = forms.ChoiceField(
        label="Language of the notes", choices=LANGUAGES, help_text="It decides how dates are read and names are drawn."
    )
    scheme = forms.ChoiceField(
        label="Label scheme",
        choices=BUILTIN_TITLES,
        help_text="Choose the one that your annotated notes use, or HIPAA if you have none. You can edit it later.",
    )


class NameForm(forms.Form):
    name = forms.CharField(max_length=200)


class CorpusField(forms.ModelChoiceField[Corpus]):
    def label_from_instance(self, obj: Corpus) -> str:
        return f"{obj.name} ({counted(obj.note_count, 'synthetic note' if obj.is_synthetic else 'note')})"


def describe_layer(layer: Layer) -> str:
    noun = "synthetic note" if layer.corpus.is_synthetic else "note"
    counts = f"{counted(layer.note_count, noun)}, {counted(layer.span_count, 'span')}"
    return f"{layer.corpus.name}: {layer.name} ({counts})"


class LayerField(forms.ModelChoiceField[Layer]):
    def label_from_instance(self, obj: Layer) -> str:
        return describe_layer(obj)


class LayersField(forms.ModelMultipleChoiceField[Layer]):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Layer) -> str:
        return describe_layer(obj)


class FilterForm(forms.Form):
    query = forms.CharField(
        label="Search the text", required=False, max_length=200, widget=forms.SearchInput({"autocomplete": "off"})
    )
    identifier = forms.CharField(
        label="Note or patient id", required=False, max_length=200, widget=forms.TextInput({"autocomplete": "off"})
    )
    layer = forms.ChoiceField(label="Spans from", required=False)
    label = forms.ChoiceField(required=False)
    show = forms.ChoiceField(choices=SHOW, required=False)
    field = forms.ChoiceField(label="Metadata field", required=False)
    value = forms.CharField(
        label="Equal to", required=False, max_length=200, widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, corpus: Corpus, layers: QuerySet[Layer], labels: dict[str, Label], *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        used = {name for layer in layers for name in layer.label_counts}
        titles = [(name, labels[name].title if name in labels else name) for name in used]
        choices = {
            "layer": [(str(layer.id), layer.name) for layer in layers],
            "label": [("", "Any"), *sorted(titles, key=lambda choice: choice[1])],
            "field": [("", "None"), *((name, name) for name in corpus.meta_fields)],
        }
        for name, options in choices.items():
            self.fields[name].choices = options  # type: ignore[attr-defined]
        self.fields["value"].widget.attrs["list"] = "meta-values"
        unused = [] if layers else ["layer", "label", "show"]
        for name in unused + ([] if corpus.meta_fields else ["field", "value"]):
            del self.fields[name]

    def clean(self) -> None:
        if bool(self.cleaned_data.get("field")) != bool(self.cleaned_data.get("value")):
            raise forms.ValidationError("To filter by metadata, choose a field and give its value.")
